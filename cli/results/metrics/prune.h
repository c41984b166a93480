/* Takes out of a result what was provided for but never counted. */
#ifndef CLI_RESULTS_METRICS_PRUNE_H
#define CLI_RESULTS_METRICS_PRUNE_H

#include "cli/results/result.h"

/* The hidden events that have no count and serve no metric. The others are numbered anew. */
void result_drop_idle_events(struct result *result);

/* Each set of sibling nodes of which none could be bound, with all that is under it. With `only_under_high`, also
 * the children of each node that is not over its threshold in the total. */
void result_drop_unmeasured_nodes(struct result *result, bool only_under_high);

#endif
