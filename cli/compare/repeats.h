/* From the values of each place and repeat to their mean, rate and spread. */
#ifndef CLI_COMPARE_REPEATS_H
#define CLI_COMPARE_REPEATS_H

#include "cli/compare/comparison.h"

/* One repeat's value, at the finest place that the file has. */
struct placed_value {
    uint32_t cpu, socket, numa; /* or UNKNOWN_ID */
    int32_t box;                /* or ALL_BOXES */
    uint32_t repeat;
    enum count_status status;
    long double value;
    uint64_t span_ns; /* 0 if it is not known, or if the value does not grow with time */
};

/* Start with { 0 }. */
struct placed_values {
    struct placed_value *items;
    size_t count;
};

/* Adds up the places of each repeat, or averages those of a gauge, and gives `mean` all but its name. It sorts the
 * values. A repeat that did not count is passed over, and one that counted wrongly spoils the mean. */
void repeats_average(struct compared_value *mean, struct placed_values *values, bool gauge);

#endif
