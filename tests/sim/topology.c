#include "tests/sim/topology.h"

#define CRESTMONT_DESIGN 2

static uint32_t big_cores(void)
{
    return (uint32_t)sim.options->cores;
}

static uint32_t socket_cores(void)
{
    return (uint32_t)(sim.options->cores + sim.options->small + sim.options->low_power);
}

static uint32_t socket_nodes(void)
{
    return sim.model.nodes ? sim.model.nodes : 1;
}

uint32_t cores_per_l3(void)
{
    const uint32_t node_cores = socket_cores() / socket_nodes();

    if (sim.dump)
        return scope_count(PER_CORE) / scope_count(PER_L3);
    if (sim.model.l3_cores)
        return sim.model.l3_cores;
    return sim.model.core == ZEN1 && node_cores % 2 == 0 ? node_cores / 2 : node_cores;
}

uint32_t cpu_count(void)
{
    if (sim.dump)
        return sim.dump->cpu_count;
    return (uint32_t)(sim.options->sockets *
                      (sim.options->cores * sim.options->threads + socket_cores() - big_cores()));
}

bool cpu_is_online(uint32_t cpu)
{
    return cpu < cpu_count() && !cpuset_has(&sim.options->offline, cpu);
}

bool cpu_has_l3(uint32_t cpu)
{
    return sim.dump ? sim.dump->cpus[cpu].l3 != NOT_STATED : cpu_position(cpu).era != sim.model.low_power_core;
}

static enum era recorded_era(const struct dump_cpu *cpu)
{
    if (!cpu->small || !sim.model.small_core)
        return sim.model.core;
    return sim.model.low_power_core && cpu->design == CRESTMONT_DESIGN ? sim.model.low_power_core
                                                                       : sim.model.small_core;
}

static struct position recorded_position(uint32_t id)
{
    const struct dump_cpu *cpu = &sim.dump->cpus[id];

    return (struct position){ cpu->index[PER_SOCKET], cpu->core_in_socket, cpu->core != id, recorded_era(cpu) };
}

struct position cpu_position(uint32_t cpu)
{
    if (sim.dump)
        return recorded_position(cpu);
    const uint32_t threads = (uint32_t)sim.options->threads;
    const uint32_t all_cores = (uint32_t)sim.options->sockets * big_cores();

    if (!sim.model.small_core)
        return (struct position){ cpu % all_cores / big_cores(), cpu % big_cores(), cpu / all_cores, sim.model.core };
    if (cpu < big_cores() * threads)
        return (struct position){ 0, cpu / threads, cpu % threads, sim.model.core };
    return (struct position){ 0, cpu - big_cores() * (threads - 1), 0,
                              cpu < cpu_count() - sim.options->low_power ? sim.model.small_core
                                                                         : sim.model.low_power_core };
}

uint32_t cpu_sibling(uint32_t cpu)
{
    if (sim.dump)
        return sim.dump->cpus[cpu].sibling;
    if (sim.options->threads == 1 || cpu_position(cpu).era != sim.model.core)
        return cpu;
    return sim.model.small_core ? cpu ^ 1 : (cpu + cpu_count() / 2) % cpu_count();
}

static uint32_t count_in_socket(enum scope scope)
{
    switch (scope) {
    case PER_CPU:
        return cpu_count() / (uint32_t)sim.options->sockets;
    case PER_CORE:
        return socket_cores();
    case PER_L3:
        return (socket_cores() + cores_per_l3() - 1) / cores_per_l3();
    case PER_NODE:
        return socket_nodes();
    case PER_NUMA_NODE:
        return (uint32_t)sim.options->numa;
    default:
        return 1;
    }
}

uint32_t scope_count(enum scope scope)
{
    return sim.dump ? sim.dump->scope_counts[scope] : (uint32_t)sim.options->sockets * count_in_socket(scope);
}

uint32_t scope_of(enum scope scope, uint32_t cpu)
{
    if (scope == PER_CPU)
        return cpu;
    if (sim.dump)
        return sim.dump->cpus[cpu].index[scope];
    const struct position position = cpu_position(cpu);
    const uint32_t count = count_in_socket(scope);

    return position.socket * count +
           (scope == PER_L3 ? position.core / cores_per_l3() : position.core * count / socket_cores());
}

uint32_t scope_first_cpu(enum scope scope, uint32_t index)
{
    uint32_t cpu = scope == PER_CPU ? index : 0;

    while (scope_of(scope, cpu) != index)
        cpu++;
    return cpu;
}

struct cpuset scope_online_cpus(enum scope scope, uint32_t index)
{
    struct cpuset cpus = { 0 };

    for (uint32_t cpu = 0, count = cpu_count(); cpu < count; cpu++)
        if (scope_of(scope, cpu) == index)
            cpuset_add(&cpus, cpu);
    cpuset_subtract(&cpus, &sim.options->offline);
    return cpus;
}

struct cpuset online_cpus(void)
{
    struct cpuset cpus = { 0 };

    for (uint32_t cpu = 0, count = cpu_count(); cpu < count; cpu++)
        cpuset_add(&cpus, cpu);
    cpuset_subtract(&cpus, &sim.options->offline);
    return cpus;
}

static unsigned bits_for(uint32_t count)
{
    unsigned bits = 0;

    while ((UINT32_C(1) << bits) < count)
        bits++;
    return bits;
}

uint32_t package_id(uint32_t cpu)
{
    return sim.dump ? sim.dump->cpus[cpu].socket : scope_of(PER_SOCKET, cpu);
}

/* The bits in which the APIC IDs of CPUs that share the first such thing differ. */
static unsigned recorded_bits_below(enum scope scope)
{
    const uint32_t home = dump_home_cpu(sim.dump);
    uint32_t differing = 0;

    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
        if (scope_of(scope, cpu) == scope_of(scope, home) && !cpuset_has(&sim.dump->offline, cpu))
            differing |= apic_id(cpu) ^ apic_id(home);
    return differing ? 32 - (unsigned)__builtin_clz(differing) : 0;
}

unsigned apic_bits_below(enum scope scope)
{
    if (sim.dump)
        return recorded_bits_below(scope);
    const bool zen1 = sim.model.core == ZEN1; /* its L3 is always APIC ID >> 3 */

    if (scope == PER_CORE)
        return zen1 ? 1 : bits_for((uint32_t)sim.options->threads);
    if (scope == PER_L3)
        return zen1 ? 3 : apic_bits_below(PER_CORE) + bits_for(cores_per_l3());
    return apic_bits_below(PER_L3) + bits_for(count_in_socket(PER_L3));
}

uint32_t apic_id(uint32_t cpu)
{
    if (sim.dump)
        return sim.dump->cpus[cpu].apic;
    const struct position position = cpu_position(cpu);

    return position.socket << apic_bits_below(PER_SOCKET) | position.core / cores_per_l3() << apic_bits_below(PER_L3) |
           position.core % cores_per_l3() << apic_bits_below(PER_CORE) | position.thread;
}
