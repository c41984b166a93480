/* The process that `msrstat start` leaves behind. It reads the counters before they can wrap or saturate, and keeps a
 * checkpoint for `read` and `stop`. It ends when the set-up's journal does. */
#ifndef CLI_MEASURE_STEPS_POLLER_H
#define CLI_MEASURE_STEPS_POLLER_H

#include "cli/measure/journal/state.h"
#include "cli/measure/steps/checkpoint.h"

/* Returns after the first poll; false if there was none. Call it with the claim closed. `setup` has the whole plan. */
bool poller_start(const struct setup *setup, struct access *access, const struct cpuset *zones);

/* Keeps the poller from polling until `state` is closed. */
void poller_hold(const struct state *state);

#endif
