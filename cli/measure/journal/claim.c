#include "cli/measure/journal/claim.h"

#include "base/host.h"
#include "cli/measure/apply.h"
#include "cli/measure/journal/record.h"
#include "cli/measure/journal/undo.h"
#include "cli/measure/journal/zones.h"

#include <unistd.h>

bool claim_open(struct claim *claim, struct access *access, struct notes *notes, struct error *err)
{
    *claim = (struct claim){ .access = access, .notes = notes, .journal.pid = (uint64_t)getpid() };
    claim->journal.zones = zones_everywhere();
    if (!state_open(&claim->state, true, err))
        return false;
    boot_id_read(claim->journal.boot);
    if (state_enrol(&claim->state, &claim->id, err))
        return true;
    state_close(&claim->state);
    return false;
}

static bool is_empty(const struct journal *journal)
{
    return journal->entry_count == 0 && journal->holding_count == 0 && !journal->started;
}

static bool store_journal(const struct state *state, uint64_t id, const struct journal *journal, struct error *err)
{
    if (is_empty(journal))
        return state_remove(state, journal_name(id).text, err);
    json_t *json = journal_to_json(journal);
    const bool ok = state_store(state, journal_name(id).text, json, err);

    json_decref(json);
    return ok;
}

static bool store_own_journal(struct claim *claim, struct error *err)
{
    const bool is_new = !claim->has_file && !is_empty(&claim->journal);

    if (claim->has_file && is_empty(&claim->journal))
        claim->stale = !state_remove_stored(&claim->state, journal_name(claim->id).text, err);
    else
        claim->stale = (is_new && !state_announce(&claim->state, err)) ||
                       !store_journal(&claim->state, claim->id, &claim->journal, err);
    claim->has_file = !claim->stale && !is_empty(&claim->journal);
    return !claim->stale;
}

static bool undo_stored(struct claim *claim, uint64_t id, struct journal *journal, size_t keep, struct error *err)
{
    struct journal underway = *journal;

    /* If this process dies half way, the one that replays the journal must not mistake our undoing for another
     * program's writes. */
    underway.applied = false;
    const bool stored = !journal->applied || store_journal(&claim->state, id, &underway, err);

    return undo_journal(journal, keep, claim->access, &claim->others, err) && stored;
}

bool claim_undo_other(struct claim *claim, struct surveyed *run, struct error *err)
{
    run->state = RUN_DEAD;
    run->journal.started = false;
    run->journal.holding_count = 0;
    const bool undone = undo_stored(claim, run->id, &run->journal, 0, err);

    return store_journal(&claim->state, run->id, &run->journal, err) && undone;
}

static void clear_up_after(struct claim *claim, struct surveyed *run)
{
    struct error why = { 0 };

    if (run->state == RUN_DOUBTFUL)
        notes_add(claim->notes, NOTE_WARNING, "journal-doubtful",
                  "%s/%s was not replayed, since %s; check 'msrstat status', then run 'msrstat restore --discard'",
                  host_state_directory(), journal_name(run->id).text, run->doubt);
    else if (run->state == RUN_OTHER_BOOT && state_remove(&claim->state, journal_name(run->id).text, &why))
        notes_add(claim->notes, NOTE_INFO, "journal-other-boot",
                  "a journal from another boot was removed, not replayed");
    else if (run->state == RUN_DEAD && claim_undo_other(claim, run, &why))
        notes_add(claim->notes, NOTE_INFO, "leftovers-restored", "%s had died; its registers were put back",
                  run_label(run).text);
    if (error_is_set(&why))
        notes_add(claim->notes, NOTE_WARNING, "leftovers-remain", "%s has ended, and %s", run_label(run).text,
                  why.cause);
}

/* A run that had no neighbour can get one only when a new run starts, so until then the directory is not listed. */
static void look_for_neighbours(struct claim *claim)
{
    const uint64_t arrival = state_last_arrival(&claim->state);

    if (arrival && arrival == claim->alone_since && claim->others.count == 0)
        return;
    survey_neighbours(&claim->others, &claim->state, &claim->journal, claim->id, &claim->distant);
    claim->alone_since = claim->others.count == 0 && claim->has_turn ? arrival : 0;
}

static bool lock_and_survey(struct claim *claim, const struct cpuset *zones, bool common, enum patience patience,
                            struct error *err)
{
    claim->has_turn = state_lock(&claim->state, zones, common, patience, err);
    if (common)
        survey_take(&claim->others, &claim->state, claim->journal.boot, claim->id);
    else
        look_for_neighbours(claim);
    return claim->has_turn;
}

/* Adds the zones of the dead runs, and returns whether there are any. */
static bool add_zones_of_dead(struct cpuset *zones, const struct survey *survey)
{
    bool any = false;

    for (size_t i = 0; i < survey->count; i++)
        if (survey->runs[i].state == RUN_DEAD) {
            cpuset_unite(zones, &survey->runs[i].journal.zones);
            any = true;
        }
    return any;
}

bool claim_take_turn(struct claim *claim, enum patience patience, struct error *err)
{
    struct cpuset zones = claim->journal.zones;

    if (claim->has_turn)
        return true;
    for (bool common = !claim->has_had_turn;; common = true) {
        if (!lock_and_survey(claim, &zones, common, patience, err))
            return false;
        const uint32_t locked = cpuset_count(&zones);

        /* Undoing a dead run's journal needs the locks of its zones too, and the common lock. */
        if (!add_zones_of_dead(&zones, &claim->others) || (common && cpuset_count(&zones) == locked))
            break;
        state_unlock(&claim->state);
    }
    claim->has_had_turn = true;
    for (size_t i = 0; i < claim->others.count; i++)
        clear_up_after(claim, &claim->others.runs[i]);
    return true;
}

bool claim_end_turn(struct claim *claim, struct error *err)
{
    const bool ok = !claim->stale || store_own_journal(claim, err);

    if (claim->has_turn)
        state_unlock(&claim->state);
    claim->has_turn = false;
    return ok;
}

/* A write that changed only some bits must be undone too, so the value that was read back is journalled as ours. */
static void journal_partial_write(struct claim *claim, const struct applier *applier)
{
    const struct op *op = applier->stuck;

    for (size_t i = 0; op && i < claim->journal.entry_count; i++) {
        struct guard *ours = &claim->journal.entries[i].ours;

        if (reg_equal(ours->reg, op->reg) && ours->mask == (op->mask & ~op->strobes) &&
            ours->value == (op->value & ours->mask))
            ours->value = applier->found & ours->mask;
    }
}

/* Storing the journal again to mark it as applied matters only if the plan stops a counter or opens a gate. */
static bool stops_a_counter(const struct ops *ops)
{
    for (size_t i = 0; i < ops->count; i++) {
        const struct op *op = &ops->items[i];

        if (op->kind == OP_CONTROL && op->value == 0 && !op->shared && op->line == 0)
            return true;
    }
    return false;
}

static bool watches_a_gate(const struct journal *journal)
{
    for (size_t i = 0; i < journal->entry_count; i++)
        if (journal->entries[i].run_bits)
            return true;
    return false;
}

bool claim_apply(struct claim *claim, const struct machine *machine, const struct plan *plan, struct error *err)
{
    struct applier applier = { .access = claim->access, .notes = claim->notes };
    const size_t before = claim->journal.entry_count;

    claim->reads_zero = (struct reg){ 0 };
    claim->refused = (struct guard){ 0 };
    if (!record_plan(&claim->journal, machine, claim->access, plan, &claim->others, err))
        return false;
    if (!store_own_journal(claim, err)) {
        claim->journal.entry_count = before;
        return false;
    }
    const bool ok = apply_setup(&applier, plan, err);

    if (applier.stuck && applier.found == 0)
        claim->reads_zero = applier.stuck->reg;
    if (applier.failed)
        claim->refused = (struct guard){ .reg = applier.failed->reg,
                                         .mask = applier.failed->mask &
                                                 (applier.stuck ? applier.found ^ applier.stuck->value : UINT64_MAX) };
    if (ok && (stops_a_counter(&plan->setup) || watches_a_gate(&claim->journal)))
        claim->stale = claim->journal.applied = true;
    journal_partial_write(claim, &applier);
    return ok;
}

bool claim_apply_closing(struct claim *claim, const struct plan *plan, struct error *err)
{
    struct applier applier = { .access = claim->access, .notes = claim->notes };
    const bool ok = apply_ops(&applier, &plan->closing, err);

    journal_partial_write(claim, &applier);
    return ok;
}

static bool undoes_switches(const struct journal *journal, size_t keep)
{
    for (size_t i = keep; i < journal->entry_count; i++)
        if (journal->entries[i].ours.reg.space == SPACE_SETTING)
            return true;
    return false;
}

bool claim_undo(struct claim *claim, size_t keep, struct error *err)
{
    if (claim->journal.entry_count <= keep)
        return true;
    /* If the lock cannot be had, restoring without it is better than not restoring. */
    const bool in_turn = claim->has_turn || lock_and_survey(claim, &claim->journal.zones,
                                                            undoes_switches(&claim->journal, keep), PATIENCE_FULL, err);

    claim->stale = true;
    return undo_stored(claim, claim->id, &claim->journal, keep, err) && in_turn;
}

static bool give_everything_up(struct claim *claim, struct error *err)
{
    const bool undone = claim_undo(claim, 0, err);

    claim->stale = claim->stale || claim->journal.holding_count;
    claim->journal.holding_count = 0;
    return claim_end_turn(claim, err) && undone;
}

/* The guardian cannot report a failure, so it leaves the journal for the next run to replay. */
static void rescue(void *context)
{
    struct claim *claim = context;
    struct error ignored = { 0 };
    json_t *json = state_load(&claim->state, journal_name(claim->id).text, &ignored);

    if (json && journal_from_json(&claim->journal, json, &ignored) && !claim->journal.started)
        give_everything_up(claim, &ignored);
    claim_end_turn(claim, &ignored);
    if (claim->launcher)
        launcher_kill_descendants(claim->launcher);
}

bool claim_guard(struct claim *claim, const struct launcher *launcher, struct error *err)
{
    claim->launcher = launcher;
    return guardian_start(&claim->guardian, rescue, claim, err);
}

bool claim_leave_standing(struct claim *claim, struct error *err)
{
    claim->journal.started = true;
    claim->journal.started = store_own_journal(claim, err);
    return claim->journal.started;
}

bool claim_close(struct claim *claim, struct error *err)
{
    const bool ok = claim->journal.started ? claim_end_turn(claim, err) : give_everything_up(claim, err);

    guardian_dismiss(&claim->guardian);
    survey_free(&claim->others);
    regmap_free(&claim->distant);
    journal_free(&claim->journal);
    state_close(&claim->state);
    return ok;
}
