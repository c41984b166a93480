/* perf stat on CPUs, with no command of its own: it is started disabled, and told through --control when to count. */
#ifndef CLI_COMPARE_CROSS_CHECK_PERF_STAT_H
#define CLI_COMPARE_CROSS_CHECK_PERF_STAT_H

#include "base/cpuset.h"

#include <stddef.h>

/* One argument of perf's -e, and where it is to be counted. */
struct perf_request {
    const char *events;
    const struct cpuset *cpus;
};

/* perf opens every event on every CPU of its -C, which would use up a shared unit's counters. So there is a process
 * for each set of CPUs. */
struct perf_stat;

/* Returns once each process has opened its events; NULL on failure. They die if msrstat does. */
struct perf_stat *perf_stat_start(const struct perf_request *requests, size_t count, struct error *err);

/* Each returns once perf has done it. */
bool perf_stat_enable(struct perf_stat *perf, struct error *err);
bool perf_stat_disable(struct perf_stat *perf, struct error *err);

/* Has perf print its counts and end. Returns a path to them, which lasts until perf_stat_close; NULL on failure. */
const char *perf_stat_collect(struct perf_stat *perf, struct error *err);

/* Ends the processes that still run. Takes NULL. */
void perf_stat_close(struct perf_stat *perf);

#endif
