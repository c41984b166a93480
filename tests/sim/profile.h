/* Made-up programs with one bottleneck each, for Golden Cove and its heirs and for Zen 4 and later. */
#ifndef TESTS_SIM_PROFILE_H
#define TESTS_SIM_PROFILE_H

#include "tests/sim/bank.h"
#include "tests/sim/event.h"

/* As the option `profile` numbers them, after "normal". */
#define PROFILE_NAMES                                                                                                  \
    "dram-bandwidth", "dram-latency", "l2", "tlb", "mispredicts", "icache", "divider", "scalar", "dram-remote", "fma"

/* The event's count in 100 cycles; false where the profile leaves it as it normally is. */
bool profile_rate(uint64_t profile, const struct bank *bank, const struct event *event, double *rate);

#endif
