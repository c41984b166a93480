#include "cli/measure/journal/restore.h"
#include "base/host.h"
#include "cli/commands/options/shared.h"
#include "cli/print/prose.h"

static int restore_main(const struct arguments *arguments, struct error *err)
{
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    struct notes done = { 0 };

    if (!output)
        return STATUS_TROUBLE;
    bool some_remain = false;
    int status = STATUS_TROUBLE;

    if (restore_dead_runs(arguments_have(arguments, OPT_DISCARD), &done, &some_remain, err))
        status = some_remain ? STATUS_FINDING : STATUS_OK;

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
