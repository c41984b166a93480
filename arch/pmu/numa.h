/* Which NUMA node of the running machine a counter belongs to. */
#ifndef ARCH_PMU_NUMA_H
#define ARCH_PMU_NUMA_H

#include "arch/pmu/event.h"
#include "arch/pmu/plan.h"

#define NO_NUMA_NODE UINT32_MAX

struct numa_node {
    uint32_t id;
    uint32_t socket; /* of its first CPU; known only where a shared unit is counted */
    struct cpuset cpus;
};

/* The nodes that have CPUs, by rising id. */
struct numa_map {
    struct numa_node *nodes;
    size_t count;
    bool is_partial; /* a node's CPUs may all be offline, so the nodes of a socket cannot be counted */
};

/* Asks the kernel no more than these events on these CPUs need. A kernel without NUMA gives an empty map. */
void numa_map_read(struct numa_map *map, const struct cpuset *cpus, const struct event_list *events);
void numa_map_free(struct numa_map *map);

/* NO_NUMA_NODE where the counter serves several nodes, or its node is not known. *inferred is set where the node is
 * taken from the box's number. */
uint32_t numa_node_of(const struct numa_map *map, const struct machine *machine, const struct pmu *pmu,
                      const struct count_source *source, bool *inferred);

#endif
