/* The rows of a comparison that are not events: metrics, which pair by name, and the elapsed time. */
#ifndef CLI_COMPARE_METRICS_H
#define CLI_COMPARE_METRICS_H

#include "cli/compare/side.h"

/* Call it once the events are paired, since a metric takes its causes from its events. */
void metrics_add_rows(struct comparison *comparison, const struct side sides[SIDES], enum report_scope scope);

/* Adds the row "time", unless there is one. */
void metrics_add_time(struct comparison *comparison, const struct side sides[SIDES]);

#endif
