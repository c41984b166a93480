/* What the programs of profile.h ask of memory, on Sapphire Rapids and later servers and on Zen 4 and later. */
#ifndef TESTS_SIM_MEMORY_PROFILE_H
#define TESTS_SIM_MEMORY_PROFILE_H

#include "tests/sim/bank.h"
#include "tests/sim/event.h"

/* Replaces the event's count in a second, if the profile has its own. */
void memory_profile_rate(uint64_t profile, const struct bank *bank, const struct event *event, uint64_t *rate);

#endif
