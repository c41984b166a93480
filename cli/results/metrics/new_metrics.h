/* New metrics over the events that a stored result has counted. */
#ifndef CLI_RESULTS_METRICS_NEW_METRICS_H
#define CLI_RESULTS_METRICS_NEW_METRICS_H

#include "arch/metrics/vendor.h"
#include "cli/results/result.h"

/* Adds all of them. A name in a formula is one of the result's metrics or events, or with a speller (which may be NULL)
 * any spelling of an event. A metric of the same name gives way. */
bool result_add_metrics(struct result *result, const struct group *formulas, const struct speller *speller,
                        struct error *err);

/* Adds those of a group's metrics whose events were counted, and notes the others. Fails if there is none. */
bool result_add_group(struct result *result, const char *name, const struct speller *speller, struct error *err);

/* Adds what -M and --topdown ask for. Of the tree, it leaves out the siblings of which none was counted; and where the
 * request descends, all that is not under a node over its threshold. */
bool result_add_vendor_metrics(struct result *result, const struct vendor_request *request,
                               const struct speller *speller, struct error *err);

#endif
