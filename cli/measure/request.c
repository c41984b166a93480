#include "cli/measure/request.h"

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

struct catalogue *request_open_catalogue(const struct machine *machine, struct text_list paths, struct notes *notes,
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

static struct speller speller_of(const struct request *request)
{
    return (struct speller){ .machine = request->machine, .catalogue = request->catalogue, .force = request->force };
}

static bool has_sum_named(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->metrics.count; i++)
        if (request->metrics.items[i].is_count && text_equal(request->metrics.items[i].name, name))
            return true;
    return false;
}

static bool within_limit(const struct request *request, struct error *err)
{
    return (request->events.count <= MAX_EVENTS && request->metrics.count <= MAX_EVENTS) ||
           error_set(err, REMEDY("measure them in several runs"), "more than %d events or metrics", MAX_EVENTS);
}

static bool add_formulas(struct request *request, const struct group *group, struct error *err)
{
    const struct speller speller = speller_of(request);
    const struct counting_site site = { request->machine, request->machine, request->access, &request->cpus };

    return metrics_bind(&request->metrics, group, &speller, &site, &request->events, &request->notes, err) &&
           within_limit(request, err);
}

/* LIKWID has its users ask for the second counter of a merged pair. The scheduler adds that itself. */
static void drop_merge(struct request *request, size_t earlier)
{
    struct event_list *events = &request->events;
    struct event *last = events->count > earlier ? &events->items[events->count - 1] : NULL;

    if (!last || !control_merges(last->pmu->unit, last->encoding.control))
        return;
    notes_add(&request->notes, NOTE_INFO, "event-left-out",
              "MERGE counts nothing of its own; msrstat adds it beside each event that needs it");
    event_free(last);
    events->count--;
}

static bool add_event(struct request *request, const char *spelling, struct error *err)
{
    const struct speller speller = speller_of(request);
    struct group sums = { .kind = GROUP_OF_COUNTS };
    char *sum = NULL;

    if (has_sum_named(request, spelling))
        return true;
    const size_t earlier = request->events.count;
    bool ok = spelling_resolve(&speller, spelling, &request->events, &sum, err);

    event_list_drop_repeats(&request->events, earlier);
    drop_merge(request, earlier);
    ok = ok && (!sum || (group_define(&sums, spelling, "", sum, err) && add_formulas(request, &sums, err)));
    group_free(&sums);
    free(sum);
    return ok && within_limit(request, err);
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
static void point_to_event(const struct request *request, const char *name, struct error *err)
{
    const struct speller speller = { .machine = request->machine, .catalogue = request->catalogue, .terse = true };
    struct event_list events = { 0 };
    char *formula = NULL;

    if (spelling_resolve(&speller, name, &events, &formula, &(struct error){ 0 }))
        error_remedy(err, "it is an event: use -e for events, in LIKWID's spelling too");
    event_list_free(&events);
    free(formula);
}

static bool add_event_list(struct request *request, const char *list, struct error *err)
{
    char **spellings = NULL;
    size_t count = 0;
    bool ok = spelling_split(list, &spellings, &count, err);

    for (size_t i = 0; i < count; i++) {
        if (ok && !add_event(request, spellings[i], err)) {
            point_to_group(spellings[i], err);
            ok = false;
        }
        free(spellings[i]);
    }
    free(spellings);
    return ok;
}

static bool add_group(struct request *request, const char *name, struct error *err)
{
    struct group group = { 0 };

    if (!group_load_probing(&group, request->machine, request->access, name, err)) {
        point_to_event(request, name, err);
        return false;
    }
    bool ok = true;

    for (size_t i = 0; ok && i < group.event_count; i++)
        ok = add_event(request, group.events[i], err);
    ok = ok && add_formulas(request, &group, err);
    if (!ok)
        error_context(err, "group %s", name);
    notes_add_all(&request->notes, &group.notes);
    group_free(&group);
    return ok;
}

static bool add_group_list(struct request *request, const char *list, struct error *err)
{
    if (strchr(list, '/')) /* a path may hold commas */
        return add_group(request, list, err);
    char *copy = xstrdup(list);
    bool ok = true;

    for (char *rest = copy; ok && rest;)
        ok = add_group(request, text_trim(strsep(&rest, ",")), err);
    free(copy);
    return ok;
}

/* All at once, since they may name each other in any order. */
static bool add_metrics(struct request *request, struct text_list texts, struct error *err)
{
    const size_t earlier = request->metrics.count;
    struct group formulas = { .kind = GROUP_OF_OPTIONS };
    bool ok = true;

    for (size_t i = 0; ok && i < texts.count; i++)
        ok = group_define_option(&formulas, texts.items[i], err);
    ok = ok && add_formulas(request, &formulas, err);
    /* Whoever writes a formula wants to check it against its counts. */
    for (size_t i = earlier; i < request->metrics.count; i++)
        for (size_t j = 0; j < request->metrics.items[i].operands.count; j++)
            request->events.items[request->metrics.items[i].operands.items[j]].hidden = false;
    group_free(&formulas);
    return ok;
}

static bool add_vendor_metrics(struct request *request, const struct vendor_request *wanted, struct error *err)
{
    const struct counting_site site = { request->machine, request->machine, request->access, &request->cpus };
    struct speller speller = speller_of(request);
    struct event_source source;

    if (wanted->list_count + wanted->levels == 0)
        return true;
    speller.terse = true;
    spelled_events_open(&source, &speller, &site, &request->events);
    const bool ok = vendor_metrics_add(&request->metrics, wanted, &source, true, &request->notes, err);

    spelled_events_close(&source);
    return ok && within_limit(request, err);
}

static bool add_each(struct request *request, struct text_list texts,
                     bool (*add)(struct request *, const char *, struct error *), struct error *err)
{
    for (size_t i = 0; i < texts.count; i++)
        if (!add(request, texts.items[i], err))
            return false;
    return true;
}

static bool add_what_was_asked(struct request *request, const struct request_options *options, struct error *err)
{
    if (options->events.count + options->groups.count + options->metrics.count + options->vendor.list_count +
            options->vendor.levels ==
        0)
        return add_group(request, "ipc", err);
    for (size_t i = 0; options->is_overview && i < options->groups.count; i++) {
        if (!add_group(request, options->groups.items[i], err))
            return false;
        overview_keep_headlines(request);
    }
    if (options->is_overview)
        return true;
    return add_each(request, options->events, add_event_list, err) &&
           add_each(request, options->groups, add_group_list, err) &&
           add_vendor_metrics(request, &options->vendor, err) && add_metrics(request, options->metrics, err);
}

/* Cycles and instructions show how alike the passes were. A CPU without them just gets none. */
static void add_filler(struct request *request, const char *spelling)
{
    const struct speller speller = speller_of(request);
    struct event_list found = { 0 };
    struct error ignored = { 0 };
    char *formula = NULL;

    spelling_resolve(&speller, spelling, &found, &formula, &ignored);
    for (size_t i = 0; i < found.count; i++) {
        size_t index = 0;

        while (index < request->events.count && !event_same(&request->events.items[index], &found.items[i]))
            index++;
        if (index == request->events.count) {
            found.items[i].hidden = true;
            *ARRAY_APPEND(request->events.items, request->events.count) = found.items[i];
            found.items[i] = (struct event){ 0 };
        }
        *ARRAY_APPEND(request->fillers.items, request->fillers.count) = index;
    }
    event_list_free(&found);
    free(formula);
}

static bool choose_cpus(struct request *request, const struct request_options *options, struct error *err)
{
    struct machine *machine = request->machine;

    request->cpus = machine->online;
    if (options->cpus && !machine_parse_cpus(machine, request->access, options->cpus, &request->cpus, err))
        return false;
    if (!options->cpus && !options->all_cpus)
        cpuset_intersect(&request->cpus, &machine->allowed);
    return machine_probe_cpus(machine, request->access, &request->cpus, err);
}

static bool minds_neighbours(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (unit_minds_neighbours(events->items[i].pmu->unit, events->items[i].encoding.control))
            return true;
    return false;
}

/* Fails, with the first unit's reason, only if no event can be counted. */
static bool probe_units(struct request *request, struct error *err)
{
    const struct error *first_obstacle = NULL;
    bool any = false;

    machine_mind_neighbours(request->machine, minds_neighbours(&request->events));
    for (size_t i = 0; i < request->events.count; i++) {
        const struct event *event = &request->events.items[i];

        if (machine_probe_pmu(request->machine, request->access, event->pmu))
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

static void probe_tsc_if_used(struct request *request)
{
    struct error why = { 0 };

    for (size_t i = 0; i < request->metrics.count; i++)
        if (metric_needs_tsc(&request->metrics.items[i])) {
            if (!machine_probe_tsc(request->machine, request->access, &why))
                notes_add(&request->notes, NOTE_WARNING, "tsc-unknown", "the TSC's rate is not known: %s", why.cause);
            return;
        }
}

bool request_resolve(struct request *request, struct machine *machine, struct access *access,
                     const struct request_options *options, struct error *err)
{
    *request = (struct request){ .machine = machine,
                                 .access = access,
                                 .force = options->force,
                                 .split = options->split,
                                 .descends = options->vendor.descends };
    request->catalogue = request_open_catalogue(machine, options->events_json, &request->notes, err);
    if (!request->catalogue || !choose_cpus(request, options, err) ||
        !catalogue_check_cpus(request->catalogue, &request->cpus, err) || !add_what_was_asked(request, options, err))
        return false;
    if (!options->is_overview)
        elsewhere_find_cpus(request);
    if (!probe_units(request, err))
        return false;
    if (request->split) {
        add_filler(request, "cycles");
        add_filler(request, "instructions");
        for (size_t i = 0; i < request->fillers.count; i++)
            machine_probe_pmu(machine, access, request->events.items[request->fillers.items[i]].pmu);
    }
    event_list_name_apart(&request->events);
    elsewhere_add_twins(request);
    probe_tsc_if_used(request);
    return true;
}

static bool uses_pmu(const struct request *request, const struct pmu *pmu)
{
    for (size_t i = 0; i < request->events.count; i++)
        if (request->events.items[i].pmu == pmu)
            return true;
    return false;
}

bool request_probe_busy(struct request *request, struct error *err)
{
    for (size_t i = 0; i < request->machine->pmu_count; i++) {
        struct pmu *pmu = &request->machine->pmus[i];

        if (uses_pmu(request, pmu) && !error_is_set(&pmu->unavailable) &&
            !machine_probe_busy(request->machine, request->access, pmu, &request->cpus, err))
            return false;
    }
    for (size_t i = 0; i < request->events.count; i++)
        machine_probe_guests(request->machine, request->access, request->events.items[i].pmu, &request->cpus,
                             request->events.items[i].encoding.control);
    elsewhere_probe_busy(request);
    return true;
}

struct schedule_request request_scheduling(const struct request *request)
{
    return (struct schedule_request){ .machine = request->machine,
                                      .cpus = &request->cpus,
                                      .events = &request->events,
                                      .ceded = request->ceded,
                                      .force = request->force };
}

bool request_passes(struct request *request, struct passes *passes, struct error *err)
{
    *passes = (struct passes){ 0 };
    if (!request->split) {
        struct event_set *all = ARRAY_APPEND(passes->sets, passes->count);

        for (size_t i = 0; i < request_own_event_count(request); i++)
            *ARRAY_APPEND(all->items, all->count) = i;
    } else if (!split_request(request, passes, err)) {
        return false;
    }
    elsewhere_check_fit(request, passes);
    return true;
}

enum schedule_outcome request_plan(const struct request *request, const struct event_set *set, struct plan *plan,
                                   struct error *err)
{
    const struct schedule_request scheduling = request_scheduling(request);
    struct schedule schedule = { 0 };
    const enum schedule_outcome outcome = schedule_events(&scheduling, set, &schedule, err);

    *plan = (struct plan){ 0 };
    if (outcome == SCHEDULE_DONE) {
        plan_build(plan, &scheduling, set, &schedule);
        elsewhere_plan(request, set, plan);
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

void request_free(struct request *request)
{
    notes_free(&request->notes);
    free(request->fillers.items);
    free(request->elsewhere.originals.items);
    metric_list_free(&request->metrics);
    event_list_free(&request->events);
    catalogue_close(request->catalogue);
}
