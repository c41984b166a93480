/* Binds metrics to the events that a machine is to count. */
#include "arch/metrics/metric.h"

#include "arch/metrics/binder.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

/* The index in `events` of one that programs the same, after moving `event` there if there is none. */
static size_t find_or_move(struct event_list *events, struct event *event)
{
    for (size_t i = 0; i < events->count; i++)
        if (event_same(&events->items[i], event)) {
            notes_add_all(&events->items[i].notes, &event->notes);
            return i;
        }
    struct event *moved = ARRAY_APPEND(events->items, events->count);

    *moved = *event;
    moved->hidden = true;
    event->name = event->canonical = NULL;
    event->notes = (struct notes){ 0 };
    return events->count - 1;
}

struct spelled {
    const struct speller *speller;
    const struct counting_site *site;
    struct event_list named; /* of every core type and branch, whether or not a metric comes to use them */
    struct event_list *used;
};

static bool find_by_spelling(void *context, const char *name, struct candidates *found, struct error *err)
{
    struct spelled *spelled = context;
    const size_t first = spelled->named.count;

    if (!spelling_resolve(spelled->speller, name, &spelled->named, &found->formula, err))
        return false;
    for (size_t i = first; i < spelled->named.count; i++) {
        const struct event *event = &spelled->named.items[i];
        struct candidate *candidate = ARRAY_APPEND(found->items, found->count);

        *candidate = (struct candidate){ .factor = 1,
                                         .pmu = event->pmu->unit->perf_name,
                                         .core_type = event->pmu->source->core_type,
                                         .lacking = event->lacking };
        *ARRAY_APPEND(candidate->events.items, candidate->events.count) = i;
    }
    return true;
}

static bool count_boxes(void *context, const struct candidate *candidate, size_t *boxes, struct error *err)
{
    const struct spelled *spelled = context;
    const struct event *event = &spelled->named.items[candidate->events.items[0]];

    *boxes = 1;
    return event->box != ALL_BOXES || constant_boxes(spelled->site, event->pmu, boxes, err);
}

static size_t use_event(void *context, size_t event)
{
    struct spelled *spelled = context;

    return find_or_move(spelled->used, &spelled->named.items[event]);
}

void spelled_events_open(struct event_source *source, const struct speller *speller, const struct counting_site *site,
                         struct event_list *used)
{
    struct spelled *spelled = xcalloc(1, sizeof *spelled);

    *spelled = (struct spelled){ .speller = speller, .site = site, .used = used };
    *source = (struct event_source){ find_by_spelling, count_boxes, use_event, spelled, site };
}

void spelled_events_close(struct event_source *source)
{
    struct spelled *spelled = source->context;

    event_list_free(&spelled->named);
    free(spelled);
}

/* Groups share metrics, so one may come twice; but a name must mean one thing. `earlier` metrics are from elsewhere.
 * Among built-in groups it does, even where they work it out from different events. */
static bool add_unless_there(struct binder *binder, const struct formula *formula, bool is_builtin,
                             const struct metric_list *metrics, size_t earlier, struct error *err)
{
    const struct metric *namesake = NULL;
    bool is_there = false;

    for (size_t i = 0; i < earlier; i++) {
        struct metric *metric = &metrics->items[i];

        if (!text_equal(metric->name, formula->name))
            continue;
        metric->headline |=
            formula->headline && (formula->core_type == CORE_ANY || formula->core_type == metric->core_type);
        is_there |= text_equal(metric->text, formula->value->text) || (is_builtin && metric->is_builtin);
        namesake = metric;
    }
    if (is_there)
        return true;
    if (namesake)
        return error_set(err, REMEDY("give one of them another name"), "the metric '%.80s' is both %.200s and %.200s",
                         formula->name, namesake->text, formula->value->text);
    return binder_add(binder, formula, err);
}

/* A built-in name wins over a file of that name. */
static bool group_is_builtin(const struct group *group)
{
    size_t count = 0;
    struct builtin_group *builtins = group->name ? group_list_builtins(&count) : NULL;
    bool found = false;

    for (size_t i = 0; i < count; i++)
        found = found || text_equal(builtins[i].name, group->name);
    free(builtins);
    return found;
}

bool metrics_bind(struct metric_list *metrics, const struct group *group, const struct speller *speller,
                  const struct counting_site *site, struct event_list *events, struct notes *notes, struct error *err)
{
    struct event_source source;

    spelled_events_open(&source, speller, site, events);
    struct binder *binder = binder_open(group, &source, metrics, notes);
    const size_t before_group = metrics->count;
    const bool is_builtin = group_is_builtin(group);
    bool ok = true;

    for (size_t i = 0; ok && i < group->formula_count; i++)
        ok = add_unless_there(binder, &group->formulas[i], is_builtin, metrics,
                              group->kind == GROUP_OF_FILE ? before_group : metrics->count, err);
    for (size_t i = before_group; i < metrics->count; i++)
        metrics->items[i].is_builtin = is_builtin;
    binder_close(binder);
    spelled_events_close(&source);
    return ok;
}

bool metric_needs_tsc(const struct metric *metric)
{
    return metric->uses_tsc || (metric->threshold && metric->threshold->uses_tsc);
}

void metric_free(struct metric *metric)
{
    free(metric->name);
    free(metric->unit);
    free(metric->text);
    free(metric->pmu);
    expression_free(metric->expression);
    free(metric->operands.items);
    free(metric->parent);
    free(metric->codes);
    if (metric->threshold)
        metric_free(metric->threshold);
    free(metric->threshold);
}

void metric_list_free(struct metric_list *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        metric_free(&metrics->items[i]);
    free(metrics->items);
    *metrics = (struct metric_list){ 0 };
}
