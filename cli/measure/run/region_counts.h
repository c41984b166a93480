/* Connects a workload's code regions to what is being counted. */
#ifndef CLI_MEASURE_RUN_REGION_COUNTS_H
#define CLI_MEASURE_RUN_REGION_COUNTS_H

#include "cli/marker/regions.h"
#include "cli/measure/run/counting.h"
#include "cli/measure/run/measure.h"

/* NULL where there can be none. */
struct regions *regions_for(struct counting *counting, const struct measure_options *options);

/* Appends each region's counts to `whole`, which so far holds the whole execution's. */
void regions_take_counts(struct regions *regions, struct result *result, struct frame *whole);

#endif
