/* The counters of a node: northbridge, Data Fabric and memory controllers. Source: Linux
 * arch/x86/events/amd/uncore.c; LIKWID's tables for the enable bits. */
#include "arch/access/access.h"
#include "arch/amd/amd.h"
#include "arch/amd/features.h"
#include "arch/pmu/generation.h"
#include "msr/topology.h"

enum {
    NOMINAL_UMCS = 12,
    UMC_COUNTERS = 4
};

static const struct field nb_fields[] = {
    { .name = "event", .parts = { BITS(7, 0), BITS(35, 32) } },
    { .name = "umask", .parts = { BITS(15, 8) } },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
};

static const struct field zen1_df_fields[] = {
    { .name = "event", .parts = { BITS(7, 0), BITS(35, 32), BITS(60, 59) } },
    { .name = "umask", .parts = { BITS(15, 8) } },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
};

static const struct field zen4_df_fields[] = {
    { .name = "event", .parts = { BITS(7, 0), BITS(37, 32) } },
    { .name = "umask", .parts = { BITS(15, 8), BITS(27, 24) } },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
};

static const struct field umc_fields[] = {
    { .name = "event", .parts = { BITS(7, 0) } },
    { .name = "rdwrmask", .parts = { BITS(9, 8) } },
    { .name = "enable", .parts = { BITS(31, 31) }, .role = FIELD_ENABLE },
};

/* The L3's indices lie between those of the first four counters and the rest. */
static uint32_t node_rdpmc_index(unsigned counter)
{
    return counter + (counter < 4 ? 6 : 12);
}

#define NODE_UNIT                                                                                                      \
    .space = SPACE_MSR, .scope = SCOPE_NODE, .control = { 0xc0010240, 2 }, .counter = { 0xc0010241, 2 }, .width = 48,  \
    .greatest_rate = CORE_RATE, .rdpmc_index = node_rdpmc_index
#define DF_UNIT NODE_UNIT, .name = "df", .perf_name = "amd_df", .title = "Data Fabric"

const struct unit fam15h_nb = {
    NODE_UNIT,
    .name = "nb",
    .perf_name = "amd_nb",
    .title = "northbridge",
    .max_counters = 4,
    LIST(fields, field_count, nb_fields),
};

const struct unit zen1_df = { DF_UNIT, .max_counters = 4, LIST(fields, field_count, zen1_df_fields) };
const struct unit zen4_df = { DF_UNIT, .max_counters = 16, LIST(fields, field_count, zen4_df_fields) };

const struct unit zen4_umc = {
    .name = "umc",
    .perf_name = "amd_umc",
    .title = "memory controller",
    .numbered = true,
    .space = SPACE_MSR,
    .scope = SCOPE_NODE,
    .control = { 0xc0010800, 2 },
    .counter = { 0xc0010801, 2 },
    .max_counters = UMC_COUNTERS,
    .width = 48,
    .overflow = OVERFLOW_SATURATES,
    .greatest_rate = CORE_RATE,
    LIST(fields, field_count, umc_fields),
};

/* One CPU of each socket, at a cost that does not grow with the socket's size. */
static bool find_socket_cpus(const struct machine *machine, struct cpuset *first, struct error *why)
{
    struct cpuset rest = machine->online;

    *first = (struct cpuset){ 0 };
    for (uint32_t id = cpuset_next(&rest, 0); id < MAX_CPUS; id = cpuset_next(&rest, id)) {
        struct cpuset socket;

        if (!topology_socket_cpus(id, &socket, why))
            return false;
        cpuset_subtract(&rest, &socket);
        cpuset_intersect(&socket, &machine->allowed);
        cpuset_add(first, cpuset_count(&socket) ? cpuset_next(&socket, 0) : id);
    }
    return true;
}

static bool note_numa_caveat(const struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct numa_caveat *caveat = pmu->source->data;
    struct cpuset sockets;

    if (!caveat || !access)
        return true;
    const struct cpuset numa_nodes = topology_numa_nodes();

    if (!find_socket_cpus(machine, &sockets, why))
        return false;
    if (cpuset_count(&numa_nodes) > cpuset_count(&sockets))
        notes_add(&pmu->notes, NOTE_WARNING, "numa-split",
                  "there are %u NUMA nodes to a socket, and each channel is still counted once; %s",
                  cpuset_count(&numa_nodes) / cpuset_count(&sockets), caveat->text);
    return true;
}

bool amd_probe_node_unit(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset first = pmu_first_cpus(machine, pmu);

    if (!amd_has(machine, access, HAS_NODE_COUNTERS))
        return amd_unannounced(machine, pmu, why);
    CPUSET_FOR_EACH (id, &first) {
        pmu_add_instance(pmu, machine_cpu(machine, id)->node, 0);
    }
    return note_numa_caveat(machine, access, pmu, why);
}

bool amd_probe_wide_df(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    uint32_t perfmon[4] = { [EBX] = (uint32_t)pmu->unit->max_counters << 10 };

    if (access && !access_cpuid(access, machine_home_cpu(machine), LEAF_PERFMON, 0, perfmon, why))
        return false;
    const unsigned counters = (unsigned)bits_of(perfmon[EBX], 15, 10);

    if (!amd_has(machine, access, HAS_PERFMON_V2) || counters == 0)
        return amd_unannounced(machine, pmu, why);
    if (!amd_probe_node_unit(machine, access, pmu, why))
        return false;
    for (size_t i = 0; i < pmu->instance_count; i++)
        pmu->instances[i].counters &= low_bits(counters);
    return true;
}

struct umcs {
    unsigned count, counters_each;
    unsigned counters_in_all; /* as announced */
};

static struct umcs nominal_umcs(const struct machine *machine)
{
    const struct generation *generation = machine->generation;
    unsigned count = NOMINAL_UMCS;

    for (size_t i = 0; i < generation->product_count; i++)
        if (generation->products[i].model == machine->signature.model && generation->products[i].memory_controllers)
            count = generation->products[i].memory_controllers;
    return (struct umcs){ count, UMC_COUNTERS, count * UMC_COUNTERS };
}

/* Sockets may be populated differently, so each is asked. */
static bool read_umcs(struct access *access, uint32_t cpu, struct umcs *umcs, struct error *why)
{
    uint32_t perfmon[4];

    if (!access_cpuid(access, cpu, LEAF_PERFMON, 0, perfmon, why))
        return false;
    umcs->counters_in_all = (unsigned)bits_of(perfmon[EBX], 23, 16);
    umcs->counters_each = perfmon[ECX] ? umcs->counters_in_all / bit_count(perfmon[ECX]) : 0;
    umcs->count = umcs->counters_each ? bit_count(perfmon[ECX]) : 0;
    return true;
}

/* perf numbers the UMCs straight on through the sockets. One that cannot be asked is taken to be like this one. */
static bool first_umc_number(const struct machine *machine, struct access *access, const struct cpu *cpu,
                             struct umcs own, uint32_t *number, struct error *why)
{
    struct cpuset others;

    *number = access ? 0 : cpu->socket * own.count;
    if (!access || cpu->socket == 0)
        return true;
    if (!find_socket_cpus(machine, &others, why))
        return false;
    CPUSET_FOR_EACH (other, &others) {
        struct umcs theirs;
        uint32_t socket;

        if (!topology_socket(other, &socket, why))
            return false;
        if (socket < cpu->socket)
            *number += read_umcs(access, other, &theirs, &(struct error){ 0 }) ? theirs.count : own.count;
    }
    return true;
}

/* The number of counters each is also the distance between two UMCs' registers. Every part but one Bergamo has four. */
static void note_doubtful_layout(struct pmu *pmu, struct umcs umcs)
{
    if (umcs.count && umcs.counters_in_all != umcs.count * UMC_COUNTERS)
        notes_add(&pmu->notes, NOTE_WARNING, "umc-layout",
                  "CPUID announces %u counters for %u memory controllers, not %d each; msrstat takes %u each, as Linux "
                  "does, so some channels may be counted twice and others not at all: check with 'msrstat selftest'",
                  umcs.counters_in_all, umcs.count, UMC_COUNTERS, umcs.counters_each);
}

bool amd_probe_umc(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset first = pmu_first_cpus(machine, pmu);

    if (!amd_has(machine, access, HAS_PERFMON_V2))
        return amd_unannounced(machine, pmu, why);
    CPUSET_FOR_EACH (id, &first) {
        const struct cpu *cpu = machine_cpu(machine, id);
        struct umcs umcs = nominal_umcs(machine);
        uint32_t number;

        if ((access && !read_umcs(access, id, &umcs, why)) ||
            !first_umc_number(machine, access, cpu, umcs, &number, why))
            return false;
        note_doubtful_layout(pmu, umcs);
        for (uint32_t rank = 0; rank < umcs.count; rank++) {
            struct instance *instance = pmu_add_instance(pmu, cpu->node, number + rank);

            instance->base = (uint64_t)rank * umcs.counters_each * pmu->unit->control.stride;
            instance->counters &= low_bits(umcs.counters_each);
        }
    }
    return pmu->instance_count ? note_numa_caveat(machine, access, pmu, why) : amd_unannounced(machine, pmu, why);
}
