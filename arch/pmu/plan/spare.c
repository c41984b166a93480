#include "arch/pmu/plan/spare.h"

#include "arch/pmu/identify.h"
#include "base/memory.h"

static void excuse(struct plan *plan, struct reg control)
{
    ARRAY_FOR_EACH (struct op, op, plan->setup.items, plan->setup.count)
        if (reg_equal(op->reg, control))
            op->blind = op->mask;
    ARRAY_FOR_EACH (struct guard, guard, plan->guards, plan->guard_count)
        if (reg_equal(guard->reg, control))
            guard->value = 0;
}

void plan_excuse_spares(struct plan *plan, const struct machine *machine)
{
    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        for (size_t i = 0; i < pmu->instance_count; i++)
            for (uint64_t rest = instance_is_spare(pmu, &pmu->instances[i]) ? pmu->instances[i].counters : 0; rest;
                 rest &= rest - 1)
                excuse(plan, control_of(pmu->unit, &pmu->instances[i], 0, lowest_bit(rest)));
}
