/* A snapshot, with what had been counted from the start until then. The poller keeps the latest in the state directory,
 * so a reader need only add what came after it. */
#ifndef CLI_MEASURE_STEPS_CHECKPOINT_H
#define CLI_MEASURE_STEPS_CHECKPOINT_H

#include "cli/measure/steps/setup.h"

#define POLLED_NAME "polled"

/* Start with { 0 }. */
struct checkpoint {
    struct snapshot snapshot;
    struct total *totals; /* by count source */
    uint64_t polls;       /* that came before it */
    struct notes notes;   /* the poller's */
};

/* Nothing counted yet, at the set-up's beginning. */
void checkpoint_begin(struct checkpoint *checkpoint, const struct setup *setup);

json_t *checkpoint_to_json(const struct checkpoint *checkpoint, const struct setup *setup);

/* A snapshot without totals gives faulty ones. Call checkpoint_free whatever it returns. */
bool checkpoint_from_json(struct checkpoint *checkpoint, const struct setup *setup, const json_t *json,
                          struct error *err);

/* Advances `since` to a later checkpoint: each counter for which it has a total takes the later reading, and its totals
 * become what was counted between the two. */
void checkpoint_catch_up(struct checkpoint *since, const struct checkpoint *later, const struct plan *plan,
                         struct notes *notes);

/* Adds what the sampler has counted since it was resumed at the checkpoint's snapshot. */
void checkpoint_add(struct checkpoint *checkpoint, const struct sampler *sampler, const struct plan *plan);

void checkpoint_free(struct checkpoint *checkpoint);

#endif
