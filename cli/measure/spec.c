#include "cli/measure/spec.h"

#include "arch/events/labels.h"
#include "arch/pmu/plan_append.h"
#include "base/memory.h"

#include <stdlib.h>

struct measurement_spec spec_of_selection(struct event_selection *selection)
{
    return (struct measurement_spec){ .machine = selection->machine,
                                      .access = selection->access,
                                      .cpus = &selection->cpus,
                                      .events = &selection->events,
                                      .metrics = &selection->metrics,
                                      .selection = selection };
}

/* They go before the twins of elsewhere.h, which must stay last. */
static void take_recipes_events(struct measurement_spec *spec)
{
    struct recipe *recipe = spec->recipe;
    struct event_list *events = spec->events;
    const size_t first = spec->scheduled_count = selection_own_event_count(spec->selection);
    const size_t added = recipe->events.count;

    for (size_t i = 0; i < added; i++)
        ARRAY_APPEND(events->items, events->count);
    for (size_t i = events->count; i-- > first;)
        events->items[i] = i < first + added ? recipe->events.items[i - first] : events->items[i - added];
    recipe->events.count = 0;
    for (size_t i = 0; i < recipe->plan.source_count; i++)
        recipe->plan.sources[i].event += first;
    for (size_t i = 0; i < spec->metrics->count; i++) {
        const struct event_set *operands = &spec->metrics->items[i].operands;

        for (size_t j = 0; j < operands->count; j++)
            operands->items[j] += operands->items[j] >= first ? added : 0;
    }
    event_list_name_apart(events);
}

static bool resolve_beside_recipe(struct measurement_spec *spec, struct selection_options options, struct error *err)
{
    char *pinned = cpuset_format(&spec->recipe->pinned);

    if (!options.cpus && !options.all_cpus && *pinned)
        options.cpus = pinned;
    const bool ok = selection_resolve(spec->selection, spec->machine, spec->access, &options, err);

    free(pinned);
    return ok;
}

static bool load_recipe(struct measurement_spec *spec, const struct selection_options *options,
                        const struct recipe_options *recipe_options, struct error *err)
{
    struct machine *machine = spec->machine;
    struct recipe *recipe = spec->recipe = xcalloc(1, sizeof *spec->recipe);
    struct notes notes = { 0 };
    struct catalogue *catalogue = selection_open_catalogue(machine, options->events_json, &notes, err);
    /* The recipe's plan points at the machine's instances, which would move if the events had more CPUs probed. */
    const bool ok =
        catalogue &&
        (!recipe_options->with_events || machine_probe_cpus(machine, spec->access, &machine->online, err)) &&
        recipe_load(recipe, machine, spec->access, catalogue, recipe_options, err) &&
        (!recipe_options->with_events || resolve_beside_recipe(spec, *options, err));

    notes_add_all(&spec->selection->notes, &notes);
    notes_free(&notes);
    catalogue_close(catalogue);
    if (!ok)
        return false;
    cpuset_unite(&recipe->cpus, &spec->selection->cpus);
    spec->cpus = &recipe->cpus;
    take_recipes_events(spec);
    return true;
}

static bool resolve_prefetch(struct measurement_spec *spec, const char *text, struct error *err)
{
    return (!spec->recipe || spec->scheduled_count ||
            error_set(err, REMEDY("add -e or -g, or write the register in the recipe"),
                      "--prefetch acts where events are counted, and a recipe alone names none")) &&
           prefetch_resolve(&spec->selection->prefetch, spec->machine, spec->access, &spec->selection->cpus, text, err);
}

bool spec_resolve(struct measurement_spec *spec, struct machine *machine, struct access *access,
                  const struct selection_options *options, const struct recipe_options *recipe, struct error *err)
{
    struct event_selection *selection = xcalloc(1, sizeof *selection);

    *selection = (struct event_selection){ .machine = machine, .access = access, .force = options->force };
    *spec = spec_of_selection(selection);
    const bool ok = recipe->path ? load_recipe(spec, options, recipe, err)
                                 : selection_resolve(selection, machine, access, options, err);

    return ok && (!options->prefetch || resolve_prefetch(spec, options->prefetch, err));
}

bool spec_probe_busy(const struct measurement_spec *spec, bool force, struct error *err)
{
    if (spec->recipe && !recipe_check_busy(spec->recipe, spec->machine, spec->access, force, err))
        return false;
    return (spec->recipe && !spec->scheduled_count) || selection_probe_busy(spec->selection, err);
}

bool spec_passes(const struct measurement_spec *spec, struct passes *passes, struct error *err)
{
    if (!spec->recipe)
        return selection_passes(spec->selection, passes, err);
    *passes = (struct passes){ 0 };
    struct event_set *all = ARRAY_APPEND(passes->sets, passes->count);

    for (size_t i = 0; i < spec->scheduled_count; i++)
        *ARRAY_APPEND(all->items, all->count) = i;
    return true;
}

/* The scheduler sees the recipe's counters as those of another user, and may not borrow them even with --force. */
static enum schedule_outcome plan_around_recipe(const struct measurement_spec *spec, const struct event_set *set,
                                                struct plan *plan, struct error *err)
{
    const struct recipe *recipe = spec->recipe;
    struct instance *before = xcalloc(recipe->running_count, sizeof *before);
    struct event_selection selection = *spec->selection;

    selection.force = false;
    for (size_t i = 0; i < recipe->running_count; i++) {
        const struct recipe_counter *counter = &recipe->running[i];
        struct instance *instance = counter->instance;

        before[i] = *instance;
        instance->busy |= BIT(counter->index);
        if (counter->index < ARRAY_SIZE(instance->found_controls))
            instance->found_controls[counter->index] = counter->control;
        for (unsigned filter = 0; filter < ARRAY_SIZE(instance->found_extra); filter++) {
            instance->found_extra[filter] &= ~filter_half(counter->filter_mask, filter);
            instance->found_extra[filter] |= filter_half(counter->filters, filter);
        }
    }
    const enum schedule_outcome outcome = selection_plan(&selection, set, plan, err);

    for (size_t i = recipe->running_count; i-- > 0;)
        *recipe->running[i].instance = before[i];
    free(before);
    if (outcome == SCHEDULE_BUSY || outcome == SCHEDULE_TOO_MANY) {
        error_context(err, "beside the counters that %s uses", recipe->name);
        error_remedy(err, "ask for fewer events, or measure them in a run without the recipe");
    }
    return outcome;
}

static enum schedule_outcome plan_counters(const struct measurement_spec *spec, const struct event_set *set,
                                           struct plan *plan, struct error *err)
{
    struct plan scheduled = { 0 };

    if (!spec->recipe)
        return selection_plan(spec->selection, set, plan, err);
    const enum schedule_outcome outcome = set->count ? plan_around_recipe(spec, set, &scheduled, err) : SCHEDULE_DONE;

    *plan = (struct plan){ 0 };
    plan_append(plan, &spec->recipe->plan);
    plan_append(plan, &scheduled);
    plan_free(&scheduled);
    return outcome;
}

enum schedule_outcome spec_plan(const struct measurement_spec *spec, const struct event_set *set, struct plan *plan,
                                struct error *err)
{
    const enum schedule_outcome outcome = plan_counters(spec, set, plan, err);

    prefetch_plan(&spec->selection->prefetch, &spec->selection->cpus, plan);
    return outcome;
}

void spec_free(struct measurement_spec *spec)
{
    if (spec->recipe)
        recipe_free(spec->recipe);
    if (spec->selection) {
        prefetch_free(&spec->selection->prefetch);
        selection_free(spec->selection);
    }
    free(spec->recipe);
    free(spec->selection);
    *spec = (struct measurement_spec){ 0 };
}
