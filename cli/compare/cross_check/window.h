/*
 * perf starts counting just before msrstat's first read and stops just after its last, and doing so is work that the
 * CPUs count. So msrstat also reads its counters outside perf's window: a right count of perf's lies between the two.
 */
#ifndef CLI_COMPARE_CROSS_CHECK_WINDOW_H
#define CLI_COMPARE_CROSS_CHECK_WINDOW_H

#include "cli/measure/spec.h"
#include "cli/results/result.h"

/* Start with { 0 }. */
struct outer_window {
    struct reading *before; /* of the plan's counters, while it is open */
    long double *totals;    /* by event, of the executions so far; not scaled to the event's unit */
    size_t executions;
};

void outer_window_open(struct outer_window *window, const struct measurement_spec *spec, const struct plan *plan);
void outer_window_close(struct outer_window *window, const struct measurement_spec *spec, const struct plan *plan);

/* How much more of an event it saw than the result has, in a mean execution and in the event's unit. It is 0 where a
 * counter was zeroed or wrapped more than once, which takes so long that the margin no longer matters. */
long double outer_window_margin(const struct outer_window *window, const struct result *result, size_t event);

void outer_window_free(struct outer_window *window);

#endif
