/* On every model, each register of each instance is found again by its address. */
#include "arch/pmu/generation.h"
#include "arch/pmu/identify.h"
#include "arch/pmu/label.h"
#include "tests/unit/support/check.h"

static void assert_found_again(const struct machine *machine, struct unit_register wanted, struct reg reg)
{
    struct unit_register found;

    assert_true(register_identify(machine, reg, &found));
    assert_ptr_equal(found.instance, wanted.instance);
    assert_int_equal(found.role, wanted.role);
    assert_int_equal(found.index, wanted.index);
}

/* A status bit, or the TSC as another unit reads it. */
static bool shares_its_register(const struct free_counter *counter)
{
    return counter->width == 1 || (counter->address == MSR_TSC && counter->select);
}

static void check_instance(const struct machine *machine, struct pmu *pmu, const struct instance *instance)
{
    const uint32_t cpu = instance_cpu(machine, pmu, instance, &machine->online)->id;
    const bool runs_free = pmu->unit->free_counter_count > 0;

    for (uint64_t rest = instance->counters; rest; rest &= rest - 1) {
        struct unit_register at = { pmu, instance, runs_free ? REGISTER_FREE_COUNTER : REGISTER_COUNTER,
                                    lowest_bit(rest), 0 };

        if (runs_free && shares_its_register(&pmu->unit->free_counters[at.index]))
            continue;
        assert_found_again(machine, at, unit_register_reg(&at, cpu));
        if (runs_free || at.index >= FIRST_FIXED_COUNTER)
            continue;
        assert_found_again(machine, at, counter_load_of(pmu->unit, instance, cpu, at.index));
        at.role = REGISTER_CONTROL;
        assert_found_again(machine, at, unit_register_reg(&at, cpu));
    }
}

static void check_model(const char *name)
{
    struct machine machine = nominal_machine(name);

    for (struct pmu *pmu = machine.pmus; pmu < machine.pmus + machine.pmu_count; pmu++)
        for (size_t box = 0; box < pmu->instance_count; box++)
            if (!pmu->instances[box].absent)
                check_instance(&machine, pmu, &pmu->instances[box]);
    machine_free(&machine);
}

static void no_two_counters_or_controls_of_a_model_share_an_address(void **state)
{
    (void)state;
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++)
            check_model((*vendor)->generations[i]->name);
}

static void assert_label(const char *model, struct reg reg, const char *label)
{
    struct machine machine = nominal_machine(model);
    struct unit_register found;

    assert_int_equal(register_identify(&machine, reg, &found), label != NULL);
    if (label)
        assert_string_equal(register_label(&found).text, label);
    machine_free(&machine);
}

static void addresses_from_the_manuals_get_their_names(void **state)
{
    (void)state;
    assert_label("genoa", reg_msr(0, 0xc0010001), "core control 1"); /* the old address of the same register */
    assert_label("genoa", reg_msr(0, 0xc0010811), "umc2 counter 0");
    assert_label("milan", reg_msr(0, 0xc0010811), NULL);
    assert_label("skylake-sp", reg_msr(0, 0xe16), "cha1 filter 1");
    assert_label("skylake-sp", reg_msr(0, 0x1a7), "core offcore_rsp register 1");
    assert_label("icelake-sp:cores=40", reg_msr(0, 0xf0b), "cha18 control 0");
    assert_label("skylake-sp", reg_msr(0, 0x1a4), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_counters_or_controls_of_a_model_share_an_address),
        cmocka_unit_test(addresses_from_the_manuals_get_their_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
