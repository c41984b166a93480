/* One execution of the workload, counted from its release to its end. */
#ifndef CLI_MEASURE_RUN_EXECUTE_H
#define CLI_MEASURE_RUN_EXECUTE_H

#include "cli/measure/run/measure.h"

/* Adds the execution and its counts to the session's result, unless the workload never ran. If a signal was the reason
 * for that, it returns false with no error. */
bool execute(struct pmu_session *session, const struct measure_options *options, struct launcher *launcher,
             struct progress progress, int *exit_status, struct error *err);

#endif
