/* Whether merged results are one whole job. It looks only at their origins. */
#ifndef CLI_RESULTS_JOB_H
#define CLI_RESULTS_JOB_H

#include "cli/results/result.h"

/* The codes of job_check's notes. They depend on what is merged, so stored ones are dropped and made anew. */
#define JOB_CODES "ranks-missing not-one-job not-concurrent"

/* Adds a warning for each way in which they are not. Returns whether their sum may still be shown as a total. */
bool job_check(const struct result *result, struct notes *notes);

#endif
