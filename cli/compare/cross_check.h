/* Has the installed perf count what msrstat counts: in the same run where the counters suffice, else in a second. */
#ifndef CLI_COMPARE_CROSS_CHECK_H
#define CLI_COMPARE_CROSS_CHECK_H

#include "cli/compare/comparison.h"
#include "cli/measure/run/measure.h"

struct cross_check;

/* Finds perf and chooses its events: `perf_events` if there are any, else msrstat's. It writes no register. NULL on
 * failure. */
struct cross_check *cross_check_new(const struct measurement_spec *spec, struct text_list perf_events,
                                    struct error *err);

/* For the measurement's options. */
struct observer *cross_check_observer(struct cross_check *check);

/* Once it has measured: why perf could not count beside msrstat, or NULL if it did. */
const char *cross_check_obstacle(const struct cross_check *check);

/* Runs the workload again if there was an obstacle, and sets `measured` beside perf's counts. On success call
 * comparison_free, before cross_check_free. */
bool cross_check_compare(struct cross_check *check, const struct result *measured,
                         const struct measure_options *options, struct launcher *launcher, long double tolerance,
                         struct comparison *comparison, struct error *err);

void cross_check_free(struct cross_check *check); /* takes NULL */

#endif
