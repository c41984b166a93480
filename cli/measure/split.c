#include "cli/measure/split.h"

#include "arch/metrics/tree.h"
#include "base/memory.h"

#include <stdlib.h>

struct splitter {
    struct schedule_request scheduling;
    struct event_list own;
    const struct metric_list *metrics;
    unsigned *levels;
    bool *is_needed; /* by event */
    struct event_set level_1, fillers;
    struct passes together;
};

static bool fits(const struct splitter *splitter, const struct event_set *set)
{
    struct schedule trial = { 0 };
    const bool done = schedule_events(&splitter->scheduling, set, &trial, &(struct error){ 0 }) == SCHEDULE_DONE;

    schedule_free(&trial);
    return done;
}

/* Adds `more` to the set, if the two fit into one pass. */
static bool widen(const struct splitter *splitter, struct event_set *set, struct event_set more)
{
    const size_t before = set->count;

    event_set_add(set, more);
    if (set->count == before || fits(splitter, set))
        return true;
    set->count = before;
    return false;
}

static struct event_set *keep_together(struct splitter *splitter, struct event_set events)
{
    struct event_set *set = ARRAY_APPEND(splitter->together.sets, splitter->together.count);

    event_set_add(set, events);
    return set;
}

static void mark_operands(bool *marks, const struct metric *metric, bool mark)
{
    for (size_t i = 0; i < metric->operands.count; i++)
        marks[metric->operands.items[i]] = mark;
    if (metric->threshold)
        mark_operands(marks, metric->threshold, mark);
}

static void add_metric(struct splitter *splitter, const struct metric *metric)
{
    struct event_set *set = keep_together(splitter, metric->operands);

    if (metric->threshold && !widen(splitter, set, metric->threshold->operands))
        add_metric(splitter, metric->threshold);
    else if (widen(splitter, set, splitter->level_1) || fits(splitter, set))
        return;
    /* The events of a metric that no pass can hold go wherever there is room, but never without level 1. */
    for (size_t i = 0; i < metric->operands.count; i++)
        widen(splitter, keep_together(splitter, (struct event_set){ &metric->operands.items[i], 1 }),
              splitter->level_1);
}

static void splitter_open(struct splitter *splitter, const struct event_selection *selection,
                          const struct metric_list *metrics)
{
    *splitter = (struct splitter){ .scheduling = request_scheduling(selection),
                                   .own = { selection->events.items, selection_own_event_count(selection) },
                                   .metrics = metrics,
                                   .levels = metric_levels(metrics),
                                   .is_needed = xcalloc(selection->events.count, sizeof(bool)) };
    splitter->scheduling.events = &splitter->own;
    for (size_t i = 0; i < metrics->count; i++)
        if (splitter->levels[i] == 1)
            event_set_add(&splitter->level_1, metrics->items[i].operands);
    event_set_add(&splitter->fillers, splitter->level_1);
    event_set_add(&splitter->fillers, selection->fillers);
}

static void drop_unneeded(struct event_set *set, const bool *is_needed)
{
    size_t kept = 0;

    for (size_t i = 0; i < set->count; i++)
        if (is_needed[set->items[i]])
            set->items[kept++] = set->items[i];
    set->count = kept;
}

/* The scheduler passes over an event that is not needed as it does over one that is ceded. */
static bool splitter_finish(struct splitter *splitter, struct passes *passes, struct error *err)
{
    bool *passed_over = xcalloc(splitter->own.count, sizeof *passed_over);

    for (size_t i = 0; i < splitter->fillers.count; i++)
        splitter->is_needed[splitter->fillers.items[i]] = true;
    for (size_t i = 0; i < splitter->own.count; i++)
        passed_over[i] = !splitter->is_needed[i] || (splitter->scheduling.ceded && splitter->scheduling.ceded[i]);
    splitter->scheduling.ceded = passed_over;
    const bool ok = schedule_passes(&splitter->scheduling, splitter->together.sets, splitter->together.count,
                                    &splitter->fillers, passes, err);

    for (size_t i = 0; i < passes->count; i++)
        drop_unneeded(&passes->sets[i], splitter->is_needed);
    free(passed_over);
    passes_free(&splitter->together);
    free(splitter->fillers.items);
    free(splitter->level_1.items);
    free(splitter->is_needed);
    free(splitter->levels);
    return ok;
}

bool split_request(const struct event_selection *selection, struct passes *passes, struct error *err)
{
    const struct metric_list *metrics = &selection->metrics;
    struct splitter splitter;

    splitter_open(&splitter, selection, metrics);
    for (size_t i = 0; i < splitter.own.count; i++)
        splitter.is_needed[i] = true;
    for (size_t i = 0; selection->descends && i < metrics->count; i++) {
        if (splitter.levels[i] > 1)
            mark_operands(splitter.is_needed, &metrics->items[i], false);
        if (splitter.levels[i] == 2) /* where there is room for it, it saves a run */
            event_set_add(&splitter.fillers, metrics->items[i].operands);
    }
    for (size_t i = 0; i < splitter.own.count; i++)
        splitter.is_needed[i] |= !splitter.own.items[i].hidden;
    for (size_t i = 0; i < metrics->count; i++) {
        if (selection->descends && splitter.levels[i] > 1)
            continue;
        mark_operands(splitter.is_needed, &metrics->items[i], true);
        if (!selection->elsewhere.originals.count || i != selection->elsewhere.metric)
            add_metric(&splitter, &metrics->items[i]);
    }
    return splitter_finish(&splitter, passes, err);
}

bool split_metrics(const struct event_selection *selection, const struct metric_list *metrics, const bool *chosen,
                   struct passes *passes, struct error *err)
{
    struct splitter splitter;

    splitter_open(&splitter, selection, metrics);
    for (size_t i = 0; i < metrics->count; i++)
        if (chosen[i]) {
            mark_operands(splitter.is_needed, &metrics->items[i], true);
            add_metric(&splitter, &metrics->items[i]);
        }
    return splitter_finish(&splitter, passes, err);
}
