/* Welch's test of whether two samples, whose variances may differ, have the same mean. */
#ifndef CLI_COMPARE_WELCH_H
#define CLI_COMPARE_WELCH_H

#include "cli/results/values/rows.h"

struct welch_test {
    long double t; /* of B's mean less A's */
    long double degrees_of_freedom;
    long double p; /* two-sided */
};

/* Each sample needs at least two values. If neither varies, p is 1 for equal means and 0 for unequal ones. */
struct welch_test welch_test(const struct spread *a, const struct spread *b);

#endif
