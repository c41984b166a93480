/* A plan in brief: a line for each counter. CPUs or boxes that use the same counter for an event share a line. */
#include "arch/pmu/label.h"
#include "cli/commands/labels.h"
#include "cli/commands/plan/formats.h"
#include "cli/print/prose.h"
#include "cli/recipe/recipe.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct column columns[] = {
    { "pass", COLUMN_NUMBER },  { "where", COLUMN_TEXT }, { "counter", COLUMN_TEXT },
    { "control", COLUMN_TEXT }, { "event", COLUMN_TEXT }, { "label", COLUMN_TEXT },
};

/* Numbered boxes share a line only within one socket. */
static bool share_line(const struct printed_plans *printed, const struct plan *plan, const struct count_source *first,
                       const struct count_source *next)
{
    const struct unit_register ours = printed_counter(printed, plan, first),
                               theirs = printed_counter(printed, plan, next);

    return first->event == next->event && first->instance && next->instance && ours.pmu == theirs.pmu &&
           ours.index == theirs.index &&
           encoding_equal(printed_encoding(printed, plan, first), printed_encoding(printed, plan, next)) &&
           (!printed->events->items[first->event].pmu->unit->numbered ||
            first->instance->domain == next->instance->domain);
}

static void add_where(struct table *table, const struct machine *machine, const struct unit *unit,
                      const struct count_source *first, const struct count_source *end)
{
    struct cpuset numbers = { 0 };

    for (const struct count_source *source = first; source < end; source++)
        cpuset_add(&numbers, unit->numbered && source->instance
                                 ? source->instance->box % MAX_CPUS
                                 : cpu_domain(machine_cpu(machine, source->cpu), source->scope));
    char *list = cpuset_format(&numbers);

    if (unit->numbered && first->instance)
        table_add(table, "%s %s of %s %" PRIu32, unit->name, list, scope_name(first->scope), first->instance->domain);
    else if (first->scope == SCOPE_CPU)
        table_add(table, "cpu %s", list);
    else
        table_add(table, "%s of %s %s", unit->name, scope_name(first->scope), list);
    free(list);
}

static void add_line(struct table *table, const struct printed_plans *printed, size_t pass,
                     const struct count_source *first, const struct count_source *end)
{
    const struct event *event = &printed->events->items[first->event];
    const struct unit_register at = printed_counter(printed, &printed->plans[pass], first);
    const struct note *label = recipe_label_of(event);
    const bool programmed = at.pmu && at.role == REGISTER_COUNTER;

    table_add_text(table, printed->passes > 1 ? label_of("%zu", printed->first_number + pass).text : NULL);
    add_where(table, printed->machine, event->pmu->unit, first, end);
    table_add_text(table, programmed ? counter_label(at.index).text : at.pmu ? "free-running" : "unavailable");
    table_add_text(table,
                   programmed && at.index < FIRST_FIXED_COUNTER
                       ? label_of("0x%" PRIx64, printed_encoding(printed, &printed->plans[pass], first).control).text
                       : NULL);
    table_add_text(table, event->name);
    table_add_text(table, label ? label->text : NULL);
}

void plan_print_brief(const struct printed_plans *printed, FILE *out)
{
    struct table table = { LIST(columns, column_count, columns), .indent = "  " };

    for (size_t pass = 0; pass < printed->count; pass++) {
        const struct plan *plan = &printed->plans[pass];

        for (size_t first = 0, end; first < plan->source_count; first = end) {
            for (end = first + 1;
                 end < plan->source_count && share_line(printed, plan, &plan->sources[first], &plan->sources[end]);)
                end++;
            add_line(&table, printed, pass, &plan->sources[first], &plan->sources[end]);
        }
    }
    fprintf(out, "Plan for %s\n\n", printed_machine_label(printed->machine).text);
    table_print(&table, TABLE_TEXT, out);
    fputs(printed->notes.count ? "\n" : "", out);
    notes_print(&printed->notes, "", out);
    table_free(&table);
}
