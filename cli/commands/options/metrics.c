#include "cli/commands/options/metrics.h"

#include "arch/metrics/tree.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/results/metrics/new_metrics.h"

#include <stdlib.h>
#include <string.h>

bool vendor_request_from_arguments(struct vendor_request *request, const struct arguments *arguments, struct error *err)
{
    const struct text_list lists = values_of(arguments, OPT_METRICS);
    const char *depth = arguments_value(arguments, OPT_TOPDOWN);
    const bool descends = depth && text_equal_any_case(depth, "auto");
    uint64_t levels = descends ? DEEPEST_AUTO_LEVEL : 0;
    const bool ok = !depth || descends || (text_to_number(depth, &levels) && levels >= 1 && levels <= DEEPEST_LEVEL);

    *request = (struct vendor_request){ lists.items, lists.count, (unsigned)levels, descends };
    return ok || error_set(err, REMEDY("write --topdown auto, or a level as in --topdown 2"),
                           "--topdown takes auto or a level from 1 to %d, not '%.80s'", DEEPEST_LEVEL, depth);
}

static bool refuse_unknown_cpu(const char *whose, struct error *err)
{
    return error_set(err, REMEDY("name it with --model; a JSON result would say"),
                     "%s events depend on the CPU, and the file does not say which it was", whose);
}

static bool add_vendor_metrics(struct result *result, const struct arguments *arguments, const struct speller *speller,
                               struct error *err)
{
    struct vendor_request request;
    const bool ok = vendor_request_from_arguments(&request, arguments, err) &&
                    (request.list_count + request.levels == 0 ||
                     (speller ? result_add_vendor_metrics(result, &request, speller, err)
                              : refuse_unknown_cpu("a vendor's metrics'", err)));

    free(request.lists);
    return ok;
}

static bool add_groups(struct result *result, const char *list, const struct speller *speller, struct error *err)
{
    if (!speller)
        return refuse_unknown_cpu("a group's", err);
    if (strchr(list, '/')) /* a path may hold commas */
        return result_add_group(result, list, speller, err);
    char *copy = xstrdup(list);
    bool ok = true;

    for (char *rest = copy; ok && rest;)
        ok = result_add_group(result, text_trim(strsep(&rest, ",")), speller, err);
    free(copy);
    return ok;
}

/* The groups and the vendor's metrics come first, so that a --metric may name their metrics. */
static bool add_formulas(struct result *result, const struct arguments *arguments, const struct speller *speller,
                         struct error *err)
{
    struct group formulas = { .kind = GROUP_OF_OPTIONS };
    bool ok = true;

    for (size_t i = 0; ok && i < arguments->given_count; i++) {
        const struct argument *given = &arguments->given[i];

        if (given->option->id == OPT_METRIC)
            ok = group_define_option(&formulas, given->value, err);
        else if (given->option->id == OPT_GROUP)
            ok = add_groups(result, given->value, speller, err);
    }
    ok = ok && add_vendor_metrics(result, arguments, speller, err) &&
         result_add_metrics(result, &formulas, speller, err);
    group_free(&formulas);
    return ok;
}

bool metrics_are_asked_for(const struct arguments *arguments)
{
    return arguments_have(arguments, OPT_METRIC) || arguments_have(arguments, OPT_GROUP) ||
           arguments_have(arguments, OPT_METRICS) || arguments_have(arguments, OPT_TOPDOWN);
}

bool metrics_from_arguments(struct result *result, const struct arguments *arguments, struct opened_machine *opened,
                            struct error *err)
{
    const json_t *stored = result->origins[0].machine;
    const char *model = result->origins[0].model;

    if (!metrics_are_asked_for(arguments))
        return true;
    if (!opened->machine.generation && !stored && !*model)
        return add_formulas(result, arguments, NULL, err);
    if (!opened->machine.generation &&
        !(stored ? machine_from_json(&opened->machine, stored, err) : machine_nominal(&opened->machine, model, err)))
        return false;
    if (*model && !machine_is_named(arguments))
        foreign_describe_events(result, &opened->machine);
    const struct speller speller = { .machine = &opened->machine,
                                     .catalogue = catalogue_from_arguments(opened, arguments, &result->notes, err),
                                     .force = true,
                                     .terse = true };
    const bool ok = speller.catalogue && add_formulas(result, arguments, &speller, err);

    catalogue_close(speller.catalogue);
    return ok;
}
