/* The later steps of probing: the running machine's CPUs, and the instances of its units. */
#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "msr/topology.h"

#include <stdlib.h>
#include <string.h>

/* `alike` gets CPUs that differ from this one only in id and core. */
static bool place_cpu(const struct machine *machine, struct access *access, uint32_t id, struct cpu *cpu,
                      struct cpuset *siblings, struct cpuset *alike, struct error *err)
{
    *cpu = (struct cpu){ .id = id };
    if (!topology_socket(id, &cpu->socket, err) || !topology_thread_siblings(id, siblings, err))
        return false;
    cpu->core = cpuset_next(siblings, 0);
    cpu->l3 = cpu->node = cpu->socket;
    *alike = *siblings;
    return vendor_find(machine->signature.vendor)->place_cpu(machine, access, cpu, alike, err);
}

static bool not_described(uint32_t id, struct error *err)
{
    return error_set(err, REMEDY("'msrstat doctor --dump' on that machine describes all its CPUs"),
                     "the machine's description lacks CPU %u", id);
}

bool machine_place_cpu(const struct machine *machine, struct access *access, uint32_t id, struct cpu *cpu,
                       struct error *err)
{
    const struct cpu *known = machine_cpu(machine, id);
    struct cpuset siblings, alike;

    if (known)
        *cpu = *known;
    else if (machine->origin != MACHINE_PROBED)
        return not_described(id, err);
    return known || place_cpu(machine, access, id, cpu, &siblings, &alike, err);
}

static int by_id(const void *a, const void *b)
{
    return (int)((const struct cpu *)a)->id - (int)((const struct cpu *)b)->id;
}

static struct cpuset known_cpus(const struct machine *machine)
{
    struct cpuset known = { 0 };

    for (size_t i = 0; i < machine->cpu_count; i++)
        cpuset_add(&known, machine->cpus[i].id);
    return known;
}

/* Adds the threads of a core that are `wanted`, and takes them out of it. */
static void add_core(struct machine *machine, struct cpu cpu, const struct cpuset *threads, struct cpuset *wanted)
{
    cpu.core = cpuset_next(threads, 0);
    CPUSET_FOR_EACH (id, threads) {
        cpu.id = id;
        if (cpuset_has(wanted, id))
            *ARRAY_APPEND(machine->cpus, machine->cpu_count) = cpu;
        else
            *ARRAY_APPEND(machine->siblings, machine->sibling_count) = cpu;
    }
    cpuset_subtract(wanted, threads);
    if (cpuset_count(threads) > machine->threads_per_core)
        machine->threads_per_core = cpuset_count(threads);
}

/* Adds the first `wanted` CPU and those that differ from it only in id and core. Each of those then costs one sysfs
 * read instead of several. */
static bool add_first_and_alike(struct machine *machine, struct access *access, struct cpuset *wanted,
                                struct error *err)
{
    struct cpu cpu;
    struct cpuset threads, alike;

    if (!place_cpu(machine, access, cpuset_next(wanted, 0), &cpu, &threads, &alike, err))
        return false;
    add_core(machine, cpu, &threads, wanted);
    CPUSET_FOR_EACH (id, &alike) {
        if (!cpuset_has(wanted, id))
            continue;
        if (!topology_thread_siblings(id, &threads, err))
            return false;
        add_core(machine, cpu, &threads, wanted);
    }
    return true;
}

static void sort_cpus(struct machine *machine)
{
    if (machine->cpu_count > 1)
        qsort(machine->cpus, machine->cpu_count, sizeof *machine->cpus, by_id);
}

static struct cpuset unknown_among(const struct machine *machine, const struct cpuset *cpus)
{
    const struct cpuset known = known_cpus(machine);
    struct cpuset unknown = *cpus;

    cpuset_subtract(&unknown, &known);
    return unknown;
}

static bool add_cpus(struct machine *machine, struct access *access, const struct cpuset *cpus, struct error *err)
{
    struct cpuset wanted = unknown_among(machine, cpus);
    bool ok = true;

    for (uint32_t id; ok && (id = cpuset_next(&wanted, 0)) < MAX_CPUS;)
        ok = machine->origin == MACHINE_PROBED ? add_first_and_alike(machine, access, &wanted, err)
                                               : not_described(id, err);
    sort_cpus(machine);
    return ok;
}

static void forget_probes(struct machine *machine)
{
    for (size_t i = 0; machine->origin == MACHINE_PROBED && i < machine->pmu_count; i++)
        machine->pmus[i].probed = false;
}

void machine_mind_neighbours(struct machine *machine, bool mind)
{
    if (mind && machine->ignores_neighbours)
        forget_probes(machine);
    machine->ignores_neighbours = !mind;
}

bool machine_probe_cpus(struct machine *machine, struct access *access, const struct cpuset *cpus, struct error *err)
{
    const uint32_t asked_before = cpuset_count(&machine->asked);

    if (!add_cpus(machine, access, cpus, err))
        return false;
    cpuset_unite(&machine->asked, cpus);
    if (cpuset_count(&machine->asked) > asked_before)
        forget_probes(machine);
    return true;
}

static void add_siblings(struct machine *machine)
{
    const struct cpuset wanted = unknown_among(machine, &machine->online);

    for (size_t i = 0; i < machine->sibling_count; i++)
        if (cpuset_has(&wanted, machine->siblings[i].id))
            *ARRAY_APPEND(machine->cpus, machine->cpu_count) = machine->siblings[i];
    machine->sibling_count = 0;
    sort_cpus(machine);
}

static bool add_rest_of_sockets(struct machine *machine, struct access *access, struct error *err)
{
    struct cpuset neighbours = { 0 };

    CPUSET_FOR_EACH (id, &machine->asked) {
        struct cpuset some;

        if (cpuset_has(&neighbours, id))
            continue;
        if (!topology_socket_cpus(id, &some, err))
            return false;
        cpuset_unite(&neighbours, &some);
    }
    cpuset_intersect(&neighbours, &machine->online);
    return add_cpus(machine, access, &neighbours, err);
}

/* Whether a counter is free can depend on what the neighbours count. */
static bool add_neighbours(struct machine *machine, struct access *access, const struct unit *unit, struct error *err)
{
    const enum scope scope = unit_sharing_scope(unit);

    if (scope == unit->scope || machine->ignores_neighbours)
        return true;
    if (scope != SCOPE_CORE)
        return add_rest_of_sockets(machine, access, err);
    add_siblings(machine);
    return true;
}

static void forget_instances(struct pmu *pmu)
{
    free(pmu->instances);
    notes_free(&pmu->notes);
    *pmu = (struct pmu){ .unit = pmu->source->unit, .source = pmu->source };
}

bool machine_probe_pmu(struct machine *machine, struct access *access, struct pmu *pmu)
{
    if (machine->origin == MACHINE_PROBED && !pmu->probed) {
        struct error why = { 0 };

        forget_instances(pmu);
        /* A hypervisor with no virtual PMU still answers reads of the registers, with zeros. */
        if (!machine_check_guest(machine, access, &why) || !add_neighbours(machine, access, pmu->unit, &why) ||
            !pmu->source->probe(machine, access, pmu, &why)) {
            const bool not_fitted = pmu->not_fitted;

            forget_instances(pmu);
            pmu->not_fitted = not_fitted;
            pmu->unavailable = why;
        }
        pmu->probed = true;
    }
    return !error_is_set(&pmu->unavailable);
}
