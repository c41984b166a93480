/* Divides a request's events into passes: each metric whole, with its threshold and level 1 of the tree beside it. */
#ifndef CLI_MEASURE_SPLIT_H
#define CLI_MEASURE_SPLIT_H

#include "cli/measure/request.h"

/* All that is asked for; but where the request descends, of the tree only level 1. */
bool split_request(const struct request *request, struct passes *passes, struct error *err);

/* Only the chosen ones of `metrics`, which are the request's even if a result has taken them over. */
bool split_metrics(const struct request *request, const struct metric_list *metrics, const bool *chosen,
                   struct passes *passes, struct error *err);

#endif
