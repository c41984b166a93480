#include "arch/access/access.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/script.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>

#define THREE_FIXED (FIXED_COUNTER(0) | FIXED_COUNTER(1) | FIXED_COUNTER(2))
#define SLOTS_AND_SHARES (THREE_FIXED | FIXED_COUNTER(3) | BIT(SHARES_COUNTER))

static struct machine machine;
static struct access *registers;
static struct error err;

static int shut_down(void **state)
{
    (void)state;
    if (registers) {
        machine_free(&machine);
        access_free(registers);
    }
    registers = NULL;
    return 0;
}

static void boot(const char *description)
{
    shut_down(NULL);
    simulate("%s", description);
    registers = access_new();
    assert_done(machine_identify(&machine, registers, &err), &err);
    assert_done(machine_probe_cpus(&machine, registers, &machine.online, &err), &err);
}

static struct pmu *probed(const char *name)
{
    struct pmu *pmu = machine_pmu(&machine, name);

    assert_non_null(pmu);
    assert_done(machine_probe_pmu(&machine, registers, pmu), &pmu->unavailable);
    return pmu;
}

static void assert_unavailable(const char *name, const char *words)
{
    struct pmu *pmu = machine_pmu(&machine, name);

    assert_refused(machine_probe_pmu(&machine, registers, pmu), &pmu->unavailable, words);
}

static void assert_boxes(const char *name, bool absent, const char *list)
{
    const struct pmu *pmu = probed(name);
    struct cpuset boxes = { 0 };

    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].absent == absent)
            cpuset_add(&boxes, pmu->instances[i].box);
    assert_cpus(&boxes, list);
}

static void assert_harmless(void)
{
    char *counts = simctl_text("counts");

    assert_contains(counts, "writes 0\n");
    assert_contains(counts, "violations 0\n");
    free(counts);
}

static void each_core_has_the_counters_of_its_generation(void **state)
{
    static const struct {
        const char *machine, *pmu;
        uint64_t counters;
    } cases[] = {
        { "nehalem:threads=1", "cpu", 0x0f | THREE_FIXED },
        { "sandybridge-ep", "cpu", 0x0f | THREE_FIXED },
        { "sandybridge-ep:threads=1", "cpu", 0xff | THREE_FIXED },
        { "skylake", "cpu", 0x0f | THREE_FIXED },
        { "cascadelake:threads=1", "cpu", 0xff | THREE_FIXED },
        { "icelake-sp", "cpu", 0xff | SLOTS_AND_SHARES },
        { "graniterapids", "cpu", 0xff | SLOTS_AND_SHARES },
        { "sierraforest", "cpu", 0xff | THREE_FIXED },
        { "alderlake", "cpu_core", 0xff | SLOTS_AND_SHARES },
        { "alderlake", "cpu_atom", 0x3f | THREE_FIXED },
        { "alderlake-n", "cpu", 0x3f | THREE_FIXED },
        { "meteorlake", "cpu_core", 0xff | SLOTS_AND_SHARES },
        { "meteorlake", "cpu_atom", 0xff | THREE_FIXED },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct machine nominal = nominal_machine(cases[i].machine);

        boot(cases[i].machine);
        assert_int_equal(probed(cases[i].pmu)->instances[0].counters, cases[i].counters);
        assert_int_equal(machine_pmu(&nominal, cases[i].pmu)->instances[0].counters, cases[i].counters);
        machine_free(&nominal);
    }
}

static void full_width_writes_begin_with_sandy_bridge(void **state)
{
    (void)state;
    boot("westmere");
    assert_false(probed("cpu")->instances[0].full_width_alias);
    boot("sandybridge");
    assert_true(probed("cpu")->instances[0].full_width_alias);
}

static void counter_3_is_costly_where_tsx_can_corrupt_it(void **state)
{
    (void)state;
    boot("skylake-sp:tsx-abort=on");
    assert_int_equal(probed("cpu")->instances[0].counters, 0xf | THREE_FIXED);
    assert_int_equal(probed("cpu")->instances[0].costly, 0x8);
    assert_true(notes_have(&probed("cpu")->notes, "tsx-counter-3"));
}

static void a_hybrid_without_small_cores_has_only_big_ones(void **state)
{
    (void)state;
    boot("alderlake:small=0");
    assert_int_equal(probed("cpu_core")->instance_count, 12);
    assert_int_equal(probed("cpu_core")->instances[0].counters, 0xff | SLOTS_AND_SHARES);
    assert_int_equal(probed("cpu_atom")->instance_count, 0);
}

static void constraints_keep_pseudo_events_and_checkpoints_off_the_wrong_counters(void **state)
{
    (void)state;
    boot("haswell");
    const struct unit *core = probed("cpu")->unit;

    assert_int_equal(unit_constraint(core, 0x430300).counters, FIXED_COUNTER(2));
    assert_int_equal(unit_constraint(core, 0x430700).counters, 0);
    assert_int_equal(unit_constraint(core, 0x20043003c).counters, BIT(2));
    assert_int_equal(unit_constraint(core, 0x2004301cd).counters, 0);
    assert_int_equal(unit_constraint(core, 0x2004301d1).flags, CONSTRAINT_CORRUPTS_SIBLING);
}

static uint64_t default_filter(const char *model, const char *name, struct encoding encoding)
{
    struct machine nominal = nominal_machine(model);

    codec_complete(machine_pmu(&nominal, name)->unit, &encoding);
    machine_free(&nominal);
    return encoding.extra;
}

static void an_event_that_would_read_zero_without_a_filter_gets_one(void **state)
{
    const struct encoding lookup = { .control = 0x0334 };

    (void)state;
    assert_int_equal(default_filter("sandybridge-ep", "cbox", lookup), 0x7c0000);
    assert_int_equal(default_filter("ivybridge-ep", "cbox", lookup), 0x7e0000);
    assert_int_equal(default_filter("broadwell-ep", "cbox", lookup), 0xfe0000);
    assert_int_equal(default_filter("skylake-sp", "cha", lookup), 0x7fe0000);
    assert_int_equal(default_filter("skylake-sp", "cha", (struct encoding){ .control = 0x2135 }), 0x3b00000000);
    /* Given only the opcode of a demand read, it becomes the filter that Intel's table has. */
    assert_int_equal(default_filter("skylake-sp", "cha", (struct encoding){ 0x2135, UINT64_C(0x202) << 41 }),
                     0x4043300000000);
}

static void every_unit_of_every_server_is_found_without_a_write(void **state)
{
    static const char *const servers[] = { "nehalem",       "westmere",      "sandybridge-ep", "ivybridge-ep",
                                           "haswell-ep",    "broadwell-de",  "broadwell-ep",   "skylake-sp",
                                           "cascadelake",   "icelake-sp",    "icelake-d",      "sapphirerapids",
                                           "emeraldrapids", "graniterapids", "sierraforest" };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(servers); i++) {
        boot(text_equal(servers[i], "sapphirerapids") ? "xeon-max" : servers[i]); /* the part with every unit */
        assert_string_equal(machine.generation->name, servers[i]);
        for (size_t p = 0; p < machine.pmu_count; p++)
            assert_true(probed(machine.pmus[p].unit->name)->instance_count > 0);
        assert_harmless();
    }
}

static void offline_cores_do_not_lower_the_number_of_slices(void **state)
{
    (void)state;
    boot("haswell-ep:cores=12,threads=1,offline=4-11");
    assert_boxes("cbox", false, "0-11");
}

static void ice_lakes_slices_lie_in_three_runs(void **state)
{
    (void)state;
    boot("icelake-sp:cores=40");
    const struct pmu *cha = probed("cha");

    assert_int_equal(cha->instance_count, 40);
    assert_int_equal(cha->instances[17].base, 0xeee);
    assert_int_equal(cha->instances[18].base, 0xf0a);
    assert_int_equal(cha->instances[33].base, 0xfdc);
    assert_int_equal(cha->instances[39].base, 0xba6);
}

static void hidden_devices_cost_only_the_units_that_need_them(void **state)
{
    (void)state;
    boot("skylake-sp:pci=hidden");
    assert_unavailable("imc", "firmware set-up");
    assert_boxes("cha", false, "0-7");
    boot("haswell-ep:pci=no-links");
    assert_unavailable("qpi", "no uncore_qpi device");
    assert_boxes("ha", false, "0-1");
}

static void a_box_whose_msrs_fault_is_unavailable(void **state)
{
    (void)state;
    boot("haswell-ep:cores=1,broken=0xe01");
    assert_unavailable("cbox", "0xe01");
    boot("haswell-ep:broken=0x711");
    assert_unavailable("pcu", "0x711");
}

static void missing_and_dead_channels_are_absent(void **state)
{
    (void)state;
    boot("skylake-sp:missing=2,phantom=5");
    assert_boxes("imc", true, "2,5");
    boot("icelake-sp:missing=3+4");
    assert_boxes("imc", true, "3-4");
    assert_boxes("imc", false, "0-2,5-11"); /* an inactive channel shows only when it is programmed */
    boot("sapphirerapids:missing=2,phantom=5");
    assert_boxes("imc", true, "2,5");
    assert_harmless();
}

static void closed_device_memory_costs_only_the_units_that_need_it(void **state)
{
    (void)state;
    boot("icelake-sp:mem=closed");
    assert_unavailable("imc", "/dev/mem");
    boot("sapphirerapids:mem=closed");
    assert_unavailable("imc", "iomem=relaxed");
    assert_boxes("cha", false, "0-7");
    assert_boxes("upi", false, "0-3");
}

static void entries_that_point_at_ram_or_other_msrs_are_never_used(void **state)
{
    (void)state;
    boot("graniterapids:discovery=wild");
    assert_unavailable("imc", "System RAM");
    assert_unavailable("cha", "another unit's MSRs");
    assert_harmless();
    boot("graniterapids:discovery=none");
    assert_unavailable("imc", "discovery table");
}

static void the_table_is_read_past_its_empty_slots(void **state)
{
    size_t present = 0;

    (void)state;
    boot("graniterapids:discovery=gaps");
    for (size_t i = 0; i < probed("imc")->instance_count; i++)
        present += !probed("imc")->instances[i].absent;
    assert_int_equal(present, 12);
    assert_int_equal(probed("cha")->instance_count, 8);
}

static void an_energy_domain_that_reads_zero_is_not_offered(void **state)
{
    (void)state;
    boot("haswell-ep:counts=exact");
    simctl("poke cpu:0 0x611 0x50000 poke cpu:0 0x619 0");
    const struct pmu *power = probed("power");

    assert_int_equal(power->instances[0].counters, BIT(unit_free_counter(power->unit, 2) - power->unit->free_counters));
}

static void the_tsc_rate_follows_the_bus_clock_of_the_generation(void **state)
{
    static const struct {
        const char *machine;
        uint64_t three_bus_clocks;
    } cases[] = { { "nehalem", 400000000 }, { "westmere", 400000000 }, { "sandybridge-ep", 300000000 } };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        boot(cases[i].machine);
        assert_done(machine_probe_tsc(&machine, registers, &err), &err);
        assert_int_equal(3 * machine.tsc_hz,
                         bits_of(simctl_number("peek cpu:0 0xce"), 15, 8) * cases[i].three_bus_clocks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_has_the_counters_of_its_generation),
        cmocka_unit_test(full_width_writes_begin_with_sandy_bridge),
        cmocka_unit_test(counter_3_is_costly_where_tsx_can_corrupt_it),
        cmocka_unit_test(a_hybrid_without_small_cores_has_only_big_ones),
        cmocka_unit_test(constraints_keep_pseudo_events_and_checkpoints_off_the_wrong_counters),
        cmocka_unit_test(an_event_that_would_read_zero_without_a_filter_gets_one),
        cmocka_unit_test(every_unit_of_every_server_is_found_without_a_write),
        cmocka_unit_test(offline_cores_do_not_lower_the_number_of_slices),
        cmocka_unit_test(ice_lakes_slices_lie_in_three_runs),
        cmocka_unit_test(hidden_devices_cost_only_the_units_that_need_them),
        cmocka_unit_test(a_box_whose_msrs_fault_is_unavailable),
        cmocka_unit_test(missing_and_dead_channels_are_absent),
        cmocka_unit_test(closed_device_memory_costs_only_the_units_that_need_it),
        cmocka_unit_test(entries_that_point_at_ram_or_other_msrs_are_never_used),
        cmocka_unit_test(the_table_is_read_past_its_empty_slots),
        cmocka_unit_test(an_energy_domain_that_reads_zero_is_not_offered),
        cmocka_unit_test(the_tsc_rate_follows_the_bus_clock_of_the_generation),
    };

    return cmocka_run_group_tests(tests, NULL, shut_down);
}
