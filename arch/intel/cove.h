/* The cores that servers and hybrid clients have in common, from Golden Cove and Gracemont on. */
#ifndef ARCH_INTEL_COVE_H
#define ARCH_INTEL_COVE_H

#include "arch/intel/core.h"

/* On its own, and as one of a hybrid's types. */
extern const struct unit intel_golden_cove, intel_golden_cove_big;
extern const struct unit intel_redwood_cove, intel_redwood_cove_big;
extern const struct unit intel_gracemont, intel_gracemont_small;
extern const struct unit intel_crestmont, intel_crestmont_small, intel_crestmont_low_power;

#endif
