#include "arch/pmu/inspect.h"

#include "arch/pmu/codec.h"
#include "base/memory.h"

struct inspector {
    const struct unit_register *counter;
    const struct unit *unit;
    uint32_t cpu;
    register_source *source;
    void *context;
    struct inspection found;
};

/* The bits `wanted` of one of the instance's registers; the mask says which of them are known. */
static struct guard look_at(const struct inspector *inspector, enum register_role role, unsigned index, uint64_t wanted)
{
    const struct unit_register at = { inspector->counter->pmu, inspector->counter->instance, role, index, 0 };
    struct guard seen = { .reg = unit_register_reg(&at, inspector->cpu) };

    seen.mask = inspector->source(inspector->context, &at, seen.reg, &seen.value) & wanted & reg_mask(seen.reg);
    seen.value &= seen.mask;
    return seen;
}

static void rely_on(struct inspector *inspector, struct guard guard)
{
    if (guard.mask && inspector->found.guard_count < MAX_GUARDS)
        inspector->found.guards[inspector->found.guard_count++] = guard;
}

static void inspect_fixed_control(struct inspector *inspector, unsigned index)
{
    const uint64_t bits = inspector->unit->fixed[index].control_mask;
    const struct guard control = look_at(inspector, REGISTER_FIXED_CONTROL, FIRST_FIXED_COUNTER + index, bits);

    inspector->found.control = control.value;
    inspector->found.control_known = control.mask == (bits & reg_mask(control.reg));
    inspector->found.encoding = fixed_decode(inspector->unit, index, control.value);
    rely_on(inspector, control);
}

static void inspect_extras(struct inspector *inspector)
{
    const struct unit *unit = inspector->unit;
    struct encoding *encoding = &inspector->found.encoding;
    const int second = unit_second_index(unit, encoding->control);
    const uint64_t filter_mask = unit_filter_mask(unit, *encoding);

    if (second >= 0) {
        const struct guard seen = look_at(inspector, REGISTER_SECOND, (unsigned)second, UINT64_MAX);

        encoding->extra = seen.value;
        inspector->found.extra_known = seen.mask != 0;
        rely_on(inspector, seen);
    }
    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++) {
        const uint64_t wanted = filter_half(filter_mask, i);

        if (!wanted)
            continue;
        const struct guard seen = look_at(inspector, REGISTER_FILTER, i, wanted);

        encoding->extra |= seen.value << 32 * i;
        inspector->found.extra_known = inspector->found.extra_known && seen.mask == wanted;
        rely_on(inspector, seen);
    }
}

static void inspect_general_control(struct inspector *inspector, unsigned counter)
{
    const struct unit *unit = inspector->unit;
    const struct guard control = look_at(inspector, REGISTER_CONTROL, counter, ~unit->control_strobes);
    struct inspection *found = &inspector->found;

    found->control = found->encoding.control = control.value;
    found->control_known = !(unit_defined_mask(unit) & ~unit->control_strobes & reg_mask(control.reg) & ~control.mask);
    found->is_second_half = control_merges(unit, control.value);
    rely_on(inspector, control);
    if (!control.value)
        return;
    inspect_extras(inspector);
    if (control.value & unit->guest_filter.host)
        rely_on(inspector, (struct guard){ reg_msr(inspector->cpu, unit->guest_filter.switch_address),
                                           unit->guest_filter.switch_bit, unit->guest_filter.switch_bit });
    if (unit->merge_control && counter % 2 == 0 && inspector->counter->instance->counters & BIT(counter + 1)) {
        const struct guard half = look_at(inspector, REGISTER_CONTROL, counter + 1, UINT64_MAX);

        found->merged = control_merges(unit, half.value);
        if (found->merged)
            rely_on(inspector, half);
    }
}

static void inspect_gate(struct inspector *inspector, unsigned index)
{
    const struct gate *gate = &inspector->unit->gates[index];
    const uint64_t own = BIT(inspector->counter->index);
    const uint64_t set = gate->kind == GATE_COUNTER_BITS ? own | (inspector->found.merged ? own << 1 : 0) : 0;
    const uint64_t clear = gate->kind == GATE_FREEZE ? gate->bits : gate->frozen;
    const struct guard seen = look_at(inspector, REGISTER_GATE, index, set | clear);

    if ((seen.value ^ set) & seen.mask)
        inspector->found.closed_gate = gate;
    if (set & ~seen.mask)
        inspector->found.unknown_gate = gate;
    rely_on(inspector, (struct guard){ seen.reg, set | clear, set });
}

static void inspect_free_running(struct inspector *inspector)
{
    const struct free_counter *counter = &inspector->unit->free_counters[inspector->counter->index];

    inspector->found.control_known = inspector->found.enabled = true;
    inspector->found.encoding.control = counter->select;
    if (!counter->gate_bit)
        return;
    const struct guard seen = look_at(inspector, REGISTER_FREE_GATE, inspector->counter->index, counter->gate_bit);

    inspector->found.enabled = seen.value == seen.mask;
    rely_on(inspector, (struct guard){ seen.reg, counter->gate_bit, counter->gate_bit });
}

struct inspection counter_inspect(const struct unit_register *counter, uint32_t cpu, register_source *source,
                                  void *context)
{
    const struct unit *unit = counter->pmu->unit;
    struct inspector inspector = { counter, unit, cpu, source, context, { .extra_known = true } };

    if (counter->role == REGISTER_FREE_COUNTER) {
        inspect_free_running(&inspector);
        return inspector.found;
    }
    if (counter->index >= FIRST_FIXED_COUNTER)
        inspect_fixed_control(&inspector, unit_governing_counter(unit, counter->index) - FIRST_FIXED_COUNTER);
    else
        inspect_general_control(&inspector, counter->index);
    inspector.found.enabled = inspector.found.control & control_run_bits(unit, counter->index);
    for (unsigned i = 0; (inspector.found.enabled || !inspector.found.control_known) && i < unit->gate_count; i++)
        inspect_gate(&inspector, i);
    return inspector.found;
}
