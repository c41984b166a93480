#include "cli/commands/options/counting.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/commands/options/metrics.h"
#include "cli/measure/overview.h"
#include "cli/recipe/event_file.h"

#include <stdlib.h>

/* The implied ones, those of -e, and then those of each --event-list. */
static bool gather_events(struct event_spellings *events, struct text_list implied, const struct arguments *arguments,
                          struct error *err)
{
    const struct text_list typed = values_of(arguments, OPT_EVENT), paths = values_of(arguments, OPT_EVENT_LIST);
    bool ok = true;

    for (size_t i = 0; i < implied.count; i++)
        *ARRAY_APPEND(events->items, events->count) = xstrdup(implied.items[i]);
    for (size_t i = 0; i < typed.count; i++)
        *ARRAY_APPEND(events->items, events->count) = xstrdup(typed.items[i]);
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = event_file_read(events, paths.items[i], err);
    free(paths.items);
    free(typed.items);
    return ok;
}

static bool names_events(const struct arguments *arguments)
{
    return arguments_have(arguments, OPT_EVENT) || arguments_have(arguments, OPT_EVENT_LIST) ||
           metrics_are_asked_for(arguments);
}

static bool check_needs_events(const struct arguments *arguments, enum option_id option, struct error *err)
{
    return arguments_need(arguments, option, !arguments_have(arguments, OPT_RECIPE) || names_events(arguments),
                          "-e or -g beside --recipe, since a recipe names its own CPUs", err);
}

bool check_cpus_apply(const struct arguments *arguments, struct error *err)
{
    return check_needs_events(arguments, OPT_CPUS, err);
}

static bool check_recipe_options(const struct arguments *arguments, struct error *err)
{
    const bool has_recipe = arguments_have(arguments, OPT_RECIPE);

    return arguments_need(arguments, OPT_ALLOW_ANY_REGISTER, has_recipe, "--recipe", err) &&
           arguments_need(arguments, OPT_FIT, has_recipe, "--recipe", err) &&
           arguments_exclusive(arguments, OPT_RECIPE, OPT_PASSES, err) &&
           arguments_exclusive(arguments, OPT_RECIPE, OPT_MULTIPLEX, err) &&
           arguments_exclusive(arguments, OPT_RECIPE, OPT_TOPDOWN, err) &&
           check_needs_events(arguments, OPT_ALL_CPUS, err);
}

bool spec_from_arguments(struct measurement_spec *spec, struct opened_machine *opened,
                         const struct arguments *arguments, struct error *err)
{
    return spec_with_implied(spec, opened, arguments, &(struct implied_selection){ 0 }, err);
}

bool spec_with_implied(struct measurement_spec *spec, struct opened_machine *opened, const struct arguments *arguments,
                       const struct implied_selection *implied, struct error *err)
{
    struct event_spellings events = { 0 };
    const bool gathered = gather_events(&events, implied->events, arguments, err);
    struct selection_options options = {
        .cpus = implied->cpus ? implied->cpus : arguments_value(arguments, OPT_CPUS),
        .all_cpus = implied->all_cpus || arguments_have(arguments, OPT_ALL_CPUS),
        .events = { xcalloc(events.count, sizeof(char *)), events.count },
        .groups = values_of(arguments, OPT_GROUP),
        .metrics = values_of(arguments, OPT_METRIC),
        .events_json = values_of(arguments, OPT_EVENTS_JSON),
        .prefetch = arguments_value(arguments, OPT_PREFETCH),
        .force = arguments_have(arguments, OPT_FORCE),
        .split = implied->events.count || arguments_have(arguments, OPT_PASSES) ||
                 arguments_have(arguments, OPT_MULTIPLEX) || arguments_have(arguments, OPT_TOPDOWN),
    };
    const struct recipe_options recipe = { .path = arguments_value(arguments, OPT_RECIPE),
                                           .any_register = arguments_have(arguments, OPT_ALLOW_ANY_REGISTER),
                                           .fit = arguments_have(arguments, OPT_FIT),
                                           .with_events = names_events(arguments) };

    for (size_t i = 0; i < events.count; i++)
        options.events.items[i] = events.items[i];
    if (implied->overview && !names_events(arguments)) {
        free(options.groups.items);
        overview_choose(&options, &opened->machine, opened->access);
    }
    *spec = (struct measurement_spec){ 0 };
    const bool ok = gathered && vendor_request_from_arguments(&options.vendor, arguments, err) &&
                    check_recipe_options(arguments, err) &&
                    arguments_exclusive(arguments, OPT_PASSES, OPT_MULTIPLEX, err) &&
                    arguments_exclusive(arguments, OPT_CPUS, OPT_ALL_CPUS, err) &&
                    spec_resolve(spec, &opened->machine, opened->access, &options, &recipe, err);

    event_spellings_free(&events);
    free(options.events.items);
    free(options.groups.items);
    free(options.metrics.items);
    free(options.vendor.lists);
    free(options.events_json.items);
    return ok;
}

static const char *explanation(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i].code, code))
            return notes->items[i].text;
    return code;
}

bool check_counts(const struct result *result, struct error *err)
{
    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        if (count->status == COUNT_DISTURBED || count->status == COUNT_OVERFLOWED)
            return error_set(err, REMEDY("counts that show a number are good; measure again for the others"),
                             "%.200s is %s: %s", result->events[count->event].name, status_name(count->status),
                             explanation(&result->notes, count->note));
    }
    return true;
}
