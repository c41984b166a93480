/* A set-up that cannot count what was meant draws a warning, and a sound one draws none. */
#include "arch/events/spelling/rules.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/sweep.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The warnings of all of a spelling's events, each code followed by a blank. The caller frees it. */
static char *warnings_of(const struct event *events, size_t count)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (const struct event *event = events; event < events + count; event++)
        for (size_t i = 0; i < event->notes.count; i++)
            if (event->notes.items[i].level == NOTE_WARNING)
                fprintf(out, "%s ", event->notes.items[i].code);
    fclose(out);
    return text;
}

static void each_set_up_draws_exactly_its_own_warning(void **state)
{
    static const struct {
        const char *model, *spelling, *warnings;
    } cases[] = {
        /* Only the load latency codes have MSR 0x3f6 (Linux, intel/core.c). */
        { "sapphirerapids", "LLC-load-misses", "" },
        { "skylake", "FRONTEND_RETIRED.DSB_MISS", "" },
        { "sapphirerapids", "cpu/event=0xcd,umask=1,ldlat=4/", "needs-pebs " },
        { "sapphirerapids", "r1cd", "needs-pebs " },
        { "nehalem", "cpu/event=0x0b,umask=0x10,ldlat=4/", "needs-pebs " },
        { "sierraforest", "cpu/event=0xd0,umask=5,ldlat=4/", "needs-pebs " },
        /* pmu-tools, latego.py */
        { "sandybridge-ep", "r04d1", "needs-workaround " },
        { "sandybridge-ep", "r20d1", "needs-workaround " },
        { "sandybridge-ep", "r08d2", "needs-workaround " },
        { "sandybridge-ep", "r01d3", "needs-workaround " },
        { "sandybridge-ep", "r04d3", "needs-workaround " },
        { "sandybridge-ep", "r01cd", "needs-workaround needs-pebs " },
        { "sandybridge-ep", "r01d1", "" },
        { "sandybridge", "r04d1", "" },
        { "sandybridge-ep", "OFFCORE_RESPONSE_0_OPTIONS:PMC0:MATCH0=0x2:MATCH1=0x40", "no-snoop-response " },
        { "sandybridge-ep", "OFFCORE_RESPONSE_0_OPTIONS:PMC0:MATCH0=0x2:MATCH1=0x3f8040", "" },
        { "sandybridge-ep", "cpu/event=0xb7,umask=1,offcore_rsp=0x10000/", "no-request " },
        { "haswell", "cpu/event=0xbb,umask=1,offcore_rsp=0x3f80000001/", "no-supplier " },
        { "sapphirerapids", "cpu/event=0x2a,umask=1,ldlat=3/", "no-supplier " },
        { "alderlake", "cpu_atom/event=0xb7,umask=2,offcore_rsp=0x4000001/", "no-snoop-response " },
        { "westmere", "cpu/event=0xb7,umask=1,offcore_rsp=0x7f00/", "no-request " },
        { "westmere", "cpu/event=0xb7,umask=1,offcore_rsp=0x7f/", "no-response " },
        { "sapphirerapids", "r01b7", "offcore-code " },
        { "skylake", "r01c6", "no-selection " },
        { "sierraforest", "r0127", "no-selection " },
        { "skylake", "UOPS_ISSUED.ANY:edge", "no-threshold " },
        { "skylake", "UOPS_ISSUED.ANY:inv", "no-threshold " },
        { "skylake", "UOPS_ISSUED.ANY:inv:cmask=3", "" },
        { "skylake-sp", "UNC_M_RPQ_OCCUPANCY:inv", "no-threshold " },
        { "skylake", "cpu/event=0xd1/", "no-umask " },
        { "genoa", "cpu/event=0x44/", "no-umask " },
        { "genoa", "cpu/event=0xc1,cmask=2/", "" },
        { "skylake-sp", "UNC_CHA_REQUESTS.READS:filter_opc0=0x202", "filter-ignored " },
        { "skylake-sp", "UNC_CHA_TOR_INSERTS.IA_MISS:filter_opc0=0x202", "" },
        { "skylake-sp", "UNC_CHA_TOR_INSERTS.IA_MISS:filter_opc0=0x202:filter_all_op", "filter-ignored " },
        { "icelake-sp", "UNC_CHA_REQUESTS.READS:filter_tid=3", "filter-ignored " },
        { "icelake-sp", "UNC_CHA_REQUESTS.READS:filter_tid=3:tid_en", "" },
        { "haswell-ep", "uncore_cbox/event=0x35,umask=8,filter_opc=0x182/", "filter-ignored " },
        { "haswell-ep", "UNC_P_FREQ_BAND1_CYCLES:filter_band1=20", "" },
        { "haswell-ep", "UNC_P_FREQ_BAND1_CYCLES:filter_band0=20", "no-band filter-ignored " },
        /* UOPS_ISSUED.ANY is 0xae on Golden Cove, and 0x0e on Gracemont. */
        { "alderlake", "r01ae", "code-of-other-core " },
        { "alderlake", "rc4", "" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct event *events = spelt(cases[i].model, cases[i].spelling);
        char *found = warnings_of(events, bench_of(cases[i].model)->events.count);

        if (!text_equal(found, cases[i].warnings))
            fail_msg("%s on %s draws '%s', not '%s'", cases[i].spelling, cases[i].model, found, cases[i].warnings);
        free(found);
    }
}

/* The events that are known to be unsound, by name, where the rules go by encoding. */
static const struct {
    const char *code, *generations, *names;
} unsound[] = {
    { "erratum-*", "zen[123]", "*" }, /* test_caveats.py holds these to their events */
    { "erratum-437", "fam10h", "*.CORE_?_SELECT/" },
    { "undocumented", "zen[456]", "L1-dcache-loads" },
    { "needs-pebs", "*", "*.@(LOAD_LATENCY|LATENCY_ABOVE_THRESHOLD)*" },
    { "may-overcount", "nehalem*", "@(cpu/L1D_CACHE_LD.*|dTLB-loads|PAPI_L1_DCR)" },
    { "flops-unreliable", "@(sandy|ivy)bridge*", "@(cpu/FP_COMP_OPS_EXE.*|cpu/SIMD_FP_256.*|PAPI_F*)" },
    { "needs-workaround", "sandybridge-ep", "cpu/MEM_@(LOAD_UOPS_*LLC_@(HIT|MISS)|TRANS_RETIRED.LOAD_LATENCY)*" },
    { "reported-broken", "sandybridge-ep", "*/UNC_H_@(CONFLICT_CYCLES|DIRECT2CORE|DIRECTORY)*" },
    { "erratum-hsd25", "haswell*", "cpu/MEM_LOAD_UOPS_L3_@(HIT|MISS)_RETIRED.*" },
    { "erratum-hsw62", "haswell*", "cpu/@(OFFCORE_REQUESTS_OUTSTANDING.*|CYCLE_ACTIVITY.*_L2_PENDING/)" },
    { "erratum-hsw65", "haswell*", "*.ABORTED_MISC4/" },
    { "erratum-clx3", "cascadelake", "cpu/IDI_MISC.*" },
    /* Linux programs these codes on every core type, and Intel lists them for only one. */
    { "code-of-other-core", "arrowlake", "iTLB-load-misses" },
    { "code-of-other-core", "novalake", "@(cache-references|*_CACHE_REFERENCES|L1-dcache-loads|L1-dcache-stores)" },
    /* These count only with a filter that their names do not set. */
    { "no-opcode", "*", "*/UNC_C_TOR_*OPCODE/" },
    { "no-band", "*", "*/UNC_P_FREQ_BAND?_CYCLES/" },
    { "needs-match", "*", "*/UNC_@(Q_CTO_COUNT|Q_MATCH_MASK|Q_MESSAGE.|U_FILTER_MATCH.*ENABLE|H_ADDR_OPC_MATCH)*" },
};

struct survey {
    const char *generation;
    unsigned events, surprises;
};

static bool is_known_unsound(const char *code, const char *generation, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(unsound); i++)
        if (fnmatch(unsound[i].code, code, 0) == 0 && fnmatch(unsound[i].generations, generation, FNM_EXTMATCH) == 0 &&
            fnmatch(unsound[i].names, name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static void survey_event(const struct event *event, void *context)
{
    struct survey *survey = context;

    survey->events++;
    for (const struct note *note = event->notes.items; note < event->notes.items + event->notes.count; note++)
        if (note->level == NOTE_WARNING && !is_known_unsound(note->code, survey->generation, event->name)) {
            print_error("%s %s %s\n", note->code, survey->generation, event->name);
            survey->surprises++;
        }
}

static void survey_aliases(struct bench *bench, const char *table, struct survey *survey)
{
    for (struct rules rules = rules_open(table, &bench->machine, NULL); rules_next(&rules, NULL);) {
        char *name = rules_spell(&rules, 0, 0);

        if (bench_try(bench, name))
            for (size_t i = 0; i < bench->events.count; i++)
                survey_event(&bench->events.items[i], survey);
        free(name);
    }
}

static void no_sound_event_of_any_generation_draws_a_warning(void **state)
{
    struct survey survey = { 0 };

    (void)state;
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++) {
            survey.generation = (*vendor)->generations[i]->name;
            struct bench *bench = bench_of(survey.generation);

            sweep_catalogue(bench, survey_event, &survey);
            survey_aliases(bench, "perf_events", &survey);
            survey_aliases(bench, "papi_presets", &survey);
        }
    assert_true(survey.events > 25000);
    assert_int_equal(survey.surprises, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_set_up_draws_exactly_its_own_warning),
        cmocka_unit_test(no_sound_event_of_any_generation_draws_a_warning),
    };

    return cmocka_run_group_tests(tests, NULL, bench_close);
}
