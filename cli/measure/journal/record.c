#include "cli/measure/journal/record.h"

#include "arch/access/answer.h"
#include "arch/pmu/canonical_reg.h"
#include "arch/pmu/identify.h"
#include "base/memory.h"

#include <stdlib.h>

struct recorder {
    struct journal *journal;
    const struct machine *machine;
    struct access *access;
    struct regmap identities;
    struct regmap found;    /* by identity: what a control held before any of the ops */
    struct regmap foreseen; /* by identity: what the ops recorded so far will have left in a control */
};

/* A recipe may reach one PCI dword by bytes and words as well. */
static struct reg whole_register(struct reg reg, unsigned *shift)
{
    *shift = 0;
    if (reg.space == SPACE_PCI && reg.bytes < 4) {
        *shift = (unsigned)(reg.address % 4 * 8);
        reg.address -= reg.address % 4;
        reg.bytes = 4;
    }
    return reg;
}

/* Finds what a control will hold just before this change, and remembers the change for later ops. */
static bool foresee(struct recorder *recorder, struct guard change, uint64_t *before, struct error *err)
{
    unsigned shift;
    const struct reg whole = whole_register(change.reg, &shift);
    const struct reg canonical_reg = canonical_reg_of(recorder->machine, &recorder->identities, whole);
    uint64_t value;

    if (!regmap_get(&recorder->foreseen, canonical_reg, &value)) {
        if (!read_answer(recorder->access, whole, &value, err))
            return false;
        regmap_put(&recorder->found, canonical_reg, value);
    }
    *before = value >> shift;
    regmap_put(&recorder->foreseen, canonical_reg, (value & ~(change.mask << shift)) | change.value << shift);
    return true;
}

static struct guard lasting_change(const struct op *op)
{
    const uint64_t mask = op->mask & ~op->strobes;

    return (struct guard){ .reg = op->reg, .mask = mask, .value = op->value & mask };
}

static bool record_owner(struct recorder *recorder, const struct op *control, struct guard *owner, struct error *err)
{
    *owner = lasting_change(control);
    if (!foresee(recorder, (struct guard){ .reg = control->reg }, &owner->value, err))
        return false;
    owner->value &= owner->mask;
    return true;
}

static bool record_op(struct recorder *recorder, const struct ops *ops, const struct op *op, struct error *err)
{
    struct journal_entry entry = {
        .ours = lasting_change(op),
        .canonical_reg = canonical_reg_of(recorder->machine, &recorder->identities, op->reg),
        .blind = op->blind,
        .release = op->release,
        .shared = op->shared,
        .is_counter = op->kind == OP_COUNTER,
    };

    if (entry.is_counter) {
        if (!read_answer(recorder->access, op->reg, &entry.old, err) ||
            (op->owner != NO_INDEX && !record_owner(recorder, &ops->items[op->owner], &entry.owner, err)))
            return false;
    } else {
        if (!foresee(recorder, entry.ours, &entry.old, err))
            return false;
        entry.old &= entry.ours.mask;
    }
    *ARRAY_APPEND(recorder->journal->entries, recorder->journal->entry_count) = entry;
    return true;
}

/* A recipe may load a counter that is already running. That entry goes first, so that it is undone last, once the
 * counter has stopped. */
static bool goes_first(const struct op *op)
{
    return op->kind == OP_COUNTER && op->line != 0;
}

static bool record_ops(struct recorder *recorder, const struct ops *ops, bool first, struct error *err)
{
    for (size_t i = 0; i < ops->count; i++) {
        const struct op *op = &ops->items[i];

        if ((op->kind == OP_CONTROL || op->kind == OP_COUNTER) && goes_first(op) == first &&
            !record_op(recorder, ops, op, err))
            return false;
    }
    return true;
}

static bool watch_counter(struct recorder *recorder, struct journal_entry gate, const struct unit_register *at,
                          unsigned counter, struct error *err)
{
    const struct unit *unit = at->pmu->unit;
    struct guard *control = &gate.owner;

    gate.run_bits = control_run_bits(unit, counter);
    *control = (struct guard){ .reg = control_of(unit, at->instance, (uint32_t)gate.ours.reg.device, counter) };
    if (!foresee(recorder, *control, &control->value, err))
        return false;
    control->mask = control_bits(unit, counter) & reg_mask(control->reg);
    control->value &= control->mask;
    *ARRAY_APPEND(recorder->journal->entries, recorder->journal->entry_count) = gate;
    return true;
}

/* Closing a gate again would stop any counter that another program has since started behind it. The entries that
 * check for this come after those of the set-up, so that they are handled first when undoing. */
static bool watch_opened_gate(struct recorder *recorder, struct journal_entry entry, struct error *err)
{
    const uint64_t found = regmap_bits(&recorder->found, entry.canonical_reg);
    const uint64_t changed = (found ^ entry.ours.value) & entry.ours.mask;
    struct unit_register at;

    if (entry.is_counter || !changed || !register_identify(recorder->machine, entry.ours.reg, &at) ||
        at.role != REGISTER_GATE || at.shift)
        return true;
    const struct gate *gate = &at.pmu->unit->gates[at.index];

    for (uint64_t rest = at.instance->counters & ~at.instance->unreadable; rest; rest &= rest - 1) {
        const uint64_t opened = changed & (gate->kind == GATE_COUNTER_BITS ? entry.ours.value & BIT(lowest_bit(rest))
                                           : gate->kind == GATE_FREEZE     ? found & gate->bits
                                                                           : found & gate->frozen);
        const struct journal_entry watcher = { .ours = { entry.ours.reg, opened, entry.ours.value & opened },
                                               .old = entry.ours.value & opened,
                                               .canonical_reg = entry.canonical_reg,
                                               .shared = entry.shared };

        if (opened && !watch_counter(recorder, watcher, &at, lowest_bit(rest), err))
            return false;
    }
    return true;
}

/* The new entries, found by identity: `heads` has the first for each register, and `next` leads on. */
struct chains {
    struct journal_entry *entries;
    struct regmap heads;
    uint64_t *next;
};

static bool meet_entry(const struct chains *ours, const struct surveyed *run, const struct journal_entry *theirs,
                       struct error *err)
{
    uint64_t index = NO_INDEX;

    for (regmap_get(&ours->heads, theirs->canonical_reg, &index); index != NO_INDEX; index = ours->next[index]) {
        struct journal_entry *entry = &ours->entries[index];
        const uint64_t both = entry->ours.mask & theirs->ours.mask;

        if (!both || entry->run_bits || theirs->run_bits)
            continue;
        if (!(entry->shared || theirs->shared) || ((entry->ours.value ^ theirs->ours.value) & both))
            return error_set(err,
                             REMEDY("wait until it has ended ('msrstat stop' ends what was started), or count "
                                    "elsewhere; not even --force takes from another msrstat"),
                             "%s is held by %s", reg_name(entry->ours.reg).text, run_label(run).text);
        entry->old = (entry->old & ~both) | (theirs->old & both);
    }
    return true;
}

static bool meet_others(struct journal_entry *entries, size_t count, const struct survey *others, struct error *err)
{
    struct chains ours = { .entries = entries, .next = xcalloc(count, sizeof *ours.next) };
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        ours.next[i] = NO_INDEX;
        regmap_get(&ours.heads, entries[i].canonical_reg, &ours.next[i]);
        regmap_put(&ours.heads, entries[i].canonical_reg, i);
    }
    for (size_t i = 0; i < others->count; i++) {
        const struct surveyed *run = &others->runs[i];

        /* Backwards, so that the value which the other run found first is the one that we keep. */
        for (size_t left = run_stands(run) ? run->journal.entry_count : 0; ok && left; left--)
            ok = meet_entry(&ours, run, &run->journal.entries[left - 1], err);
    }
    regmap_free(&ours.heads);
    free(ours.next);
    return ok;
}

/* We may rely on bits that another run has written, such as an offcore register that already selects our event. An
 * entry in our own journal stops that run from restoring them while we count. */
static void adopt_guarded(struct recorder *recorder, const struct plan *plan, const struct journal *theirs)
{
    struct regmap set_by_them = { 0 };
    uint64_t index;

    for (size_t i = 0; i < theirs->entry_count; i++)
        if (!theirs->entries[i].run_bits)
            regmap_put(&set_by_them, theirs->entries[i].canonical_reg, i);
    for (size_t i = 0; i < plan->guard_count; i++) {
        const struct guard *guard = &plan->guards[i];
        const struct reg canonical_reg = canonical_reg_of(recorder->machine, &recorder->identities, guard->reg);

        if (regmap_has(&recorder->foreseen, canonical_reg) || !regmap_get(&set_by_them, canonical_reg, &index) ||
            theirs->entries[index].ours.mask != guard->mask || theirs->entries[index].ours.value != guard->value)
            continue;
        regmap_put(&recorder->foreseen, canonical_reg, guard->value);
        *ARRAY_APPEND(recorder->journal->entries, recorder->journal->entry_count) = (struct journal_entry){
            .ours = *guard, .old = theirs->entries[index].old, .canonical_reg = canonical_reg, .shared = true
        };
    }
    regmap_free(&set_by_them);
}

bool record_plan(struct journal *journal, const struct machine *machine, struct access *access, const struct plan *plan,
                 const struct survey *others, struct error *err)
{
    struct recorder recorder = { .journal = journal, .machine = machine, .access = access };
    const size_t before = journal->entry_count;
    bool ok = record_ops(&recorder, &plan->setup, true, err) && record_ops(&recorder, &plan->closing, true, err) &&
              record_ops(&recorder, &plan->setup, false, err);

    for (size_t i = before, end = journal->entry_count; ok && i < end; i++)
        ok = watch_opened_gate(&recorder, journal->entries[i], err);
    ok = ok && record_ops(&recorder, &plan->closing, false, err);
    for (size_t i = 0; ok && i < others->count; i++)
        if (run_stands(&others->runs[i]))
            adopt_guarded(&recorder, plan, &others->runs[i].journal);
    if (ok && others->count && journal->entry_count > before)
        ok = meet_others(&journal->entries[before], journal->entry_count - before, others, err);
    if (!ok)
        journal->entry_count = before;
    regmap_free(&recorder.identities);
    regmap_free(&recorder.found);
    regmap_free(&recorder.foreseen);
    return ok;
}
