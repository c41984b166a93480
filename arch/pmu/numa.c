#include "arch/pmu/numa.h"

#include "arch/pmu/clusters.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "msr/topology.h"

#include <stdlib.h>

static bool counts_beyond_l3(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (event_scope(&events->items[i]) > SCOPE_L3)
            return true;
    return false;
}

/* Emulated nodes repeat the CPUs of a real one, and only the first of them is kept. */
static void add_node(struct numa_map *map, uint32_t id, struct cpuset *seen)
{
    struct cpuset cpus = topology_numa_cpus(id);

    if (cpuset_count(&cpus) == 0)
        map->is_partial = map->is_partial || topology_some_offline();
    cpuset_subtract(&cpus, seen);
    cpuset_unite(seen, &cpus);
    if (cpuset_count(&cpus))
        *ARRAY_APPEND(map->nodes, map->count) = (struct numa_node){ .id = id, .cpus = cpus };
}

void numa_map_read(struct numa_map *map, const struct cpuset *cpus, const struct event_list *events)
{
    const bool shared = counts_beyond_l3(events);
    struct cpuset seen = { 0 }, rest = *cpus;

    *map = (struct numa_map){ 0 };
    if (shared || cpuset_count(cpus))
        add_node(map, 0, &seen);
    cpuset_subtract(&rest, &seen);
    if (!shared && cpuset_count(&rest) == 0)
        return;
    const struct cpuset online = topology_online_numa_nodes();

    CPUSET_FOR_EACH (id, &online) {
        if (id > 0)
            add_node(map, id, &seen);
    }
    for (struct numa_node *node = map->nodes; shared && node && node < map->nodes + map->count; node++)
        map->is_partial |= !topology_socket(cpuset_next(&node->cpus, 0), &node->socket, &(struct error){ 0 });
}

void numa_map_free(struct numa_map *map)
{
    free(map->nodes);
    *map = (struct numa_map){ 0 };
}

static uint32_t node_of_cpu(const struct numa_map *map, uint32_t cpu)
{
    for (size_t i = 0; i < map->count; i++)
        if (cpuset_has(&map->nodes[i].cpus, cpu))
            return map->nodes[i].id;
    return NO_NUMA_NODE;
}

static unsigned count_clusters(const struct numa_map *map, uint32_t socket)
{
    unsigned count = 0;

    for (size_t i = 0; i < map->count; i++)
        count += map->nodes[i].socket == socket;
    return count;
}

static uint32_t node_of_cluster(const struct numa_map *map, uint32_t socket, unsigned cluster)
{
    for (size_t i = 0; i < map->count; i++)
        if (map->nodes[i].socket == socket && cluster-- == 0)
            return map->nodes[i].id;
    return NO_NUMA_NODE;
}

/* Firmware never splits a core complex, nor a die of a socket that has several. */
static bool is_never_split(const struct machine *machine, enum scope scope)
{
    return scope <= SCOPE_L3 || (scope == SCOPE_NODE && generation_product(machine->generation).nodes_per_socket > 1);
}

uint32_t numa_node_of(const struct numa_map *map, const struct machine *machine, const struct pmu *pmu,
                      const struct count_source *source, bool *inferred)
{
    const struct cpu *cpu = machine_cpu(machine, source->cpu);
    unsigned cluster;

    *inferred = false;
    if (is_never_split(machine, source->scope))
        return node_of_cpu(map, source->cpu);
    if (!cpu || map->is_partial)
        return NO_NUMA_NODE;
    const unsigned clusters = count_clusters(map, cpu->socket);

    if (clusters <= 1)
        return node_of_cpu(map, cpu->id);
    *inferred = source->instance && cluster_of_box(machine, pmu, source->instance, clusters, &cluster);
    return *inferred ? node_of_cluster(map, cpu->socket, cluster) : NO_NUMA_NODE;
}
