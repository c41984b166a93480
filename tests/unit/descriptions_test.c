/* arch/events/descriptions.tsv, held against the built-in groups and the events that exist. */
#include "arch/events/catalogue/table.h"
#include "arch/events/description.h"
#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/selection.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>
#include <string.h>

struct score {
    size_t events, undescribed;
};

/* A code without a name passes if it has a line of its own, or is a variant of an event that has a name. */
static void check_event(struct score *score, const struct event_selection *selection, const char *model,
                        const char *group, const struct event *event)
{
    char *description = event_description(selection->catalogue, event);

    score->events++;
    if (!description || text_after(description, "nothing documented")) {
        print_error("%s: group %s: add a line for %s to arch/events/%s\n", model, group,
                    event->canonical ? event->canonical : event->name,
                    event->pmu->unit->free_counter_count ? "free_descriptions.c" : "descriptions.tsv");
        score->undescribed++;
    }
    free(description);
}

static void check_model(struct score *score, const char *model)
{
    struct machine machine = nominal_machine(model);
    size_t count;
    struct builtin_group *groups = group_list_builtins(&count);

    for (size_t i = 0; i < count; i++) {
        const char *name = groups[i].name;
        const struct selection_options options = { .all_cpus = true, .groups = { &name, 1 }, .split = true };
        struct event_selection selection;
        struct error unavailable = { 0 };

        if (selection_resolve(&selection, &machine, NULL, &options, &unavailable))
            for (size_t j = 0; j < selection.events.count; j++)
                if (!selection.events.items[j].lacking)
                    check_event(score, &selection, model, name, &selection.events.items[j]);
        selection_free(&selection);
    }
    free(groups);
    machine_free(&machine);
}

static void every_event_of_every_group_is_described(void **state)
{
    struct score score = { 0 };

    (void)state;
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++) {
            const struct generation *generation = (*vendor)->generations[i];

            check_model(&score, generation->name);
            for (size_t product = 1; product < generation->product_count; product++)
                check_model(&score, generation->products[product].name);
        }
    assert_true(score.events > 1000);
    assert_int_equal(score.undescribed, 0);
}

static bool is_in_a_table(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_after(file->path, "arch/events/tables/") &&
            event_table_has_prefix(event_table_seek(event_table_embedded(file->path), name), name))
            return true;
    return false;
}

static void every_description_is_of_an_event_that_exists(void **state)
{
    const struct event_table descriptions = event_table_embedded("arch/events/descriptions.tsv");

    (void)state;
    for (const char *line = descriptions.begin; line < descriptions.end; line = event_table_next(line)) {
        char *name = xstrndup(line, strcspn(line, "\t"));
        char *table = xasprintf("arch/events/tables/%.*s.tsv", (int)strcspn(name, "/"), name);
        const bool exists = strchr(name, '/') ? embedded_find(table) != NULL : is_in_a_table(name);

        if (!exists)
            fail_msg("no table has %s", name);
        free(table);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_of_every_group_is_described),
        cmocka_unit_test(every_description_is_of_an_event_that_exists),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
