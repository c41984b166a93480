#include "cli/commands/options/shared.h"
#include "cli/commands/status/formats.h"

static bool show(struct opened_machine *opened, const struct arguments *arguments, enum table_format format,
                 struct output *output, struct error *err)
{
    struct status_report report = { 0 };
    struct catalogue *catalogue = catalogue_from_arguments(opened, arguments, &report.notes, err);
    const bool taken = catalogue && status_take(&report, &opened->machine, opened->access, catalogue,
                                                arguments_value(arguments, OPT_CPUS), err);
    FILE *out = taken ? output_stream(output, err) : NULL;

    if (out)
        status_print(&report, arguments_have(arguments, OPT_FREE), format, out);
    status_report_free(&report);
    catalogue_close(catalogue);
    return out && output_commit(output, err);
}

static int status_main(const struct arguments *arguments, struct error *err)
{
    struct opened_machine opened = { 0 };
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    const bool ok = output && machine_open(&opened, arguments, err) && show(&opened, arguments, format, output, err);

    machine_close(&opened);
    output_close(output);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    { OPT_CPUS, 'C', "CPUS", "only these CPUs, and the units that they share", false },
    { OPT_FREE, 0, NULL, "list the free counters too", false },
    OPTION_EVENTS_JSON,
    OPTIONS_TABLE,
    { 0 },
};

const struct command status_command = {
    .name = "status",
    .summary = "show what every counter is set to, and by whom",
    .details = "It only reads. The owner is certain for msrstat's own runs, and a guess for the\n"
               "others. Beside a running perf stat, it shows what perf really programmed.",
    .examples = "sudo msrstat status\n"
                "sudo msrstat status -C 2 --free\n"
                "sudo perf stat -a -e r1c7 -- msrstat status -C 0",
    .options = options,
    .follows_start = true,
    .run = status_main,
};
