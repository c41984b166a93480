/* Nominal machines, lists of CPUs, and what AMD's tables say. */
#include "tests/unit/support/check.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"

static void perfs_cpuid_strings_name_the_generations_that_the_kernel_gives_them(void **state)
{
    static const char *const cases[][2] = {
        { "AuthenticAMD-16-9", "fam10h" },
        { "AuthenticAMD-21-2-0", "fam15h" },
        { "AuthenticAMD-23-8", "zen1" },
        { "AuthenticAMD-23-50", "zen1" },
        { "AuthenticAMD-23-71", "zen2" },
        { "AuthenticAMD-25-8", "zen3" },
        { "AuthenticAMD-25-30", "zen3" },
        { "AuthenticAMD-25-A0", "zen4" },
        { "AuthenticAMD-26-44", "zen5" },
        { "AuthenticAMD-26-f0", "amd-unknown" },
        { "AuthenticAMD-26-50", "zen6" },
        { "AuthenticAMD-26-D7", "zen5" },
        { "AuthenticAMD-26-D8", "zen6" },
        { "HygonGenuine-24-2", "hygon" },
        { "HygonGenuine-24-4", "hygon-unknown" },
        { "GenuineIntel-18-3", "novalake" },
        { "GenuineIntel-19-1", "diamondrapids" },
        { "AuthenticAMD-22-0", "amd-unknown" },
        { "GenuineIntel-6-55-4", "skylake-sp" },
        { "GenuineIntel-6-55-7", "cascadelake" },
        { " Genoa ", "zen4" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct machine machine = nominal_machine(cases[i][0]);

        assert_string_equal(machine.generation->name, cases[i][1]);
        assert_int_equal(notes_have(&machine.notes, "unknown-model"), machine.generation->model_count == 0);
        machine_free(&machine);
    }
}

static void a_bad_model_is_refused_with_its_fault(void **state)
{
    static const char *const cases[][2] = {
        { "genao", "did you mean genoa?" },
        { "", "no CPU model" },
        { "GenuineIntel-6", "no CPU model" },
        { "GenuineIntel-6-55-4-1", "no CPU model" },
        { "genoa:sockets=0", "from 1 to 64" },
        { "genoa:cores", "from 1 to" },
        { "genoa:small=4", "no size called 'small'" },
        { "genoa:", "no size called" },
        { "genoa:sockets=64,cores=8192", "at most 8192 CPUs" },
        { "naples:cores=6", "4 nodes" },
    };
    struct machine machine;
    struct error err = { 0 };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(machine_nominal(&machine, cases[i][0], &err), &err, cases[i][1]);
}

static void assert_parses(struct machine *machine, const char *text, const char *expected)
{
    struct cpuset cpus;
    struct error err = { 0 };

    assert_done(machine_parse_cpus(machine, NULL, text, &cpus, &err), &err);
    assert_cpus(&cpus, expected);
}

static void likwids_domains_count_cores_first_and_then_their_siblings(void **state)
{
    struct machine machine = nominal_machine("genoa:sockets=2,cores=16"); /* CPU n and n + 32 share a core */
    struct machine hybrid = nominal_machine("alderlake");

    (void)state;
    assert_parses(&machine, "0-3,8", "0-3,8");
    assert_parses(&machine, "S1:0-3", "16-19");
    assert_parses(&machine, "S0:15-16", "15,32");
    assert_parses(&machine, "S0:0@S1:0", "0,16");
    assert_parses(&machine, "L:N:31,32", "31-32");
    assert_parses(&machine, "C1", "8-15,40-47");
    assert_parses(&machine, " D1 : 1 ", "17");
    assert_parses(&hybrid, "S0:0-2,6,14", "0-2,4,12");
    machine_free(&hybrid);
    machine_free(&machine);
}

static void cpus_that_are_not_there_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "32", "CPU 32 does not exist" },  { "S1:0", "no CPUs in S1" },        { "S0:32", "only positions 0 to 31" },
        { "E:X:4", "not a domain" },        { "E:N:17:1:2", "only 16 CPUs" },   { "E:N:4:1", "the stride" },
        { "E:N:4:1:2:0:1", "too much" },    { "S:scatter:33", "only 32 CPUs" }, { "S:spread", "no way to choose" },
        { "M:scatter", "running machine" }, { "all", "not a domain" },          { "M0:0", "running machine" },
    };
    struct machine machine = nominal_machine("genoa");
    struct cpuset cpus;
    struct error err = { 0 };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(machine_parse_cpus(&machine, NULL, cases[i][0], &cpus, &err), &err, cases[i][1]);
    assert_refused(machine_parse_cpus(&machine, NULL, "S0:0@", &cpus, &err), &err, "");
    machine_free(&machine);
}

/* Source: amd_get_event_constraints_f15h in Linux. */
static void fam15h_events_go_only_where_linux_puts_them(void **state)
{
    static const uint64_t cases[][2] = {
        { 0x0076, 0x07 },      { 0x00c0, 0x3f },      { 0xff03, 0x08 }, { 0x0f00, 0x38 },      { 0x1100, 0x08 },
        { 0x0104, 0x38 },      { 0x0304, 0x08 },      { 0x0131, 0x07 }, { 0x0331, 0 },         { 0x002e, 0x09 },
        { 0x00dc, 0x3f },      { 0x00d8, 0x07 },      { 0x07e0, 0 },    { 0x1000000d8, 0x3f }, { 0x1000000c0, 0x38 },
        { 0x100000087, 0x01 }, { 0x1000000dc, 0x07 }, { 0x00a0, 0 },    { 0x0043, 0x07 },      { 0x0040, 0x3f },
    };
    struct machine machine = nominal_machine("fam15h");

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_int_equal(unit_constraint(machine.pmus[0].unit, cases[i][0]).counters & 0x3f, cases[i][1]);
    machine_free(&machine);
}

static uint64_t completed(const char *model, const char *pmu, const char *terms)
{
    struct machine machine = nominal_machine(model);
    const struct unit *unit = machine_pmu(&machine, pmu)->unit;
    struct encoding encoding = { 0 };
    struct error err = { 0 };

    assert_done(codec_set_terms(unit, terms, &encoding, &err), &err);
    codec_complete(unit, &encoding);
    machine_free(&machine);
    return encoding.control;
}

static void l3_masks_that_are_left_out_select_the_whole_cache(void **state)
{
    (void)state;
    assert_int_equal(completed("zen2", "l3", "event=4,umask=0xff"), 0xff0f00000040ff04);
    assert_int_equal(completed("zen2", "l3", "event=4,umask=0xff,slicemask=1"), 0xff0100000040ff04);
    assert_int_equal(completed("zen4", "l3", "event=4,umask=1"), 0x0300c00000400104);
    assert_int_equal(completed("zen4", "l3", "event=4,umask=1,threadmask=3"), 0x0300000000400104);
    assert_int_equal(completed("zen4", "l3", "event=4,umask=1,coreid=5"), 0x0300540000400104);
}

static void zen1_has_no_irperf_because_of_erratum_1054(void **state)
{
    struct machine zen1 = nominal_machine("zen1");
    struct machine zen2 = nominal_machine("zen2");

    (void)state;
    assert_null(unit_free_counter(machine_pmu(&zen1, "msr")->unit, 6));
    assert_non_null(unit_free_counter(machine_pmu(&zen2, "msr")->unit, 6));
    machine_free(&zen2);
    machine_free(&zen1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perfs_cpuid_strings_name_the_generations_that_the_kernel_gives_them),
        cmocka_unit_test(a_bad_model_is_refused_with_its_fault),
        cmocka_unit_test(likwids_domains_count_cores_first_and_then_their_siblings),
        cmocka_unit_test(cpus_that_are_not_there_are_refused),
        cmocka_unit_test(fam15h_events_go_only_where_linux_puts_them),
        cmocka_unit_test(l3_masks_that_are_left_out_select_the_whole_cache),
        cmocka_unit_test(zen1_has_no_irperf_because_of_erratum_1054),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
