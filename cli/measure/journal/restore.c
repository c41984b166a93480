#include "cli/measure/journal/restore.h"

#include "arch/access/access.h"
#include "base/host.h"
#include "cli/measure/journal/claim.h"

static bool discard(const struct claim *claim, const struct surveyed *run, struct notes *done, struct error *err)
{
    if (!state_remove(&claim->state, journal_name(run->id).text, err))
        return false;
    notes_add(done, NOTE_INFO, "discarded", "discarded %s/%s", host_state_directory(), journal_name(run->id).text);
    return true;
}

/* Taking a turn has replayed every journal that can be replayed. This reports or discards the others. */
static bool settle(const struct claim *claim, bool discarding, struct notes *done, bool *some_remain, struct error *err)
{
    for (size_t i = 0; i < claim->notes->count; i++)
        if (!discarding || claim->notes->items[i].level == NOTE_INFO)
            notes_add_all(done, &(struct notes){ &claim->notes->items[i], 1 });
    for (size_t i = 0; i < claim->others.count; i++) {
        const struct surveyed *run = &claim->others.runs[i];

        if (run_stands(run))
            notes_add(done, NOTE_INFO, "left-alone", "%s is still counting, and is left alone", run_label(run).text);
        else if (run->state == RUN_OTHER_BOOT || (run->state == RUN_DEAD && run->journal.entry_count == 0))
            continue;
        else if (!discarding)
            *some_remain = true;
        else if (!discard(claim, run, done, err))
            return false;
    }
    if (claim->others.count == 0)
        notes_add(done, NOTE_INFO, "nothing-to-restore", "nothing to restore: %s holds no journal",
                  host_state_directory());
    return true;
}

bool restore_dead_runs(bool discarding, struct notes *done, bool *some_remain, struct error *err)
{
    struct access *access = access_new();
    struct notes notes = { 0 };
    struct claim claim;
    bool ok = false;

    if (claim_open(&claim, access, &notes, err)) {
        ok = claim_take_turn(&claim, PATIENCE_UNTIL_SIGNAL, err) && settle(&claim, discarding, done, some_remain, err);
        ok = claim_close(&claim, err) && ok;
    }
    notes_free(&notes);
    access_free(access);
    return ok;
}
