#include "cli/results/metrics/new_metrics.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/results/metrics/prune.h"
#include "cli/results/metrics/stored_events.h"

/* A file's own values of the metrics from `first` on give way to those worked out anew. */
static void hide_stored_values(struct result *result, size_t first)
{
    for (size_t i = first; i < result->metrics.count; i++)
        ARRAY_FOR_EACH (struct result_event, event, result->events, result->event_count)
            event->hidden |= event->derived && text_equal(event->name, result->metrics.items[i].name);
}

/* Drops each metric that one of the new ones, from `first_new` on, replaces. */
static void drop_replaced(struct result *result, size_t first_new)
{
    struct metric_list *metrics = &result->metrics;
    size_t kept = 0;

    hide_stored_values(result, first_new);
    for (size_t i = 0; i < metrics->count; i++) {
        bool replaced = false;

        for (size_t j = i < first_new ? first_new : i + 1; j < metrics->count; j++)
            replaced |= text_equal(metrics->items[i].name, metrics->items[j].name) &&
                        metrics->items[i].core_type == metrics->items[j].core_type;
        if (replaced)
            metric_free(&metrics->items[i]);
        else
            metrics->items[kept++] = metrics->items[i];
    }
    metrics->count = kept;
}

/* `first` gets the first failure. A file's metric that fails is noted, and the others go on. Returns whether any that
 * was added reads an event: a metric of the time alone does not show that a group was counted. */
static bool add_formulas(struct result *result, const struct group *group, const struct speller *speller,
                         struct error *first)
{
    const size_t first_new = result->metrics.count;
    struct event_source source;
    bool counted = false;

    stored_events_open(&source, result, speller);
    struct binder *binder = binder_open(group, &source, &result->metrics, &result->notes);

    for (size_t i = 0; i < group->formula_count; i++) {
        struct error why = { 0 };

        if (binder_add(binder, &group->formulas[i], &why))
            continue;
        if (group->kind == GROUP_OF_FILE)
            notes_add(&result->notes, NOTE_INFO, "metric-left-out", "group %s: %s", group->name, why.cause);
        if (!error_is_set(first))
            *first = why;
    }
    binder_close(binder);
    stored_events_close(&source);
    for (size_t i = first_new; i < result->metrics.count; i++)
        counted |= result->metrics.items[i].operands.count > 0;
    drop_replaced(result, first_new);
    return counted;
}

bool result_add_metrics(struct result *result, const struct group *formulas, const struct speller *speller,
                        struct error *err)
{
    struct error first = { 0 };

    add_formulas(result, formulas, speller, &first);
    return !error_is_set(&first) || error_set(err, first.remedy, "%s", first.cause);
}

bool result_add_group(struct result *result, const char *name, const struct speller *speller, struct error *err)
{
    struct group group = { 0 };
    struct error first = { 0 };

    if (!group_load(&group, speller->machine, name, err))
        return false;
    const bool counted = add_formulas(result, &group, speller, &first);

    notes_add_all(&result->notes, &group.notes);
    group_free(&group);
    return counted || !error_is_set(&first) || error_set(err, first.remedy, "group %.100s: %.600s", name, first.cause);
}

bool result_add_vendor_metrics(struct result *result, const struct vendor_request *request,
                               const struct speller *speller, struct error *err)
{
    struct event_source source;

    stored_events_open(&source, result, speller);
    const bool ok =
        vendor_metrics_add(&result->metrics, request, &source, result->origins[0].machine != NULL, &result->notes, err);

    stored_events_close(&source);
    hide_stored_values(result, 0);
    if (ok && request->levels)
        result_drop_unmeasured_nodes(result, request->descends);
    return ok;
}
