#include "cli/results/merge.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>
#include <string.h>

#define DROPPED UINT32_MAX

enum {
    MOST_NOTES_OF_A_CODE = 4 /* a thousand ranks can each word the same thing with numbers of their own */
};

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && text_equal(a, b));
}

static void merge_notes(struct notes *into, const struct notes *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct note *note = &from->items[i];
        size_t alike = 0;
        bool warned = false;

        for (size_t j = 0; j < into->count; j++)
            if (text_equal(into->items[j].code, note->code)) {
                alike++;
                warned |= into->items[j].level == NOTE_WARNING;
            }
        if (alike < MOST_NOTES_OF_A_CODE || (note->level == NOTE_WARNING && !warned))
            notes_add(into, note->level, note->code, "%s", note->text);
    }
}

static uint32_t merge_origin(struct result *into, size_t earlier, struct origin *origin)
{
    for (size_t i = 0; origin->started && i < earlier; i++)
        if (into->origins[i].rank == origin->rank && same_text(into->origins[i].started, origin->started) &&
            text_equal(into->origins[i].host, origin->host)) {
            notes_add(&into->notes, NOTE_INFO, "given-twice", "a result that was given twice is taken once");
            return DROPPED;
        }
    *ARRAY_APPEND(into->origins, into->origin_count) = *origin;
    *origin = (struct origin){ 0 };
    return (uint32_t)into->origin_count - 1;
}

static bool same_event(const struct result_event *a, const struct result_event *b)
{
    return text_equal(a->pmu, b->pmu) && text_equal(a->unit, b->unit) && a->derived == b->derived &&
           (!a->perf || !b->perf || text_equal(a->perf, b->perf));
}

/* `taken` marks the earlier events that another of the same result has gone to: two counts of one would be summed. */
static uint32_t merge_event(struct result *into, bool *taken, size_t earlier, struct result_event *event)
{
    bool namesake = false;

    for (size_t i = 0; i < earlier; i++) {
        struct result_event *known = &into->events[i];

        if (taken[i] || !text_equal(known->name, event->name))
            continue;
        if (same_event(known, event)) {
            taken[i] = true;
            known->hidden &= event->hidden;
            merge_notes(&known->notes, &event->notes);
            return (uint32_t)i;
        }
        namesake |= known->core_type == event->core_type;
    }
    if (namesake)
        notes_add(&event->notes, NOTE_WARNING, "namesakes",
                  "this name means different events in different results, which are shown apart");
    *ARRAY_APPEND(into->events, into->event_count) = *event;
    *event = (struct result_event){ 0 };
    return (uint32_t)into->event_count - 1;
}

static bool same_metric(const struct metric *a, const struct metric *b)
{
    return text_equal(a->name, b->name) && same_text(a->pmu, b->pmu) && text_equal(a->text, b->text) &&
           a->operands.count == b->operands.count &&
           (a->operands.count == 0 ||
            memcmp(a->operands.items, b->operands.items, a->operands.count * sizeof *a->operands.items) == 0);
}

/* One text gives different expressions where the machines' constants differ. */
static void note_other_expression(struct notes *notes, const struct metric *kept, const struct metric *other)
{
    char *own = expression_to_postfix(kept->expression), *others = expression_to_postfix(other->expression);

    if (!text_equal(own, others))
        notes_add(notes, NOTE_WARNING, "namesakes",
                  "the results work out '%.200s' differently, as for different machines; the first one's way is used",
                  kept->name);
    free(others);
    free(own);
}

static void renumber_operands(const struct metric *metric, const uint32_t *events)
{
    for (size_t i = 0; i < metric->operands.count; i++)
        metric->operands.items[i] = events[metric->operands.items[i]];
    if (metric->threshold)
        renumber_operands(metric->threshold, events);
}

static void merge_metric(struct result *result, struct metric *metric, const uint32_t *events)
{
    struct metric_list *into = &result->metrics;

    renumber_operands(metric, events);
    for (size_t i = 0; i < into->count; i++)
        if (same_metric(&into->items[i], metric)) {
            note_other_expression(&result->notes, &into->items[i], metric);
            return;
        }
    *ARRAY_APPEND(into->items, into->count) = *metric;
    *metric = (struct metric){ 0 };
}

static void merge_regions(struct result *into, struct result *from, uint32_t *regions)
{
    struct map known = { 0 };

    for (size_t i = 0; from->region_count && i < into->region_count; i++)
        map_enter_text(&known, into->regions[i].name, i);
    for (size_t i = 0; i < from->region_count; i++) {
        regions[i + 1] = 1 + (uint32_t)*map_enter_text(&known, from->regions[i].name, into->region_count);
        if (regions[i + 1] <= into->region_count)
            continue;
        *ARRAY_APPEND(into->regions, into->region_count) = from->regions[i];
        from->regions[i].name = NULL;
    }
    map_free(&known);
}

bool count_renumber(struct count *count, const struct renumbering *renumbering)
{
    if (count->origin >= renumbering->origin_count || count->event >= renumbering->event_count ||
        count->region > renumbering->region_count)
        return false;
    if (!renumbering->origins)
        return true;
    count->origin = renumbering->origins[count->origin];
    count->event = renumbering->events[count->event];
    count->region = renumbering->regions[count->region];
    return count->origin != DROPPED;
}

static void merge_counts(struct result *into, const struct result *from, const struct renumbering *renumbering)
{
    for (size_t i = 0; i < from->count_count; i++) {
        struct count count = from->counts[i];

        count.note = result_keep_code(into, count.note);
        if (count_renumber(&count, renumbering))
            *ARRAY_APPEND(into->counts, into->count_count) = count;
    }
    for (size_t i = 0; i < from->execution_count; i++) {
        struct execution execution = from->executions[i];

        execution.origin = execution.origin < from->origin_count ? renumbering->origins[execution.origin] : DROPPED;
        if (execution.origin != DROPPED)
            *ARRAY_APPEND(into->executions, into->execution_count) = execution;
    }
}

static void merge_all(struct result *into, struct result *from, struct renumbering *renumbering)
{
    const size_t earlier_origins = into->origin_count, earlier_events = into->event_count;
    bool *taken = xcalloc(earlier_events, sizeof *taken);

    renumbering->origins = xcalloc(from->origin_count, sizeof(uint32_t));
    renumbering->events = xcalloc(from->event_count, sizeof(uint32_t));
    renumbering->regions = xcalloc(from->region_count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < from->origin_count; i++)
        renumbering->origins[i] = merge_origin(into, earlier_origins, &from->origins[i]);
    for (size_t i = 0; i < from->event_count; i++)
        renumbering->events[i] = merge_event(into, taken, earlier_events, &from->events[i]);
    for (size_t i = 0; i < from->metrics.count; i++)
        merge_metric(into, &from->metrics.items[i], renumbering->events);
    merge_regions(into, from, renumbering->regions);
    merge_counts(into, from, renumbering);
    merge_notes(&into->notes, &from->notes);
    into->multiplexed |= from->multiplexed;
    free(taken);
}

void renumbering_free(struct renumbering *renumbering)
{
    free(renumbering->regions);
    free(renumbering->events);
    free(renumbering->origins);
}

bool result_merge(struct result *into, struct result *from, struct renumbering *renumbering, struct error *err)
{
    *renumbering = (struct renumbering){ .origin_count = from->origin_count,
                                         .event_count = from->event_count,
                                         .region_count = from->region_count };
    if (into->origin_count == 0) {
        *into = *from;
        *from = (struct result){ 0 };
        return true;
    }
    bool ok = !into->simulation == !from->simulation ||
              error_set(err, REMEDY("report them one at a time"), "simulated and real counts cannot be merged");

    if (ok)
        merge_all(into, from, renumbering);
    ok = ok && ((into->event_count <= MOST_STORED_EVENTS && into->metrics.count <= MOST_STORED_EVENTS) ||
                error_set(err, REMEDY("merge only results of the same events"), "more than %d events or metrics",
                          MOST_STORED_EVENTS));
    result_free(from);
    return ok;
}
