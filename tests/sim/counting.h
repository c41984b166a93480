/* Moves the counters. Time is applied lazily: a box is settled before anything looks at it or changes its rates. */
#ifndef TESTS_SIM_COUNTING_H
#define TESTS_SIM_COUNTING_H

#include "tests/sim/bank.h"

void settle(struct place place);
void settle_all(void);

/* Only the counters that this cell shows. */
void settle_for_reading(struct place place, unsigned cell);

bool counter_is_running(struct place place, unsigned cell);
uint64_t counter_mask(const struct bank *bank, unsigned cell);

void inject(struct place source, const struct happening *what, uint64_t times);

/* Call settle_all first. False if there is no room for another flow. */
bool flow_set(struct place source, uint32_t named_cpu, const struct happening *what, uint64_t per_second);

/* How often something at a steady rate has happened by now. */
uint64_t times_by(uint64_t per_second, uint64_t time_ns);

#endif
