#include "arch/pmu/clusters.h"

#include "msr/topology.h"

bool machine_is_clustered(const struct machine *machine)
{
    struct cpuset socket;

    if (machine->origin != MACHINE_PROBED ||
        !topology_socket_cpus(machine_home_cpu(machine), &socket, &(struct error){ 0 }))
        return false;
    const struct cpuset nodes = topology_numa_nodes();
    unsigned found = 0;

    CPUSET_FOR_EACH (node, &nodes) {
        struct cpuset cpus = topology_numa_cpus(node);

        cpuset_intersect(&cpus, &socket);
        found += cpuset_count(&cpus) > 0;
    }
    return found > 1;
}
