/* Sub-NUMA clustering. */
#ifndef ARCH_PMU_CLUSTERS_H
#define ARCH_PMU_CLUSTERS_H

#include "arch/pmu/machine.h"

/* Whether a socket has several NUMA nodes with CPUs. Only the running machine is known to have them. */
bool machine_is_clustered(const struct machine *machine);

/* Which of its socket's `clusters` a box lies in, counted in the order of their NUMA nodes; false if no source says. */
bool cluster_of_box(const struct machine *machine, const struct pmu *pmu, const struct instance *box, unsigned clusters,
                    unsigned *cluster);

#endif
