/* From a dump's cpu lines to the model's topology. */
#include "tests/sim/dump.h"

#include "base/bits.h"
#include "base/memory.h"

#include <stdlib.h>

#define AMD_TOPOLOGY_LEAF UINT32_C(0x8000001e)
#define SMALL_CORE_TYPE 0x20
#define SEE_FORMAT REMEDY("tests/machines/README.md describes the format")

static bool is_online(const struct dump *dump, uint32_t id)
{
    return !cpuset_has(&dump->offline, id);
}

static bool check_cpu(struct dump *dump, uint32_t id, struct error *err)
{
    struct dump_cpu *cpu = &dump->cpus[id];

    if (cpu->core > id || !is_online(dump, cpu->core) || dump->cpus[cpu->core].core != cpu->core)
        return error_set(err, SEE_FORMAT, "core %u does not have the number of its lowest online CPU", cpu->core);
    struct dump_cpu *first = &dump->cpus[cpu->core];

    if (first->sibling != cpu->core)
        return error_set(err, SEE_FORMAT, "core %u has more than two threads", cpu->core);
    if (first->socket != cpu->socket || first->l3 != cpu->l3 || first->numa != cpu->numa)
        return error_set(err, SEE_FORMAT, "the threads of core %u differ in socket, L3 or NUMA node", cpu->core);
    for (uint32_t other = 0; other < id; other++)
        if (dump->cpus[other].apic == cpu->apic && is_online(dump, other))
            return error_set(err, SEE_FORMAT, "CPUs %u and %u have the same APIC ID", other, id);
    cpu->sibling = cpu->core;
    first->sibling = id;
    return true;
}

static bool check_cpus(struct dump *dump, const char *path, struct error *err)
{
    for (uint32_t id = 0; id < dump->cpu_count; id++) {
        dump->cpus[id].sibling = id;
        if (!dump->cpus[id].line)
            return error_set(err, REMEDY("give every CPU a cpu line, even one that is offline"),
                             "%s:%u: CPU %u is listed, but CPU %u is not", path, dump->cpus[dump->cpu_count - 1].line,
                             dump->cpu_count - 1, id);
    }
    if (dump_home_cpu(dump) >= dump->cpu_count)
        return error_set(err, SEE_FORMAT, "%s lists no CPU that is online", path);
    for (uint32_t id = 0; id < dump->cpu_count; id++) {
        if (is_online(dump, id) && !check_cpu(dump, id, err)) {
            error_context(err, "%s:%u", path, dump->cpus[id].line);
            return false;
        }
        if (is_online(dump, id) && (!dump_cpuid(dump, id, 0, 0) || !dump_cpuid(dump, id, 1, 0)))
            return error_set(err, REMEDY("add its cpuid lines"), "%s:%u: CPU %u lacks CPUID leaf 0 or 1", path,
                             dump->cpus[id].line, id);
    }
    return true;
}

/* Its line says nothing, so it becomes a core beside the first that is online. */
static void place_offline_cpu(struct dump *dump, uint32_t id)
{
    const uint32_t line = dump->cpus[id].line;

    dump->cpus[id] = dump->cpus[dump_home_cpu(dump)];
    dump->cpus[id].line = line;
    dump->cpus[id].core = dump->cpus[id].sibling = id;
    dump->cpus[id].apic = MAX_CPUS + id;
}

/* Family 10h has no leaf for it, but one L3 a node. */
static uint32_t die_of(const struct dump *dump, uint32_t id)
{
    const uint32_t cpu = is_online(dump, id) ? id : dump_home_cpu(dump);
    const struct fact *leaf = dump_cpuid(dump, cpu, AMD_TOPOLOGY_LEAF, 0);
    const bool family_10h = (dump_cpuid_word(dump, cpu, 1, 0, EAX) & 0xff00f00) == 0x100f00;

    if (leaf && bits_of(leaf->values[ECX], 10, 8))
        return (uint32_t)bits_of(leaf->values[ECX], 7, 0);
    return family_10h ? dump->cpus[id].l3 : 0;
}

/* CPUs that share a thing have the same key, and keys rise socket by socket. */
static uint64_t key_of(const struct dump *dump, enum scope scope, uint32_t id)
{
    const struct dump_cpu *cpu = &dump->cpus[id];
    const uint32_t part = scope == PER_CORE     ? cpu->core
                          : scope == PER_L3     ? cpu->l3
                          : scope == PER_SOCKET ? 0
                                                : die_of(dump, id);

    return (uint64_t)cpu->socket << 32 | part;
}

struct keyed {
    uint64_t key;
    uint32_t id;
};

static int by_key(const void *a, const void *b)
{
    const uint64_t first = ((const struct keyed *)a)->key, second = ((const struct keyed *)b)->key;

    return (first > second) - (first < second);
}

static void number_parts(struct dump *dump, enum scope scope)
{
    struct keyed *order = xcalloc(dump->cpu_count, sizeof *order);
    uint32_t count = 0, first_in_socket = 0;

    for (uint32_t id = 0; id < dump->cpu_count; id++)
        order[id] = (struct keyed){ key_of(dump, scope, id), id };
    qsort(order, dump->cpu_count, sizeof *order, by_key);
    for (uint32_t i = 0; i < dump->cpu_count; i++) {
        struct dump_cpu *cpu = &dump->cpus[order[i].id];

        if (i > 0 && order[i].key >> 32 != order[i - 1].key >> 32)
            first_in_socket = count;
        count += i == 0 || order[i].key != order[i - 1].key;
        cpu->index[scope] = count - 1;
        if (scope == PER_CORE)
            cpu->core_in_socket = count - 1 - first_in_socket;
    }
    dump->scope_counts[scope] = count;
    free(order);
}

/* Where the source does not say, each die is a NUMA node. */
static void number_numa_nodes(struct dump *dump)
{
    dump->scope_counts[PER_NUMA_NODE] = 0;
    for (struct dump_cpu *cpu = dump->cpus; cpu < dump->cpus + dump->cpu_count; cpu++) {
        cpu->index[PER_NUMA_NODE] = cpu->numa == NOT_STATED ? cpu->index[PER_NODE] : cpu->numa;
        if (cpu->index[PER_NUMA_NODE] >= dump->scope_counts[PER_NUMA_NODE])
            dump->scope_counts[PER_NUMA_NODE] = cpu->index[PER_NUMA_NODE] + 1;
    }
}

bool dump_arrange(struct dump *dump, const char *path, struct error *err)
{
    if (!check_cpus(dump, path, err))
        return false;
    for (uint32_t id = 0; id < dump->cpu_count; id++) {
        if (!is_online(dump, id))
            place_offline_cpu(dump, id);
        dump->cpus[id].index[PER_CPU] = id;
        dump->cpus[id].small = (dump_cpuid_word(dump, id, 7, 0, EDX) & BIT(15)) &&
                               dump_cpuid_word(dump, id, 0x1a, 0, EAX) >> 24 == SMALL_CORE_TYPE;
        dump->cpus[id].design = (uint32_t)bits_of(dump_cpuid_word(dump, id, 0x1a, 0, EAX), 23, 0);
    }
    dump->scope_counts[PER_CPU] = dump->cpu_count;
    number_parts(dump, PER_CORE);
    number_parts(dump, PER_L3);
    number_parts(dump, PER_NODE);
    number_parts(dump, PER_SOCKET);
    number_numa_nodes(dump);
    if (dump->scope_counts[PER_NODE] > MAX_DUMP_SOCKETS)
        return error_set(err, REMEDY("check the SOCKET column of its cpu lines"),
                         "%s has %u sockets or dies, and the simulator holds at most %d", path,
                         dump->scope_counts[PER_NODE], MAX_DUMP_SOCKETS);
    return true;
}
