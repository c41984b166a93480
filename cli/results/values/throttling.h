/* Puts the throttling that the group `health` finds into words. */
#ifndef CLI_RESULTS_VALUES_THROTTLING_H
#define CLI_RESULTS_VALUES_THROTTLING_H

#include "cli/results/values/rows.h"

/* The code of the note that says what slowed the CPU and what to do about it; NULL if the row shows no throttling. */
const char *throttling_code(const struct report_row *row);

#endif
