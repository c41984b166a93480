#include "cli/measure/overview.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which they are shown. */
#define HEADLINES "mem_used mem_bandwidth package_power dram_power temperature running clock clock_with_halts ipc"

/* In the order of their claim to the counters. */
static const char *const groups[] = { "clock", "ipc", "energy", "health", "mem", "membound" };

static bool can_count_all(const struct event_selection *selection)
{
    for (size_t i = 0; i < selection->events.count; i++)
        if (error_is_set(&selection->events.items[i].pmu->unavailable))
            return false;
    return true;
}

static bool fits_one_pass(const struct selection_options *options, struct machine *machine, struct access *access)
{
    struct error ignored = { 0 };
    struct event_selection selection;
    struct passes passes = { 0 };
    struct plan plan = { 0 };
    const bool fits = selection_resolve(&selection, machine, access, options, &ignored) && can_count_all(&selection) &&
                      selection_probe_busy(&selection, &ignored) && selection_passes(&selection, &passes, &ignored) &&
                      (options->split || selection_plan(&selection, passes.sets, &plan, &ignored) == SCHEDULE_DONE);

    plan_free(&plan);
    passes_free(&passes);
    selection_free(&selection);
    return fits;
}

void overview_choose(struct selection_options *options, struct machine *machine, struct access *access)
{
    options->groups = (struct text_list){ xcalloc(ARRAY_SIZE(groups), sizeof *groups), 0 };
    options->is_overview = true;
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
        options->groups.items[options->groups.count++] = groups[i];
        options->groups.count -= !fits_one_pass(options, machine, access);
    }
}

/* `numbers` has the new index + 1 of each event that is kept so far. */
static void keep_events_of(struct metric *metric, struct event_list *from, struct event_list *kept, size_t *numbers)
{
    ARRAY_FOR_EACH (size_t, operand, metric->operands.items, metric->operands.count) {
        if (!numbers[*operand]) {
            *ARRAY_APPEND(kept->items, kept->count) = from->items[*operand];
            from->items[*operand] = (struct event){ 0 };
            numbers[*operand] = kept->count;
        }
        *operand = numbers[*operand] - 1;
    }
    if (metric->threshold)
        keep_events_of(metric->threshold, from, kept, numbers);
}

void overview_keep_headlines(struct event_selection *selection)
{
    struct metric_list metrics = { 0 };
    struct event_list events = { 0 };
    size_t *numbers = xcalloc(selection->events.count, sizeof *numbers);

    for (const char *name = HEADLINES; *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");

        ARRAY_FOR_EACH (struct metric, metric, selection->metrics.items, selection->metrics.count)
            if (metric->name && text_has_word_of_length(metric->name, name, length)) {
                keep_events_of(metric, &selection->events, &events, numbers);
                *ARRAY_APPEND(metrics.items, metrics.count) = *metric;
                *metric = (struct metric){ 0 };
            }
        name += length;
    }
    free(numbers);
    metric_list_free(&selection->metrics);
    event_list_free(&selection->events);
    selection->metrics = metrics;
    selection->events = events;
}
