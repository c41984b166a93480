#include "cli/measure/journal/undo.h"

#include "arch/access/answer.h"
#include "arch/access/regmap.h"
#include "arch/pmu/canonical_reg.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    ATTEMPTS = 3
};

struct undoer {
    struct access *access;
    bool applied;
    struct regmap taken_over;  /* bits of controls that someone else has written since we did, or relies on */
    struct regmap relied_on;   /* by identity: bits that other runs have in their journals */
    struct regmap just_seen;   /* controls, as this undo left them */
    struct regmap unreachable; /* earlier entries that depend on these must wait too */
};

static void collect_relied_on(struct regmap *relied_on, const struct survey *others)
{
    for (size_t i = 0; i < others->count; i++) {
        const struct journal *journal = &others->runs[i].journal;

        for (size_t j = 0; run_stands(&others->runs[i]) && j < journal->entry_count; j++)
            regmap_add_bits(relied_on, journal->entries[j].canonical_reg, journal->entries[j].ours.mask);
    }
}

static bool write_back(struct undoer *undoer, struct reg reg, uint64_t value, uint64_t bits, struct error *err)
{
    uint64_t now = value;

    if (!access_write(undoer->access, reg, value, err) ||
        (fails_silently(reg) && !read_answer(undoer->access, reg, &now, err)))
        return false;
    return !((now ^ value) & bits) || access_blame_dropped_write(undoer->access, reg, value, now, err);
}

static bool undo_control(struct undoer *undoer, const struct journal_entry *entry, uint64_t spared, struct error *err)
{
    const struct guard *ours = &entry->ours;
    uint64_t bits = (entry->old ^ ours->value) & ours->mask & ~spared;
    uint64_t now;

    if (!bits)
        return true;
    if (!read_answer(undoer->access, ours->reg, &now, err))
        return false;
    now ^= (now ^ ours->value) & ours->mask & entry->blind;
    const uint64_t rewritten = (now ^ ours->value) & ours->mask;

    /* Where we only set bits, each is an enable and is restored on its own. Any other control that has changed now
     * belongs to another program, and is left alone. */
    if (ours->value == ours->mask)
        bits &= ~rewritten;
    else if (rewritten)
        bits = 0;
    /* If the owner of a borrowed counter has stopped it meanwhile, restoring must not restart it. */
    if (undoer->applied && rewritten && ours->value && ours->value != ours->mask)
        regmap_add_bits(&undoer->taken_over, ours->reg, ours->mask);
    if (bits &&
        !write_back(undoer, ours->reg, (now ^ bits) | (now & bits ? entry->release : 0), bits & ~entry->blind, err))
        return false;
    regmap_put(&undoer->just_seen, ours->reg, now ^ bits);
    return true;
}

static bool undo_counter(struct undoer *undoer, const struct journal_entry *entry, struct error *err)
{
    const struct guard *owner = &entry->owner;
    uint64_t control = 0, count;

    if (owner->mask && !regmap_get(&undoer->just_seen, owner->reg, &control) &&
        !read_answer(undoer->access, owner->reg, &control, err))
        return false;
    if ((control ^ owner->value) & owner->mask)
        return true;
    /* A counter that reads back another value may simply be running, so it is written once more and not checked. */
    if (write_back(undoer, entry->ours.reg, entry->old, entry->ours.mask, err) ||
        access_write(undoer->access, entry->ours.reg, entry->old, err))
        return true;
    /* Where every write is refused, as under lockdown, the counter never changed. */
    return read_answer(undoer->access, entry->ours.reg, &count, err) && count == entry->old;
}

static bool spare_gate_if_used(struct undoer *undoer, const struct journal_entry *entry, struct error *err)
{
    uint64_t control;

    if (!read_answer(undoer->access, entry->owner.reg, &control, err))
        return false;
    if ((control ^ entry->owner.value) & entry->owner.mask && control & entry->run_bits)
        regmap_add_bits(&undoer->taken_over, entry->ours.reg, entry->ours.mask);
    return true;
}

static bool attempt_entry(struct undoer *undoer, const struct journal_entry *entry, struct error *err)
{
    const uint64_t relied_on = regmap_bits(&undoer->relied_on, entry->canonical_reg);

    if (entry->run_bits)
        return !undoer->applied || spare_gate_if_used(undoer, entry, err);
    if (!entry->is_counter)
        return undo_control(undoer, entry, relied_on | regmap_bits(&undoer->taken_over, entry->ours.reg), err);
    return relied_on || undo_counter(undoer, entry, err);
}

static bool undo_entry(struct undoer *undoer, const struct journal_entry *entry, struct error *first_failure)
{
    if (regmap_bits(&undoer->unreachable, entry->ours.reg) ||
        regmap_bits(&undoer->unreachable, entry->owner.reg) & entry->owner.mask)
        return false;
    for (unsigned attempt = 1; attempt <= ATTEMPTS; attempt++) {
        struct error why = { 0 };

        if (attempt_entry(undoer, entry, &why))
            return true;
        if (attempt == ATTEMPTS && !error_is_set(first_failure))
            *first_failure = why;
    }
    regmap_add_bits(&undoer->unreachable, entry->ours.reg, UINT64_MAX);
    return false;
}

static bool undo_reachable(struct journal *journal, size_t keep, struct access *access, const struct survey *others,
                           struct error *failure)
{
    struct undoer undoer = { .access = access, .applied = journal->applied };
    const size_t count = journal->entry_count;
    bool *stays = xcalloc(count, sizeof *stays);

    collect_relied_on(&undoer.relied_on, others);
    for (size_t i = count; i > keep; i--)
        stays[i - 1] = !undo_entry(&undoer, &journal->entries[i - 1], failure);
    journal->entry_count = keep;
    for (size_t i = keep; i < count; i++)
        if (stays[i])
            journal->entries[journal->entry_count++] = journal->entries[i];
    free(stays);
    regmap_free(&undoer.taken_over);
    regmap_free(&undoer.relied_on);
    regmap_free(&undoer.just_seen);
    regmap_free(&undoer.unreachable);
    return journal->entry_count == keep;
}

static bool redirect_through(struct journal *journal, size_t keep, const struct cpuset *online, const struct cpu *cpu)
{
    bool any = false;

    for (size_t i = keep; i < journal->entry_count; i++) {
        struct journal_entry *entry = &journal->entries[i];
        struct reg reached;

        if (entry->ours.reg.space != SPACE_MSR || cpuset_has(online, (uint32_t)entry->ours.reg.device) ||
            !canonical_reg_reached(entry->canonical_reg, cpu, &reached))
            continue;
        entry->ours.reg.device = entry->owner.reg.device = cpu->id;
        any = true;
    }
    return any;
}

/* A shared unit keeps its settings when the CPU that wrote them goes offline, so another CPU must undo them. Returns
 * whether any entry was redirected. */
static bool redirect_from_offline_cpus(struct journal *journal, size_t keep, struct access *access)
{
    struct machine machine;
    struct error ignored = { 0 };
    struct cpu cpu;
    bool any = false;

    if (!machine_identify(&machine, access, &ignored))
        return false;
    CPUSET_FOR_EACH (id, &machine.online)
        if (machine_place_cpu(&machine, access, id, &cpu, &ignored))
            any = redirect_through(journal, keep, &machine.online, &cpu) || any;
    machine_free(&machine);
    return any;
}

bool undo_journal(struct journal *journal, size_t keep, struct access *access, const struct survey *others,
                  struct error *err)
{
    struct error failure = { 0 };
    bool undone = undo_reachable(journal, keep, access, others, &failure);

    if (!undone && redirect_from_offline_cpus(journal, keep, access)) {
        failure = (struct error){ 0 };
        undone = undo_reachable(journal, keep, access, others, &failure);
    }
    journal->applied = false;
    return undone || error_set(err, REMEDY("the journal is kept: when that is mended, run 'msrstat restore'"),
                               "not every register could be put back: %s", failure.cause);
}
