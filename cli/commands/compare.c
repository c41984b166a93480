#include "base/text.h"
#include "cli/commands/options/metrics.h"
#include "cli/compare/gate.h"
#include "cli/compare/machine.h"
#include "cli/compare/page.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/formats/load.h"
#include "cli/formats/overwrite.h"
#include "cli/print/output.h"

#include <stdlib.h>

enum {
    AS_PAGE = TABLE_JSON + 1
};

static const char *const formats[] = {
    [TABLE_TEXT] = "text", [TABLE_CSV] = "csv", [TABLE_JSON] = "json", [AS_PAGE] = "html", NULL
};

struct inputs {
    struct result results[SIDES];
    struct opened_machine opened; /* has no generation if the CPU is not known */
    struct speller speller;
    struct notes notes;
    struct regression_gate gate;
};

static bool find_machine(struct inputs *inputs, const struct arguments *arguments, struct error *err)
{
    struct machine *machine = &inputs->opened.machine;

    if (arguments_have(arguments, OPT_BY_NAME))
        return true;
    if (!compared_machine(machine, inputs->results, arguments->operands, err))
        return false;
    if (!machine->generation)
        return true;
    inputs->speller =
        (struct speller){ .machine = machine,
                          .catalogue = catalogue_from_arguments(&inputs->opened, arguments, &inputs->notes, err),
                          .force = true,
                          .terse = true };
    return inputs->speller.catalogue != NULL;
}

/* Results that are paired by name may be of different CPUs, so each then takes a group for its own. */
static bool add_metrics(struct inputs *inputs, const struct arguments *arguments, unsigned side, struct error *err)
{
    struct result *result = &inputs->results[side];
    struct opened_machine own = { 0 }, *opened = inputs->opened.machine.generation ? &inputs->opened : &own;

    if (metrics_are_asked_for(arguments) && opened->machine.generation && !result->origins->machine)
        foreign_describe_events(result, &opened->machine);
    const bool ok = metrics_from_arguments(result, arguments, opened, err);

    if (!ok)
        error_context(err, "%s", arguments->operands[side]);
    machine_close(&own);
    return ok;
}

static bool spares_inputs(const struct arguments *arguments, struct error *err)
{
    char *output;
    const bool ok = output_path_of(arguments_value(arguments, OPT_OUTPUT), &output, err) &&
                    overwrite_spares_inputs(output, (const char *const *)arguments->operands, SIDES, err);

    free(output);
    return ok;
}

static bool load_inputs(struct inputs *inputs, const struct arguments *arguments, struct error *err)
{
    const bool named = machine_is_named(arguments);

    if (arguments->operand_count != SIDES)
        return error_set(err, REMEDY("as in 'msrstat compare ours.json perf.txt'; '-' is standard input"),
                         "compare takes two files, not %zu", arguments->operand_count);
    if (text_equal(arguments->operands[SIDE_A], "-") && text_equal(arguments->operands[SIDE_B], "-"))
        return error_set(err, REMEDY("save one of them to a file"), "only one side can be standard input");
    return spares_inputs(arguments, err) && arguments_exclusive(arguments, OPT_BY_NAME, OPT_MODEL, err) &&
           arguments_exclusive(arguments, OPT_BY_NAME, OPT_MACHINE, err) &&
           (!named || machine_open(&inputs->opened, arguments, err)) &&
           result_load(&inputs->results[SIDE_A], arguments->operands[SIDE_A], NULL, err) &&
           result_load(&inputs->results[SIDE_B], arguments->operands[SIDE_B], NULL, err) &&
           find_machine(inputs, arguments, err) && add_metrics(inputs, arguments, SIDE_A, err) &&
           add_metrics(inputs, arguments, SIDE_B, err);
}

/* With a gate, its conditions alone decide. */
static int status_of(const struct comparison *comparison, struct error *err)
{
    if (comparison->gate != GATE_NONE)
        return comparison->gate == GATE_REGRESSED ? STATUS_FINDING : STATUS_OK;
    if (!comparison_check(comparison, err))
        return STATUS_TROUBLE;
    return comparison_differs(comparison) ? STATUS_FINDING : STATUS_OK;
}

static int compare_inputs(const struct inputs *inputs, const struct arguments *arguments,
                          struct compare_options *options, size_t format, struct output *output, struct error *err)
{
    const struct speller *speller = inputs->speller.catalogue ? &inputs->speller : NULL;
    FILE *out = output_stream(output, err);
    struct comparison comparison;

    if (!out)
        return STATUS_TROUBLE;
    for (unsigned side = 0; side < SIDES; side++)
        options->sides[side] =
            (struct compared){ .title = arguments->operands[side],
                               .result = &inputs->results[side],
                               .speller = speller,
                               .knows_topology = speller && speller->machine->origin != MACHINE_NOMINAL };
    comparison_make(&comparison, options);
    notes_add_all(&comparison.notes, &inputs->notes);
    const bool decided = !inputs->gate.count || gate_apply(&inputs->gate, &comparison, options, err);

    if (format == AS_PAGE)
        comparison_print_as_page(&comparison, out);
    else
        comparison_print(&comparison, (enum table_format)format, out);
    const int status = output_commit(output, err) && decided ? status_of(&comparison, err) : STATUS_TROUBLE;

    comparison_free(&comparison);
    return status;
}

static bool read_options(struct compare_options *options, struct regression_gate *gate,
                         const struct arguments *arguments, struct error *err)
{
    const struct text_list conditions = values_of(arguments, OPT_FAIL_IF);
    bool ok = scope_from_arguments(arguments, &options->scope, err) &&
              tolerance_from_arguments(arguments, &options->tolerance, err) &&
              basis_from_arguments(arguments, &options->basis, err);

    for (size_t i = 0; ok && i < conditions.count; i++)
        ok = gate_parse(gate, conditions.items[i], err);
    options->time = conditions.count > 0;
    options->metrics = conditions.count > 0 || metrics_are_asked_for(arguments);
    free(conditions.items);
    return ok;
}

static int compare_main(const struct arguments *arguments, struct error *err)
{
    struct compare_options options = { .independent = true };
    struct inputs inputs = { 0 };
    struct output *output = NULL;
    int status = STATUS_TROUBLE;
    size_t format = TABLE_TEXT;

    if (read_options(&options, &inputs.gate, arguments, err) && format_from_arguments(arguments, formats, &format, err))
        output = output_from_arguments(arguments, err);
    if (output && load_inputs(&inputs, arguments, err))
        status = compare_inputs(&inputs, arguments, &options, format, output, err);
    catalogue_close(inputs.speller.catalogue);
    notes_free(&inputs.notes);
    gate_free(&inputs.gate);
    result_free(&inputs.results[SIDE_A]);
    result_free(&inputs.results[SIDE_B]);
    machine_close(&inputs.opened);
    output_close(output);
    return status;
}

static const struct option_spec options[] = {
    OPTION_TOLERANCE,
    { OPT_BASIS, 0, "BASIS", "judge by count or by rate, whatever the files suggest (auto)", false },
    { OPT_FAIL_IF, 0, "CONDITIONS", "exit 1 only on such a change from A to B: 'ipc<-3%,time>+2%'", true },
    OPTION_GROUP,
    OPTION_METRICS,
    OPTION_METRIC,
    OPTIONS_MACHINE,
    { OPT_BY_NAME, 0, NULL, "pair events by name, as for results of different CPUs", false },
    OPTION_EVENTS_JSON,
    { OPT_NO_AGGR, 'A', NULL, "compare each CPU, socket and box that both files have", false },
    { OPT_PER_SOCKET, 0, NULL, "compare each socket", false },
    { OPT_PER_NUMA, 0, NULL, "compare each NUMA node", false },
    OPTION_FORMAT("text, csv, json or html"),
    OPTION_OUTPUT,
    { 0 },
};

const struct command compare_command = {
    .name = "compare",
    .summary = "set two results side by side, and say why they differ",
    .operands = "A B",
    .details = "Reads results of msrstat, perf stat or likwid-perfctr, pairs their events by\n"
               "what they program, and brings them to the same units, CPUs and boxes. Where the\n"
               "files prove a cause for a difference, it names it. Windows of time that differ\n"
               "in length are compared by rate. With repeats on both sides, it tells whether a\n"
               "change is significant.\n"
               "\n"
               "It exits with 1 if two values differ by more than the tolerance or a side\n"
               "counted the wrong event, and with 2 if nothing could be compared or a count is\n"
               "disturbed or overflowed. With --fail-if, it exits with 1 if a condition is met,\n"
               "and with 2 if one cannot be judged.",
    .examples = "msrstat compare ours.json perf.txt\n"
                "msrstat compare --model genoa likwid.txt perf.csv\n"
                "msrstat compare --tolerance 0.5 -A before.json after.json\n"
                "msrstat compare --fail-if 'ipc<-3%,time>+2%' old.json new.json",
    .options = options,
    .run = compare_main,
};
