/* Finds the counters that others are using. */
#include "arch/access/access.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/identify.h"
#include "base/memory.h"

enum scope unit_sharing_scope(const struct unit *unit)
{
    bool by_threads = false;

    if (unit->scope != SCOPE_CPU)
        return unit->scope;
    for (size_t i = 0; i < unit->constraint_count; i++) {
        if (unit->constraints[i].flags & CONSTRAINT_NODE_WIDE)
            return SCOPE_NODE;
        by_threads |= (unit->constraints[i].flags & CONSTRAINT_CORRUPTS_SIBLING) != 0;
    }
    for (size_t i = 0; i < unit->second_register_count; i++)
        by_threads |= unit->second_registers[i].shared_by_threads;
    return by_threads ? SCOPE_CORE : SCOPE_CPU;
}

bool unit_minds_neighbours(const struct unit *unit, uint64_t control)
{
    const struct second_register *second = unit_second_register(unit, control);

    for (size_t i = 0; i < unit->constraint_count; i++)
        if (unit->constraints[i].flags & CONSTRAINT_CORRUPTS_SIBLING)
            return true; /* any event can be its victim */
    return (unit_constraint(unit, control).flags & CONSTRAINT_NODE_WIDE) || (second && second->shared_by_threads);
}

static struct cpuset with_neighbours(const struct machine *machine, const struct cpuset *cpus, enum scope scope)
{
    struct cpuset domains = { 0 };
    struct cpuset all = *cpus;

    for (size_t i = 0; i < machine->cpu_count; i++)
        if (cpuset_has(cpus, machine->cpus[i].id))
            cpuset_add(&domains, cpu_domain(&machine->cpus[i], scope));
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (cpuset_has(&domains, cpu_domain(&machine->cpus[i], scope)))
            cpuset_add(&all, machine->cpus[i].id);
    return all;
}

/* A stopped perf event leaves its control behind, so only the enable bits tell. */
static bool read_controls(struct access *access, const struct unit *unit, struct instance *instance, uint32_t cpu,
                          uint64_t counters, struct error *err)
{
    struct reading last = { 0 }; /* fixed counters share a control */

    for (uint64_t rest = instance->counters & counters; rest; rest &= rest - 1) {
        const unsigned counter = lowest_bit(rest);
        const struct reg control = control_of(unit, instance, cpu, counter);

        if (!(last.ok && reg_equal(last.reg, control)) && !access_read(access, control, &last.value, err))
            return false;
        last.reg = control;
        last.ok = true;
        if (last.value & control_run_bits(unit, counter))
            instance->busy |= BIT(counter);
        if (counter < ARRAY_SIZE(instance->found_controls))
            instance->found_controls[counter] = last.value;
    }
    return true;
}

static bool read_filters(struct access *access, const struct unit *unit, struct instance *instance, uint32_t cpu,
                         struct error *err)
{
    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (unit->filters[i] &&
            !access_read(access, register_of(unit, instance, cpu, REGISTER_FILTER, i), &instance->found_extra[i], err))
            return false;
    return true;
}

bool machine_probe_busy(struct machine *machine, struct access *access, struct pmu *pmu, const struct cpuset *cpus,
                        struct error *err)
{
    const struct unit *unit = pmu->unit;

    if (machine->origin != MACHINE_PROBED || unit->free_counter_count)
        return true;
    const struct cpuset reach =
        unit->scope == SCOPE_CPU ? with_neighbours(machine, cpus, unit_sharing_scope(unit)) : *cpus;

    for (size_t i = 0; i < pmu->instance_count; i++) {
        struct instance *instance = &pmu->instances[i];
        const struct cpu *cpu = instance_cpu(machine, pmu, instance, &reach);

        if (!cpu || instance->absent)
            continue;
        /* A neighbour's fixed counters share nothing with ours. */
        const uint64_t counters = cpuset_has(cpus, cpu->id) ? ~BIT(SHARES_COUNTER) : GENERAL_COUNTERS;

        instance->busy = 0;
        if (!read_controls(access, unit, instance, cpu->id, counters, err) ||
            (instance->busy && !read_filters(access, unit, instance, cpu->id, err)))
            return false;
    }
    return true;
}
