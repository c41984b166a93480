#include "base/memory.h"
#include "base/text.h"
#include "cli/commands/options/shared.h"
#include "cli/formats/load.h"
#include "cli/formats/overwrite.h"
#include "cli/results/merge.h"
#include "cli/results/metrics/new_metrics.h"

#include <stdlib.h>
#include <string.h>

static bool load_all(struct result *result, const struct arguments *arguments, const struct machine *machine,
                     struct error *err)
{
    for (size_t i = 0; i < arguments->operand_count; i++) {
        struct result one;

        if (!result_load(&one, arguments->operands[i], machine, err)) {
            result_free(&one);
            return false;
        }
        if (!result_merge(result, &one, err)) {
            error_context(err, "%s", arguments->operands[i]);
            return false;
        }
    }
    return true;
}

static bool load_sparing_output(struct result *result, const struct arguments *arguments, const struct machine *machine,
                                struct error *err)
{
    char *output;
    const bool ok =
        output_path_from_arguments(arguments, &output, err) &&
        overwrite_spares_inputs(output, (const char *const *)arguments->operands, arguments->operand_count, err) &&
        load_all(result, arguments, machine, err) &&
        overwrite_spares_sibling(output, arguments->operands[0], result, err);

    free(output);
    return ok;
}

static bool add_groups(struct result *result, const char *list, const struct speller *speller, struct error *err)
{
    if (!speller)
        return error_set(err, REMEDY("name it with --model; a JSON result would say"),
                         "a group's events depend on the CPU, and the file does not say which it was");
    if (strchr(list, '/')) /* a path may hold commas */
        return result_add_group(result, list, speller, err);
    char *copy = xstrdup(list);
    bool ok = true;

    for (char *rest = copy; ok && rest;)
        ok = result_add_group(result, text_trim(strsep(&rest, ",")), speller, err);
    free(copy);
    return ok;
}

/* The groups come first, so that a --metric may name their metrics. */
static bool add_formulas(struct result *result, const struct arguments *arguments, const struct speller *speller,
                         struct error *err)
{
    struct group formulas = { .kind = GROUP_OF_OPTIONS };
    bool ok = true;

    for (size_t i = 0; ok && i < arguments->given_count; i++) {
        const struct argument *given = &arguments->given[i];

        if (text_equal(given->option->name, "metric"))
            ok = group_define_option(&formulas, given->value, err);
        else if (text_equal(given->option->name, "group"))
            ok = add_groups(result, given->value, speller, err);
    }
    ok = ok && result_add_metrics(result, &formulas, speller, err);
    group_free(&formulas);
    return ok;
}

/* `target` is the machine that the options name, or has no generation; then it becomes the result's own, if any. */
static bool add_metrics(struct result *result, const struct arguments *arguments, struct target *target,
                        struct error *err)
{
    const json_t *stored = result->origins[0].machine;

    if (!arguments_have(arguments, "metric") && !arguments_have(arguments, "group"))
        return true;
    if (!target->machine.generation && !stored)
        return add_formulas(result, arguments, NULL, err);
    if (!target->machine.generation && !machine_from_json(&target->machine, stored, err))
        return false;
    const struct speller speller = { .machine = &target->machine,
                                     .catalogue = catalogue_from_arguments(target, arguments, &result->notes, err),
                                     .force = true,
                                     .terse = true };
    const bool ok = speller.catalogue && add_formulas(result, arguments, &speller, err);

    catalogue_close(speller.catalogue);
    return ok;
}

static int report_main(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count == 0) {
        error_record(err, REMEDY("name one, as in 'msrstat report result.json'; '-' is standard input"),
                     "no result to report");
        return STATUS_TROUBLE;
    }
    const bool named = target_is_named(arguments);
    struct report *report = report_from_arguments(arguments, stdout, err);
    struct target target = { 0 };
    struct result result = { 0 };
    const bool ok = report && (!named || target_open(&target, arguments, err)) &&
                    load_sparing_output(&result, arguments, named ? &target.machine : NULL, err) &&
                    add_metrics(&result, arguments, &target, err) && report_finish(report, &result, err);

    result_free(&result);
    target_close(&target);
    report_close(report);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    OPTIONS_REPORT, OPTION_METRIC, OPTION_GROUP, OPTION_EVENTS_JSON, OPTIONS_MACHINE, { 0 },
};

const struct command report_command = {
    .name = "report",
    .summary = "print, convert, merge or plot stored results",
    .operands = "FILE...",
    .details = "Reads results and prints them in any format and scope, with new metrics over the\n"
               "events that were counted. Several files are merged as the ranks and hosts of one\n"
               "job: hardware that two of them counted is summed once.",
    .examples = "msrstat report --per-socket stream.json\n"
                "msrstat report --metric 'cpi=cycles/instructions' stream.json\n"
                "msrstat report -o stream.html stream.json\n"
                "msrstat report rank-*.json",
    .options = options,
    .run = report_main,
};
