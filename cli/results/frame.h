/* The counts of one stretch of time: an interval, a region or a whole run. Measuring and reading files both yield them.
 */
#ifndef CLI_RESULTS_FRAME_H
#define CLI_RESULTS_FRAME_H

#include "base/map.h"
#include "base/memory.h"
#include "cli/results/result.h"

#include <poll.h>

struct frame {
    struct count *counts;
    size_t count;
    uint32_t interval; /* from 1; 0 for a whole run or a region */
    uint64_t time_ns;  /* of an interval's end, from the start */
};

/* The longest time that a count of that pass, or of ANY_PASS, stands for. */
uint64_t frame_span(const struct frame *frame, uint32_t pass);

/* What stays the same in a count from one interval to the next: what was counted, where, and in which run. */
struct series {
    uint32_t origin, repeat, region, event, pass, scope, id, box;
};

struct series series_of(const struct count *count);
int series_compare(struct series a, struct series b);

/* Adds intervals up, series by series, into one that ends where the last does. Start with { 0 }. */
struct accumulator {
    struct frame sum;
    struct map indices; /* from a series to its count in `sum` */
};

/* Under multiplexing, an interval in which a set did not run only lowers its coverage. A gauge gets its mean over time.
 */
void accumulator_add(struct accumulator *accumulator, const struct result *result, const struct frame *frame);

/* Leaves it empty. */
void accumulator_free(struct accumulator *accumulator);

/* Where intervals go as they are measured or read. */
struct sink {
    /* It keeps nothing of the frame. False if there is no use in giving it more. */
    bool (*take)(struct sink *sink, const struct result *result, const struct frame *frame);

    /* For a sink that gets live counts, and so must never wait: what it would wait for, such as a reader that is ready
     * or a key; and dealing with that. `attend` returns what `take` would. */
    struct pollfd (*awaited)(const struct sink *sink);
    bool (*attend)(struct sink *sink);
};

#endif
