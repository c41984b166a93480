#include "arch/pmu/allowlist.h"

#include "base/memory.h"

#include <stdlib.h>

static void allow(struct allowlist *list, struct reg reg, uint64_t write_mask, struct label name)
{
    uint64_t index = list->count;

    if (reg.space != SPACE_MSR)
        return;
    reg.device = 0;
    regmap_get(&list->index, reg, &index);
    if (!list->permits || index == list->count) {
        regmap_put(&list->index, reg, index);
        *ARRAY_APPEND(list->permits, list->count) = (struct permit){ reg.address, 0, name };
    }
    list->permits[index].write_mask |= write_mask;
}

static void allow_role(struct allowlist *list, struct unit_register at, enum register_role role, size_t index,
                       uint64_t write_mask)
{
    at.role = role;
    at.index = (unsigned)index;
    allow(list, unit_register_reg(&at, 0), write_mask, register_label(&at));
    if (role == REGISTER_COUNTER)
        allow(list, counter_load_of(at.pmu->unit, at.instance, 0, at.index), write_mask, register_label(&at));
}

static void allow_instance(struct allowlist *list, struct unit_register at)
{
    const struct unit *unit = at.pmu->unit;

    for (size_t i = 0; i < unit->free_counter_count; i++)
        allow_role(list, at, REGISTER_FREE_COUNTER, i, 0);
    for (uint64_t rest = unit->free_counter_count ? 0 : at.instance->counters; rest; rest &= rest - 1) {
        const unsigned counter = lowest_bit(rest);

        allow_role(list, at, REGISTER_COUNTER, counter, UINT64_MAX);
        if (counter != SHARES_COUNTER)
            allow_role(list, at, counter < FIRST_FIXED_COUNTER ? REGISTER_CONTROL : REGISTER_FIXED_CONTROL, counter,
                       UINT64_MAX);
    }
    for (size_t i = 0; i < unit->gate_count; i++)
        allow_role(list, at, REGISTER_GATE, i, unit->gates[i].kind == GATE_COUNTER_BITS ? at.instance->counters : 0);
    for (size_t i = 0; i < 2 * unit->second_register_count; i++)
        if (unit->second_registers[i / 2].slots[i % 2].address)
            allow_role(list, at, REGISTER_SECOND, i, UINT64_MAX);
    for (size_t i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (unit->filters[i])
            allow_role(list, at, REGISTER_FILTER, i, MASK(31, 0));
    if (at.instance->costly)
        allow(list, reg_msr(0, unit->safeguard.address), unit->safeguard.bits, label_of("an erratum's remedy"));
}

static void allow_side_registers(struct allowlist *list, struct unit_register at)
{
    for (size_t i = 0; i < at.pmu->unit->side_register_count; i++)
        if (!at.pmu->unit->side_registers[i].strobe)
            allow_role(list, at, REGISTER_SIDE, i, 0);
    for (size_t i = 0; i < ARRAY_SIZE(at.pmu->unit->probed_msrs); i++)
        if (at.pmu->unit->probed_msrs[i])
            allow(list, reg_msr(0, at.pmu->unit->probed_msrs[i]), 0, label_of("%s enumeration", at.pmu->unit->name));
}

static void allow_ops(struct allowlist *list, const struct machine *machine, const struct ops *ops)
{
    ARRAY_FOR_EACH (const struct op, op, ops->items, ops->count) {
        struct unit_register at;

        allow(list, op->reg, op->mask,
              register_identify(machine, op->reg, &at) ? register_label(&at) : label_of("outside the counter units"));
    }
}

static void allow_plan(struct allowlist *list, const struct machine *machine, const struct event_list *events,
                       const struct plan *plan)
{
    allow_ops(list, machine, &plan->setup);
    allow_ops(list, machine, &plan->closing);
    ARRAY_FOR_EACH (const struct count_source, source, plan->sources, plan->source_count) {
        const struct unit_register at = { .pmu = events->items[source->event].pmu, .instance = source->instance };

        if (!at.instance || at.instance->absent)
            continue;
        allow_instance(list, at);
        allow_side_registers(list, at);
        list->is_incomplete |= at.instance->space == SPACE_PCI || at.instance->space == SPACE_MMIO;
    }
}

static int by_address(const void *left, const void *right)
{
    const struct permit *a = left, *b = right;

    return ORDER(a->address, b->address);
}

struct allowlist allowlist_of_plans(const struct machine *machine, const struct event_list *events,
                                    const struct plan *plans, size_t plan_count)
{
    struct pmu *core = machine->pmus; /* its side registers give the topology and the TSC's rate */
    struct allowlist list = { 0 };

    for (size_t i = 0; i < plan_count; i++)
        allow_plan(&list, machine, events, &plans[i]);
    allow_side_registers(&list, (struct unit_register){ .pmu = core, .instance = &(struct instance){ 0 } });
    allow(&list, reg_msr(0, MSR_TSC), 0, label_of("TSC, to measure its rate"));
    if (list.count)
        qsort(list.permits, list.count, sizeof *list.permits, by_address);
    return list;
}

void allowlist_free(struct allowlist *list)
{
    regmap_free(&list->index);
    free(list->permits);
}
