/* Finds the counters that others are using, and what else the kernel may have switched since the machine was probed. */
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
            return true; /* the sibling's events can corrupt any event */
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

struct prober {
    struct access *access;
    struct pmu *pmu;
    struct instance *instance;
    uint32_t cpu;
};

static bool probe(const struct prober *prober, struct reg reg, uint64_t *value)
{
    struct error why = { 0 };

    if (access_read(prober->access, reg, value, &why))
        return true;
    if (!error_is_set(&prober->pmu->unread))
        prober->pmu->unread = why;
    return false;
}

/* An msr-safe allowlist may permit a counter's control but not the counter itself. */
static bool counter_is_allowed(const struct prober *prober, unsigned counter)
{
    const struct unit *unit = prober->pmu->unit;
    const struct reg reg = register_of(unit, prober->instance, prober->cpu, REGISTER_COUNTER, counter);
    const struct reg load = counter_load_of(unit, prober->instance, prober->cpu, counter);
    uint64_t value;

    return reg.space != SPACE_MSR || !access_uses_msr_safe(prober->access) ||
           (probe(prober, reg, &value) && (reg_equal(reg, load) || probe(prober, load, &value)));
}

/* A stopped perf event leaves its control behind, so only the enable bits tell. Returns the counters whose control
 * could not be read. */
static uint64_t read_controls(const struct prober *prober, uint64_t counters)
{
    const struct unit *unit = prober->pmu->unit;
    struct instance *instance = prober->instance;
    struct reading last = { 0 }; /* fixed counters share a control */
    uint64_t unknown = 0;

    for (uint64_t rest = counters; rest; rest &= rest - 1) {
        const unsigned counter = lowest_bit(rest);
        const struct reg control = control_of(unit, instance, prober->cpu, counter);

        last.ok = (last.ok && reg_equal(last.reg, control)) || probe(prober, control, &last.value);
        last.reg = control;
        if (!last.ok)
            unknown |= BIT(counter);
        if (!last.ok || !counter_is_allowed(prober, counter))
            instance->unreadable |= BIT(counter);
        if (instance->unreadable & BIT(counter) || last.value & control_run_bits(unit, counter))
            instance->busy |= BIT(counter);
        if (counter < ARRAY_SIZE(instance->found_controls))
            instance->found_controls[counter] = last.ok ? last.value : 0;
    }
    return unknown;
}

static bool read_filters(const struct prober *prober)
{
    const struct unit *unit = prober->pmu->unit;

    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (unit->filters[i] && !probe(prober, register_of(unit, prober->instance, prober->cpu, REGISTER_FILTER, i),
                                       &prober->instance->found_extra[i]))
            return false;
    return true;
}

/* A second register that cannot be read is skipped here; an event that needs it is refused later. */
static bool any_extra_is_set(const struct prober *prober)
{
    const struct unit *unit = prober->pmu->unit;
    uint64_t set = prober->instance->found_extra[0] | prober->instance->found_extra[1];

    for (unsigned i = 0; !set && i < 2 * unit->second_register_count; i++)
        if (unit->second_registers[i / 2].slots[i % 2].address &&
            !probe(prober, register_of(unit, prober->instance, prober->cpu, REGISTER_SECOND, i), &set))
            set = 0;
    return set != 0;
}

static void probe_instance(const struct prober *prober, uint64_t counters)
{
    struct instance *instance = prober->instance;

    instance->busy = instance->unreadable = 0;
    const uint64_t unknown = read_controls(prober, counters);

    instance->extras_in_doubt =
        (instance->busy && !read_filters(prober)) || (unknown & GENERAL_COUNTERS && any_extra_is_set(prober));
}

void machine_probe_guests(const struct machine *machine, struct access *access, struct pmu *pmu,
                          const struct cpuset *cpus, uint64_t control)
{
    const struct guest_filter *filter = &pmu->unit->guest_filter;

    if (machine->origin != MACHINE_PROBED || !(control & (filter->host | filter->guest)))
        return;
    for (size_t i = 0; i < pmu->instance_count; i++) {
        struct instance *instance = &pmu->instances[i];
        uint64_t value;

        if (!cpuset_has(cpus, instance->domain))
            continue;
        if (access_read(access, reg_msr(instance->domain, filter->switch_address), &value, &(struct error){ 0 }))
            instance->guests = value & filter->switch_bit ? GUESTS_ON : GUESTS_OFF;
        else
            instance->guests = GUESTS_UNREADABLE;
    }
}

bool machine_probe_busy(struct machine *machine, struct access *access, struct pmu *pmu, const struct cpuset *cpus,
                        struct error *err)
{
    const struct unit *unit = pmu->unit;

    if (machine->origin != MACHINE_PROBED || unit->free_counter_count)
        return true;
    const struct cpuset reach =
        unit->scope == SCOPE_CPU ? with_neighbours(machine, cpus, unit_sharing_scope(unit)) : *cpus;

    pmu->unread = (struct error){ 0 };
    for (size_t i = 0; i < pmu->instance_count; i++) {
        struct instance *instance = &pmu->instances[i];
        const struct cpu *cpu = instance_cpu(machine, pmu, instance, &reach);

        if (!cpu || instance->absent)
            continue;
        /* A neighbour's fixed counters share nothing with ours. */
        const bool chosen = cpuset_has(cpus, cpu->id);
        const uint64_t counters = instance->counters & (chosen ? CONTROLLED_COUNTERS : GENERAL_COUNTERS);

        probe_instance(&(struct prober){ access, pmu, instance, cpu->id }, counters);
        if (chosen && counters && instance->unreadable == counters)
            return error_set(err, pmu->unread.remedy, "%s", pmu->unread.cause);
    }
    return true;
}
