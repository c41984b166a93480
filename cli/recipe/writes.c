/* From a recipe's steps to ops: the same accesses in the same order, and what it takes to undo them. */
#include "arch/access/access.h"
#include "arch/events/annotate.h"
#include "arch/pmu/canonical_reg.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <stdlib.h>

#define ANY_REGISTER_REMEDY REMEDY("remove the line, or give --allow-any-register")

/* One write to a unit. Its mask and value count from bit 0 of the whole register. */
struct write {
    struct draft *draft;
    struct ops *ops;
    struct step step;
    struct unit_register at;
    uint32_t cpu;
    uint64_t mask, value;
};

static struct reg canonical_reg(struct draft *draft, struct reg reg)
{
    return canonical_reg_of(draft->machine, &draft->identities, reg);
}

uint64_t draft_recall(struct draft *draft, struct reg reg, uint64_t *value)
{
    uint64_t known = 0;

    *value = 0;
    regmap_get(&draft->known_bits, canonical_reg(draft, reg), &known);
    regmap_get(&draft->values, canonical_reg(draft, reg), value);
    return known;
}

static void remember(struct draft *draft, struct reg reg, uint64_t mask, uint64_t value)
{
    uint64_t before;
    const uint64_t known = draft_recall(draft, reg, &before);

    regmap_put(&draft->known_bits, canonical_reg(draft, reg), known | mask);
    regmap_put(&draft->values, canonical_reg(draft, reg), (before & ~mask) | (value & mask));
}

uint64_t controlled_counters(const struct unit_register *control)
{
    const struct unit *unit = control->pmu->unit;
    uint64_t counters = control->role == REGISTER_CONTROL ? BIT(control->index) : 0;

    for (unsigned i = 0; control->role == REGISTER_FIXED_CONTROL && i < unit->fixed_count; i++)
        if (unit->fixed[i].control == unit->fixed[control->index - FIRST_FIXED_COUNTER].control)
            counters |= FIXED_COUNTER(i) & control->instance->counters;
    return counters;
}

static struct op *add_op(struct ops *ops, enum op_kind kind, const struct step *step, const char *what,
                         const char *effect)
{
    struct op *op = ops_add(ops, kind, step->reg, step->mask, step->value, "%s%s%s", what, *effect ? ": " : "", effect);

    op->line = step->line;
    return op;
}

/* ---- Side effects of a write */

/* True the first time for each register. */
static bool mark_saved(struct draft *draft, struct reg reg)
{
    return regmap_add(&draft->saved, canonical_reg(draft, reg));
}

static void save_counters(const struct write *write, uint64_t counters)
{
    for (; counters; counters &= counters - 1) {
        const struct unit_register counter = { write->at.pmu, write->at.instance, REGISTER_COUNTER,
                                               lowest_bit(counters), 0 };

        if (mark_saved(write->draft, unit_register_reg(&counter, write->cpu))) {
            const size_t load = ops_add_load(write->ops, &counter, write->cpu, true);

            write->ops->items[load].line = write->step.line;
        }
    }
}

static void reset_controls(const struct write *write)
{
    for (uint64_t rest = write->at.instance->counters & CONTROLLED_COUNTERS; rest; rest &= rest - 1) {
        const struct unit *unit = write->at.pmu->unit;
        const struct reg control = control_of(unit, write->at.instance, write->cpu, lowest_bit(rest));

        if (mark_saved(write->draft, control)) {
            struct op *op = ops_add(write->ops, OP_COUNTER, control, reg_mask(control), 0,
                                    "%s %s: keep its old control, to put it back",
                                    box_label(unit, write->at.instance).text, counter_label(lowest_bit(rest)).text);

            op->save_only = true;
            op->line = write->step.line;
        }
        /* Sources do not say whether the reset reaches a fixed counter's control. */
        if (lowest_bit(rest) < FIRST_FIXED_COUNTER)
            remember(write->draft, control, UINT64_MAX, 0);
    }
}

/* Saves the counters and controls that the write starts or resets, and returns its self-clearing bits. */
static uint64_t prepare(const struct write *write)
{
    const struct unit *unit = write->at.pmu->unit;

    if (write->at.role == REGISTER_GATE) {
        const struct gate *gate = &unit->gates[write->at.index];

        if (write->value & gate->reset_counters)
            save_counters(write, write->at.instance->counters);
        if (write->value & gate->reset_controls)
            reset_controls(write);
        if (gate->kind == GATE_COUNTER_BITS)
            save_counters(write, write->value & write->at.instance->counters & ~CONTROLLED_COUNTERS);
        return gate->reset_counters | gate->reset_controls | (gate->kind == GATE_RELEASE ? gate->bits : 0);
    }
    const uint64_t strobes = write->at.role == REGISTER_CONTROL ? unit->control_strobes : 0;

    for (uint64_t rest = controlled_counters(&write->at); rest; rest &= rest - 1)
        if (write->value & (control_run_bits(unit, lowest_bit(rest)) | strobes))
            save_counters(write, BIT(lowest_bit(rest)));
    return strobes;
}

/* ---- The write itself */

static bool check_allowed(const struct write *write)
{
    const struct unit *unit = write->at.pmu->unit;
    const struct label name = register_label(&write->at);
    struct draft *draft = write->draft;

    if (write->at.role == REGISTER_COUNTER && write->step.mask != reg_mask(write->step.reg))
        error_record(draft->err, REMEDY("write all of it"),
                     "only some bits of %s are written, but the others may change while it counts", name.text);
    else if (write->at.role == REGISTER_FREE_COUNTER && !draft->options->any_register)
        error_record(
            draft->err, ANY_REGISTER_REMEDY,
            "%s runs freely, the kernel relies on it, and a write cannot be undone; a count is a difference, so "
            "it need not start from 0",
            name.text);
    else if (write->at.role == REGISTER_FREE_GATE && !draft->options->any_register &&
             write->mask & ~unit->free_counters[write->at.index].gate_bit)
        error_record(draft->err,
                     REMEDY("set that one bit, as in $(( $(rdmsr -c REGISTER) | BIT )), or give --allow-any-register"),
                     "%s is one bit of %s, whose other bits have nothing to do with counting", name.text,
                     reg_name(write->step.reg).text);
    else
        return true;
    return draft_blame(draft, write->step.line);
}

static enum op_kind kind_of(const struct unit_register *at)
{
    if (at->role == REGISTER_FREE_COUNTER ||
        (at->role == REGISTER_SIDE && at->pmu->unit->side_registers[at->index].strobe))
        return OP_STROBE;
    return at->role == REGISTER_COUNTER ? OP_COUNTER : OP_CONTROL;
}

static uint64_t release_for(const struct write *write)
{
    const struct gate *gate = write->at.role == REGISTER_GATE ? &write->at.pmu->unit->gates[write->at.index] : NULL;

    return gate && gate->kind == GATE_RELEASE && write->value & gate->frozen ? gate->bits : 0;
}

/* A control that is written in parts is described as it stands afterwards. */
static char *describe(const struct write *write, struct reg whole)
{
    uint64_t value = 0;
    const uint64_t earlier = write->at.role == REGISTER_CONTROL ? draft_recall(write->draft, whole, &value) : 0;
    const uint32_t line = write->step.line;
    struct notes traps = { 0 };
    char *text = annotate_write(write->draft->catalogue, &write->at, earlier | write->mask,
                                (value & ~write->mask) | write->value, &traps);

    for (size_t i = 0; i < traps.count; i++)
        draft_trap(write->draft, line, traps.items[i].code, "%s", traps.items[i].text);
    if (write->at.role == REGISTER_FREE_COUNTER)
        draft_trap(write->draft, line, "not-undone", "the write to %s cannot be undone",
                   register_label(&write->at).text);
    notes_free(&traps);
    return text;
}

static bool add_write(const struct write *write)
{
    const struct reg whole = unit_register_reg(&write->at, write->cpu);

    if (!check_allowed(write))
        return false;
    /* A load that is narrower than the counter, or at an address that keeps only 32 bits, could not put it back. */
    if (write->at.role == REGISTER_COUNTER) {
        const struct reg best = counter_load_of(write->at.pmu->unit, write->at.instance, write->cpu, write->at.index);

        if (reg_equal(best, write->step.reg) && best.bytes == write->step.reg.bytes)
            mark_saved(write->draft, whole);
        save_counters(write, BIT(write->at.index));
    }
    const uint64_t strobes = prepare(write);
    char *effect = describe(write, whole);
    struct op *op = add_op(write->ops, kind_of(&write->at), &write->step, register_label(&write->at).text, effect);

    op->strobes = (strobes & write->value) >> write->at.shift;
    op->release = release_for(write);
    if (write->at.role == REGISTER_GATE)
        op->blind = (write->at.pmu->unit->gates[write->at.index].write_only & write->mask) >> write->at.shift;
    remember(write->draft, whole, write->mask, write->value & ~strobes);
    free(effect);
    return true;
}

/* setpci has no wider access than a dword, and a 64-bit register is written as two anyway, the low one first. */
static bool is_joined_by_next(const struct draft *draft, size_t index, size_t end)
{
    const struct step *low = &draft->script.steps[index];
    const struct step *high = low + 1;

    return index + 1 < end && low->reg.space == SPACE_PCI && low->reg.bytes == 4 && high->kind == STEP_WRITE &&
           high->line == low->line && high->reg.space == SPACE_PCI && high->reg.bytes == 4 &&
           high->reg.device == low->reg.device && high->reg.address == low->reg.address + 4 &&
           draft->places[index + 1].shift == 32;
}

/* Moves *index to the last step that the write takes. */
static bool add_unit_write(struct draft *draft, size_t *index, size_t end, struct ops *ops)
{
    struct write write = { draft, ops, draft->script.steps[*index], draft->places[*index], draft_cpu(draft, *index),
                           0,     0 };

    if (is_joined_by_next(draft, *index, end)) {
        const struct step *high = &draft->script.steps[++*index];

        write.step.reg.bytes = 8;
        write.step.mask |= high->mask << 32;
        write.step.value |= high->value << 32;
    }
    write.mask = write.step.mask << write.at.shift;
    write.value = write.step.value << write.at.shift;
    return add_write(&write);
}

/* A counter is restored only if nobody else has reprogrammed its control, so each load names that control's op. */
static void find_owners(struct draft *draft, struct ops *ops)
{
    struct regmap writers = { 0 };

    for (size_t i = 0; i < ops->count; i++)
        if (ops->items[i].kind == OP_CONTROL)
            regmap_put(&writers, canonical_reg(draft, ops->items[i].reg), i);
    ARRAY_FOR_EACH (struct op, op, ops->items, ops->count) {
        struct unit_register at;
        uint64_t owner = NO_INDEX;

        if (op->kind == OP_COUNTER && register_identify(draft->machine, op->reg, &at) && at.role == REGISTER_COUNTER)
            regmap_get(&writers,
                       canonical_reg(draft, control_of(at.pmu->unit, at.instance, (uint32_t)op->reg.device, at.index)),
                       &owner);
        op->owner = owner;
    }
    regmap_free(&writers);
}

bool draft_add_ops(struct draft *draft, size_t first, size_t end, struct ops *ops)
{
    static const char outside[] = "outside the counter units";

    for (size_t i = first; i < end; i++) {
        const struct step *step = &draft->script.steps[i];
        const struct unit_register *at = &draft->places[i];

        if (step->kind == STEP_READ && !step_reads_counter(draft, i))
            add_op(ops, OP_READ, step, at->pmu ? register_label(at).text : outside, "");
        else if (step->kind == STEP_WRITE && !at->pmu)
            add_op(ops, OP_CONTROL, step, outside, "");
        else if (step->kind == STEP_WRITE && !add_unit_write(draft, &i, end, ops))
            return false;
    }
    if (ops->count)
        find_owners(draft, ops);
    return true;
}
