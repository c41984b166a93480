/* The second rule of arithmetic on counts: combine only counts of the same pass. The first is in sums.h. */
#ifndef CLI_RESULTS_VALUES_OPERANDS_H
#define CLI_RESULTS_VALUES_OPERANDS_H

#include "arch/metrics/expression.h"
#include "cli/results/values/rows.h"
#include "cli/results/values/sums.h"

/* The events that go into one row. */
struct operands {
    struct sums *sums; /* for each event, its sums in the row's domain */
    size_t count;
    uint32_t pass;    /* to take them from, or ANY_PASS */
    bool over_time;   /* the formula has `time`, so all values are brought to one window */
    bool set_against; /* the formula is a ratio without `time`, so it matters that their windows agree */
};

/*
 * Takes each origin's values from one of its passes (with multiplexing, from all sets that have them all), or failing
 * that from their rates, and adds the origins up. Gives the row all but its value. `values` and `censuses` have
 * room for each event.
 */
void operands_gather(const struct operands *operands, bool multiplexed, long double *values, struct census *censuses,
                     struct report_row *row);

#endif
