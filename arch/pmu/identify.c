#include "arch/pmu/identify.h"

#include "arch/pmu/codec.h"
#include "base/memory.h"

static uint32_t row_address(struct register_row row, unsigned index)
{
    return row.base + row.stride * index;
}

static uint32_t counter_address(const struct unit *unit, const struct instance *instance, unsigned counter)
{
    if (counter == SHARES_COUNTER)
        return unit->shares.address;
    if (counter >= FIRST_FIXED_COUNTER)
        return unit->fixed[counter - FIRST_FIXED_COUNTER].counter;
    return row_address(instance->counter, counter);
}

struct reg register_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, enum register_role role,
                       unsigned index)
{
    uint32_t address = 0;
    unsigned bytes = 4;

    switch (role) {
    case REGISTER_CONTROL:
        address = row_address(instance->control, index);
        bytes = unit->control_bytes ? unit->control_bytes : 4;
        break;
    case REGISTER_COUNTER:
        address = counter_address(unit, instance, index);
        bytes = 8;
        break;
    case REGISTER_FIXED_CONTROL:
        address = unit->fixed[index - FIRST_FIXED_COUNTER].control;
        break;
    case REGISTER_FREE_COUNTER:
        address = unit->free_counters[index].address;
        bytes = unit->free_counters[index].width > 32 ? 8 : 4;
        break;
    case REGISTER_FREE_GATE:
        address = unit->free_counters[index].gate_address;
        break;
    case REGISTER_GATE:
        if (unit->gates[index].in_memory)
            return (struct reg){ .space = SPACE_MMIO, .bytes = 4, .address = instance->global_control };
        if (unit->gates[index].kind == GATE_RELEASE)
            return reg_msr(cpu, unit->gates[index].address ? unit->gates[index].address
                                                           : (uint32_t)instance->global_control);
        address = unit->gates[index].address;
        break;
    case REGISTER_SECOND:
        address = unit->second_registers[index / 2].slots[index % 2].address;
        break;
    case REGISTER_FILTER:
        address = unit->filters[index];
        break;
    case REGISTER_SIDE:
        address = unit->side_registers[index].address;
        break;
    }
    return instance_reg(instance, cpu, address, instance->space == SPACE_MSR ? 8 : bytes);
}

struct reg unit_register_reg(const struct unit_register *at, uint32_t cpu)
{
    return register_of(at->pmu->unit, at->instance, cpu, at->role, at->index);
}

struct reg control_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, unsigned counter)
{
    if (counter == SHARES_COUNTER)
        counter = FIRST_FIXED_COUNTER + unit->shares.fixed_index;
    return register_of(unit, instance, cpu, counter < FIRST_FIXED_COUNTER ? REGISTER_CONTROL : REGISTER_FIXED_CONTROL,
                       counter);
}

struct reg counter_load_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, unsigned counter)
{
    if (counter < FIRST_FIXED_COUNTER && instance->full_width_alias && unit->full_width_alias)
        return instance_reg(instance, cpu, unit->full_width_alias + instance->counter.stride * counter, 8);
    return register_of(unit, instance, cpu, REGISTER_COUNTER, counter);
}

static const struct fixed_counter *fixed_behind(const struct unit *unit, unsigned counter)
{
    return &unit->fixed[counter == SHARES_COUNTER ? unit->shares.fixed_index : counter - FIRST_FIXED_COUNTER];
}

uint64_t control_bits(const struct unit *unit, unsigned counter)
{
    return counter < FIRST_FIXED_COUNTER ? ~unit->control_strobes : fixed_behind(unit, counter)->control_mask;
}

uint64_t control_run_bits(const struct unit *unit, unsigned counter)
{
    if (counter >= FIRST_FIXED_COUNTER) {
        const struct fixed_counter *fixed = fixed_behind(unit, counter);

        return fixed->enable | fixed->user | fixed->kernel;
    }
    const uint64_t enable = unit_role_mask(unit, FIELD_ENABLE);

    return enable ? enable : unit_defined_mask(unit);
}

unsigned counter_width(const struct unit *unit, const struct instance *instance, unsigned counter)
{
    if (counter == SHARES_COUNTER)
        return 64;
    if (counter >= FIRST_FIXED_COUNTER && unit->fixed[counter - FIRST_FIXED_COUNTER].width)
        return unit->fixed[counter - FIRST_FIXED_COUNTER].width;
    return instance->width;
}

struct search {
    struct reg wanted;
    uint64_t counters; /* those to consider */
    struct unit_register *found;
};

static bool is_at(const struct search *search, struct reg whole, enum register_role role, unsigned index)
{
    const struct reg wanted = search->wanted;
    const uint64_t offset = wanted.address - whole.address;

    if (wanted.space != whole.space || wanted.device != whole.device || wanted.address < whole.address ||
        (whole.space == SPACE_MSR ? offset != 0 : offset + wanted.bytes > whole.bytes))
        return false;
    search->found->role = role;
    search->found->index = index;
    search->found->shift = (unsigned)offset * 8;
    return true;
}

static bool is_register(const struct search *search, enum register_role role, unsigned index)
{
    const struct unit_register *at = search->found;

    return is_at(search, register_of(at->pmu->unit, at->instance, (uint32_t)search->wanted.device, role, index), role,
                 index);
}

static bool is_of_general_counter(const struct search *search, unsigned counter)
{
    const struct unit *unit = search->found->pmu->unit;
    const struct instance *instance = search->found->instance;
    const uint32_t cpu = (uint32_t)search->wanted.device;

    if (is_register(search, REGISTER_CONTROL, counter) || is_register(search, REGISTER_COUNTER, counter) ||
        is_at(search, counter_load_of(unit, instance, cpu, counter), REGISTER_COUNTER, counter))
        return true;
    return counter < unit->legacy_count &&
           (is_at(search, reg_msr(cpu, row_address(unit->legacy_control, counter)), REGISTER_CONTROL, counter) ||
            is_at(search, reg_msr(cpu, row_address(unit->legacy_counter, counter)), REGISTER_COUNTER, counter));
}

static bool is_of_fixed_counter(const struct search *search, unsigned counter)
{
    const uint32_t legacy = fixed_behind(search->found->pmu->unit, counter)->legacy_counter;

    return is_register(search, REGISTER_FIXED_CONTROL, counter) || is_register(search, REGISTER_COUNTER, counter) ||
           (legacy && is_at(search, reg_msr((uint32_t)search->wanted.device, legacy), REGISTER_COUNTER, counter));
}

static bool is_of_counter(const struct search *search)
{
    const struct unit *unit = search->found->pmu->unit;

    for (unsigned i = 0; i < unit->free_counter_count; i++)
        if (search->counters & BIT(i) &&
            (is_register(search, REGISTER_FREE_COUNTER, i) ||
             (unit->free_counters[i].gate_bit && is_register(search, REGISTER_FREE_GATE, i))))
            return true;
    for (unsigned i = 0; !unit->free_counter_count && i < unit->max_counters; i++)
        if (search->counters & BIT(i) && is_of_general_counter(search, i))
            return true;
    for (unsigned i = FIRST_FIXED_COUNTER; i < FIRST_FIXED_COUNTER + unit->fixed_count; i++)
        if (search->counters & BIT(i) && is_of_fixed_counter(search, i))
            return true;
    return unit->shares.address && is_register(search, REGISTER_COUNTER, SHARES_COUNTER);
}

static bool is_shared_register(const struct search *search)
{
    const struct unit *unit = search->found->pmu->unit;

    for (unsigned i = 0; i < unit->gate_count; i++)
        if (is_register(search, REGISTER_GATE, i))
            return true;
    for (unsigned i = 0; i < 2 * unit->second_register_count; i++)
        if (unit->second_registers[i / 2].slots[i % 2].address && is_register(search, REGISTER_SECOND, i))
            return true;
    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (unit->filters[i] && is_register(search, REGISTER_FILTER, i))
            return true;
    for (unsigned i = 0; i < unit->side_register_count; i++)
        if (is_register(search, REGISTER_SIDE, i))
            return true;
    return false;
}

/* `cpu` is NULL outside MSR space. */
static bool is_in_pmu(struct search *search, const struct machine *machine, const struct cpu *cpu, bool any_counter)
{
    const struct pmu *pmu = search->found->pmu;
    const uint32_t domain = cpu ? cpu_domain(cpu, pmu->unit->scope) : 0;
    const bool private = cpu && pmu->unit->scope == SCOPE_CPU;
    const size_t likeliest = private ? (size_t)(cpu - machine->cpus) : 0;

    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct instance *instance = &pmu->instances[(likeliest + i) % pmu->instance_count];

        if (instance->absent || (cpu ? instance->domain != domain : instance->space != search->wanted.space))
            continue;
        search->found->instance = instance;
        search->counters = any_counter ? UINT64_MAX : instance->counters;
        if (is_of_counter(search) || is_shared_register(search))
            return true;
        if (private)
            break;
    }
    return false;
}

bool register_identify(const struct machine *machine, struct reg reg, struct unit_register *found)
{
    const struct cpu *cpu = reg.space == SPACE_MSR ? machine_cpu(machine, (uint32_t)reg.device) : NULL;
    struct search search = { .wanted = reg, .found = found };

    if (reg.space == SPACE_MSR && !cpu)
        return false;
    /* Counters that an instance lacks are tried last, since their addresses may be those of the next instance. */
    for (int any_counter = 0; any_counter <= 1; any_counter++)
        for (size_t i = 0; i < machine->pmu_count; i++) {
            found->pmu = &machine->pmus[i];
            if (is_in_pmu(&search, machine, cpu, any_counter))
                return true;
        }
    return false;
}
