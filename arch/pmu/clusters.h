/* Sub-NUMA clustering. */
#ifndef ARCH_PMU_CLUSTERS_H
#define ARCH_PMU_CLUSTERS_H

#include "arch/pmu/machine.h"

/* Whether a socket has several NUMA nodes with CPUs. Only the running machine is known to have them. */
bool machine_is_clustered(const struct machine *machine);

#endif
