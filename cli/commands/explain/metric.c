/* Explains a vendor's metrics, where the operands name those rather than events. */
#include "cli/commands/explain/explain.h"

#include "arch/metrics/group.h"
#include "arch/metrics/vendor.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"
#include "cli/results/topdown/advice.h"

#include <stdlib.h>

static const struct column columns[] = {
    { "name", COLUMN_TEXT },    { "pmu", COLUMN_TEXT },       { "unit", COLUMN_TEXT },    { "level", COLUMN_NUMBER },
    { "parent", COLUMN_TEXT },  { "groups", COLUMN_TEXT },    { "formula", COLUMN_TEXT }, { "threshold", COLUMN_TEXT },
    { "if_high", COLUMN_TEXT }, { "available", COLUMN_TEXT }, { "source", COLUMN_TEXT },
};

static void add_metric(struct table *table, const struct vendor_metric *metric)
{
    char *threshold = vendor_metric_threshold(metric), *advice = metric->level ? topdown_advice(metric->name) : NULL;

    table_add_text(table, metric->name);
    table_add_text(table, core_types[metric->core_type].pmu);
    table_add_text(table, metric->unit);
    table_add(table, "%.0u", metric->level);
    table_add_text(table, metric->level > 1 ? metric->parent : NULL);
    table_add_text(table, metric->groups);
    table_add_text(table, metric->formula);
    table_add_text(table, threshold);
    table_add_text(table, advice);
    if (metric->lack)
        table_add(table, "no: %s", metric->lack);
    else
        table_add_text(table,
                       text_has_word(metric->traits, "estimate") ? "as an estimate, from typical latencies" : "yes");
    table_add_text(table, metric->source);
    free(advice);
    free(threshold);
}

/* Formulas are too long for a row, so each cell gets a paragraph. */
static void print_text(const struct table *table, FILE *out)
{
    for (size_t i = 0; i < table->cell_count; i++) {
        const size_t column = i % table->column_count;
        char *label = xasprintf("  %-11s", columns[column].name);

        if (column == 0)
            fprintf(out, "%s%s\n", i ? "\n" : "", table->cells[i]);
        else if (table->cells[i] && *table->cells[i])
            paragraph_print(table->cells[i], label, "             ", out);
        free(label);
    }
}

bool metrics_named_by(struct vendor_metrics *metrics, const struct speller *speller, char *const *operands,
                      struct notes *notes)
{
    struct error ignored = { 0 };
    bool ok = vendor_metrics_load(metrics, &(struct counting_site){ .machine = speller->machine }, &ignored);

    for (; ok && *operands; operands++)
        ok = vendor_metrics_choose(metrics, *operands, notes, &ignored);
    return ok;
}

void metrics_suggest(const struct vendor_metrics *metrics, const char *name, struct error *err)
{
    char *like = vendor_metrics_like(metrics, name);

    if (group_has_builtin(name))
        error_remedy(err, "it is a group: 'msrstat plan -g %s' shows what it counts", name);
    else if (like && text_after(name, "tma_"))
        error_remedy(err, "did you mean the metric %s?", like);
    else if (like)
        error_remedy(err, "%s. Metrics with such a name: %s", err->remedy, like);
    free(like);
}

void metrics_explain(struct vendor_metrics *metrics, const struct speller *speller, const struct notes *notes,
                     enum table_format format, FILE *out)
{
    const struct counting_site site = { .machine = speller->machine, .cpus = &speller->machine->online };
    struct table table = { LIST(columns, column_count, columns) };

    vendor_metrics_find_lacks(metrics, *speller, &site);
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].is_named || metrics->items[i].is_in_named_group)
            add_metric(&table, &metrics->items[i]);
    if (format == TABLE_TEXT) {
        print_text(&table, out);
        notes_print(notes, "", out);
    } else {
        table_print(&table, format, out);
    }
    table_free(&table);
}
