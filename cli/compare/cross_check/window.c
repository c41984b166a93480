#include "cli/compare/cross_check/window.h"

#include "arch/access/access.h"
#include "base/memory.h"

#include <stdlib.h>

static struct reading *read_counters(struct access *access, const struct plan *plan)
{
    struct reading *readings = xcalloc(plan->counter_count, sizeof *readings);

    for (size_t i = 0; i < plan->counter_count; i++)
        readings[i].reg = plan->counters[i].reg;
    access_read_many(access, readings, plan->counter_count, &(struct error){ 0 });
    return readings;
}

void outer_window_open(struct outer_window *window, const struct measurement_spec *spec, const struct plan *plan)
{
    free(window->before);
    window->before = read_counters(spec->access, plan);
}

/* A step of more than half the range is more likely one backwards, and must not excuse a difference. */
static uint64_t growth(const struct plan_counter *counter, const struct reading *before, const struct reading *after)
{
    const uint64_t step = (after->value - before->value) & low_bits(counter->width);
    const bool is_plain = counter->readout.kind == COUNTER_CUMULATIVE && !counter_has_base(counter);

    return before->ok && after->ok && is_plain && step < BIT(counter->width - 1U) ? step : 0;
}

void outer_window_close(struct outer_window *window, const struct measurement_spec *spec, const struct plan *plan)
{
    struct reading *after = read_counters(spec->access, plan);

    if (!window->totals)
        window->totals = xcalloc(spec->events->count, sizeof *window->totals);
    for (size_t i = 0; i < plan->source_count; i++) {
        const size_t counter = plan->sources[i].counter;

        if (counter != NO_INDEX)
            window->totals[plan->sources[i].event] +=
                growth(&plan->counters[counter], &window->before[counter], &after[counter]);
    }
    window->executions++;
    free(after);
}

long double outer_window_margin(const struct outer_window *window, const struct result *result, size_t event)
{
    if (!window->executions)
        return 0;
    long double margin = window->totals[event], scale = 1;

    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count)
        if (count->event == event && !count->region && status_has_value(count->status)) {
            margin -= count->value;
            scale = result->events[event].unit[0] ? count->scale : 1;
        }
    return MAX(margin, 0) * scale / window->executions;
}

void outer_window_free(struct outer_window *window)
{
    free(window->before);
    free(window->totals);
}
