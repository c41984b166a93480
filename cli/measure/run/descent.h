/* --topdown auto: adds passes, level by level, for the children of the nodes that are over their thresholds. */
#ifndef CLI_MEASURE_RUN_DESCENT_H
#define CLI_MEASURE_RUN_DESCENT_H

#include "cli/measure/session.h"

struct descent {
    bool *is_reached; /* by metric; all that are outside the tree or at level 1 are from the start */
    unsigned level;   /* that the latest passes are for */
};

/* The caller frees `is_reached`. */
struct descent descent_begin(const struct result *result);

/* Call it when every pass so far has run. It adds none once the bottom is reached. */
bool descent_continue(struct descent *descent, struct pmu_session *session, struct error *err);

/* Takes the nodes that were not reached out of the result, with the events that only they have. */
void descent_prune(const struct descent *descent, struct result *result);

#endif
