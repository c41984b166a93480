/* One counter register over time: turns its readings into 64-bit totals that do not wrap. */
#ifndef CLI_MEASURE_SAMPLING_WIDENED_COUNTER_H
#define CLI_MEASURE_SAMPLING_WIDENED_COUNTER_H

#include "arch/access/access.h"
#include "cli/measure/sampling/total.h"

/* Start with `counter` and `base` set, and the rest 0. Give each reading to the base first. */
struct widened_counter {
    const struct plan_counter *counter;
    struct widened_counter *base; /* that of counter->base, or NULL */
    uint64_t last, last_ns;       /* the previous reading */
    uint64_t counted_ns;
    enum fault fault; /* while it is set, readings are ignored */
    const char *note; /* a code for its counts, or NULL */
    struct {
        uint64_t last, total;
    } parts[MAX_PARTS];
};

/* Counts on from this reading. The totals so far are kept. */
void widened_begin(struct widened_counter *widened, uint64_t value, uint64_t time_ns);

/* Adds what was counted since the previous reading, or sets `fault` and explains it in `notes`. */
void widened_advance(struct widened_counter *widened, uint64_t value, uint64_t time_ns, struct notes *notes);

struct total widened_total(const struct widened_counter *widened, unsigned part);

/* Whether it is time to apply the counter's `rearm`. */
bool widened_needs_zeroing(const struct widened_counter *widened);

/* When it should be read again, with time to spare; or NO_DEADLINE. */
uint64_t widened_poll_due(const struct widened_counter *widened);

#endif
