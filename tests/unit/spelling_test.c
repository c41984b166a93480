#include "arch/events/intent.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/spellings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct expectation {
    const char *model, *spelling, *pmu;
    uint64_t control, extra;
};

static void expect_all(const struct expectation *cases, size_t count)
{
    for (const struct expectation *each = cases; each < cases + count; each++) {
        const struct event *event = spelt(each->model, each->spelling);
        char *pmu = event->box == ALL_BOXES ? xstrdup(event->pmu->unit->perf_name)
                                            : xasprintf("%s_%d", event->pmu->unit->perf_name, event->box);

        if (!text_equal(pmu, each->pmu) || event->encoding.control != each->control ||
            event->encoding.extra != each->extra)
            fail_msg("%s on %s is 0x%" PRIx64 " and 0x%" PRIx64 " on %s", each->spelling, each->model,
                     event->encoding.control, event->encoding.extra, pmu);
        free(pmu);
    }
}

static const char *note_text(const struct event *event, const char *code)
{
    for (size_t i = 0; i < event->notes.count; i++)
        if (text_equal(event->notes.items[i].code, code))
            return event->notes.items[i].text;
    return "";
}

static void perfs_spellings_are_read(void **state)
{
    static const struct expectation cases[] = {
        { "genoa", "EX_RET_INSTR", "cpu", 0x4300c0, 0 },
        { "genoa", "ex_ret_instr:u", "cpu", 0x4100c0, 0 },
        { "genoa", "ex_ret_instr:kpp", "cpu", 0x4200c0, 0 },
        { "genoa", "cycles:uH", "cpu", 0x20000410076, 0 },
        { "genoa", "cpu/event=0x1c7/", "cpu", 0x1004300c7, 0 },
        { "genoa", "cpu/ event = 0xc1, cmask=2, inv /k", "cpu", 0x2c200c1, 0 },
        { "genoa", "cpu/cmask=1,ex_ret_ops/", "cpu", 0x14300c1, 0 },
        { "genoa", "ex_ret_ops/cmask=1,period=1000/u", "cpu", 0x14100c1, 0 },
        { "genoa", "rc0", "cpu", 0x4300c0, 0 },
        { "genoa", "r4100c0", "cpu", 0x4300c0, 0 },  /* perf drops mode bits */
        { "genoa", "0x5100c0", "cpu", 0x4100c0, 0 }, /* a register value keeps them */
        { "genoa", "amd_df/config=0x700fe1f/", "amd_df", 0x740fe1f, 0 },
        { "genoa", "amd_df/r7fe1f/", "amd_df", 0x40fe1f, 0 },
        { "genoa", "amd_umc_13/umc_cas_cmd.rd/", "amd_umc_13", 0x8000010a, 0 },
        { "genoa", "power/energy-pkg/", "power", 2, 0 },
        { "genoa", "msr/event=1/", "msr", 1, 0 },
        { "genoa", "ref-cycles", "cpu", 0x100430120, 0 },
        { "fam10h", "cpu-cycles", "cpu", 0x430076, 0 },
        { "skylake-sp", "cycles", "cpu", 0x43003c, 0 },
        { "skylake-sp", "INST_RETIRED.ANY:p", "cpu", 0x430100, 0 },
        { "skylake-sp", "LLC-load-misses:u", "cpu", 0x4101b7, 0x3ffc020001 },
        { "skylake-sp", "uncore_imc_2/cas_count_read/", "uncore_imc_2", 0x400304, 0 },
        { "icelake-sp", "uncore_imc/clockticks/", "uncore_imc", 0x400000, 0 },
        { "sapphirerapids", "uncore_imc/clockticks/", "uncore_imc", 0x1, 0 },
        { "skylake-sp", "imc/cas_count_write/", "uncore_imc", 0x400c04, 0 },
        { "sapphirerapids", "topdown-be-bound", "cpu", 0x438300, 0 },
        { "alderlake", "cpu_atom/cycles:u/", "cpu_atom", 0x41003c, 0 },
    };

    (void)state;
    expect_all(cases, ARRAY_SIZE(cases));
}

static void other_tools_spellings_are_read(void **state)
{
    static const struct expectation cases[] = {
        { "phenom-9650", "L3_CACHE_MISSES", "cpu", 0x40043f7e1, 0 },
        { "opteron-6172", "PAPI_L1_DCA", "cpu", 0x430040, 0 },
        { "opteron-6172", "PAPI_TOT_CYC", "cpu", 0x430076, 0 },
        { "sandybridge-ep", "UNHALTED_REFERENCE_CYCLES", "cpu", 0x430300, 0 },
        { "sandybridge-ep", "CPU_CLK_UNHALTED:REF_P", "cpu", 0x43013c, 0 },
        { "sandybridge-ep", "snbep_unc_imc3::UNC_M_CAS_COUNT:RD", "uncore_imc_3", 0x400304, 0 },
        { "sandybridge-ep", "perf::PERF_COUNT_HW_INSTRUCTIONS:k=0", "cpu", 0x4100c0, 0 },
        { "genoa", "RETIRED_INSTRUCTIONS:PMC0", "cpu", 0x4300c0, 0 },
        { "genoa", "DRAM_WRITES_REMOTE_CHANNEL_11:DFC11", "amd_df", 0x20b40ffdf, 0 },
        { "genoa", "CAS_CMD_WR:UMC7C1", "amd_umc_7", 0x8000020a, 0 },
        { "genoa", "ACTUAL_CPU_CLOCK:FIXC1", "msr", 1, 0 },
        { "genoa", "RAPL_PKG_ENERGY:PWR1", "power", 2, 0 },
        { "skylake-sp", "INSTR_RETIRED_ANY:FIXC0", "cpu", 0x430100, 0 },
        { "skylake-sp", "CAS_COUNT_WR:MBOX1C1", "uncore_imc_1", 0x400c04, 0 },
        { "skylake-sp", "UOPS_ISSUED_ANY:PMC1:THRESHOLD=10:INVERT:EDGEDETECT:KERNEL", "cpu", 0x10c7010e, 0 },
        { "skylake-sp", "GENERIC_EVENT:PMC0:CONFIG=0xD1:UMASK=0x20:u", "cpu", 0x4120d1, 0 },
        { "skylake-sp", "OFFCORE_RESPONSE_0_OPTIONS:PMC0:MATCH0=0x1:MATCH1=0x1", "cpu", 0x4301b7, 0x10001 },
        { "sandybridge-ep", "LLC_LOOKUP_DATA_READ:CBOX2C0:STATE=0x3F", "uncore_cbox_2", 0x400334, 0x7c0000 },
        { "skylake", "MPERF:MPERF", "msr", 2, 0 },
        { "icelake-sp", "CAS_COUNT_RD:MBOX2C0", "uncore_imc_3", 0x400f04, 0 },
        { "skylake-sp", "MEM_LOAD_RETIRED.L3_MISS_PS:sa=100003", "cpu", 0x4320d1, 0 },
        { "skylake-sp", "UOPS_ISSUED.ANY:cmask=1:invert=yes:OS=NO", "cpu", 0x1c1010e, 0 },
        { "skylake-sp", "UOPS_ISSUED.ANY:c1:e1:SUP", "cpu", 0x146010e, 0 },
        { "skylake-sp", "core/config=0x4101b7,config1=0x10001", "cpu", 0x4101b7, 0x10001 },
        { "skylake-sp", "cha/config=0x402135,config2=0x40433/", "uncore_cha", 0x402135, 0x4043300000000 },
    };

    (void)state;
    expect_all(cases, ARRAY_SIZE(cases));
}

static void bad_spellings_are_refused_with_cause_and_remedy(void **state)
{
    static const char *const cases[][3] = {
        { "genoa", "ex_ret_inst", "did you mean ex_ret_instr" },
        { "genoa", "cylces", "did you mean cycles" },
        { "genoa", "DRAM_READ_LOCAL_CHANNEL_4", "did you mean DRAM_READS_LOCAL_CHANNEL_4" },
        { "genoa", "ls_dispatch", "needs a umask" },
        { "genoa", "ls_dispatch:ld_dispach", "did you mean ls_dispatch.ld_dispatch" },
        { "genoa", "cpu/event=0x1000/", "too wide for a field of 12 bits" },
        { "genoa", "cpu/event=0x1f,umask=0x7fe/", "too wide for a field of 8 bits" },
        { "genoa", "ex_ret_ops:c=256", "too wide" },
        { "genoa", "r10000000000000000", "too wide" },
        { "genoa", "cpu/event=-1/", "not a 64-bit number" },
        { "genoa", "cpu/event=1,event=2/", "given twice" },
        { "genoa", "cpu/evnt=1/", "no field 'evnt'" },
        { "genoa", "cpu//", "no event is given" },
        { "genoa", "cpu/cycles,instructions/", "named already" },
        { "genoa", "cpu/event=1/u/", "more than two slashes" },
        { "genoa", "cpu/event=0xc0,interrupt/", "interrupt" },
        { "genoa", "cycles:x", "'x' is no modifier" },
        { "genoa", "cycles:", "nothing follows a colon" },
        { "genoa", "cycles:u=0:k=0", "both off" },
        { "genoa", "umc_mem_clk:u", "cannot tell user mode" },
        { "genoa", "cpu/umc_mem_clk/", "write amd_umc/umc_mem_clk/" },
        { "genoa", "uncore_imc/event=4/", "amd_df" },
        { "genoa", "amd_df_1/event=0x1f/", "no box 1" },
        { "genoa", "power/event=9/", "energy-pkg" },
        { "genoa", "task-clock", "software" },
        { "genoa", "LLC-load-misses", "no definition of this name for AMD Zen 4" },
        { "genoa", "PAPI_DP_OPS", "no definition of this name for AMD Zen 4" },
        { "genoa", "skx::INST_RETIRED", "no libpfm4 PMU 'skx'" },
        { "genoa", "CAS_COUNT_RD:MBOX0C0", "no LIKWID counter 'MBOX0C0'" },
        { "genoa", "", "no such event" },
        { "phenom-9650", "L3_CACHE_MISSES:CORE_0_SELECT", "437" },
        { "skylake-sp", "cpu/umask=0x20/", "add event=" },
        { "skylake-sp", "ref-cycles:c=1", "fixed counter" },
        { "skylake-sp", "cpu/event=0xc0,offcore_rsp=1/", "no second register" },
        { "skylake-sp", "cpu/event=0xb7,umask=1/", "counts nothing" },
        { "skylake-sp", "CYCLE_ACTIVITY:STALLS_L2_MISS:STALLS_L3_MISS", "cannot be combined" },
        { "skylake-sp", "package_msr/config=0x611,config1=0", "free-running" },
        { "skylake-sp", "package_msr/config=0x1a0,config1=1", "--recipe" },
        { "skylake-sp", "core/fixed,config=0x3333", "3 fixed counters" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct bench *bench = bench_of(cases[i][0]);

        if (bench_try(bench, cases[i][1]))
            fail_msg("%s was accepted", cases[i][1]);
        assert_true(*bench->err.remedy);
        assert_refused(false, &bench->err, cases[i][2]);
    }
}

static void a_spelling_has_a_size_limit(void **state)
{
    struct bench *bench = bench_of("genoa");
    char text[SPELLING_MAX_BYTES + 2] = { 0 };

    (void)state;
    memset(text, 'a', sizeof text - 1);
    assert_refused(bench_try(bench, text) != NULL, &bench->err, "longer than 1024 bytes");
}

static void assert_split(const char *list, const char *expected)
{
    struct error err = { 0 };
    char **spellings, joined[256] = "";
    size_t count, length = 0;

    if (!spelling_split(list, &spellings, &count, &err)) {
        assert_refused(false, &err, expected);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        length += (size_t)snprintf(joined + length, sizeof joined - length, "[%s]", spellings[i]);
        free(spellings[i]);
    }
    free(spellings);
    assert_string_equal(joined, expected);
}

static void lists_split_at_the_commas_between_events(void **state)
{
    (void)state;
    assert_split("a, cpu/event=1,umask=2/u ,b:k", "[a][cpu/event=1,umask=2/u][b:k]");
    assert_split("{a,cpu/x,y/}:u,{c},d", "[a:u][cpu/x,y/u][c][d]");
    assert_split("cha/config=1,name=A", "[cha/config=1,name=A]");
    assert_split("a,,b", "empty event");
    assert_split("", "empty event");
    assert_split("{a,b", "without its '}'");
    assert_split("a}", "stray '}'");
}

static void a_hybrid_cpu_gets_an_event_for_each_core_type(void **state)
{
    const struct event_list *events = &bench_of("alderlake")->events;

    (void)state;
    spelt("alderlake", "dTLB-load-misses");
    assert_int_equal(events->count, 2);
    assert_int_equal(events->items[0].encoding.control, 0x430e12);
    assert_int_equal(events->items[1].encoding.control, 0x430e08);

    spelt("alderlake", "TOPDOWN_FE_BOUND.ALL");
    assert_string_equal(events->items[0].pmu->unit->perf_name, "cpu_atom");
    assert_true(events->count == 2 && events->items[1].lacking);

    spelt("alderlake", "cpu_core/cycles/");
    assert_int_equal(events->count, 1);
}

static void a_derived_preset_is_a_formula_that_keeps_its_modifiers(void **state)
{
    struct bench *bench = bench_of("ivybridge");

    (void)state;
    assert_null(bench_try(bench, "papi_dp_ops:u"));
    assert_string_equal(bench->formula, "{FP_COMP_OPS_EXE.SSE_SCALAR_DOUBLE:u} + 2 * "
                                        "{FP_COMP_OPS_EXE.SSE_PACKED_DOUBLE:u} + 4 * {SIMD_FP_256.PACKED_DOUBLE:u}");
}

static void check_operands(struct bench *bench, const char *name)
{
    char *formula = xstrdup(bench->formula);

    for (const char *brace = formula; (brace = strchr(brace, '{')); brace++) {
        char *operand = xstrndup(brace + 1, strcspn(brace + 1, "}"));

        if (!bench_try(bench, operand))
            fail_msg("%s on %s needs %s: %s", name, bench->machine.generation->name, operand, bench->err.cause);
        free(operand);
    }
    free(formula);
}

static void check_aliases(const char *model, const char *table)
{
    struct bench *bench = bench_of(model);

    bench->speller.terse = true;
    for (struct rules rules = rules_open(table, &bench->machine, NULL); rules_next(&rules, NULL);) {
        char *name = rules_spell(&rules, 0, 0);
        const bool found = bench_try(bench, name);
        /* An alias for another name is offered only where that name exists. */
        const bool promised = text_after(name, "PAPI_") || (*rules.definition == 'r' && isxdigit(rules.definition[1]) &&
                                                            !strchr(rules.definition, '-'));

        if (bench->formula)
            check_operands(bench, name);
        else if (!found && promised)
            fail_msg("%s on %s: %s", name, model, bench->err.cause);
        free(name);
    }
}

static void presets_and_generic_names_resolve_on_every_cpu_that_has_them(void **state)
{
    (void)state;
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++)
            for (const char *const *table = alias_tables; *table; table++)
                check_aliases((*vendor)->generations[i]->name, *table);
}

static void a_name_with_other_bits_in_another_tool_says_which_was_taken(void **state)
{
    const struct event *event = spelt("icelake-sp", "LONGEST_LAT_CACHE_MISS:PMC0");

    (void)state;
    assert_int_equal(event->encoding.control, 0x43412e);
    assert_contains(note_text(event, "name-differs"), "LIKWID means cpu/event=0x2e,umask=0x1/");
    assert_false(notes_have(&spelt("skylake-sp", "LONGEST_LAT_CACHE_MISS:PMC0")->notes, "name-differs"));
}

static void likwids_default_of_user_mode_is_noted(void **state)
{
    (void)state;
    assert_true(notes_have(&spelt("genoa", "RETIRED_INSTRUCTIONS:PMC0")->notes, "likwid-modes"));
    assert_false(notes_have(&spelt("genoa", "RETIRED_INSTRUCTIONS:PMC0:KERNEL")->notes, "likwid-modes"));
}

static void likwids_channel_is_noted_where_it_is_one_sockets_only(void **state)
{
    (void)state;
    assert_true(notes_have(&spelt("genoa", "CAS_CMD_RD:UMC3C0")->notes, "likwid-box"));
    assert_false(notes_have(&spelt("skylake-sp", "CAS_COUNT_RD:MBOX3C0")->notes, "likwid-box"));
}

static void a_modified_event_loses_its_name(void **state)
{
    (void)state;
    assert_string_equal(spelt("skylake", "UOPS_ISSUED.ANY:u")->canonical, "UOPS_ISSUED.ANY");
    assert_string_equal(spelt("skylake", "UOPS_ISSUED.ANY:c=1:i")->canonical, "UOPS_ISSUED.STALL_CYCLES");
    assert_null(spelt("skylake", "UOPS_ISSUED.ANY:c=7")->canonical);
}

static void all_twelve_pasted_genoa_codes_point_to_their_channels(void **state)
{
    const struct speller *speller = &bench_of("genoa")->speller;

    (void)state;
    for (unsigned channel = 0; channel < 12; channel++) {
        const uint64_t code = 0x1f + 0x40 * channel;
        char *spelling = xasprintf("r7fe%" PRIx64, code);
        const struct intents intents = intents_of_spelling(speller, spelling);

        assert_int_equal(intents.count, 1);
        assert_string_equal(intents.items[0].pmu->unit->perf_name, "amd_df");
        assert_int_equal(intents.items[0].encoding.control, 0x740fe00 | (code & 0xff) | code >> 8 << 32);
        assert_int_equal(intents.items[0].slips, SLIP_WRONG_PMU | SLIP_MISPLACED_BITS);
        free(spelling);
    }
}

static void the_rule_for_pasted_codes_holds_on_other_cpus_and_spares_right_codes(void **state)
{
    (void)state;
    assert_contains(note_text(spelt("fam10h", "rf74e1"), "likely-intent"), "cpu/event=0x4e1,umask=0xf7/");
    assert_contains(note_text(spelt("milan", "r38107"), "likely-intent"), "amd_df/event=0x107,umask=0x38/");
    assert_contains(note_text(spelt("genoa", "amd_df/config=0x7fe1f/"), "likely-intent"), "0x700fe1f");
    assert_int_equal(spelt("genoa", "r1000000c7")->notes.count, 0);
    assert_int_equal(spelt("genoa", "r4300c0")->notes.count, 0);
}

/* Whatever is typed, the answer is events, a formula or an error; the sanitizers watch the rest. */
static void scrambled_spellings_get_an_answer(void **state)
{
    static const char *const parts[] = { "cpu",
                                         "core",
                                         "/",
                                         "/",
                                         ":",
                                         "::",
                                         ",",
                                         "=",
                                         ".",
                                         "event",
                                         "config",
                                         "fixed",
                                         "name",
                                         "0x",
                                         "r",
                                         "1",
                                         "c0",
                                         "u",
                                         "cycles",
                                         "PAPI_L1_TCM",
                                         "PMC0",
                                         "MBOX0C0",
                                         "GENERIC_EVENT",
                                         "L2_RQSTS",
                                         "MISS",
                                         "skx",
                                         "imc",
                                         "power",
                                         "package_msr",
                                         "config1",
                                         "'",
                                         " ",
                                         "#",
                                         "*",
                                         "\t" };
    struct bench *bench = bench_of("skylake-sp");
    uint64_t seed = 1;

    (void)state;
    bench->speller.terse = true;
    for (unsigned round = 0; round < 3000; round++) {
        char text[256] = "";
        size_t length = 0;

        for (uint64_t count = 1 + next_random(&seed) % 7; count > 0; count--)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s",
                                       parts[next_random(&seed) % ARRAY_SIZE(parts)]);
        const bool found = bench_try(bench, text);

        if (found + (bench->formula != NULL) + error_is_set(&bench->err) != 1)
            fail_msg("%s has not exactly one answer", text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perfs_spellings_are_read),
        cmocka_unit_test(other_tools_spellings_are_read),
        cmocka_unit_test(bad_spellings_are_refused_with_cause_and_remedy),
        cmocka_unit_test(a_spelling_has_a_size_limit),
        cmocka_unit_test(lists_split_at_the_commas_between_events),
        cmocka_unit_test(a_hybrid_cpu_gets_an_event_for_each_core_type),
        cmocka_unit_test(a_derived_preset_is_a_formula_that_keeps_its_modifiers),
        cmocka_unit_test(presets_and_generic_names_resolve_on_every_cpu_that_has_them),
        cmocka_unit_test(a_name_with_other_bits_in_another_tool_says_which_was_taken),
        cmocka_unit_test(likwids_default_of_user_mode_is_noted),
        cmocka_unit_test(likwids_channel_is_noted_where_it_is_one_sockets_only),
        cmocka_unit_test(a_modified_event_loses_its_name),
        cmocka_unit_test(all_twelve_pasted_genoa_codes_point_to_their_channels),
        cmocka_unit_test(the_rule_for_pasted_codes_holds_on_other_cpus_and_spares_right_codes),
        cmocka_unit_test(scrambled_spellings_get_an_answer),
    };

    return cmocka_run_group_tests(tests, NULL, bench_close);
}
