#include "arch/pmu/machine.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

void machine_free(struct machine *machine)
{
    for (size_t i = 0; i < machine->pmu_count; i++) {
        free(machine->pmus[i].instances);
        notes_free(&machine->pmus[i].notes);
    }
    free(machine->pmus);
    free(machine->cpus);
    free(machine->siblings);
    notes_free(&machine->notes);
    *machine = (struct machine){ 0 };
}

/* The index of the first CPU from `id` up. */
static size_t cpu_position(const struct machine *machine, uint32_t id)
{
    size_t low = 0;

    for (size_t high = machine->cpu_count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (machine->cpus[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct cpu *machine_cpu(const struct machine *machine, uint32_t id)
{
    const bool in_place = id < machine->cpu_count && machine->cpus[id].id == id; /* where all CPUs are known */
    const size_t position = in_place ? id : cpu_position(machine, id);

    return position < machine->cpu_count && machine->cpus[position].id == id ? &machine->cpus[position] : NULL;
}

struct pmu *machine_pmu(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->pmu_count; i++) {
        const struct unit *unit = machine->pmus[i].unit;

        if (text_equal_any_case(unit->name, name) || text_equal_any_case(unit->perf_name, name))
            return &machine->pmus[i];
    }
    return NULL;
}

uint64_t machine_core_types(const struct machine *machine)
{
    uint64_t types = 0;

    for (size_t i = 0; i < machine->pmu_count; i++)
        types |= BIT(machine->pmus[i].source->core_type);
    return types & ~BIT(CORE_ANY);
}

bool pmu_is_core(const struct pmu *pmu)
{
    return text_after(pmu->unit->perf_name, "cpu");
}

const char *scope_name(enum scope scope)
{
    static const char *const names[] = {
        [SCOPE_CPU] = "cpu", [SCOPE_CORE] = "core", [SCOPE_L3] = "l3", [SCOPE_NODE] = "node", [SCOPE_SOCKET] = "socket",
    };

    return names[scope];
}

uint32_t cpu_domain(const struct cpu *cpu, enum scope scope)
{
    const uint32_t domains[] = {
        [SCOPE_CPU] = cpu->id,    [SCOPE_CORE] = cpu->core,     [SCOPE_L3] = cpu->l3,
        [SCOPE_NODE] = cpu->node, [SCOPE_SOCKET] = cpu->socket,
    };

    return domains[scope];
}

static bool cpu_has_unit(const struct cpu *cpu, const struct pmu *pmu)
{
    return !pmu->source || pmu->source->core_type == CORE_ANY || pmu->source->core_type == cpu->type;
}

const struct cpu *instance_cpu(const struct machine *machine, const struct pmu *pmu, const struct instance *instance,
                               const struct cpuset *cpus)
{
    const enum scope scope = pmu->unit->scope;

    if (scope == SCOPE_CPU)
        return cpuset_has(cpus, instance->domain) ? machine_cpu(machine, instance->domain) : NULL;
    for (size_t i = scope == SCOPE_CORE ? cpu_position(machine, instance->domain) : 0; i < machine->cpu_count; i++) {
        const struct cpu *cpu = &machine->cpus[i];

        if (cpu_domain(cpu, scope) == instance->domain && cpuset_has(cpus, cpu->id) && cpu_has_unit(cpu, pmu))
            return cpu;
    }
    return NULL;
}

bool instance_is_spare(const struct pmu *pmu, const struct instance *instance)
{
    const unsigned among = instance->spare_among;

    for (const struct instance *later = instance + 1; among && later < pmu->instances + pmu->instance_count; later++)
        if (later->absent && later->domain == instance->domain && later->box / among == instance->box / among)
            return false;
    return among && instance->absent;
}

struct reg instance_reg(const struct instance *instance, uint32_t cpu, uint32_t address, unsigned bytes)
{
    const bool is_msr = instance->space == SPACE_MSR;

    return (struct reg){ .space = instance->space,
                         .bytes = is_msr ? 8 : (uint8_t)bytes,
                         .device = is_msr ? cpu : instance->device,
                         .address = instance->base + address };
}

struct cpuset pmu_first_cpus(const struct machine *machine, const struct pmu *pmu)
{
    struct cpuset first = { 0 };
    struct cpuset seen = { 0 };

    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct cpu *cpu = &machine->cpus[i];
        const uint32_t domain = cpu_domain(cpu, pmu->unit->scope);

        if (cpu_has_unit(cpu, pmu) && !cpuset_has(&seen, domain)) {
            cpuset_add(&seen, domain);
            cpuset_add(&first, cpu->id);
        }
    }
    return first;
}

struct instance *pmu_add_instance(struct pmu *pmu, uint32_t domain, uint32_t box)
{
    const struct unit *unit = pmu->unit;
    struct instance *instance = ARRAY_APPEND(pmu->instances, pmu->instance_count);

    *instance = (struct instance){
        .domain = domain,
        .box = box,
        .space = unit->space,
        .control = unit->control,
        .counter = unit->counter,
        .width = unit->width,
        .counters = unit_counters(unit),
    };
    return instance;
}
