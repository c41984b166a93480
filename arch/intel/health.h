/* Idle states, throttling and the uncore's clock: registers that are only read. */
#ifndef ARCH_INTEL_HEALTH_H
#define ARCH_INTEL_HEALTH_H

#include "arch/intel/intel.h"

/* The vendor's hook of that name. */
const struct unit_source *intel_health_units(const struct generation *generation, size_t *count);

#endif
