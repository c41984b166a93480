/* Counts one check's formula around its kernel. */
#ifndef CLI_HEALTH_SELFTEST_TRIAL_H
#define CLI_HEALTH_SELFTEST_TRIAL_H

#include "cli/health/selftest/checks.h"
#include "cli/health/selftest/selftest.h"

/* This thread is pinned to `cpu`. */
struct bench {
    struct machine *machine;
    struct access *access;
    struct cpu cpu;
    struct arena arena;
};

/* With no numbers and no detail yet. */
struct trial trial_skipped(const char *name, const char *unit, uint32_t cpu);

/* False if the check does not apply to this CPU. */
bool trial_perform(struct trial *trial, const struct check *check, const struct bench *bench);

#endif
