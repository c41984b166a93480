/* The first rule of arithmetic on counts: sum to a common domain first. The second is in operands.h. */
#ifndef CLI_RESULTS_VALUES_SUMS_H
#define CLI_RESULTS_VALUES_SUMS_H

#include "cli/results/domain.h"
#include "cli/results/frame.h"

#define CALLS_EVENT SIZE_MAX /* stands for the calls of a region */

struct sum_key {
    size_t event;
    struct domain domain;
    uint32_t origin, pass;
};

/* One event in one domain, origin and pass. */
struct sum {
    struct sum_key key;
    enum count_status status;
    size_t terms;          /* 0 if all its counts are left out */
    size_t nonzero, cores; /* as in struct census */
    long double value; /* in the event's unit, and scaled up to span_ns. A long double holds any 64-bit count exactly */
    long double coverage;
    uint64_t span_ns;      /* each count has a window of its own: `value` over this is the sum of their rates */
    uint64_t mean_span_ns; /* of those windows */
    bool gauge;            /* `value` is the mean of its terms, whatever the time */
    char *codes;
};

/* Sorted by their keys. */
struct sums {
    struct sum *items;
    size_t count;
};

/* Which counts of a frame make up each sum. It serves every frame that has the same series. */
struct grouping {
    struct sums sums;
    struct addend *terms; /* in the order of the sums */
    size_t term_count;
};

/* With a core type, CPUs of the other types are passed over. */
void grouping_build(struct grouping *grouping, const struct frame *frame, struct grain grain, enum core_type core_type);

/* The same for the calls of a region, no finer than `level`. */
void grouping_build_calls(struct grouping *grouping, const struct frame *frame, unsigned level);

/* Works the sums out for a frame. */
void grouping_fill(struct grouping *grouping, const struct result *result, const struct frame *frame);
void grouping_free(struct grouping *grouping);

/* The part of `sums` that is of one event; and of that, the part in one domain. */
struct sums sums_of_event(const struct sums *sums, size_t event);
struct sums sums_in_domain(const struct sums *sums, size_t event, struct domain domain);

#endif
