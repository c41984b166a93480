#include "tests/unit/support/check.h"

#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>

static void assert_same_instances(const struct instance *a, const struct instance *b)
{
    assert_true(a->domain == b->domain && a->box == b->box && a->space == b->space && a->device == b->device);
    assert_true(a->base == b->base && a->counters == b->counters && a->width == b->width && a->scale == b->scale);
    assert_true(a->full_width_alias == b->full_width_alias && a->absent == b->absent && a->busy == b->busy);
    assert_memory_equal(&a->control, &b->control, sizeof a->control);
    assert_memory_equal(&a->counter, &b->counter, sizeof a->counter);
    if (a->busy)
        assert_memory_equal(a->found_controls, b->found_controls, sizeof a->found_controls);
}

static void assert_survives(const struct machine *machine)
{
    json_t *written = machine_to_json(machine);
    char *text = json_dumps(written, 0);
    json_t *parsed = json_loads(text, 0, NULL);
    struct machine copy;
    struct error err = { 0 };

    assert_done(machine_from_json(&copy, parsed, &err), &err);
    assert_ptr_equal(copy.generation, machine->generation);
    assert_string_equal(copy.signature.brand, machine->signature.brand);
    assert_true(copy.tsc_hz == machine->tsc_hz && copy.cpu_count == machine->cpu_count);
    assert_memory_equal(copy.cpus, machine->cpus, copy.cpu_count * sizeof *copy.cpus);
    assert_memory_equal(&copy.allowed, &machine->allowed, sizeof copy.allowed);
    for (size_t p = 0; p < copy.pmu_count; p++) {
        assert_ptr_equal(copy.pmus[p].unit, machine->pmus[p].unit);
        assert_string_equal(copy.pmus[p].unavailable.cause, machine->pmus[p].unavailable.cause);
        assert_int_equal(copy.pmus[p].notes.count, machine->pmus[p].notes.count);
        assert_int_equal(copy.pmus[p].instance_count, machine->pmus[p].instance_count);
        for (size_t i = 0; i < copy.pmus[p].instance_count; i++)
            assert_same_instances(&copy.pmus[p].instances[i], &machine->pmus[p].instances[i]);
    }
    machine_free(&copy);
    json_decref(parsed);
    free(text);
    json_decref(written);
}

static void assert_probed_survives(const char *name, const char *options)
{
    struct machine machine;
    struct error err = { 0 };

    simulate("%s:%s", name, options);
    struct access *access = access_new();

    assert_done(machine_identify(&machine, access, &err) && machine_probe_cpus(&machine, access, &machine.online, &err),
                &err);
    for (size_t p = 0; p < machine.pmu_count; p++)
        if (machine_probe_pmu(&machine, access, &machine.pmus[p]))
            assert_done(machine_probe_busy(&machine, access, &machine.pmus[p], &machine.online, &err), &err);
    assert_survives(&machine);
    machine_free(&machine);
    access_free(access);
}

static void every_machine_reads_back_as_it_was_written(void **state)
{
    (void)state;
    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++) {
            struct machine machine = nominal_machine(vendors[v]->generations[g]->name);

            assert_survives(&machine);
            machine_free(&machine);
        }
    assert_probed_survives("naples", "watchdog=on,offline=1,cpuset=2-3");
    assert_probed_survives("alderlake", "watchdog=on");
    assert_probed_survives("graniterapids", "sockets=2,discovery=gaps");
    assert_probed_survives("intel-unknown", "watchdog=on");
    assert_probed_survives("broadwell-ep", "sockets=2,phantom=2");
    assert_probed_survives("skylake-sp", "pci=hidden");
    assert_probed_survives("genoa", "pmu=none");
    struct machine variant = nominal_machine("AuthenticAMD-20-1");

    assert_survives(&variant);
    machine_free(&variant);
}

/* A small Genoa's file, with the first `old` replaced. */
static bool read_edited(struct machine *machine, const char *old, const char *new, struct error *err)
{
    struct machine genoa = nominal_machine("genoa:cores=2");
    json_t *json = machine_to_json(&genoa);
    char *text = json_dumps(json, JSON_COMPACT);
    const char *place = strstr(text, old);

    assert_non_null(place);
    char *edited = xasprintf("%.*s%s%s", (int)(place - text), text, new, place + strlen(old));

    json_decref(json);
    json = json_loads(edited, 0, NULL);
    assert_non_null(json);
    const bool ok = machine_from_json(machine, json, err);

    json_decref(json);
    free(edited);
    free(text);
    machine_free(&genoa);
    return ok;
}

static void a_bad_file_is_refused_with_the_place_of_its_fault(void **state)
{
    static const char *const cases[][3] = {
        { "msrstat-machine", "msrstat-result", "not a msrstat-machine" },
        { "\"version\":1", "\"version\":2", "newer" },
        { "\"zen4\"", "\"zen9\"", "no generation 'zen9'" },
        { "\"family\":25", "\"family\":-1", "'family'" },
        { "\"online\":\"0-3\"", "\"online\":\"0-2\"", "CPU 3 is described, but is not online" },
        { "\"allowed\":\"0-3\"", "\"allowed\":\"9\"", "'allowed'" },
        { "\"id\":1,", "\"id\":0,", "cpus[1]" },
        { "\"id\":3,", "\"id\":2,", "comes twice" },
        { "\"socket\":0", "\"socket\":8192", "cpus[0]: 'socket'" },
        { "\"amd_l3\"", "\"uncore_cha\"", "no unit 'uncore_cha'" },
        { "\"amd_l3\"", "\"cpu\"", "cpu comes twice" },
        { "\"name\":\"cpu\"", "\"name\":\"cpu\",\"variant\":2", "'variant'" },
        { "\"counters\":\"0x3f\"", "\"counters\":\"0x7f\"", "pmus[0]: instances[0]: 'counters'" },
        { "\"box\":0", "\"box\":0,\"busy\":\"0x40\"", "'busy'" },
        { "\"box\":0", "\"box\":0,\"width\":0", "'width'" },
        { "\"box\":0", "\"box\":0,\"space\":\"port\"", "'space'" },
        { "\"box\":1,", "\"box\":0,", "box 0 of domain 0 comes twice" },
    };
    struct machine machine;
    struct error err = { 0 };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(read_edited(&machine, cases[i][0], cases[i][1], &err), &err, cases[i][2]);
}

static void what_a_file_does_not_describe_is_missed_and_not_made_up(void **state)
{
    struct machine machine;
    struct error err = { 0 };

    (void)state;
    assert_done(read_edited(&machine, "\"online\":\"0-3\"", "\"online\":\"0-7\"", &err), &err);
    assert_refused(machine_probe_cpus(&machine, NULL, &machine.online, &err), &err, "lacks CPU 4");
    machine_free(&machine);
    assert_done(read_edited(&machine, "\"pmus\":", "\"pmus\":[],\"ignored\":", &err), &err);
    assert_refused(machine_probe_pmu(&machine, NULL, machine.pmus), &machine.pmus[0].unavailable, "lacks cpu");
    machine_free(&machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_machine_reads_back_as_it_was_written),
        cmocka_unit_test(a_bad_file_is_refused_with_the_place_of_its_fault),
        cmocka_unit_test(what_a_file_does_not_describe_is_missed_and_not_made_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
