/* What sysfs and /proc say of CPUs, caches and NUMA nodes. */
#include "tests/sim/affinity.h"
#include "tests/sim/files.h"
#include "tests/sim/silicon.h"

#include <inttypes.h>
#include <stdlib.h>

#define CPUS "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"
#define AS_MASK 0x100 /* added to a scope */

enum group {
    ALL,
    ONLINE,
    OFFLINE,
    ALLOWED,
    BIG,
    SMALL,
    LOW_POWER
};

static void print_list(FILE *out, const struct cpuset *cpus)
{
    char *text = cpuset_format(cpus);

    fprintf(out, "%s\n", text);
    free(text);
}

static void print_cpus(FILE *out, struct cpuset cpus, unsigned argument)
{
    if (!(argument & AS_MASK)) {
        print_list(out, &cpus);
        return;
    }
    for (uint32_t word = (cpu_count() + 31) / 32; word-- > 0;)
        fprintf(out, "%08x%c", (uint32_t)(cpus.words[word / 2] >> word % 2 * 32), word ? ',' : '\n');
}

static bool is_in(enum group group, uint32_t cpu)
{
    const enum era eras[] = {
        [BIG] = sim.model.core, [SMALL] = sim.model.small_core, [LOW_POWER] = sim.model.low_power_core
    };

    if (group >= BIG)
        return cpu_is_online(cpu) && cpu_position(cpu).era == eras[group];
    return group == ALL || cpu_is_online(cpu) == (group == ONLINE);
}

static void print_group(FILE *out, uint32_t index, unsigned group)
{
    struct cpuset cpus = { 0 };

    (void)index;
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
        if (is_in(group, cpu))
            cpuset_add(&cpus, cpu);
    print_cpus(out, group == ALLOWED ? allowed_cpus() : cpus, 0);
}

static void print_sharers(FILE *out, uint32_t cpu, unsigned argument)
{
    const enum scope scope = argument & ~(unsigned)AS_MASK;
    struct cpuset core = { 0 };

    cpuset_add(&core, cpu);
    if (cpu_is_online(cpu_sibling(cpu)))
        cpuset_add(&core, cpu_sibling(cpu));
    print_cpus(out, scope == PER_CORE ? core : scope_online_cpus(scope, scope_of(scope, cpu)), argument);
}

static bool is_in_module(uint32_t cpu)
{
    return cpu_is_online(cpu) && era_is_small(cpu_position(cpu).era);
}

/* Four small cores share an L2. */
static void print_module(FILE *out, uint32_t cpu, unsigned argument)
{
    struct cpuset module = { 0 };
    uint32_t first = cpu;

    while (first > 0 && cpu_position(first - 1).era == cpu_position(cpu).era)
        first--;
    for (uint32_t other = first; other < cpu_count(); other++)
        if ((other - first) / 4 == (cpu - first) / 4 && cpu_position(other).era == cpu_position(cpu).era &&
            cpu_is_online(other))
            cpuset_add(&module, other);
    print_cpus(out, module, argument);
}

static void print_node_cpus(FILE *out, uint32_t node, unsigned argument)
{
    print_cpus(out, scope_online_cpus(PER_NUMA_NODE, node), argument);
}

static void print_own_node_cpus(FILE *out, uint32_t cpu, unsigned argument)
{
    print_node_cpus(out, scope_of(PER_NUMA_NODE, cpu), argument);
}

static void print_id(FILE *out, uint32_t cpu, unsigned scope)
{
    fprintf(out, "%u\n",
            scope == PER_CORE     ? cpu_position(cpu).core
            : scope == PER_SOCKET ? package_id(cpu)
                                  : scope_of(scope, cpu));
}

static void print_online(FILE *out, uint32_t cpu, unsigned argument)
{
    (void)argument;
    fprintf(out, "%d\n", cpu_is_online(cpu));
}

static void print_smt(FILE *out, uint32_t index, unsigned argument)
{
    (void)index;
    (void)argument;
    fprintf(out, "%d\n", sim.options->threads > 1);
}

static void print_nodes(FILE *out, uint32_t index, unsigned argument)
{
    struct cpuset nodes = { 0 };

    (void)index;
    (void)argument;
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
        cpuset_add(&nodes, scope_of(PER_NUMA_NODE, cpu));
    print_list(out, &nodes);
}

static void print_distances(FILE *out, uint32_t node, unsigned argument)
{
    (void)argument;
    for (uint32_t other = 0; other < scope_count(PER_NUMA_NODE); other++)
        fprintf(out, "%s%d", other ? " " : "", other == node ? 10 : 20);
    fputc('\n', out);
}

static void print_memory(FILE *out, uint32_t node, unsigned argument)
{
    (void)argument;
    fprintf(out, "Node %u MemTotal:       16777216 kB\nNode %u MemFree:         8388608 kB\n", node, node);
}

static void print_cpuinfo(FILE *out, uint32_t index, unsigned argument)
{
    const struct cpuset online = online_cpus();
    char brand[48];

    (void)index;
    (void)argument;
    cpuid_brand(brand);
    CPUSET_FOR_EACH (cpu, &online) {
        fprintf(out, "processor\t: %u\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\nmodel name\t: %s\n", cpu,
                model_vendor(&sim.model), sim.model.family, sim.model.model, brand);
        fprintf(out, "stepping\t: %" PRIu64 "\ncpu MHz\t\t: %u.000\nphysical id\t: %u\nsiblings\t: %u\n",
                sim.options->stepping, sim.model.mhz, package_id(cpu), cpu_count() / scope_count(PER_SOCKET));
        fprintf(out, "core id\t\t: %u\ncpu cores\t: %u\napicid\t\t: %u\n", cpu_position(cpu).core,
                scope_count(PER_CORE) / scope_count(PER_SOCKET), apic_id(cpu));
        fprintf(out, "flags\t\t: fpu tsc msr sse sse2 ht rdtscp constant_tsc%s\n\n",
                sim.options->no_pmu ? " hypervisor" : "");
    }
}

static bool is_hybrid(uint32_t index)
{
    (void)index;
    return sim.model.small_core && !sim.options->no_pmu;
}

static bool has_low_power_pmu(uint32_t index)
{
    return is_hybrid(index) && sim.model.low_power_core;
}

static bool has_l3(uint32_t cpu)
{
    return cpu_is_online(cpu) && cpu_has_l3(cpu);
}

#define OF_CPU_IF(test, name, ...)                                                                                     \
    {                                                                                                                  \
        CPUS "/cpu%c/" name, __VA_ARGS__, .exists = (test)                                                             \
    }
#define OF_CPU(name, ...) OF_CPU_IF(cpu_is_online, name, __VA_ARGS__)

#define CACHE(test, number, level, type, size, scope)                                                                  \
    OF_CPU_IF(test, "cache/index" number "/level", .text = (level)),                                                   \
        OF_CPU_IF(test, "cache/index" number "/type", .text = (type)),                                                 \
        OF_CPU_IF(test, "cache/index" number "/size", .text = (size)),                                                 \
        OF_CPU_IF(test, "cache/index" number "/id", print_id, scope),                                                  \
        OF_CPU_IF(test, "cache/index" number "/coherency_line_size", .text = "64"),                                    \
        OF_CPU_IF(test, "cache/index" number "/shared_cpu_list", print_sharers, scope),                                \
        OF_CPU_IF(test, "cache/index" number "/shared_cpu_map", print_sharers, (scope) | AS_MASK)

const struct file topology_files[] = {
    { CPUS "/online", print_group, .argument = ONLINE },
    { CPUS "/offline", print_group, .argument = OFFLINE },
    { CPUS "/possible", print_group, .argument = ALL },
    { CPUS "/present", print_group, .argument = ALL },
    { CPUS "/smt/active", .print = print_smt },
    { CPUS "/cpu%c/online", .print = print_online },
    OF_CPU("topology/physical_package_id", print_id, PER_SOCKET),
    OF_CPU("topology/die_id", .text = "0"),
    OF_CPU("topology/core_id", print_id, PER_CORE),
    OF_CPU("topology/thread_siblings_list", print_sharers, PER_CORE),
    OF_CPU("topology/thread_siblings", print_sharers, PER_CORE | AS_MASK),
    OF_CPU("topology/core_cpus_list", print_sharers, PER_CORE),
    OF_CPU("topology/core_cpus", print_sharers, PER_CORE | AS_MASK),
    OF_CPU("topology/core_siblings_list", print_sharers, PER_SOCKET),
    OF_CPU("topology/core_siblings", print_sharers, PER_SOCKET | AS_MASK),
    OF_CPU("topology/package_cpus_list", print_sharers, PER_SOCKET),
    OF_CPU("topology/package_cpus", print_sharers, PER_SOCKET | AS_MASK),
    OF_CPU("node%N/cpulist", print_own_node_cpus),
    CACHE(has_l3, "3", "3", "Unified", "32768K", PER_L3),
    OF_CPU_IF(is_in_module, "cache/index2/shared_cpu_list", .print = print_module),
    OF_CPU_IF(is_in_module, "cache/index2/shared_cpu_map", print_module, AS_MASK),
    CACHE(cpu_is_online, "2", "2", "Unified", "1024K", PER_CORE),
    CACHE(cpu_is_online, "1", "1", "Instruction", "32K", PER_CORE),
    CACHE(cpu_is_online, "0", "1", "Data", "32K", PER_CORE),
    { NODES "/online", .print = print_nodes },
    { NODES "/possible", .print = print_nodes },
    { NODES "/has_cpu", .print = print_nodes },
    { NODES "/node%n/cpulist", .print = print_node_cpus },
    { NODES "/node%n/cpumap", print_node_cpus, .argument = AS_MASK },
    { NODES "/node%n/distance", .print = print_distances },
    { NODES "/node%n/meminfo", .print = print_memory },
    { "/sys/devices/cpu_core/cpus", print_group, BIG, .exists = is_hybrid },
    { "/sys/devices/cpu_atom/cpus", print_group, SMALL, .exists = is_hybrid },
    { "/sys/bus/event_source/devices/cpu_core/cpus", print_group, BIG, .exists = is_hybrid },
    { "/sys/bus/event_source/devices/cpu_atom/cpus", print_group, SMALL, .exists = is_hybrid },
    { "/sys/devices/cpu_lowpower/cpus", print_group, LOW_POWER, .exists = has_low_power_pmu },
    { "/sys/bus/event_source/devices/cpu_lowpower/cpus", print_group, LOW_POWER, .exists = has_low_power_pmu },
    { "/sys/fs/cgroup/cpuset.cpus.effective", print_group, .argument = ALLOWED },
    { "/proc/self/cgroup", .text = "0::/" },
    { "/proc/cpuinfo", .print = print_cpuinfo },
    { 0 },
};
