/* msrstat against libpfm4's encoder. */
#include "arch/events/translate.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/sweep.h"

#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>

/* A generation, libpfm4's core PMU for it, and the start of its uncore PMUs' names. */
static const struct pairing {
    const char *generation, *core, *uncore;
} pairings[] = {
    { "fam10h", "amd64_fam10h_istanbul", "" },
    { "phenom-9650", "amd64_fam10h_barcelona", "" },
    { "fam15h", "amd64_fam15h_interlagos", "amd64_fam15h" },
    { "zen1", "amd64_fam17h_zen1", "" },
    { "zen2", "amd64_fam17h_zen2", "" },
    { "zen3", "amd64_fam19h_zen3", "amd64_fam19h_zen3" },
    { "zen4", "amd64_fam19h_zen4", "" },
    { "zen5", "amd64_fam1ah_zen5", "amd64_fam1ah_zen5" },
    { "nehalem", "nhm", "nhm" },
    { "nehalem-client", "nhm", "" },
    { "nehalem-ex", "nhm_ex", "" },
    { "westmere", "wsm_dp", "wsm" },
    { "westmere-client", "wsm", "" },
    { "westmere-ex", "wsm_dp", "" },
    { "sandybridge", "snb", "" },
    { "sandybridge-ep", "snb_ep", "snbep" },
    { "ivybridge", "ivb", "" },
    { "ivybridge-ep", "ivb_ep", "ivbep" },
    { "haswell", "hsw", "" },
    { "haswell-ep", "hsw_ep", "hswep" },
    { "broadwell", "bdw", "" },
    { "broadwell-de", "bdw_ep", "" },
    { "broadwell-ep", "bdw_ep", "bdx" },
    { "skylake", "skl", "" },
    { "skylake-sp", "skx", "skx" },
    { "cascadelake", "clx", "skx" },
    { "icelake", "icl", "" },
    { "tigerlake", "icl", "" },
    { "rocketlake", "icl", "" },
    { "icelake-sp", "icx", "icx" },
    { "icelake-d", "icx", "" },
    { "sapphirerapids", "spr", "spr" },
    { "emeraldrapids", "spr", "" },
    { "graniterapids", "gnr", "gnr" },
    { "alderlake", "adl_glc", "" },
    { "alderlake", "adl_grt", "" },
};

static const char *const boxes[] = { "_nb",       "_l3",      "_unc",     "_unc_cbo0", "_unc_cha0",
                                     "_unc_imc0", "_unc_ha",  "_unc_ha0", "_unc_qpi0", "_unc_upi0",
                                     "_unc_pcu",  "_unc_ubo", "_unc_ubox" };

/* libpfm4 sets no L3 masks, and leaves an uncore filter at 0 where msrstat has a default. */
static const struct encoding all_bits = { UINT64_MAX, UINT64_MAX }, control_bits = { MASK(41, 0), 0 };

static int first_event(const char *pmu)
{
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t info = { .size = sizeof info };

        if (pfm_get_pmu_info(id, &info) == PFM_SUCCESS && text_equal(info.name, pmu))
            return info.first_event;
    }
    return -1;
}

/* Release 4.13 is the first with Zen 4. Later snapshots add the other PMUs. */
static bool is_documented_release(void)
{
    return first_event("amd64_fam19h_zen4") >= 0 && first_event("icx_unc_imc0") < 0 && first_event("adl_glc") < 0 &&
           first_event("emr") < 0;
}

static bool encode(const char *spelling, struct encoding *encoding)
{
    uint64_t codes[8] = { 0 };
    pfm_pmu_encode_arg_t argument = { .codes = codes, .count = ARRAY_SIZE(codes), .size = sizeof argument };
    const bool ok = pfm_get_os_event_encoding(spelling, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument) == PFM_SUCCESS;

    *encoding = (struct encoding){ codes[0], codes[1] | codes[2] << 32 };
    if (text_after(spelling, "skx_unc_upi")) /* its "filter" is the control's upper half */
        *encoding = (struct encoding){ codes[0] | codes[1] << 32, 0 };
    return ok;
}

static void sweep_pmu(struct sweep *sweep, struct bench *bench, const char *pmu, bool is_core)
{
    for (int index = first_event(pmu); index >= 0; index = pfm_get_event_next(index)) {
        pfm_event_info_t event = { .size = sizeof event };

        pfm_get_event_info(index, PFM_OS_NONE, &event);
        for (int i = -1; i < event.nattrs; i++) {
            pfm_event_attr_info_t umask = { .size = sizeof umask, .type = PFM_ATTR_UMASK };
            struct encoding theirs;

            if (i >= 0)
                pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask);
            char *spelling = xasprintf("%s::%s%s%s", pmu, event.name, i < 0 ? "" : ":", i < 0 ? "" : umask.name);

            if (umask.type == PFM_ATTR_UMASK && encode(spelling, &theirs))
                sweep_name(sweep, bench, spelling, is_core, theirs, is_core ? all_bits : control_bits);
            free(spelling);
        }
    }
}

static void every_name_gets_libpfm4s_bits_or_has_a_reason(void **state)
{
    struct sweep sweep = { .tool = "libpfm4", .documented = is_documented_release() };

    (void)state;
    sweep_require(first_event("nhm") >= 0, "a libpfm4 with x86 tables");
    sweep_open(&sweep);
    for (size_t i = 0; i < ARRAY_SIZE(pairings); i++) {
        struct bench *bench = bench_of(pairings[i].generation);

        sweep_pmu(&sweep, bench, pairings[i].core, true);
        for (size_t box = 0; *pairings[i].uncore && box < ARRAY_SIZE(boxes); box++) {
            char *pmu = xasprintf("%s%s", pairings[i].uncore, boxes[box]);

            sweep_pmu(&sweep, bench, pmu, false);
            free(pmu);
        }
    }
    sweep_close(&sweep);
}

static void umasks_and_modifiers_combine_as_in_libpfm4(void **state)
{
    static const char *const cases[][2] = {
        { "fam10h", "amd64_fam10h_istanbul::RETIRED_SSE_OPERATIONS:DOUBLE_ADD_SUB_OPS:OP_TYPE:u" },
        { "fam10h", "amd64_fam10h_istanbul::L3_CACHE_MISSES:READ_BLOCK_SHARED:READ_BLOCK_MODIFY" },
        { "fam15h", "amd64_fam15h_interlagos::L2_CACHE_MISS:INSTRUCTIONS:DATA:c=2:i" },
        { "zen2", "amd64_fam17h_zen2::RETIRED_SSE_AVX_FLOPS:ADD_SUB_FLOPS:MULT_FLOPS:k" },
        { "zen4", "amd64_fam19h_zen4::LS_DISPATCH:LD_ST_DISPATCH:STORE_DISPATCH:LD_DISPATCH" },
        { "zen4", "amd64_fam19h_zen4::RETIRED_OPS:c=1:e:u=1:k=0" },
        { "nehalem", "nhm::OFFCORE_RESPONSE_0:DMND_DATA_RD:DMND_RFO:LOCAL_DRAM" },

        { "sandybridge-ep", "snb_ep::L2_LINES_IN:E:c=1:t" },
        { "sandybridge-ep", "snb_ep::L2_RQSTS:0x30" },
        { "sandybridge-ep", "snb_ep::OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE" },
        { "sandybridge-ep", "snb_ep::OFFCORE_RESPONSE_0:DMND_DATA_RD:LLC_MISS_LOCAL:SNP_ANY" },
        { "haswell-ep", "hsw_ep::OFFCORE_RESPONSE_1:DMND_RFO:L3_HIT:SNP_ANY:u" },
        { "haswell-ep", "hsw_ep::OFFCORE_RESPONSE_0:DMND_DATA_RD:L3_MISS_LOCAL" },
        { "haswell-ep", "hsw_ep::INST_RETIRED:ANY_P:intx:intxcp" },
        { "haswell-ep", "hsw_ep::MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=64" },
        { "skylake-sp", "skx::FP_ARITH:SCALAR_DOUBLE:SCALAR_SINGLE" },
        { "skylake-sp", "skx::FP_ARITH_INST_RETIRED.SCALAR_DOUBLE.SCALAR_SINGLE" },
        { "skylake-sp", "skx::OFFCORE_RESPONSE_0:DMND_DATA_RD:L3_MISS:SNP_ANY" },
        { "skylake-sp", "skx::FRONTEND_RETIRED:IDQ_2_BUBBLES:fe_thres=8" },
        { "skylake-sp", "skx_unc_imc3::UNC_M_CAS_COUNT:RD:t=1:e" },
        { "zen2", "amd64_fam17h_zen2::RETIRED_INSTRUCTIONS:h:u:k" },
        { "sandybridge-ep", "snbep_unc_cbo0::UNC_C_LLC_LOOKUP:DATA_READ:STATE_M:STATE_E" },
        { "sandybridge-ep", "snbep_unc_cbo0::UNC_C_TOR_INSERTS:OPCODE:OPC_DRD:cf=5:tf=1" },
        { "sandybridge-ep", "snbep_unc_pcu::UNC_P_FREQ_BAND2_CYCLES:ff=24" },
        { "sandybridge-ep", "snbep_unc_pcu::UNC_P_POWER_STATE_OCCUPANCY:CORES_C0:t=2:i:e" },
        { "ivybridge-ep", "ivbep_unc_cbo0::UNC_C_LLC_LOOKUP:STATE_I" },
        { "haswell-ep", "hswep_unc_cbo0::UNC_C_LLC_LOOKUP:DATA_READ:STATE_MP:cf=17" },
        { "haswell-ep", "hswep_unc_cbo0::UNC_C_TOR_INSERTS:MISS_OPCODE:OPC_PCIRDCUR:isoc" },
        { "skylake-sp", "skx_unc_cha0::UNC_C_LLC_LOOKUP:DATA_READ:STATE_LLC_M:STATE_SF_E" },
    };
    unsigned wrong = 0;

    (void)state;
    sweep_require(first_event("nhm") >= 0, "a libpfm4 with x86 tables");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct event *event = bench_try(bench_of(cases[i][0]), cases[i][1]);
        struct encoding theirs;

        if (!encode(cases[i][1], &theirs) || !event || !sweep_agrees(event, theirs, all_bits) ||
            (event->encoding.control ^ theirs.control) & MASK(17, 16)) {
            print_error("%s differs\n", cases[i][1]);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

/* Appends the umasks of an event to `names`; they last as long as the library. */
static size_t umasks_of(const char *event, const char **names, size_t capacity)
{
    const int index = pfm_find_event(event);
    pfm_event_attr_info_t umask = { .size = sizeof umask };
    size_t count = 0;

    for (int i = 0; count < capacity && pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask) == PFM_SUCCESS; i++)
        if (umask.type == PFM_ATTR_UMASK)
            names[count++] = umask.name;
    return count;
}

static void any_two_offcore_umasks_give_libpfm4s_response_mask(void **state)
{
    static const char *const cases[][2] = { { "westmere", "wsm_dp::OFFCORE_RESPONSE_0" },
                                            { "ivybridge-ep", "ivb_ep::OFFCORE_RESPONSE_0" },
                                            { "haswell-ep", "hsw_ep::OFFCORE_RESPONSE_1" },
                                            { "skylake-sp", "skx::OFFCORE_RESPONSE_0" } };
    unsigned compared = 0, wrong = 0;

    (void)state;
    sweep_require(first_event("nhm") >= 0, "a libpfm4 with x86 tables");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const char *umasks[128];
        const size_t count = umasks_of(cases[i][1], umasks, ARRAY_SIZE(umasks));

        for (size_t pair = 0; pair < count * count; pair += 7) {
            char *spelling = xasprintf("%s:%s:%s", cases[i][1], umasks[pair / count], umasks[pair % count]);
            struct encoding theirs;
            const struct event *event = encode(spelling, &theirs) ? bench_try(bench_of(cases[i][0]), spelling) : NULL;

            compared += event != NULL;
            if (event && !sweep_agrees(event, theirs, all_bits) && wrong++ < 20)
                print_error("%s is %" PRIx64 ", not %" PRIx64 "\n", spelling, theirs.extra, event->encoding.extra);
            free(spelling);
        }
    }
    assert_int_equal(wrong, 0);
    assert_true(compared > 500);
}

struct translations {
    const struct bench *bench;
    unsigned named, unknown, wrong;
};

static void check_translation(const struct event *event, void *context)
{
    struct translations *totals = context;
    char *spelling = translate_event(&totals->bench->speller, event, TOOL_LIBPFM);
    char *pmu = spelling ? xstrndup(spelling, strcspn(spelling, ":")) : NULL;
    struct encoding theirs;

    if (pmu && !text_equal(pmu, "perf_raw") && first_event(pmu) >= 0) {
        totals->named++;
        if (!encode(spelling, &theirs)) {
            totals->unknown++;
        } else if (!sweep_agrees(event, theirs, strstr(pmu, "_unc") || strstr(pmu, "_l3") ? control_bits : all_bits)) {
            print_error("%s is not %s on %s\n", spelling, event->name, totals->bench->machine.generation->name);
            totals->wrong++;
        }
    }
    free(spelling);
    free(pmu);
}

static void libpfm4_reads_what_is_printed_for_it_as_the_same_bits(void **state)
{
    struct translations totals = { 0 };

    (void)state;
    sweep_require(first_event("nhm") >= 0, "a libpfm4 with x86 tables");
    for (size_t i = 0; i < ARRAY_SIZE(pairings); i++) {
        struct bench *bench = bench_of(pairings[i].generation);

        totals.bench = bench;
        sweep_catalogue(bench, check_translation, &totals);
    }
    print_message("%u spellings, of which %u are names of a later libpfm4\n", totals.named, totals.unknown);
    sweep_assert_none(is_documented_release(), totals.wrong, totals.named);
    assert_true(totals.named > 500 && totals.unknown * 50 < totals.named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_gets_libpfm4s_bits_or_has_a_reason),
        cmocka_unit_test(umasks_and_modifiers_combine_as_in_libpfm4),
        cmocka_unit_test(any_two_offcore_umasks_give_libpfm4s_response_mask),
        cmocka_unit_test(libpfm4_reads_what_is_printed_for_it_as_the_same_bits),
    };

    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    if (pfm_initialize() != PFM_SUCCESS)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, bench_close);

    pfm_terminate();
    return failures;
}
