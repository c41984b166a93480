/* Runs the workload again for perf alone, launched just as it was for msrstat. */
#ifndef CLI_COMPARE_CROSS_CHECK_SECOND_RUN_H
#define CLI_COMPARE_CROSS_CHECK_SECOND_RUN_H

#include "cli/compare/cross_check/perf_stat.h"
#include "cli/measure/run/measure.h"

/* One execution, for which `perf` is enabled and disabled. Fails if the workload does, or a signal ends it. */
bool second_run(struct perf_stat *perf, const struct measure_options *options, struct launcher *launcher,
                struct error *err);

#endif
