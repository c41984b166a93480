#include "cli/commands/run/comparing.h"

#include "base/memory.h"
#include "base/rank.h"
#include "cli/commands/options/metrics.h"
#include "cli/formats/overwrite.h"

#include <stdlib.h>

static bool check_options(const struct arguments *arguments, struct error *err)
{
    const bool cross_check = arguments_have(arguments, OPT_CROSS_CHECK);
    const enum option_id chosen = cross_check ? OPT_CROSS_CHECK : OPT_LIKE;

    return arguments_need(arguments, OPT_TOLERANCE, arguments_have(arguments, chosen), "--cross-check or --like",
                          err) &&
           arguments_need(arguments, OPT_PERF_EVENT, cross_check, "--cross-check", err) &&
           arguments_need(arguments, OPT_BASIS, arguments_have(arguments, OPT_LIKE), "--like", err) &&
           arguments_exclusive(arguments, OPT_LIKE, OPT_CROSS_CHECK, err) &&
           arguments_exclusive(arguments, OPT_LIKE, OPT_RECIPE, err) &&
           arguments_need(arguments, chosen, launch_rank() < 0, "a run of its own, outside mpirun and srun", err);
}

static bool spares_file(const struct arguments *arguments, const char *path, struct error *err)
{
    const struct text_list outputs = values_of(arguments, OPT_OUTPUT);
    bool ok = true;

    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = overwrite_spares_inputs(outputs.items[i], &path, 1, err);
    free(outputs.items);
    return ok;
}

/* -g may well ask for more than the file has. */
static void add_metrics(struct like *like, struct opened_machine *opened, const struct arguments *arguments)
{
    struct error why = { 0 };

    if (!metrics_from_arguments(&like->stored, arguments, opened, &why))
        notes_add(&like->notes, NOTE_WARNING, "metric-left-out", "in A: %s", why.cause);
}

static bool open_like(struct comparing *comparing, struct opened_machine *opened, const struct arguments *arguments,
                      struct error *err)
{
    const char *path = arguments_value(arguments, OPT_LIKE);
    const bool names_cpus = arguments_have(arguments, OPT_CPUS) || arguments_have(arguments, OPT_ALL_CPUS);
    struct implied_selection *implied = &comparing->implied;
    struct like *like = &comparing->like;
    struct notes told_by_the_request = { 0 };

    comparing->speller =
        (struct speller){ .machine = &opened->machine,
                          .catalogue = catalogue_from_arguments(opened, arguments, &told_by_the_request, err),
                          .force = arguments_have(arguments, OPT_FORCE),
                          .terse = true };
    notes_free(&told_by_the_request);
    if (!comparing->speller.catalogue || !spares_file(arguments, path, err) ||
        !like_load(like, path, &opened->machine, &comparing->speller, err) ||
        (!names_cpus && !like_check_cpus(like, &opened->machine, err)))
        return false;
    add_metrics(like, opened, arguments);
    for (size_t i = 0; i < like->event_count; i++)
        *ARRAY_APPEND(implied->events.items, implied->events.count) = like->events[i];
    implied->cpus = names_cpus ? NULL : like->cpus;
    implied->all_cpus = !names_cpus && like->on_every_cpu;
    if (!names_cpus && !like->cpus && !like->on_every_cpu)
        notes_add(&like->notes, NOTE_WARNING, "cpus-not-named",
                  "A names no CPUs, so B counted all that ran on any CPU; -C pins the command and counts only there");
    return true;
}

bool comparing_open(struct comparing *comparing, struct opened_machine *opened, const struct arguments *arguments,
                    struct error *err)
{
    return check_options(arguments, err) && tolerance_from_arguments(arguments, &comparing->tolerance, err) &&
           basis_from_arguments(arguments, &comparing->basis, err) &&
           (!arguments_have(arguments, OPT_LIKE) || open_like(comparing, opened, arguments, err));
}

bool comparing_attach(struct comparing *comparing, const struct measurement_spec *spec, struct measure_options *options,
                      const struct arguments *arguments, struct error *err)
{
    const bool ends = options->workload.argv || options->duration_ns;

    if (!arguments_need(arguments, OPT_CROSS_CHECK, ends, "a command or --duration", err) ||
        !arguments_need(arguments, OPT_LIKE, ends, "a command or --duration", err))
        return false;
    if (!arguments_have(arguments, OPT_CROSS_CHECK))
        return true;
    const struct text_list perf_events = values_of(arguments, OPT_PERF_EVENT);

    comparing->cross_check = cross_check_new(spec, perf_events, err);
    free(perf_events.items);
    options->observer = comparing->cross_check ? cross_check_observer(comparing->cross_check) : NULL;
    return comparing->cross_check != NULL;
}

int comparing_finish(struct comparing *comparing, const struct result *measured, const struct measure_options *options,
                     struct launcher *launcher, struct error *err)
{
    struct cross_check *check = comparing->cross_check;
    struct comparison comparison;

    if (check && cross_check_obstacle(check))
        fputs("\nmsrstat: the counters do not suffice for both tools, so perf now gets a run of its own\n", stderr);
    if (comparing->like.path)
        like_compare(&comparing->like, measured, &comparing->speller, comparing->tolerance, comparing->basis,
                     &comparison);
    else if (!check)
        return STATUS_OK;
    else if (!cross_check_compare(check, measured, options, launcher, comparing->tolerance, &comparison, err))
        return STATUS_RUN_FAILED;
    fputc('\n', stderr);
    comparison_print(&comparison, TABLE_TEXT, stderr);
    const int status = !comparison_check(&comparison, err) ? STATUS_RUN_FAILED
                       : comparison_differs(&comparison)   ? STATUS_FINDING
                                                           : STATUS_OK;

    comparison_free(&comparison);
    return status;
}

void comparing_close(struct comparing *comparing)
{
    cross_check_free(comparing->cross_check);
    free(comparing->implied.events.items);
    like_free(&comparing->like);
    catalogue_close(comparing->speller.catalogue);
}
