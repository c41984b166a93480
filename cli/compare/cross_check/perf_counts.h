/* What perf counted, gathered from its executions into one result. */
#ifndef CLI_COMPARE_CROSS_CHECK_PERF_COUNTS_H
#define CLI_COMPARE_CROSS_CHECK_PERF_COUNTS_H

#include "cli/compare/cross_check/lineup.h"
#include "cli/results/result.h"

/* Ends perf, and adds its counts as that repeat. `all` starts as { 0 }; call result_free whatever it returns. */
bool perf_counts_collect(struct result *all, uint32_t repeat, struct perf_stat *perf, const struct lineup *lineup,
                         struct error *err);

#endif
