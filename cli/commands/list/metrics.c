/* The topic `metrics`: the vendor's metrics, and what stands in the way of any. */
#include "cli/commands/list/topics.h"

#include "arch/metrics/vendor.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

static void add_metric(struct listing *listing, const struct vendor_metric *metric)
{
    struct table *table = &listing->table;
    char *threshold = vendor_metric_threshold(metric);

    table_add_text(table, metric->name);
    table_add_text(table, core_types[metric->core_type].pmu);
    table_add_text(table, metric->lack ? "no" : text_has_word(metric->traits, "estimate") ? "estimate" : "yes");
    table_add_text(table, metric->unit);
    table_add(table, "%.0u", metric->level);
    table_add_text(table, metric->level > 1 ? metric->parent : NULL);
    table_add_text(table, metric->groups);
    table_add_text(table, listing->brief ? NULL : metric->formula);
    table_add_text(table, listing->brief ? NULL : threshold);
    table_add_text(table, metric->lack);
    free(threshold);
}

/* Where no name holds the words, they may be an earlier name, or one of the groups that perf adds. */
static void mark_matches(struct vendor_metrics *metrics, struct listing *listing)
{
    bool found = false;
    char *name = xstrdup("");

    ARRAY_FOR_EACH (struct vendor_metric, metric, metrics->items, metrics->count) {
        char *perf_name = xasprintf("tma_%s", metric->name);

        metric->is_named = SEARCH_FINDS(&listing->search, metric->name, perf_name, metric->groups);
        found |= metric->is_named;
        free(perf_name);
    }
    for (char *const *word = listing->patterns; *word; word++) {
        char *longer = xasprintf("%s%s%s", name, *name ? "_" : "", *word);

        free(name);
        name = longer;
    }
    if (!found)
        vendor_metrics_choose(metrics, name, &listing->notes, &(struct error){ 0 });
    free(name);
}

bool list_metrics(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },   { "pmu", COLUMN_TEXT },     { "available", COLUMN_TEXT },
        { "unit", COLUMN_TEXT },   { "level", COLUMN_NUMBER }, { "parent", COLUMN_TEXT },
        { "groups", COLUMN_TEXT }, { "formula", COLUMN_TEXT }, { "threshold", COLUMN_TEXT },
        { "reason", COLUMN_TEXT },
    };
    struct opened_machine *opened = &listing->opened;
    const struct counting_site site = { &opened->machine, &opened->machine, opened->access, &opened->machine.online };
    struct vendor_metrics metrics;

    listing->table = (struct table){ LIST(columns, column_count, columns), .widest = 48 };
    if (!vendor_metrics_load(&metrics, &site, err))
        return false;
    const struct speller speller = { .machine = &opened->machine,
                                     .catalogue =
                                         catalogue_from_arguments(opened, listing->arguments, &listing->notes, err) };

    mark_matches(&metrics, listing);
    if (speller.catalogue)
        vendor_metrics_find_lacks(&metrics, speller, &site);
    for (size_t i = 0; i < metrics.count; i++)
        if (metrics.items[i].is_named || metrics.items[i].is_in_named_group)
            add_metric(listing, &metrics.items[i]);
    catalogue_close(speller.catalogue);
    vendor_metrics_free(&metrics);
    return speller.catalogue != NULL;
}
