#include "cli/commands/options/counting.h"
#include "cli/measure/steps/steps.h"
#include "cli/print/prose.h"
#include "cli/results/values/findings.h"

#include <string.h>

static bool print_started(const struct result *result, enum table_format format, struct output *output,
                          struct error *err)
{
    FILE *out = output_stream(output, err);
    const char *cpus = result->origins->cpus;
    struct notes notes = { 0 };

    if (!out)
        return false;
    notes_add(&notes, NOTE_INFO, "started", "counting on %s %s%s, until 'msrstat stop'",
              strpbrk(cpus, ",-") ? "CPUs" : "CPU", cpus, result->simulation ? " of a simulated machine" : "");
    notes_add_all(&notes, &result->notes);
    findings_in_events(&notes, result);
    notes_print_as(&notes, format, out);
    notes_free(&notes);
    return output_commit(output, err);
}

static int start_main(const struct arguments *arguments, struct error *err)
{
    const struct settings settings = { .pause_watchdog = arguments_have(arguments, OPT_PAUSE_WATCHDOG) };
    struct opened_machine opened = { 0 };
    struct measurement_spec spec = { 0 };
    struct result result = { 0 };
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    const bool started = output && check_cpus_apply(arguments, err) && machine_open(&opened, arguments, err) &&
                         spec_from_arguments(&spec, &opened, arguments, err) &&
                         steps_start(&spec, settings, &result, err);
    const bool ok = started && print_started(&result, format, output, err);

    if (started && !ok)
        error_remedy(err, "the counters are running all the same, until 'msrstat stop'");
    output_close(output);
    result_free(&result);
    spec_free(&spec);
    machine_close(&opened);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    OPTIONS_SELECTION, OPTIONS_RECIPE, OPTION_PAUSE_WATCHDOG, OPTION_PREFETCH, OPTIONS_TABLE, { 0 },
};

const struct command start_command = {
    .name = "start",
    .summary = "program the counters and leave them running",
    .details = "Counts around something that is already running: 'msrstat read' takes snapshots\n"
               "and counts between them, and 'msrstat stop' puts the registers back. Until then\n"
               "a process named msr-poller reads the counters before they can wrap. One set-up\n"
               "can stand at a time.",
    .examples = "sudo msrstat start -a -g mem\n"
                "sudo msrstat start --recipe uncore.sh",
    .options = options,
    .follows_start = true,
    .run = start_main,
};
