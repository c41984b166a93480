/*
 * From one instance's placements to register operations. A counter is noted or loaded before its control is set, so
 * that, undone in reverse, it has stopped by the time its old value comes back.
 */
#include "arch/pmu/plan/box.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/label.h"
#include "base/memory.h"

#define FLUSHED_COUNTERS MASK(3, 0)

/* The placements of one instance, as they are programmed. */
struct box {
    struct plan *plan;
    const struct event_list *events;
    struct pmu *pmu;
    const struct unit *unit;
    const struct instance *instance;
    uint32_t cpu;
    const struct placement *placements, *end;
    uint64_t read;       /* the counters that have an entry in the plan */
    size_t entry_of[64]; /* by counter */
    uint64_t halves;     /* the second halves of merged pairs */
};

static struct reg box_reg(const struct box *box, enum register_role role, unsigned index)
{
    return register_of(box->unit, box->instance, box->cpu, role, index);
}

static struct op *add_write(const struct box *box, enum register_role role, unsigned index, uint64_t mask,
                            uint64_t value, const char *purpose)
{
    const struct unit_register target = { box->pmu, box->instance, role, index, 0 };
    const struct reg reg = box_reg(box, role, index);

    return ops_add(&box->plan->setup, OP_CONTROL, reg, mask & reg_mask(reg), value, "%s: %.300s",
                   register_label(&target).text, purpose);
}

static struct unit_register box_counter(const struct box *box, unsigned counter)
{
    return (struct unit_register){ box->pmu, box->instance,
                                   box->unit->free_counter_count ? REGISTER_FREE_COUNTER : REGISTER_COUNTER, counter,
                                   0 };
}

/* Returns the op's index. */
static size_t add_load(const struct box *box, unsigned counter, bool zero)
{
    const struct unit_register at = box_counter(box, counter);

    return ops_add_load(&box->plan->setup, &at, box->cpu, !zero);
}

static size_t add_start(const struct box *box, unsigned counter)
{
    const struct unit_register at = box_counter(box, counter);

    return ops_add_start(&box->plan->setup, &at, box->cpu);
}

static void own_by_last_op(struct ops *ops, size_t load)
{
    ops->items[load].owner = ops->count - 1;
}

static size_t add_entry(struct box *box, unsigned counter)
{
    const struct unit_register at = box_counter(box, counter);

    box->read |= BIT(counter);
    box->entry_of[counter] = counter == SHARES_COUNTER
                                 ? plan_add_shares(box->plan, &at, box->cpu,
                                                   box->entry_of[FIRST_FIXED_COUNTER + box->unit->shares.fixed_index])
                                 : plan_add_counter(box->plan, &at, box->cpu);
    return box->entry_of[counter];
}

static int counter_gate(const struct unit *unit)
{
    for (size_t i = 0; i < unit->gate_count; i++)
        if (unit->gates[i].kind == GATE_COUNTER_BITS)
            return (int)i;
    return -1;
}

/* ---- Before the counters */

static void flush(const struct box *box, unsigned gate)
{
    static const char purpose[] = "flush the counters, for an erratum";

    add_write(box, REGISTER_GATE, gate, FLUSHED_COUNTERS, 0, purpose);
    for (unsigned i = 0; i < ARRAY_SIZE(box->unit->flush_controls); i++) {
        const size_t load = add_load(box, i, true);

        add_write(box, REGISTER_CONTROL, i, UINT64_MAX, box->unit->flush_controls[i], purpose);
        own_by_last_op(&box->plan->setup, load);
    }
    add_write(box, REGISTER_GATE, gate, FLUSHED_COUNTERS, FLUSHED_COUNTERS, purpose);
    add_write(box, REGISTER_GATE, gate, FLUSHED_COUNTERS, 0, purpose);
    for (unsigned i = 0; i < ARRAY_SIZE(box->unit->flush_controls); i++)
        add_write(box, REGISTER_CONTROL, i, UINT64_MAX, 0, "end the flush");
}

static void flush_if_needed(const struct box *box)
{
    const int gate = counter_gate(box->unit);
    bool general = false;

    for (const struct placement *placement = box->placements; placement < box->end; placement++)
        general = general || placement->counter < FIRST_FIXED_COUNTER;
    if (!general || !box->unit->flush_controls[0] || gate < 0)
        return;
    if (box->instance->busy & FLUSHED_COUNTERS || ~box->instance->counters & FLUSHED_COUNTERS)
        notes_add(&box->plan->notes, NOTE_WARNING, "flush-skipped",
                  "an erratum asks for counters 0-3 to be flushed before use, but they are not all free; counts of "
                  "the general counters may be wrong");
    else
        flush(box, (unsigned)gate);
}

static uint64_t filter_mask_of(const struct box *box, const struct placement *placement)
{
    return placement->counter < FIRST_FIXED_COUNTER ? unit_filter_mask(box->unit, placement->encoding) : 0;
}

static void set_filters(const struct box *box)
{
    uint64_t mask = 0;
    uint64_t value = 0;

    for (const struct placement *placement = box->placements; placement < box->end; placement++) {
        mask |= filter_mask_of(box, placement);
        value |= filter_mask_of(box, placement) & placement->encoding.extra;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(box->unit->filters); i++)
        if (filter_half(mask, i))
            add_write(box, REGISTER_FILTER, i, filter_half(mask, i), filter_half(value, i), "what its events match")
                ->shared = true;
}

static void set_second_registers(const struct box *box)
{
    uint64_t done = 0;

    for (const struct placement *placement = box->placements; placement < box->end; placement++) {
        const int index = unit_second_index(box->unit, placement->encoding.control);

        if (index < 0 || done & BIT(index) || placement->second_is_set)
            continue;
        done |= BIT(index);
        add_write(box, REGISTER_SECOND, (unsigned)index, UINT64_MAX, placement->encoding.extra,
                  box->events->items[placement->event].name);
    }
}

/* ---- The counters */

static void guard_shared_registers(const struct box *box, const struct placement *placement, size_t entry)
{
    const int second = unit_second_index(box->unit, placement->encoding.control);
    const uint64_t filter_mask = filter_mask_of(box, placement);

    if (second >= 0)
        plan_guard(box->plan, entry, box_reg(box, REGISTER_SECOND, (unsigned)second), UINT64_MAX,
                   placement->encoding.extra);
    for (unsigned i = 0; i < ARRAY_SIZE(box->unit->filters); i++)
        if (filter_half(filter_mask, i))
            plan_guard(box->plan, entry, box_reg(box, REGISTER_FILTER, i), filter_half(filter_mask, i),
                       filter_half(placement->encoding.extra, i));
    if (placement->sibling)
        plan_guard(box->plan, entry,
                   control_of(box->unit, placement->sibling, placement->sibling->domain, placement->counter),
                   control_run_bits(box->unit, placement->counter), 0);
}

static void set_control(const struct box *box, unsigned counter, uint64_t control, size_t load, size_t entry,
                        const char *purpose)
{
    if (box->unit->written_twice)
        add_write(box, REGISTER_CONTROL, counter, UINT64_MAX,
                  control & ~control_run_bits(box->unit, counter) & ~box->unit->control_strobes,
                  "first without the enable, or the event may not take hold")
            ->blind = MASK(7, 0);
    struct op *op = add_write(box, REGISTER_CONTROL, counter, UINT64_MAX, control, purpose);

    op->strobes = control & box->unit->control_strobes;
    own_by_last_op(&box->plan->setup, load);
    plan_guard(box->plan, entry, op->reg, op->mask & ~op->strobes, control);
}

static void set_safeguard(const struct box *box)
{
    const struct safeguard *safeguard = &box->unit->safeguard;

    ops_add(&box->plan->setup, OP_CONTROL, reg_msr(box->cpu, safeguard->address), safeguard->bits, safeguard->bits,
            "an erratum's remedy, for the next counter");
    notes_add(&box->plan->notes, NOTE_WARNING, safeguard->code, "%s", safeguard->price);
}

static void note_guests(const struct box *box, const struct placement *placement, const char *text)
{
    notes_add(&box->plan->notes, NOTE_WARNING, "svm-off", "%.200s: %s", box->events->items[placement->event].name,
              text);
}

/* With virtualisation off, all work is the host's, so the host bit is left out, as Linux does. That is right only
 * while virtualisation stays off. */
static uint64_t adapt_guest_filter(const struct box *box, const struct placement *placement, size_t entry)
{
    const struct guest_filter *filter = &box->unit->guest_filter;
    const uint64_t control = placement->encoding.control, both = filter->host | filter->guest;
    const enum guest_support guests = box->instance->guests;

    if ((control & both) == 0 || (control & both) == both)
        return control & ~both;
    if (control & filter->guest) {
        if (guests != GUESTS_ON)
            note_guests(box, placement,
                        guests == GUESTS_OFF
                            ? "SVM is off, so no guest is running, and this counts nothing unless one starts"
                            : "this counts nothing while SVM is off, as it is without KVM");
        return control;
    }
    if (guests == GUESTS_NOT_ASKED) {
        note_guests(box, placement,
                    "this control counts nothing while SVM is off, as it is without KVM; 'msrstat run' then leaves the "
                    "host's bit out");
        return control;
    }
    if (guests == GUESTS_UNREADABLE)
        note_guests(box, placement,
                    "whether SVM is on cannot be read, so the work of guests is counted too, if there are any");
    else
        plan_guard(box->plan, entry, reg_msr(box->cpu, filter->switch_address), filter->switch_bit,
                   guests == GUESTS_ON ? filter->switch_bit : 0);
    return guests == GUESTS_ON ? control : control & ~filter->host;
}

static void program_general(struct box *box, const struct placement *placement)
{
    const unsigned counter = placement->counter;
    const bool merged = unit_constraint(box->unit, placement->encoding.control).flags & CONSTRAINT_MERGED;
    const size_t entry = add_entry(box, counter);

    if (box->instance->costly & BIT(counter))
        set_safeguard(box);
    const size_t load = add_start(box, counter);

    if (merged) {
        box->plan->counters[entry].width = 64;
        box->halves |= BIT(counter + 1);
        set_control(box, counter + 1, box->unit->merge_control, add_load(box, counter + 1, true), entry,
                    "merge with the counter before");
    }
    set_control(box, counter, adapt_guest_filter(box, placement, entry), load, entry,
                box->events->items[placement->event].name);
    guard_shared_registers(box, placement, entry);
}

static void set_fixed_control(const struct box *box, unsigned counter, uint64_t control, const char *purpose)
{
    const unsigned index = counter - FIRST_FIXED_COUNTER;
    const struct op *op = add_write(box, REGISTER_FIXED_CONTROL, counter, box->unit->fixed[index].control_mask,
                                    fixed_encode(box->unit, index, control), purpose);

    plan_guard(box->plan, box->entry_of[counter], op->reg, op->mask, op->value);
}

static void program_fixed(struct box *box, const struct placement *placement)
{
    const size_t load = add_start(box, placement->counter);

    add_entry(box, placement->counter);
    set_fixed_control(box, placement->counter, placement->encoding.control, box->events->items[placement->event].name);
    own_by_last_op(&box->plan->setup, load);
}

/* Stops the counters before the zeroing that follows each sample, and starts them after it. These two writes are not
 * read back, since perf may rewrite the gate. */
static void stop_for_rearm(struct ops *rearm, struct reg gate, uint64_t both)
{
    struct ops zeroing = *rearm;

    *rearm = (struct ops){ 0 };
    ops_add(rearm, OP_STROBE, gate, both, 0, "stop slots and their shares");
    ARRAY_FOR_EACH (const struct op, op, zeroing.items, zeroing.count)
        ops_add(rearm, op->kind, op->reg, op->mask, op->value, "%s", op->comment);
    ops_add(rearm, OP_STROBE, gate, both, both, "let them run again");
    ops_free(&zeroing);
}

/* Intel's manual (volume 3, on PERF_METRICS) requires one write to the global control to stop both registers before
 * either is written, and the fixed counter to be written first. Saving the shares first gives the same order when
 * undoing. */
static void program_shares(struct box *box, const struct placement *placement)
{
    const unsigned slots = FIRST_FIXED_COUNTER + box->unit->shares.fixed_index;
    const uint64_t both = BIT(slots) | BIT(SHARES_COUNTER);
    const unsigned gate = (unsigned)counter_gate(box->unit);
    struct ops *setup = &box->plan->setup;

    add_write(box, REGISTER_GATE, gate, both, 0, "stop slots and their shares")->blind = both;
    const size_t shares_load = add_load(box, SHARES_COUNTER, false);
    const size_t slots_load = add_load(box, slots, true);
    const size_t shares_zeroing = add_load(box, SHARES_COUNTER, true);

    setup->items[shares_zeroing].kind = OP_STROBE;
    add_entry(box, slots);
    set_fixed_control(box, slots, placement->encoding.control, "slots, and their top-down shares");
    own_by_last_op(setup, slots_load);
    own_by_last_op(setup, shares_load);

    const struct op *control = &setup->items[setup->count - 1];
    const size_t entry = add_entry(box, SHARES_COUNTER);

    plan_guard(box->plan, entry, control->reg, control->mask, control->value);
    stop_for_rearm(&box->plan->counters[entry].rearm, box_reg(box, REGISTER_GATE, gate), both);
}

static void program_free_running(struct box *box, const struct placement *placement)
{
    const unsigned index = placement->counter;
    const struct free_counter *counter = &box->unit->free_counters[index];

    add_entry(box, index);
    if (!counter->gate_bit)
        return;
    struct op *op = add_write(box, REGISTER_FREE_GATE, index, counter->gate_bit, counter->gate_bit, "let it run");

    op->shared = true;
    plan_guard(box->plan, box->entry_of[index], op->reg, op->mask, op->value);
}

static void program_counters(struct box *box)
{
    for (const struct placement *placement = box->placements; placement < box->end; placement++)
        if (placement->counter == SHARES_COUNTER && !(box->read & BIT(SHARES_COUNTER)))
            program_shares(box, placement);
    for (const struct placement *placement = box->placements; placement < box->end; placement++) {
        if (box->read & BIT(placement->counter))
            continue;
        if (box->unit->free_counter_count)
            program_free_running(box, placement);
        else if (placement->counter >= FIRST_FIXED_COUNTER)
            program_fixed(box, placement);
        else
            program_general(box, placement);
    }
}

/* ---- After the counters */

static bool is_written(const struct ops *ops, struct reg reg)
{
    for (size_t i = ops->count; i-- > 0;)
        if (reg_equal(ops->items[i].reg, reg))
            return true;
    return false;
}

static void thaw(const struct box *box, unsigned gate, uint64_t freeze, uint64_t release)
{
    struct op *op = add_write(box, REGISTER_GATE, gate, freeze | release, release, "not frozen");

    op->strobes = release;
    op->blind = freeze & box->unit->gates[gate].write_only;
    op->shared = true;
}

static void open_gate(const struct box *box, unsigned index)
{
    const struct gate *gate = &box->unit->gates[index];
    const struct reg reg = box_reg(box, REGISTER_GATE, index);
    const uint64_t running = box->read | box->halves;

    if (gate->kind == GATE_COUNTER_BITS) {
        add_write(box, REGISTER_GATE, index, running, running, "let our counters run");
    } else if (gate->kind == GATE_FREEZE) {
        thaw(box, index, gate->bits, 0);
    } else if (!is_written(&box->plan->setup, reg)) {
        thaw(box, index, gate->frozen, gate->bits);
    }
    for (uint64_t rest = box->read; rest; rest &= rest - 1) {
        const unsigned counter = lowest_bit(rest);
        const uint64_t own = BIT(counter) | (box->halves & BIT(counter + 1));

        if (gate->kind == GATE_COUNTER_BITS)
            plan_guard(box->plan, box->entry_of[counter], reg, own, own);
        else
            plan_guard(box->plan, box->entry_of[counter], reg, gate->kind == GATE_FREEZE ? gate->bits : gate->frozen,
                       0);
    }
}

static void add_source(const struct box *box, const struct placement *placement)
{
    const struct unit *unit = box->unit;
    const uint64_t control = placement->encoding.control;
    struct count_source *source = ARRAY_APPEND(box->plan->sources, box->plan->source_count);

    *source = (struct count_source){ .event = placement->event,
                                     .instance = box->instance,
                                     .cpu = box->cpu,
                                     .scope = unit->scope,
                                     .counter = box->entry_of[placement->counter] };
    if (unit->free_counter_count)
        source_scale_as(source, &unit->free_counters[placement->counter]);
    else if (placement->counter == SHARES_COUNTER)
        source->share = (uint8_t)unit_share_index(unit, control);
    else if (unit_constraint(unit, control).flags & CONSTRAINT_NODE_WIDE)
        source->scope = SCOPE_NODE;
}

static void program_box(struct box *box)
{
    if (!box->unit->free_counter_count) {
        flush_if_needed(box);
        set_filters(box);
        set_second_registers(box);
    }
    program_counters(box);
    for (unsigned i = 0; i < box->unit->gate_count; i++)
        open_gate(box, i);
    for (const struct placement *placement = box->placements; placement < box->end; placement++)
        add_source(box, placement);
}

void plan_add_box(struct plan *plan, const struct event_list *events, const struct placement *placements, size_t count)
{
    struct pmu *pmu = events->items[placements->event].pmu;

    program_box(&(struct box){ .plan = plan,
                               .events = events,
                               .pmu = pmu,
                               .unit = pmu->unit,
                               .instance = placements->instance,
                               .cpu = placements->cpu,
                               .placements = placements,
                               .end = placements + count });
}
