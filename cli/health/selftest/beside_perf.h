/* Has perf count a kernel in the same run, as `run --cross-check` does for a command. */
#ifndef CLI_HEALTH_SELFTEST_BESIDE_PERF_H
#define CLI_HEALTH_SELFTEST_BESIDE_PERF_H

#include "cli/health/selftest/trial.h"

/* Adds a trial for each event, which expects perf's count; or one that is skipped, with the reason. */
void trials_add_beside_perf(struct trials *trials, const struct bench *bench);

#endif
