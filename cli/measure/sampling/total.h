/* What a counter has counted over a stretch of time, and the one place where that becomes a count. */
#ifndef CLI_MEASURE_SAMPLING_TOTAL_H
#define CLI_MEASURE_SAMPLING_TOTAL_H

#include "cli/measure/sampling/fault.h"

#define GAUGE_TICK_NS 1000
#define GAUGE_STEPS (1 << 20) /* a gauge's mean is kept in this many parts of one step of its register */

/* Start with { 0 }. A gauge's `value` is twice its level, summed over each GAUGE_TICK_NS. So the totals of both kinds
 * add up and subtract alike. */
struct total {
    uint64_t value, counted_ns;
    enum fault fault;
    const char *note; /* a code, or NULL */
};

/* The first fault stays. */
void total_add(struct total *total, struct total more);

/* It has the fault and note of `to`. */
struct total total_between(struct total from, struct total to);

/* `blank` with the total's value, time and fault; or as it is, if it already says why it has no number. */
struct count count_of_total(const struct result *result, struct count blank, struct total total);

#endif
