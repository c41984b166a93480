/* Whether merged results are one whole job. It looks only at their origins. */
#ifndef CLI_RESULTS_JOB_H
#define CLI_RESULTS_JOB_H

#include "cli/results/result.h"

/* Adds a warning for each way in which they are not. Returns whether their sum may still be shown as a total. */
bool job_check(const struct result *result, struct notes *notes);

#endif
