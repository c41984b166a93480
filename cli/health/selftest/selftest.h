/* Runs kernels with known answers, and judges what the counters say of them. */
#ifndef CLI_HEALTH_SELFTEST_SELFTEST_H
#define CLI_HEALTH_SELFTEST_SELFTEST_H

#include "arch/pmu/machine.h"
#include "cli/print/table.h"

enum trial_verdict {
    TRIAL_PASSED,
    TRIAL_FAILED,
    TRIAL_SKIPPED,  /* this CPU cannot count it, or not now */
    TRIAL_UNCHECKED /* a unit that works, but that no kernel has a known answer for */
};

/* One check on one CPU. */
struct trial {
    const char *name, *unit;
    const char *pmu; /* or NULL */
    uint32_t cpu;
    enum trial_verdict verdict;
    double expected, least, most, measured; /* NAN where there is none */
    char *detail;                           /* why there is no number, or the events that gave it */
};

/* Start with { 0 }. */
struct trials {
    struct trial *items;
    size_t count;
};

/* One allowed CPU of each socket and core type, of those that have been probed. */
struct cpuset selftest_default_cpus(const struct machine *machine);

/* Fails only if it cannot get as far as counting. */
bool selftest_run(struct trials *trials, struct machine *machine, struct access *access, const struct cpuset *cpus,
                  struct error *err);

size_t trials_with(const struct trials *trials, enum trial_verdict verdict);

/* The caller frees it. */
struct table trials_table(const struct trials *trials, enum table_format format);

void trials_free(struct trials *trials);

#endif
