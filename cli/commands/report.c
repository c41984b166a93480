#include "base/memory.h"
#include "cli/commands/options/metrics.h"
#include "cli/formats/load.h"
#include "cli/formats/overwrite.h"
#include "cli/results/merge.h"

#include <stdlib.h>

/* A file that has intervals, and how its counts are numbered in the merged result. */
struct input {
    struct timeline_file *timeline;
    struct renumbering renumbering;
};

struct reporting {
    struct sink live; /* first, so that take_live finds the rest */
    const struct arguments *arguments;
    struct opened_machine opened;
    struct report *report;
    struct result loaded, merged;
    struct input *inputs;
    size_t input_count;
    bool has_taken_live;
    struct error *err;
};

/* The intervals of a pipe come before its end, so the metrics are added to what it said of itself at its start. */
static bool take_live(struct sink *sink, const struct result *result, const struct frame *frame)
{
    struct reporting *reporting = (struct reporting *)sink;
    struct sink *next = report_sink(reporting->report);

    if (!reporting->has_taken_live &&
        !metrics_from_arguments(&reporting->loaded, reporting->arguments, &reporting->opened, reporting->err))
        return false;
    reporting->has_taken_live = true;
    return next->take(next, result, frame);
}

static bool load_input(struct reporting *reporting, const char *path, struct error *err)
{
    const struct arguments *arguments = reporting->arguments;
    struct input *input = ARRAY_APPEND(reporting->inputs, reporting->input_count);

    if (!timeline_file_load(&input->timeline, &reporting->loaded, path,
                            machine_is_named(arguments) ? &reporting->opened.machine : NULL,
                            arguments->operand_count == 1 ? &reporting->live : NULL, err))
        return false;
    if (result_merge(&reporting->merged, &reporting->loaded, &input->renumbering, err))
        return true;
    error_context(err, "%s", path);
    return false;
}

/* Before the inputs are loaded, and after: `merged` is then their result. */
static bool outputs_spare_results(const struct arguments *arguments, const struct result *merged, struct error *err)
{
    size_t count;
    const char **patterns = arguments_values(arguments, OPT_OUTPUT, &count);
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        char *output;

        ok = output_path_of(patterns[i], &output, err) &&
             (merged ? overwrite_spares_sibling(output, arguments->operands[0], merged, err)
                     : overwrite_spares_inputs(output, (const char *const *)arguments->operands,
                                               arguments->operand_count, err));
        free(output);
    }
    free(patterns);
    return ok;
}

static bool report_inputs(struct reporting *reporting, struct error *err)
{
    const struct arguments *arguments = reporting->arguments;
    bool ok = (!machine_is_named(arguments) || machine_open(&reporting->opened, arguments, err)) &&
              outputs_spare_results(arguments, NULL, err);

    for (size_t i = 0; ok && i < arguments->operand_count; i++)
        ok = load_input(reporting, arguments->operands[i], err);
    ok = ok && outputs_spare_results(arguments, &reporting->merged, err) &&
         metrics_from_arguments(&reporting->merged, arguments, &reporting->opened, err);
    for (const struct input *input = reporting->inputs; ok && input < reporting->inputs + reporting->input_count;
         input++)
        ok = !input->timeline || timeline_file_replay(input->timeline, &reporting->merged, &input->renumbering,
                                                      report_sink(reporting->report), err);
    return ok && report_finish(reporting->report, &reporting->merged, err);
}

static int report_main(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count == 0) {
        error_record(err, REMEDY("name one, as in 'msrstat report result.json'; '-' is standard input"),
                     "no result to report");
        return STATUS_TROUBLE;
    }
    struct reporting reporting = { .live.take = take_live,
                                   .arguments = arguments,
                                   .err = err,
                                   .report = report_from_arguments(arguments, false, err) };
    const bool ok = reporting.report && report_inputs(&reporting, err);

    for (size_t i = 0; i < reporting.input_count; i++) {
        timeline_file_close(reporting.inputs[i].timeline);
        renumbering_free(&reporting.inputs[i].renumbering);
    }
    free(reporting.inputs);
    report_close(reporting.report);
    result_free(&reporting.loaded);
    result_free(&reporting.merged);
    machine_close(&reporting.opened);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    OPTIONS_REPORT, OPTION_METRIC,      OPTION_GROUP,    OPTION_METRICS,
    OPTION_TOPDOWN, OPTION_EVENTS_JSON, OPTIONS_MACHINE, { 0 },
};

const struct command report_command = {
    .name = "report",
    .summary = "print, convert, merge or plot stored results",
    .operands = "FILE...",
    .details = "Reads results and prints them in any format and scope, with new metrics over the\n"
               "events that were counted. Several files are merged as the ranks and hosts of one\n"
               "job: hardware that two of them counted is summed once. It also reads the output\n"
               "of perf stat, LIKWID, PCM and turbostat; FILE#2 is the second run in a file.",
    .examples = "msrstat report --per-socket stream.json\n"
                "msrstat report --metric 'cpi=cycles/instructions' stream.json\n"
                "msrstat report -o stream.html stream.json\n"
                "msrstat report rank-*.json",
    .options = options,
    .run = report_main,
};
