/* Tells an energy counter that measures nothing from one that has had no time to tick. */
#ifndef CLI_MEASURE_SAMPLING_ENERGY_H
#define CLI_MEASURE_SAMPLING_ENERGY_H

#include "cli/results/result.h"

/* Of the counts of one stretch of time, takes the number from those of energy that stood still for too long, and says
 * so in the result's notes. */
void energy_mark_still(struct result *result, struct count *counts, size_t count);

#endif
