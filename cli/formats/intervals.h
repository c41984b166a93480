/* The intervals of a file that is being read: they go to a sink one by one, and only their sums are kept. */
#ifndef CLI_FORMATS_INTERVALS_H
#define CLI_FORMATS_INTERVALS_H

#include "cli/results/frame.h"

struct intervals {
    struct result *result;
    struct sink *sink; /* or NULL */
    bool sorts;        /* it holds every row until the end, since they are in no order */
    bool disordered;   /* out: the file must be read again with `sorts` */
    bool stopped;      /* out: there is no use in reading on */
    size_t counts_passed;

    struct timed_count *rows; /* that are yet to become a frame */
    size_t row_count;
    struct timed_run *runs;
    size_t run_count;
    struct map run_indices;
    struct accumulator totals;
};

/* Fails if both are for the same thing and place. */
bool counts_differ(const struct result *result, const struct count *a, const struct count *b, struct error *err);

bool intervals_add_row(struct intervals *intervals, const struct count *count, uint64_t time_ns, struct error *err);
void intervals_add_frame(struct intervals *intervals, const struct frame *frame);

/* Passes the last rows on, and gives each origin and repeat that has only intervals their sums as its whole-run counts.
 */
bool intervals_finish(struct intervals *intervals, struct error *err);

void intervals_free(struct intervals *intervals);

#endif
