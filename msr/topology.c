#include "msr/topology.h"

#include "base/host.h"
#include "base/sysfs.h"

#include <errno.h>
#include <string.h>

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

bool topology_online(struct cpuset *online, struct cpuset *allowed, struct error *err)
{
    int result = sysfs_read_cpus(online, CPU_FOLDER "/online");

    if (result < 0)
        return error_set(err, REMEDY("mount sysfs on /sys; or name a CPU with --model, where the command takes it"),
                         "cannot read " CPU_FOLDER "/online: %s", strerror(-result));
    *allowed = (struct cpuset){ 0 };
    result = host_get_affinity(0, allowed);
    cpuset_intersect(allowed, online);
    if (result < 0 || cpuset_count(allowed) == 0)
        return error_set(err, REMEDY("check that /sys is this machine's own"),
                         "none of the online CPUs is one that this process may run on");
    return true;
}

bool topology_is_present(uint32_t cpu)
{
    struct cpuset present;

    return sysfs_read_cpus(&present, CPU_FOLDER "/present") == 0 && cpuset_has(&present, cpu);
}

bool topology_some_offline(void)
{
    struct cpuset present, online;

    sysfs_read_cpus(&present, CPU_FOLDER "/present");
    sysfs_read_cpus(&online, CPU_FOLDER "/online");
    return cpuset_count(&present) > cpuset_count(&online);
}

static bool unreadable(uint32_t cpu, const char *name, int result, struct error *err)
{
    return error_set(err, REMEDY("check that the CPU is still online, and that /sys is this machine's own"),
                     "cannot read " CPU_FOLDER "/cpu%u/topology/%s: %s", cpu, name, strerror(-result));
}

bool topology_socket(uint32_t cpu, uint32_t *socket, struct error *err)
{
    uint64_t number = 0;
    const int result = sysfs_read_number(&number, CPU_FOLDER "/cpu%u/topology/physical_package_id", cpu);

    if (result < 0 || number >= MAX_CPUS)
        return unreadable(cpu, "physical_package_id", result < 0 ? result : -ERANGE, err);
    *socket = (uint32_t)number;
    return true;
}

static bool read_siblings(uint32_t cpu, const char *name, struct cpuset *cpus, struct error *err)
{
    const int result = sysfs_read_cpus(cpus, CPU_FOLDER "/cpu%u/topology/%s", cpu, name);

    cpuset_add(cpus, cpu);
    return result == 0 || unreadable(cpu, name, result, err);
}

bool topology_thread_siblings(uint32_t cpu, struct cpuset *cpus, struct error *err)
{
    return read_siblings(cpu, "thread_siblings_list", cpus, err);
}

bool topology_socket_cpus(uint32_t cpu, struct cpuset *cpus, struct error *err)
{
    return read_siblings(cpu, "core_siblings_list", cpus, err);
}

struct cpuset topology_l3_cpus(uint32_t cpu)
{
    struct cpuset cpus;

    sysfs_read_cpus(&cpus, CPU_FOLDER "/cpu%u/cache/index3/shared_cpu_list", cpu);
    return cpus;
}

struct cpuset topology_numa_cpus(uint32_t node)
{
    struct cpuset cpus;

    sysfs_read_cpus(&cpus, NODE_FOLDER "/node%u/cpulist", node);
    return cpus;
}

struct cpuset topology_numa_nodes(void)
{
    struct cpuset nodes;

    sysfs_read_cpus(&nodes, NODE_FOLDER "/has_cpu");
    return nodes;
}

struct cpuset topology_online_numa_nodes(void)
{
    struct cpuset nodes;

    sysfs_read_cpus(&nodes, NODE_FOLDER "/online");
    return nodes;
}
