/* A snapshot, with what had been counted from the start until then. The poller keeps the latest in the state directory,
 * so a reader need only add what came after it. */
#ifndef CLI_MEASURE_STEPS_CHECKPOINT_H
#define CLI_MEASURE_STEPS_CHECKPOINT_H

#include "cli/measure/steps/setup.h"

#define POLLED_NAME "polled"

/* Start with { 0 }. */
struct checkpoint {
    struct moment moment;
    struct total *totals; /* by tally */
    uint64_t polls;       /* that came before it */
    struct notes notes;   /* the poller's */
};

/* Nothing counted yet, at the set-up's beginning. */
void checkpoint_begin(struct checkpoint *checkpoint, const struct setup *setup);

json_t *checkpoint_to_json(const struct checkpoint *checkpoint, const struct setup *setup);

/* A snapshot without totals gives faulty ones. Call checkpoint_free whatever it returns. */
bool checkpoint_from_json(struct checkpoint *checkpoint, const struct setup *setup, const json_t *json,
                          struct error *err);

/* Moves the moment of `since` up to that of a later checkpoint wherever their totals bridge the two. Its totals become
 * what was counted on the way. */
void checkpoint_catch_up(struct checkpoint *since, const struct checkpoint *later, const struct plan *plan,
                         struct notes *notes);

/* Adds what the sampler has counted since it was resumed at the checkpoint's moment. */
void checkpoint_add(struct checkpoint *checkpoint, const struct sampler *sampler, const struct plan *plan);

/* Whether polling may set the counter back to 0. */
bool counter_is_zeroed(const struct plan *plan, size_t counter);

void checkpoint_free(struct checkpoint *checkpoint);

#endif
