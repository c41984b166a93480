/* The commands that read a started set-up: `read`, and `stop`, which then ends it. */
#include "arch/access/access.h"
#include "base/text.h"
#include "cli/commands/options/counting.h"
#include "cli/measure/steps/steps.h"

/* Start with { 0 }. */
struct reader {
    struct access *access;
    struct setup setup;
    struct checkpoint snapshot;
    struct report *report;
};

static void reader_free(struct reader *reader)
{
    report_close(reader->report);
    checkpoint_free(&reader->snapshot);
    setup_free(&reader->setup);
    access_free(reader->access);
}

static bool load_snapshot(struct reader *reader, const char *path, struct error *err)
{
    json_t *json = json_read_file(path, SNAPSHOT_FILE_LIMIT, err);

    if (!json)
        return false;
    const bool ok = checkpoint_from_json(&reader->snapshot, &reader->setup, json, err);

    if (!ok)
        error_context(err, "%s", path);
    json_decref(json);
    return ok;
}

/* Since --since, or else since the start. */
static bool take_counts(struct reader *reader, const struct arguments *arguments, struct error *err)
{
    const char *since = arguments_value(arguments, OPT_SINCE);

    if (!steps_find(&reader->setup, err) || (since && !load_snapshot(reader, since, err)))
        return false;
    if (!since)
        checkpoint_begin(&reader->snapshot, &reader->setup);
    reader->report = report_from_arguments(arguments, false, err);
    if (reader->report)
        steps_count(&reader->setup, reader->access, &reader->snapshot);
    return reader->report != NULL;
}

static int report_counts(const struct reader *reader, struct error *err)
{
    if (!report_finish(reader->report, &reader->setup.result, err))
        return STATUS_TROUBLE;
    return check_counts(&reader->setup.result, err) ? STATUS_OK : STATUS_FINDING;
}

static bool write_snapshot(const struct reader *reader, struct output *output, struct error *err)
{
    FILE *out = output_stream(output, err);

    if (!out)
        return false;
    json_print_new(checkpoint_to_json(&reader->snapshot, &reader->setup), JSON_INDENT(1), out);
    return output_commit(output, err);
}

/* `notes` from `first` on are those that taking it added. */
static int judge_snapshot(const struct notes *notes, size_t first, struct error *err)
{
    if (notes->count == first)
        return STATUS_OK;
    error_record(err, REMEDY("the other readings are good; stop and start again for this one"),
                 "the snapshot lacks a reading: %s", notes->items[first].text);
    return STATUS_FINDING;
}

static bool has_scope(const struct arguments *arguments)
{
    return arguments_have(arguments, OPT_NO_AGGR) || arguments_have(arguments, OPT_PER_CORE) ||
           arguments_have(arguments, OPT_PER_SOCKET) || arguments_have(arguments, OPT_PER_NUMA);
}

static int take_snapshot(struct reader *reader, const struct arguments *arguments, struct error *err)
{
    if (has_scope(arguments)) {
        error_record(err, REMEDY("for counts, add --since SNAPSHOT, or --format text for those since the start"),
                     "a snapshot holds every counter, and has no scope");
        return STATUS_TROUBLE;
    }
    struct output *output = steps_find(&reader->setup, err) ? output_from_arguments(arguments, err) : NULL;
    int status = STATUS_TROUBLE;

    if (output) {
        const size_t earlier_notes = reader->setup.result.notes.count;

        steps_snapshot(&reader->setup, reader->access, &reader->snapshot);
        if (write_snapshot(reader, output, err))
            status = judge_snapshot(&reader->setup.result.notes, earlier_notes, err);
    }
    output_close(output);
    return status;
}

static int read_main(const struct arguments *arguments, struct error *err)
{
    static const char *const formats[] = { "json", "text", "csv", "jsonl", "html", "prom", NULL };
    size_t format;

    if (!format_from_arguments(arguments, formats, &format, err))
        return STATUS_TROUBLE;
    struct reader reader = { .access = access_new() };
    int status = STATUS_TROUBLE;

    if (text_equal(formats[format], "json") && !arguments_have(arguments, OPT_SINCE))
        status = take_snapshot(&reader, arguments, err);
    else if (take_counts(&reader, arguments, err))
        status = report_counts(&reader, err);
    reader_free(&reader);
    return status;
}

/* That the registers are not back matters more than a spoilt count, which the report has told of. */
static bool undo_setup(struct reader *reader, struct error *err)
{
    struct error why = { 0 };
    const bool undone = steps_stop(reader->access, &reader->setup.result.notes, &why);

    if (!undone)
        *err = why;
    return undone;
}

static int stop_main(const struct arguments *arguments, struct error *err)
{
    struct reader reader = { .access = access_new() };
    const bool quiet = arguments_have(arguments, OPT_QUIET);
    int status = STATUS_TROUBLE;

    if (arguments_exclusive(arguments, OPT_QUIET, OPT_SINCE, err) &&
        arguments_exclusive(arguments, OPT_QUIET, OPT_OUTPUT, err) && (quiet || take_counts(&reader, arguments, err))) {
        status = quiet ? STATUS_OK : report_counts(&reader, err);
        if (status == STATUS_TROUBLE)
            error_remedy(err, "the counters are still running: give 'msrstat stop' another output, or --quiet");
        else if (!undo_setup(&reader, err))
            status = STATUS_TROUBLE;
    }
    reader_free(&reader);
    return status;
}

static const struct option_spec read_options[] = {
    { OPT_SINCE, 0, "SNAPSHOT", "report what was counted since that snapshot", false },
    OPTIONS_REPORT,
    { 0 },
};

const struct command read_command = {
    .name = "read",
    .summary = "take a snapshot of started counters, or count since one",
    .details = "Writes a snapshot, in JSON, of the counters that 'msrstat start' set up. With\n"
               "--since it reports the counts and metrics since an earlier one; in another\n"
               "format and without --since, those since the start. It writes no register.\n"
               "\n"
               "It exits with 1 if a count is spoilt, as by another user of its counter.",
    .examples = "sudo msrstat read -o before.json\n"
                "sudo msrstat read --since before.json --per-socket\n"
                "sudo msrstat read --format text",
    .options = read_options,
    .follows_start = true,
    .run = read_main,
};

static const struct option_spec stop_options[] = {
    { OPT_SINCE, 0, "SNAPSHOT", "report what was counted since that snapshot, not since the start", false },
    { OPT_QUIET, 'q', NULL, "report nothing", false },
    OPTIONS_REPORT,
    { 0 },
};

const struct command stop_command = {
    .name = "stop",
    .summary = "report on started counters, and put the registers back",
    .details = "Reports what was counted since 'msrstat start', and undoes its set-up. If the\n"
               "report cannot be written, the counters run on.\n"
               "\n"
               "It exits with 1 if a count is spoilt, as by another user of its counter.",
    .examples = "sudo msrstat stop\n"
                "sudo msrstat stop --quiet",
    .options = stop_options,
    .follows_start = true,
    .run = stop_main,
};
