/* What selftest asks of a CPU. The events come from the groups, so it tests the very formulas that users get. */
#ifndef CLI_HEALTH_SELFTEST_CHECKS_H
#define CLI_HEALTH_SELFTEST_CHECKS_H

#include "cli/health/selftest/kernels.h"

enum answer {
    ANSWER_INSTRUCTIONS,
    ANSWER_BRANCHES,
    ANSWER_FLOPS,
    ANSWER_MISSES,
    ANSWER_BYTES,
    ANSWER_ONE,
    ANSWER_TSC_HZ,
    ANSWER_UNKNOWN /* the bounds are then absolute, and for the mean of the instances */
};

enum need {
    NEEDS_NOTHING_MORE,
    NEEDS_FIXED_COUNTER,
    NEEDS_TWO_SOCKETS /* a link that leads nowhere may be switched off */
};

struct check {
    const char *name;
    const char *unit;
    const char *group;       /* the text of a group file */
    const char *formulas[2]; /* the first that the group has here is taken; with neither, the check does not apply */
    double factor;           /* from the formula's unit to `unit` */
    bool per_second;         /* else `time` is 1, which turns a rate back into an amount */
    const struct kernel *kernel;
    enum answer answer;
    double least, most; /* as shares of the answer */
    struct {
        const char *pmu; /* the check applies only where this unit works, and no earlier one counted on it; or NULL */
        enum need need;
    } only;
};

extern const struct check checks[];
extern const size_t check_count;

/* For a unit that works, but on which no check has counted. */
const char *why_unchecked(const char *pmu);

#endif
