/* Under mpirun or srun, the first rank to ask for an event on some unit counts it there for the whole job. */
#ifndef CLI_MEASURE_JOURNAL_RANKS_H
#define CLI_MEASURE_JOURNAL_RANKS_H

#include "arch/access/regmap.h"
#include "cli/measure/journal/claim.h"
#include "cli/measure/selection.h"

/* Start with { 0 }, which is also how it stays outside a parallel launch. */
struct ranks {
    uint64_t job;
    struct regmap taken; /* the holdings of other ranks */
    bool *ceded;         /* by event; the selection's `ceded` points here */
};

/* Call it while holding the turn. Each pair of event and instance that no other rank counts is added to the
 * journal's holdings. An event that other ranks count on all of our instances is marked as ceded in the selection. */
void ranks_divide(struct ranks *ranks, struct event_selection *selection, struct claim *claim);

bool ranks_other_counts(const struct ranks *ranks, const struct event *event, const struct cpu *cpu);

void ranks_free(struct ranks *ranks);

#endif
