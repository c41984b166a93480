#include "arch/pmu/canonical_reg.h"

#include "arch/pmu/identify.h"

static uint64_t with_scope(enum scope scope, uint64_t number)
{
    return (uint64_t)scope << 32 | number;
}

static enum scope scope_in(uint64_t packed)
{
    return (enum scope)(packed >> 32);
}

static enum scope sharing_scope(const struct unit_register *found)
{
    const struct unit *unit = found->pmu->unit;

    if (found->role == REGISTER_SECOND && unit->second_registers[found->index / 2].shared_by_threads)
        return SCOPE_CORE;
    if (found->role == REGISTER_GATE && unit->gates[found->index].kind == GATE_RELEASE)
        return SCOPE_SOCKET;
    return unit->scope;
}

static uint64_t scope_and_address(const struct machine *machine, struct reg reg)
{
    struct unit_register found;

    if (!register_identify(machine, reg, &found))
        return with_scope(SCOPE_CPU, reg.address);
    const struct reg own = register_of(found.pmu->unit, found.instance, (uint32_t)reg.device, found.role, found.index);

    return with_scope(sharing_scope(&found), own.address);
}

struct reg canonical_reg_of(const struct machine *machine, struct regmap *cache, struct reg reg)
{
    const struct cpu *cpu = reg.space == SPACE_MSR ? machine_cpu(machine, (uint32_t)reg.device) : NULL;
    const struct reg on_any_cpu = reg_msr(0, (uint32_t)reg.address);
    uint64_t known;

    if (!cpu)
        return reg;
    if (!regmap_get(cache, on_any_cpu, &known)) {
        known = scope_and_address(machine, reg);
        regmap_put(cache, on_any_cpu, known);
    }
    reg.address = (uint32_t)known;
    reg.device = with_scope(scope_in(known), cpu_domain(cpu, scope_in(known)));
    return reg;
}

bool canonical_reg_reached(struct reg canonical_reg, const struct cpu *cpu, struct reg *reg)
{
    *reg = canonical_reg;
    if (canonical_reg.space != SPACE_MSR)
        return true;
    reg->device = cpu->id;
    return scope_in(canonical_reg.device) <= SCOPE_SOCKET &&
           cpu_domain(cpu, scope_in(canonical_reg.device)) == (uint32_t)canonical_reg.device;
}
