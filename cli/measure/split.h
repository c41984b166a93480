/* Divides a selection's events into passes: each metric whole, with its threshold and level 1 of the tree beside it. */
#ifndef CLI_MEASURE_SPLIT_H
#define CLI_MEASURE_SPLIT_H

#include "cli/measure/selection.h"

/* All that is asked for; but where the selection descends, of the tree only level 1. */
bool split_request(const struct event_selection *selection, struct passes *passes, struct error *err);

/* Only the chosen ones of `metrics`, which are the selection's even if a result has taken them over. */
bool split_metrics(const struct event_selection *selection, const struct metric_list *metrics, const bool *chosen,
                   struct passes *passes, struct error *err);

#endif
