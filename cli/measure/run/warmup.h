/* Runs of the workload that are not counted, to fill caches and bring clocks up before those that are. */
#ifndef CLI_MEASURE_RUN_WARMUP_H
#define CLI_MEASURE_RUN_WARMUP_H

#include "cli/measure/run/measure.h"

/* Each is pinned and fed as a counted run is. It returns false with no error if a signal was the reason. */
bool warm_up(const struct measure_options *options, struct launcher *launcher, struct notes *notes,
             struct run_outcome *outcome, struct error *err);

#endif
