/* The probe and register access, on the register model. */
#include "tests/unit/support/check.h"

#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/host.h"
#include "base/memory.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct probed {
    struct machine machine;
    struct access *access;
};

/* `cpus` NULL: all of them. */
static struct probed probe(const char *description, const char *cpus)
{
    struct probed probed;
    struct error err = { 0 };

    simulate("%s", description);
    probed.access = access_new();
    assert_done(machine_identify(&probed.machine, probed.access, &err), &err);
    const struct cpuset wanted = cpus ? cpus_of(cpus) : probed.machine.online;

    assert_done(machine_probe_cpus(&probed.machine, probed.access, &wanted, &err), &err);
    return probed;
}

static struct pmu *probe_pmu(struct probed *probed, const char *name)
{
    struct pmu *pmu = machine_pmu(&probed->machine, name);

    assert_done(machine_probe_pmu(&probed->machine, probed->access, pmu), &pmu->unavailable);
    return pmu;
}

static void finish(struct probed *probed)
{
    machine_free(&probed->machine);
    access_free(probed->access);
}

static uint64_t source(const char *name)
{
    char *counts = simctl_text("counts");
    const char *line = strstr(counts, name);

    assert_non_null(line);
    const uint64_t number = line ? strtoull(line + strlen(name), NULL, 10) : 0;

    free(counts);
    return number;
}

static void probed_amd_machines_are_their_nominal_ones(void **state)
{
    static const char *const names[] = { "opteron-6172", "phenom-9650", "interlagos", "naples",
                                         "rome",         "milan",       "genoa",      "bergamo",
                                         "turin",        "turin-dense", "amd-unknown" };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char *description = xasprintf("%s:sockets=2", names[i]);
        struct probed probed = probe(description, NULL);
        struct machine nominal = nominal_machine(description);
        struct error err = { 0 };

        assert_ptr_equal(probed.machine.generation, nominal.generation);
        assert_int_equal(probed.machine.cpu_count, nominal.cpu_count);
        assert_memory_equal(probed.machine.cpus, nominal.cpus, nominal.cpu_count * sizeof *nominal.cpus);
        for (size_t p = 0; p < nominal.pmu_count; p++)
            assert_int_equal(probe_pmu(&probed, nominal.pmus[p].unit->name)->instance_count,
                             nominal.pmus[p].instance_count);
        assert_done(machine_probe_tsc(&probed.machine, probed.access, &err), &err);
        assert_int_equal(source("writes"), 0);
        machine_free(&nominal);
        finish(&probed);
        free(description);
    }
}

static void the_tsc_rate_is_the_rate_at_which_it_runs(void **state)
{
    static const char *const names[] = { "opteron-6172", "interlagos", "rome", "genoa", "turin" };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char *description = xasprintf("%s:clock=manual", names[i]);
        struct probed probed = probe(description, "0");
        struct error err = { 0 };
        const uint64_t before = simctl_number("peek cpu:0 0x10");

        simctl("jump 1s");
        const uint64_t ticks = simctl_number("peek cpu:0 0x10") - before;

        simctl("set broken=0x10"); /* so that the stated rate is all there is */
        assert_done(machine_probe_tsc(&probed.machine, probed.access, &err), &err);
        assert_int_equal(probed.machine.tsc_hz, ticks);
        finish(&probed);
        free(description);
    }
}

static void shared_units_follow_dies_and_l3s_but_never_numa_nodes(void **state)
{
    struct probed naples = probe("naples:sockets=2", NULL);

    (void)state;
    assert_int_equal(probe_pmu(&naples, "df")->instance_count, 8);
    assert_int_equal(probe_pmu(&naples, "l3")->instance_count, 16);
    assert_int_equal(probe_pmu(&naples, "power")->instance_count, 2);
    finish(&naples);
    struct probed turin = probe("turin:sockets=2,nps=4", NULL);

    assert_int_equal(probe_pmu(&turin, "df")->instance_count, 2);
    assert_int_equal(probe_pmu(&turin, "umc")->instance_count, 24);
    assert_true(notes_have(&probe_pmu(&turin, "umc")->notes, "numa-split"));
    finish(&turin);
    turin = probe("turin:sockets=2", NULL);
    assert_int_equal(probe_pmu(&turin, "umc")->notes.count, 0);
    finish(&turin);
}

static void umcs_are_addressed_by_rank_and_numbered_through_the_sockets(void **state)
{
    struct probed probed = probe("genoa:sockets=2,missing=1+5", "16");
    const struct pmu *umc = probe_pmu(&probed, "umc");

    (void)state;
    assert_int_equal(umc->instance_count, 10);
    assert_int_equal(umc->instances[0].box, 10);
    assert_int_equal(umc->instances[9].base + umc->instances[9].control.base, 0xc0010800 + 2 * 9 * 4);
    assert_int_equal(umc->instances[9].counters, 0xf);
    finish(&probed);
}

static void cpu_0_may_be_offline(void **state)
{
    struct probed probed = probe("genoa:offline=0+4-7", NULL);
    const struct pmu *df = probe_pmu(&probed, "df");
    struct cpuset cpus;
    struct error err = { 0 };

    (void)state;
    assert_cpus(&probed.machine.online, "1-3,8-31");
    assert_int_equal(instance_cpu(&probed.machine, df, df->instances, &probed.machine.online)->id, 1);
    assert_int_equal(probe_pmu(&probed, "l3")->instance_count, 2);
    assert_int_equal(probe_pmu(&probed, "power_core")->instance_count, 16);
    assert_refused(machine_parse_cpus(&probed.machine, probed.access, "0", &cpus, &err), &err, "CPU 0 is offline");
    assert_refused(machine_parse_cpus(&probed.machine, probed.access, "32", &cpus, &err), &err, "does not exist");
    finish(&probed);
}

static void domains_name_the_same_cpus_inside_a_cpuset(void **state)
{
    struct probed probed = probe("genoa:sockets=2,nps=2,cpuset=3-4", "3");
    struct cpuset cpus;
    struct error err = { 0 };

    (void)state;
    assert_done(machine_parse_cpus(&probed.machine, probed.access, "S0:0@S1:1@M1:0", &cpus, &err), &err);
    assert_cpus(&cpus, "0,8,17");
    assert_int_equal(probed.machine.cpu_count, 1);
    finish(&probed);
}

static void without_the_cpuid_driver_the_instruction_runs_there_and_affinity_comes_back(void **state)
{
    struct probed probed = probe("naples:cpuid=none,affinity=3-4", NULL);
    struct cpuset affinity = { 0 };

    (void)state;
    assert_int_equal(machine_cpu(&probed.machine, 31)->node, 3);
    assert_int_equal(host_get_affinity(0, &affinity), 0);
    assert_cpus(&affinity, "3-4");
    finish(&probed);
}

static void a_small_run_does_not_pay_for_a_large_machine(void **state)
{
    uint64_t cost[2];

    (void)state;
    for (size_t i = 0; i < 2; i++) {
        struct probed probed = probe(i ? "turin-dense:sockets=2,cores=192" : "turin-dense:sockets=2", "2-3");

        probe_pmu(&probed, "core");
        probe_pmu(&probed, "umc");
        cost[i] = source("opens") + source("cpuids") + source("reads");
        assert_int_equal(probed.machine.cpu_count, 2);
        finish(&probed);
    }
    assert_int_equal(cost[0], cost[1]);
}

static void only_an_enabled_control_makes_a_counter_busy(void **state)
{
    struct probed probed = probe("genoa:watchdog=on", "2");
    struct pmu *core = probe_pmu(&probed, "core");
    struct error err = { 0 };

    (void)state;
    simctl("poke cpu:2 0xc0010202 0x0300c0 poke cpu:2 0xc0010206 0x4300c2");
    assert_done(machine_probe_busy(&probed.machine, probed.access, core, &probed.machine.online, &err), &err);
    assert_int_equal(core->instances[0].busy, BIT(0) | BIT(3));
    assert_int_equal(core->instances[0].found_controls[3], 0x4300c2);
    finish(&probed);
}

static void on_fam10h_the_other_cores_of_the_node_are_looked_at_too(void **state)
{
    struct probed probed = probe("opteron-6172", "0");
    struct pmu *core = probe_pmu(&probed, "core");
    const struct cpuset cpus = cpus_of("0");
    struct error err = { 0 };

    (void)state;
    simctl("poke cpu:5 0xc0010001 0x433fe0 poke cpu:6 0xc0010001 0x433fe0");
    assert_done(machine_probe_busy(&probed.machine, probed.access, core, &cpus, &err), &err);
    assert_int_equal(core->instances[5].busy, BIT(1));
    assert_int_equal(core->instances[6].busy, 0); /* the other node is not read */
    finish(&probed);
}

static void a_leaf_above_the_highest_gives_zeros(void **state)
{
    struct probed probed = probe("phenom-9650", "0");
    uint32_t leaf[4] = { 1, 1, 1, 1 };
    struct error err = { 0 };

    (void)state;
    assert_done(access_cpuid(probed.access, 0, 0x80000022, 0, leaf, &err), &err);
    assert_int_equal(leaf[0] | leaf[1] | leaf[2] | leaf[3], 0);
    finish(&probed);
}

static void msr_safe_reads_many_in_one_call_and_a_bad_one_spoils_no_other(void **state)
{
    struct probed probed = probe("genoa:msr-safe=on,permission=none", "0-1");
    struct reading readings[] = { { .reg = reg_msr(0, 0xc0010201) },
                                  { .reg = reg_msr(1, 0xc0010201) },
                                  { .reg = reg_msr(1, 0xdeadbeef) } };
    struct error err = { 0 };

    (void)state;
    assert_done(access_write(probed.access, readings[1].reg, 77, &err), &err);
    assert_done(access_read_many(probed.access, readings, 2, &err), &err);
    assert_int_equal(source("batches"), 1);
    assert_true(readings[0].value == 0 && readings[1].value == 77);
    assert_refused(access_read_many(probed.access, readings, 3, &err), &err, "0xdeadbeef");
    assert_true(readings[0].ok && readings[1].ok && readings[1].value == 77 && !readings[2].ok);
    finish(&probed);
}

static void cpus_beyond_the_descriptor_limit_are_opened_for_each_access(void **state)
{
    struct probed probed = probe("genoa", "0");
    struct rlimit limit;
    struct error err = { 0 };
    uint64_t value = 0;

    (void)state;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, limit.rlim_max }), 0);
    for (uint32_t cpu = 0; cpu < 32; cpu++)
        assert_done(access_write(probed.access, reg_msr(cpu, 0xc0010201), cpu, &err), &err);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    const uint64_t opens = source("opens");

    for (uint32_t cpu = 0; cpu < 32; cpu++) {
        assert_done(access_read(probed.access, reg_msr(cpu, 0xc0010201), &value, &err), &err);
        assert_int_equal(value, cpu);
    }
    assert_in_range(source("opens") - opens, 1, 31);
    finish(&probed);
}

static void a_register_that_cannot_exist_is_refused_before_any_device(void **state)
{
    struct probed probed = probe("genoa", "0");
    struct error err = { 0 };

    (void)state;
    assert_refused(access_write(probed.access, (struct reg){ SPACE_MSR, 8, 0, 0x1c0010200 }, 0, &err), &err, "no such");
    assert_refused(access_write(probed.access, reg_msr(MAX_CPUS, 0x10), 0, &err), &err, "no such");
    assert_refused(access_write(probed.access, (struct reg){ SPACE_SETTING, 0, 0, 99 }, 0, &err), &err, "no such");
    assert_int_equal(source("writes"), 0);
    finish(&probed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probed_amd_machines_are_their_nominal_ones),
        cmocka_unit_test(the_tsc_rate_is_the_rate_at_which_it_runs),
        cmocka_unit_test(shared_units_follow_dies_and_l3s_but_never_numa_nodes),
        cmocka_unit_test(umcs_are_addressed_by_rank_and_numbered_through_the_sockets),
        cmocka_unit_test(cpu_0_may_be_offline),
        cmocka_unit_test(domains_name_the_same_cpus_inside_a_cpuset),
        cmocka_unit_test(without_the_cpuid_driver_the_instruction_runs_there_and_affinity_comes_back),
        cmocka_unit_test(a_small_run_does_not_pay_for_a_large_machine),
        cmocka_unit_test(only_an_enabled_control_makes_a_counter_busy),
        cmocka_unit_test(on_fam10h_the_other_cores_of_the_node_are_looked_at_too),
        cmocka_unit_test(a_leaf_above_the_highest_gives_zeros),
        cmocka_unit_test(msr_safe_reads_many_in_one_call_and_a_bad_one_spoils_no_other),
        cmocka_unit_test(cpus_beyond_the_descriptor_limit_are_opened_for_each_access),
        cmocka_unit_test(a_register_that_cannot_exist_is_refused_before_any_device),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
