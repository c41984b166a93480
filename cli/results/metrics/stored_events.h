/* The events of a stored result, as a formula may name them: under any spelling, box by box, or in one mode. */
#ifndef CLI_RESULTS_METRICS_STORED_EVENTS_H
#define CLI_RESULTS_METRICS_STORED_EVENTS_H

#include "arch/metrics/binder.h"
#include "cli/results/result.h"

/* Without a speller, only names are compared. */
void stored_events_open(struct event_source *source, const struct result *result, const struct speller *speller);
void stored_events_close(struct event_source *source);

#endif
