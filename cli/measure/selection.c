#include "cli/measure/selection.h"

#include "arch/events/labels.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/elsewhere.h"
#include "cli/measure/overview.h"
#include "cli/measure/split.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_EVENTS = 4096
};

struct catalogue *selection_open_catalogue(const struct machine *machine, struct text_list paths, struct notes *notes,
                                           struct error *err)
{
    struct catalogue *catalogue = catalogue_open(machine);

    for (size_t i = 0; i < paths.count; i++)
        if (!catalogue_load_json(catalogue, paths.items[i], notes, err)) {
            catalogue_close(catalogue);
            return NULL;
        }
    return catalogue;
}

static struct speller speller_of(const struct event_selection *selection)
{
    return (
        struct speller){ .machine = selection->machine, .catalogue = selection->catalogue, .force = selection->force };
}

static bool has_sum_named(const struct event_selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->metrics.count; i++)
        if (selection->metrics.items[i].is_count && text_equal(selection->metrics.items[i].name, name))
            return true;
    return false;
}

static bool within_limit(const struct event_selection *selection, struct error *err)
{
    return (selection->events.count <= MAX_EVENTS && selection->metrics.count <= MAX_EVENTS) ||
           error_set(err, REMEDY("measure them in several runs"), "more than %d events or metrics", MAX_EVENTS);
}

static bool add_formulas(struct event_selection *selection, const struct group *group, struct error *err)
{
    const struct speller speller = speller_of(selection);
    const struct counting_site site = { selection->machine, selection->machine, selection->access, &selection->cpus };

    return metrics_bind(&selection->metrics, group, &speller, &site, &selection->events, &selection->notes, err) &&
           within_limit(selection, err);
}

/* LIKWID has its users ask for the second counter of a merged pair. The scheduler adds that itself. */
static void drop_merge(struct event_selection *selection, size_t earlier)
{
    struct event_list *events = &selection->events;
    struct event *last = events->count > earlier ? &events->items[events->count - 1] : NULL;

    if (!last || !control_merges(last->pmu->unit, last->encoding.control))
        return;
    notes_add(&selection->notes, NOTE_INFO, "event-left-out",
              "MERGE counts nothing of its own; msrstat adds it beside each event that needs it");
    event_free(last);
    events->count--;
}

static bool add_event(struct event_selection *selection, const char *spelling, struct error *err)
{
    const struct speller speller = speller_of(selection);
    struct group sums = { .kind = GROUP_OF_COUNTS };
    char *sum = NULL;

    if (has_sum_named(selection, spelling))
        return true;
    const size_t earlier = selection->events.count;
    bool ok = spelling_resolve(&speller, spelling, &selection->events, &sum, err);

    event_list_drop_repeats(&selection->events, earlier);
    drop_merge(selection, earlier);
    ok = ok && (!sum || (group_define(&sums, spelling, "", sum, err) && add_formulas(selection, &sums, err)));
    group_free(&sums);
    free(sum);
    return ok && within_limit(selection, err);
}

static void point_to_group(const char *spelling, struct error *err)
{
    size_t count;
    struct builtin_group *builtins = group_list_builtins(&count);

    for (size_t i = 0; i < count; i++)
        if (text_equal_any_case(builtins[i].name, spelling))
            error_remedy(err, "it is a group: use -g %s", builtins[i].name);
    free(builtins);
}

/* LIKWID's -g takes events too. */
static void point_to_event(const struct event_selection *selection, const char *name, struct error *err)
{
    const struct speller speller = { .machine = selection->machine, .catalogue = selection->catalogue, .terse = true };
    struct event_list events = { 0 };
    char *formula = NULL;

    if (spelling_resolve(&speller, name, &events, &formula, &(struct error){ 0 }))
        error_remedy(err, "it is an event: use -e for events, in LIKWID's spelling too");
    event_list_free(&events);
    free(formula);
}

static bool add_event_list(struct event_selection *selection, const char *list, struct error *err)
{
    char **spellings = NULL;
    size_t count = 0;
    bool ok = spelling_split(list, &spellings, &count, err);

    for (size_t i = 0; i < count; i++) {
        if (ok && !add_event(selection, spellings[i], err)) {
            point_to_group(spellings[i], err);
            ok = false;
        }
        free(spellings[i]);
    }
    free(spellings);
    return ok;
}

static bool add_group(struct event_selection *selection, const char *name, struct error *err)
{
    struct group group = { 0 };

    if (!group_load_probing(&group, selection->machine, selection->access, name, err)) {
        point_to_event(selection, name, err);
        return false;
    }
    bool ok = true;

    for (size_t i = 0; ok && i < group.event_count; i++)
        ok = add_event(selection, group.events[i], err);
    ok = ok && add_formulas(selection, &group, err);
    if (!ok)
        error_context(err, "group %s", name);
    notes_add_all(&selection->notes, &group.notes);
    group_free(&group);
    return ok;
}

static bool add_group_list(struct event_selection *selection, const char *list, struct error *err)
{
    if (strchr(list, '/')) /* a path may hold commas */
        return add_group(selection, list, err);
    char *copy = xstrdup(list);
    bool ok = true;

    for (char *rest = copy; ok && rest;)
        ok = add_group(selection, text_trim(strsep(&rest, ",")), err);
    free(copy);
    return ok;
}

/* All at once, since they may name each other in any order. */
static bool add_metrics(struct event_selection *selection, struct text_list texts, struct error *err)
{
    const size_t earlier = selection->metrics.count;
    struct group formulas = { .kind = GROUP_OF_OPTIONS };
    bool ok = true;

    for (size_t i = 0; ok && i < texts.count; i++)
        ok = group_define_option(&formulas, texts.items[i], err);
    ok = ok && add_formulas(selection, &formulas, err);
    /* Whoever writes a formula wants to check it against its counts. */
    for (size_t i = earlier; i < selection->metrics.count; i++)
        for (size_t j = 0; j < selection->metrics.items[i].operands.count; j++)
            selection->events.items[selection->metrics.items[i].operands.items[j]].hidden = false;
    group_free(&formulas);
    return ok;
}

static bool add_vendor_metrics(struct event_selection *selection, const struct vendor_request *wanted,
                               struct error *err)
{
    const struct counting_site site = { selection->machine, selection->machine, selection->access, &selection->cpus };
    struct speller speller = speller_of(selection);
    struct event_source source;

    if (wanted->list_count + wanted->levels == 0)
        return true;
    speller.terse = true;
    spelled_events_open(&source, &speller, &site, &selection->events);
    const bool ok = vendor_metrics_add(&selection->metrics, wanted, &source, true, &selection->notes, err);

    spelled_events_close(&source);
    return ok && within_limit(selection, err);
}

static bool add_each(struct event_selection *selection, struct text_list texts,
                     bool (*add)(struct event_selection *, const char *, struct error *), struct error *err)
{
    for (size_t i = 0; i < texts.count; i++)
        if (!add(selection, texts.items[i], err))
            return false;
    return true;
}

static bool add_what_was_asked(struct event_selection *selection, const struct selection_options *options,
                               struct error *err)
{
    if (options->events.count + options->groups.count + options->metrics.count + options->vendor.list_count +
            options->vendor.levels ==
        0)
        return add_group(selection, "ipc", err);
    for (size_t i = 0; options->is_overview && i < options->groups.count; i++) {
        if (!add_group(selection, options->groups.items[i], err))
            return false;
        overview_keep_headlines(selection);
    }
    if (options->is_overview)
        return true;
    return add_each(selection, options->events, add_event_list, err) &&
           add_each(selection, options->groups, add_group_list, err) &&
           add_vendor_metrics(selection, &options->vendor, err) && add_metrics(selection, options->metrics, err);
}

/* Cycles and instructions show how alike the passes were. A CPU without them just gets none. */
static void add_filler(struct event_selection *selection, const char *spelling)
{
    const struct speller speller = speller_of(selection);
    struct event_list found = { 0 };
    struct error ignored = { 0 };
    char *formula = NULL;

    spelling_resolve(&speller, spelling, &found, &formula, &ignored);
    for (size_t i = 0; i < found.count; i++) {
        size_t index = 0;

        while (index < selection->events.count && !event_same(&selection->events.items[index], &found.items[i]))
            index++;
        if (index == selection->events.count) {
            found.items[i].hidden = true;
            *ARRAY_APPEND(selection->events.items, selection->events.count) = found.items[i];
            found.items[i] = (struct event){ 0 };
        }
        *ARRAY_APPEND(selection->fillers.items, selection->fillers.count) = index;
    }
    event_list_free(&found);
    free(formula);
}

static bool choose_cpus(struct event_selection *selection, const struct selection_options *options, struct error *err)
{
    struct machine *machine = selection->machine;

    selection->cpus = machine->online;
    if (options->cpus && !machine_parse_cpus(machine, selection->access, options->cpus, &selection->cpus, err))
        return false;
    if (!options->cpus && !options->all_cpus)
        cpuset_intersect(&selection->cpus, &machine->allowed);
    return machine_probe_cpus(machine, selection->access, &selection->cpus, err);
}

static bool minds_neighbours(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (unit_minds_neighbours(events->items[i].pmu->unit, events->items[i].encoding.control))
            return true;
    return false;
}

/* Fails, with the first unit's reason, only if no event can be counted. */
static bool probe_units(struct event_selection *selection, struct error *err)
{
    const struct error *first_obstacle = NULL;
    bool any = false;

    machine_mind_neighbours(selection->machine, minds_neighbours(&selection->events));
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct event *event = &selection->events.items[i];

        if (machine_probe_pmu(selection->machine, selection->access, event->pmu))
            any = any || !event->lacking;
        else if (!first_obstacle)
            first_obstacle = &event->pmu->unavailable;
    }
    if (any)
        return true;
    if (first_obstacle)
        return error_set(err, first_obstacle->remedy, "%s", first_obstacle->cause);
    return error_set(err, REMEDY("name an event with -e, or a group with -g"), "there is nothing to count");
}

static void probe_tsc_if_used(struct event_selection *selection)
{
    struct error why = { 0 };

    for (size_t i = 0; i < selection->metrics.count; i++)
        if (metric_needs_tsc(&selection->metrics.items[i])) {
            if (!machine_probe_tsc(selection->machine, selection->access, &why))
                notes_add(&selection->notes, NOTE_WARNING, "tsc-unknown", "the TSC's rate is not known: %s", why.cause);
            return;
        }
}

bool selection_resolve(struct event_selection *selection, struct machine *machine, struct access *access,
                       const struct selection_options *options, struct error *err)
{
    *selection = (struct event_selection){ .machine = machine,
                                           .access = access,
                                           .force = options->force,
                                           .split = options->split,
                                           .descends = options->vendor.descends };
    selection->catalogue = selection_open_catalogue(machine, options->events_json, &selection->notes, err);
    if (!selection->catalogue || !choose_cpus(selection, options, err) ||
        !catalogue_check_cpus(selection->catalogue, &selection->cpus, err) ||
        !add_what_was_asked(selection, options, err))
        return false;
    if (!options->is_overview)
        elsewhere_find_cpus(selection);
    if (!probe_units(selection, err))
        return false;
    if (selection->split) {
        add_filler(selection, "cycles");
        add_filler(selection, "instructions");
        for (size_t i = 0; i < selection->fillers.count; i++)
            machine_probe_pmu(machine, access, selection->events.items[selection->fillers.items[i]].pmu);
    }
    event_list_name_apart(&selection->events);
    elsewhere_add_twins(selection);
    probe_tsc_if_used(selection);
    return true;
}

static bool uses_pmu(const struct event_selection *selection, const struct pmu *pmu)
{
    for (size_t i = 0; i < selection->events.count; i++)
        if (selection->events.items[i].pmu == pmu)
            return true;
    return false;
}

bool selection_probe_busy(struct event_selection *selection, struct error *err)
{
    for (size_t i = 0; i < selection->machine->pmu_count; i++) {
        struct pmu *pmu = &selection->machine->pmus[i];

        if (uses_pmu(selection, pmu) && !error_is_set(&pmu->unavailable) &&
            !machine_probe_busy(selection->machine, selection->access, pmu, &selection->cpus, err))
            return false;
    }
    for (size_t i = 0; i < selection->events.count; i++)
        machine_probe_guests(selection->machine, selection->access, selection->events.items[i].pmu, &selection->cpus,
                             selection->events.items[i].encoding.control);
    elsewhere_probe_busy(selection);
    return true;
}

struct schedule_request request_scheduling(const struct event_selection *selection)
{
    return (struct schedule_request){ .machine = selection->machine,
                                      .cpus = &selection->cpus,
                                      .events = &selection->events,
                                      .ceded = selection->ceded,
                                      .force = selection->force };
}

bool selection_passes(struct event_selection *selection, struct passes *passes, struct error *err)
{
    *passes = (struct passes){ 0 };
    if (!selection->split) {
        struct event_set *all = ARRAY_APPEND(passes->sets, passes->count);

        for (size_t i = 0; i < selection_own_event_count(selection); i++)
            *ARRAY_APPEND(all->items, all->count) = i;
    } else if (!split_request(selection, passes, err)) {
        return false;
    }
    elsewhere_check_fit(selection, passes);
    return true;
}

enum schedule_outcome selection_plan(const struct event_selection *selection, const struct event_set *set,
                                     struct plan *plan, struct error *err)
{
    const struct schedule_request scheduling = request_scheduling(selection);
    struct schedule schedule = { 0 };
    const enum schedule_outcome outcome = schedule_events(&scheduling, set, &schedule, err);

    *plan = (struct plan){ 0 };
    if (outcome == SCHEDULE_DONE) {
        plan_build(plan, &scheduling, set, &schedule);
        elsewhere_plan(selection, set, plan);
    }
    if (outcome == SCHEDULE_TOO_MANY)
        error_remedy(err, "add --passes to run the workload once for each set of events (exact counts), or --multiplex "
                          "to rotate the sets in one run (scaled counts)");
    else if (outcome == SCHEDULE_BUSY)
        error_remedy(err, "'msrstat status' shows who counts; --passes uses only the free counters, --pause-watchdog "
                          "frees the watchdog's, and --force borrows busy ones and gives them back");
    schedule_free(&schedule);
    return outcome;
}

void selection_free(struct event_selection *selection)
{
    notes_free(&selection->notes);
    free(selection->fillers.items);
    free(selection->elsewhere.originals.items);
    metric_list_free(&selection->metrics);
    event_list_free(&selection->events);
    catalogue_close(selection->catalogue);
}
