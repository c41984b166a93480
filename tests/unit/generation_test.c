/* A generation that says only which models it is, and that it is like another, has all that the other has. */
#include "arch/events/cpu_key.h"
#include "arch/events/spelling.h"
#include "arch/metrics/group.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "tests/unit/support/check.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct model_range heirs_models[] = { { .family = 0x20, .first_model = 0x12, .last_model = 0x13 } };

/* It keeps the title, which refusals quote. */
static struct generation heir_of(const struct generation *generation)
{
    return (struct generation){
        .name = "heir", .title = generation->title, .like = generation, LIST(models, model_count, heirs_models)
    };
}

static void print_notes(const struct notes *notes, FILE *out)
{
    for (size_t i = 0; i < notes->count; i++)
        fprintf(out, "  %s: %s\n", notes->items[i].code, notes->items[i].text);
}

static bool print_entry(const struct catalogue_entry *entry, void *out)
{
    fprintf(out, "%s %s %s\n", entry->name, entry->pmu, entry->terms);
    return true;
}

static void print_group(const struct machine *machine, const char *name, FILE *out)
{
    struct group group;
    struct error err = { 0 };

    if (!group_load(&group, machine, name, &err)) {
        fprintf(out, "%s\n", err.cause);
        return;
    }
    for (size_t i = 0; i < group.event_count; i++)
        fprintf(out, "event %s\n", group.events[i]);
    for (size_t i = 0; i < group.formula_count; i++)
        fprintf(out, "metric %s of type %u\n", group.formulas[i].name, group.formulas[i].core_type);
    print_notes(&group.notes, out);
    group_free(&group);
}

static void print_spelling(const struct speller *speller, const char *spelling, FILE *out)
{
    struct event_list events = { 0 };
    char *formula = NULL;

    spelling_resolve(speller, spelling, &events, &formula, &(struct error){ 0 });
    fprintf(out, "%s is %s\n", spelling, formula ? formula : "");
    for (const struct event *event = events.items; events.count && event < events.items + events.count; event++) {
        fprintf(out, "%s %" PRIx64 " %" PRIx64 "\n", event->pmu->unit->perf_name, event->encoding.control,
                event->encoding.extra);
        print_notes(&event->notes, out);
    }
    free(formula);
    event_list_free(&events);
}

/* Its units, events and groups, and what some spellings of each tool mean, with their caveats. The caller frees it. */
static char *all_data_of(const struct machine *machine)
{
    static const char *const spellings[] = { "cycles",
                                             "LLC-load-misses",
                                             "dTLB-load-misses",
                                             "PAPI_L2_DCM",
                                             "PAPI_BR_MSP",
                                             "DSB2MITE_SWITCHES_COUNT:PMC0",
                                             "CAS_COUNT_RD:MBOX0C0",
                                             "r40",
                                             "r13c",
                                             "r1cd",
                                             "r5f" };
    const struct speller speller = { .machine = machine, .catalogue = catalogue_open(machine), .terse = true };
    size_t length, group_count;
    struct builtin_group *groups = group_list_builtins(&group_count);
    char *text;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < machine->pmu_count; i++)
        fprintf(out, "unit %s\n", machine->pmus[i].source->unit->perf_name);
    catalogue_with_prefix(speller.catalogue, "", print_entry, out);
    for (size_t i = 0; i < group_count; i++)
        print_group(machine, groups[i].name, out);
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        print_spelling(&speller, spellings[i], out);
    fclose(out);
    free(groups);
    catalogue_close(speller.catalogue);
    return text;
}

static void check_heir(const struct generation *generation)
{
    const struct generation heir = heir_of(generation);
    struct machine original = nominal_machine(generation->name), inheriting = { .signature = original.signature };

    machine_adopt(&inheriting, &heir);
    for (size_t i = 0; i < inheriting.pmu_count; i++)
        inheriting.pmus[i].unit = original.pmus[i].unit;
    inheriting.threads_per_core = original.threads_per_core;
    char *expected = all_data_of(&original), *found = all_data_of(&inheriting);

    assert_contains(found, "metric ipc");
    assert_string_equal(found, expected);
    free(expected);
    free(found);
    machine_free(&original);
    machine_free(&inheriting);
}

static void an_heir_has_the_units_events_groups_spellings_and_caveats_of_any_generation(void **state)
{
    (void)state;
    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++)
            check_heir(vendors[v]->generations[g]);
}

static void an_heir_without_products_has_the_sizes_of_the_other_and_its_own_model(void **state)
{
    const struct generation heir = heir_of(generation_named(&amd_vendor, "zen1"));
    const struct product product = generation_product(&heir);

    (void)state;
    assert_string_equal(product.name, "heir");
    assert_int_equal(product.family, 0x20);
    assert_int_equal(product.model, 0x12);
    assert_int_equal(product.nodes_per_socket, 4); /* as Naples has */
}

static void a_key_can_leave_an_heir_out_and_codes_go_only_with_their_table(void **state)
{
    struct generation heir = heir_of(generation_named(&amd_vendor, "zen4"));
    const struct machine machine = { .generation = &heir };

    (void)state;
    assert_true(cpu_key_matches("zen4", &machine, CORE_ANY));
    assert_false(cpu_key_matches("zen4 !heir", &machine, CORE_ANY));
    assert_true(cpu_key_matches_table("zen4", &machine, CORE_ANY));
    heir.has_own_events = true;
    assert_true(cpu_key_matches("zen4", &machine, CORE_ANY));
    assert_false(cpu_key_matches_table("zen4", &machine, CORE_ANY));
    assert_true(cpu_key_matches_table("heir", &machine, CORE_ANY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_heir_has_the_units_events_groups_spellings_and_caveats_of_any_generation),
        cmocka_unit_test(an_heir_without_products_has_the_sizes_of_the_other_and_its_own_model),
        cmocka_unit_test(a_key_can_leave_an_heir_out_and_codes_go_only_with_their_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
