/* What a measurement counts: events to schedule, a recipe to follow, or both. */
#ifndef CLI_MEASURE_SPEC_H
#define CLI_MEASURE_SPEC_H

#include "cli/measure/selection.h"
#include "cli/recipe/recipe.h"

struct measurement_spec {
    struct machine *machine;
    struct access *access;
    const struct cpuset *cpus; /* through which it reaches registers */
    struct event_list *events; /* the selection's, with the recipe's among them */
    struct metric_list *metrics;
    struct event_selection *selection; /* has no events of its own where there is only a recipe */
    struct recipe *recipe;             /* or NULL */
    size_t scheduled_count;            /* how many events come before the recipe's */
};

/* For a selection that stays the caller's; there is nothing to free. */
struct measurement_spec spec_of_selection(struct event_selection *selection);

/* Resolves the events and loads the recipe, if `recipe` has a path. It writes no register. Without -C or -a, events are
 * counted where the recipe pins its workload. Call spec_free whatever it returns. */
bool spec_resolve(struct measurement_spec *spec, struct machine *machine, struct access *access,
                  const struct selection_options *options, const struct recipe_options *recipe, struct error *err);

/* Reads anew which counters others hold, and refuses a recipe that would disturb them unless `force` is set. Call it
 * while the counters are claimed, before each of the next two. */
bool spec_probe_busy(const struct measurement_spec *spec, bool force, struct error *err);

/* The sets of events to schedule. There is exactly one beside a recipe, which may be empty. */
bool spec_passes(const struct measurement_spec *spec, struct passes *passes, struct error *err);

/* The recipe's writes, and then those of one set, on the counters that are left. Call plan_free whatever it returns. */
enum schedule_outcome spec_plan(const struct measurement_spec *spec, const struct event_set *set, struct plan *plan,
                                struct error *err);

void spec_free(struct measurement_spec *spec);

#endif
