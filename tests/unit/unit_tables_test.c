/* Holds every unit of every generation to what the codec, the scheduler and the planner assume. */
#include "tests/unit/support/check.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/identify.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition, whose)                                                                                      \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            fail_msg("%s: not so: %s", (whose), #condition);                                                           \
    } while (0)

static void for_each_generation(void (*check)(const struct vendor *, const struct generation *))
{
    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++)
            check(vendors[v], vendors[v]->generations[g]);
}

static void for_each_unit(void (*check)(const struct unit *, const char *whose))
{
    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++) {
            const struct generation *generation = vendors[v]->generations[g];

            for (const struct unit_source *source = generation->units;
                 source < generation->units + generation->unit_count; source++) {
                char whose[96];

                snprintf(whose, sizeof whose, "%s's %s", generation->name, source->unit->name);
                check(source->unit, whose);
                for (size_t i = 0; source->variants && source->variants[i]; i++)
                    check(source->variants[i], whose);
            }
        }
}

static void check_shape(const struct unit *unit, const char *whose)
{
    REQUIRE(unit->name && unit->perf_name && unit->title, whose);
    REQUIRE(unit->field_count > 0 && text_equal(unit->fields[0].name, "event"), whose);
    REQUIRE(unit->max_counters <= ARRAY_SIZE((struct instance){ 0 }.found_controls), whose);
    REQUIRE((unit->max_counters + unit->fixed_count > 0) != (unit->free_counter_count > 0), whose);
    REQUIRE(unit->legacy_count <= unit->max_counters, whose);
    REQUIRE(FIRST_FIXED_COUNTER + unit->fixed_count <= SHARES_COUNTER, whose);
    if (unit->max_counters) {
        REQUIRE(unit->width >= 32 && unit->width <= 64, whose);
        REQUIRE(bit_count(unit_role_mask(unit, FIELD_ENABLE)) <= 1, whose);
        REQUIRE(unit->width == 64 || unit->greatest_rate > 0, whose);
    }
    for (size_t i = 0; i < unit->free_counter_count; i++) {
        const struct free_counter *counter = &unit->free_counters[i];

        REQUIRE(counter->readout.kind == COUNTER_GAUGE || counter->width == 64 ||
                    (counter->width >= 32 && unit->greatest_rate > 0),
                whose);
        REQUIRE(unit_free_counter(unit, counter->select) == counter, whose);
        REQUIRE(!counter->gate_bit == !counter->gate_address, whose);
    }
}

static void every_unit_has_counters_of_one_kind_and_a_greatest_rate_if_they_can_overflow(void **state)
{
    (void)state;
    for_each_unit(check_shape);
}

static void check_fields(const struct unit *unit, const char *whose)
{
    uint64_t taken = 0;

    for (const struct field *field = unit->fields; field < unit->fields + unit->field_count; field++) {
        unsigned width = 0;

        for (size_t i = 0; i < ARRAY_SIZE(field->parts); i++) {
            REQUIRE(field->parts[i].low + field->parts[i].width <= 64, whose);
            width += field->parts[i].width;
        }
        REQUIRE(width > 0 && width == field_width(field), whose);
        REQUIRE(unit_field(unit, field->name) == field, whose);
        if (field->in_extra) {
            REQUIRE(unit->filters[0] || unit->second_register_count, whose);
            continue;
        }
        REQUIRE(!(taken & field_mask(field)), whose);
        taken |= field_mask(field);
    }
    REQUIRE(unit->space == SPACE_MSR || unit->control_bytes == 8 || !(taken >> 32), whose);
}

static void fields_have_their_own_names_and_bits_inside_the_register(void **state)
{
    (void)state;
    for_each_unit(check_fields);
}

static void check_rules(const struct unit *unit, const char *whose)
{
    const uint64_t defined = unit_defined_mask(unit);

    for (const struct constraint *rule = unit->constraints; rule && rule < unit->constraints + unit->constraint_count;
         rule++) {
        REQUIRE(!(rule->first & ~rule->mask) && !(rule->last & ~rule->mask), whose);
        REQUIRE(rule->last == 0 || rule->last >= rule->first, whose);
        REQUIRE(!(rule->first & ~defined), whose);
        REQUIRE(!(rule->flags & CONSTRAINT_MERGED) || unit->merge_control, whose);
        REQUIRE(!(rule->flags & CONSTRAINT_MERGED) || !(rule->counters << 1 & ~low_bits(unit->max_counters)), whose);
    }
    for (size_t i = 0; i < unit->filter_rule_count; i++) {
        const struct filter_rule *rule = &unit->filter_rules[i];

        REQUIRE(unit->filters[0] && !(rule->match & ~rule->mask) && !(rule->fallback & ~rule->bits), whose);
    }
    for (size_t i = 0; i < unit->second_register_count; i++) {
        const struct field *field = unit_field(unit, unit->second_registers[i].field);

        REQUIRE(field && field->in_extra && unit->second_registers[i].slots[0].address, whose);
    }
    for (size_t i = 0; i < unit->fixed_count; i++) {
        const struct fixed_counter *fixed = &unit->fixed[i];

        REQUIRE(!((fixed->enable | fixed->user | fixed->kernel | fixed->any_thread) & ~fixed->control_mask), whose);
        REQUIRE(unit_fixed_index(unit, fixed->select) == (unit_counters(unit) & FIXED_COUNTER(i) ? (int)i : -1), whose);
    }
    REQUIRE(!(unit->merge_control & ~defined), whose);
}

static void constraints_filters_and_fixed_counters_can_all_match(void **state)
{
    (void)state;
    for_each_unit(check_rules);
}

static bool is_settable(const struct field *field)
{
    return field->role == FIELD_FORMAT && !field->in_extra;
}

static void check_round_trip(const struct unit *unit, const char *whose)
{
    uint64_t seed = 1;

    for (unsigned round = 0; round < 200; round++) {
        struct encoding encoding = { 0 };
        struct encoding again = { 0 };
        struct error err = { 0 };
        uint64_t values[64] = { 0 };

        REQUIRE(unit->field_count <= ARRAY_SIZE(values), whose);
        for (size_t i = 0; i < unit->field_count; i++)
            if (is_settable(&unit->fields[i])) {
                values[i] = next_random(&seed) & low_bits(field_width(&unit->fields[i]));
                assert_done(field_set(&unit->fields[i], values[i], &encoding, &err), &err);
            }
        for (size_t i = 0; i < unit->field_count; i++)
            REQUIRE(field_get(&unit->fields[i], encoding) == values[i], whose);
        char *text = codec_perf_string(unit, -1, encoding);

        text[strlen(text) - 1] = '\0';
        assert_done(codec_set_terms(unit, text + strlen(unit->perf_name) + 1, &again, &err), &err);
        REQUIRE(again.control == encoding.control && again.extra == 0, whose);
        free(text);
    }
}

static void random_fields_decode_as_encoded_and_through_their_perf_string(void **state)
{
    (void)state;
    for_each_unit(check_round_trip);
}

static void check_extra_round_trip(const struct unit *unit, const char *whose)
{
    uint64_t seed = 2;

    for (const struct field *field = unit->fields; field < unit->fields + unit->field_count; field++)
        for (unsigned round = 0; round < 50; round++) {
            const struct encoding before = { next_random(&seed), next_random(&seed) };
            const uint64_t value = next_random(&seed) & low_bits(field_width(field));
            struct encoding after = before;
            struct error err = { 0 };

            assert_done(field_set(field, value, &after, &err), &err);
            REQUIRE(field_get(field, after) == value, whose);
            REQUIRE(!((before.control ^ after.control) & ~(field->in_extra ? 0 : field_mask(field))), whose);
            REQUIRE(!((before.extra ^ after.extra) & ~(field->in_extra ? field_mask(field) : 0)), whose);
        }
}

static void setting_any_field_changes_no_other_bit(void **state)
{
    (void)state;
    for_each_unit(check_extra_round_trip);
}

static void check_models(const struct vendor *vendor, const struct generation *generation)
{
    REQUIRE(generation_named(vendor, generation->name) == generation, generation->name);
    REQUIRE(generation_with_units(generation)->units[0].unit->scope == SCOPE_CPU, generation->name);
    for (size_t i = 0; i < generation->model_count; i++) {
        const struct model_range *range = &generation->models[i];

        for (uint32_t model = range->first_model; model <= range->last_model; model++) {
            const struct cpu_signature signature = { .family = range->family,
                                                     .model = model,
                                                     .stepping = range->first_stepping };

            REQUIRE(generation_claiming(vendor, &signature) == generation, generation->name);
        }
    }
}

static void no_two_generations_claim_one_model(void **state)
{
    (void)state;
    for_each_generation(check_models);
}

/* Two counters at one address would show as one of them being taken for the other. */
static void check_addresses(const struct machine *machine, const struct pmu *pmu, const struct instance *instance)
{
    const struct unit *unit = pmu->unit;
    const struct cpu *cpu = instance_cpu(machine, pmu, instance, &machine->online);

    REQUIRE(cpu != NULL, unit->name);
    for (uint64_t rest = cpu && !unit->free_counter_count ? instance->counters : 0; rest; rest &= rest - 1) {
        const unsigned counter = lowest_bit(rest);
        struct unit_register found;

        REQUIRE(register_identify(machine, register_of(unit, instance, cpu->id, REGISTER_COUNTER, counter), &found) &&
                    found.instance == instance && found.role == REGISTER_COUNTER && found.index == counter,
                unit->name);
        REQUIRE(counter >= FIRST_FIXED_COUNTER ||
                    (register_identify(machine, control_of(unit, instance, cpu->id, counter), &found) &&
                     found.instance == instance && found.role == REGISTER_CONTROL && found.index == counter),
                unit->name);
    }
}

static void check_products(const struct vendor *vendor, const struct generation *generation)
{
    (void)vendor;
    for (size_t p = 0; p < generation->product_count; p++) {
        struct machine machine = nominal_machine(generation->products[p].name);

        REQUIRE(machine.generation == generation, generation->products[p].name);
        for (const struct pmu *pmu = machine.pmus; pmu < machine.pmus + machine.pmu_count; pmu++) {
            REQUIRE(machine_pmu(&machine, pmu->unit->name) == pmu, pmu->unit->name);
            REQUIRE(machine_pmu(&machine, pmu->unit->perf_name) == pmu, pmu->unit->name);
            for (size_t i = 0; i < pmu->instance_count; i++)
                check_addresses(&machine, pmu, &pmu->instances[i]);
        }
        machine_free(&machine);
    }
}

static void every_counter_of_every_product_has_an_address_of_its_own(void **state)
{
    (void)state;
    for_each_generation(check_products);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unit_has_counters_of_one_kind_and_a_greatest_rate_if_they_can_overflow),
        cmocka_unit_test(fields_have_their_own_names_and_bits_inside_the_register),
        cmocka_unit_test(constraints_filters_and_fixed_counters_can_all_match),
        cmocka_unit_test(random_fields_decode_as_encoded_and_through_their_perf_string),
        cmocka_unit_test(setting_any_field_changes_no_other_bit),
        cmocka_unit_test(no_two_generations_claim_one_model),
        cmocka_unit_test(every_counter_of_every_product_has_an_address_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
