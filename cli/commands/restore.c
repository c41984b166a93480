#include "arch/access/access.h"
#include "base/host.h"
#include "cli/commands/options/shared.h"
#include "cli/measure/journal/claim.h"
#include "cli/print/prose.h"

static bool discard(const struct claim *claim, const struct surveyed *run, struct notes *done, struct error *err)
{
    if (!state_remove(&claim->state, journal_name(run->id).text, err))
        return false;
    notes_add(done, NOTE_INFO, "discarded", "discarded %s/%s", host_state_directory(), journal_name(run->id).text);
    return true;
}

/* Taking a turn has replayed what could be; this deals with the rest. */
static int settle(const struct claim *claim, bool discarding, struct notes *done, struct error *err)
{
    int status = STATUS_OK;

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
            status = STATUS_FINDING;
        else if (!discard(claim, run, done, err))
            return STATUS_TROUBLE;
    }
    if (claim->others.count == 0)
        notes_add(done, NOTE_INFO, "nothing-to-restore", "nothing to restore: %s holds no journal",
                  host_state_directory());
    return status;
}

static int restore(bool discarding, struct notes *done, struct error *err)
{
    struct access *access = access_new();
    struct notes notes = { 0 };
    struct claim claim;
    int status = STATUS_TROUBLE;

    if (claim_open(&claim, access, &notes, err)) {
        if (claim_take_turn(&claim, PATIENCE_UNTIL_SIGNAL, err))
            status = settle(&claim, discarding, done, err);
        if (!claim_close(&claim, err))
            status = STATUS_TROUBLE;
    }
    notes_free(&notes);
    access_free(access);
    return status;
}

static int restore_main(const struct arguments *arguments, struct error *err)
{
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    struct notes done = { 0 };

    if (!output)
        return STATUS_TROUBLE;
    int status = restore(arguments_have(arguments, OPT_DISCARD), &done, err);

    if (done.count || status != STATUS_TROUBLE) {
        FILE *out = output_stream(output, err);

        if (host_simulation())
            notes_add(&done, NOTE_INFO, "simulated", "this is the simulated machine %s", host_simulation());
        if (out)
            notes_print_as(&done, format, out);
        if (!out || !output_commit(output, err))
            status = STATUS_TROUBLE;
    }
    notes_free(&done);
    output_close(output);
    return status;
}

static const struct option_spec options[] = {
    { OPT_DISCARD, 0, NULL, "remove the journals that cannot be replayed", false },
    OPTIONS_TABLE,
    { 0 },
};

const struct command restore_command = {
    .name = "restore",
    .summary = "put back what a dead run left in the registers",
    .details = "Replays the journal of each run that died together with its guardian, as the\n"
               "next run would. Live runs are left alone. A journal that is torn, of another\n"
               "boot or another user's is never replayed.\n"
               "\n"
               "It exits with 1 if a journal remains that it could not replay.",
    .examples = "sudo msrstat restore",
    .options = options,
    .follows_start = true,
    .run = restore_main,
};
