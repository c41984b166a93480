/* What the user asked to count, resolved against a machine: the step that run, plan and start share. */
#ifndef CLI_MEASURE_SELECTION_H
#define CLI_MEASURE_SELECTION_H

#include "arch/metrics/vendor.h"
#include "arch/pmu/prefetch.h"

struct text_list {
    const char **items;
    size_t count;
};

struct selection_options {
    const char *cpus; /* -C; NULL: every CPU that this process may use */
    bool all_cpus;    /* -a */
    struct text_list events, groups, metrics, events_json;
    struct vendor_request vendor;
    bool is_overview;     /* see overview.h */
    const char *prefetch; /* --prefetch, or NULL */
    bool force;
    bool split; /* --passes or --multiplex: more events than counters are allowed */
};

/* See elsewhere.h. */
struct elsewhere {
    struct cpuset cpus;         /* one for each socket or node; may be empty */
    struct event_set originals; /* of the twins, in their order */
    size_t metric;
    bool unreachable; /* at the last look for busy counters */
};

struct event_selection {
    struct machine *machine;
    struct access *access; /* NULL unless the machine is probed */
    struct catalogue *catalogue;
    struct cpuset cpus;
    struct event_list events;
    struct metric_list metrics;
    struct event_set fillers; /* cycles and instructions, where passes are allowed */
    const bool *ceded;        /* by event: other ranks count it (ranks.h); or NULL. Not owned */
    struct elsewhere elsewhere;
    struct prefetch prefetch; /* filled in and freed with the spec */
    bool force, split;
    bool descends;      /* see run/descent.h */
    bool shows_no_numa; /* nothing will show or store the NUMA nodes of CPUs, so they need not be read */
    struct notes notes;
};

/* How many of its events, from the first, are counted on its own CPUs. */
static inline size_t selection_own_event_count(const struct event_selection *selection)
{
    return selection->events.count - selection->elsewhere.originals.count;
}

/* Resolves CPUs, events, groups (`ipc` if nothing is asked for) and metrics, and probes the units that they need. It
 * writes no register. It fails if nothing at all can be counted. Call selection_free whatever it returns. */
bool selection_resolve(struct event_selection *selection, struct machine *machine, struct access *access,
                       const struct selection_options *options, struct error *err);

/* Reads anew which counters others hold. Call it with the claim taken, before each of the next two. */
bool selection_probe_busy(struct event_selection *selection, struct error *err);

/* One set of all events, or with `split` the fewest that fit. */
bool selection_passes(struct event_selection *selection, struct passes *passes, struct error *err);

struct schedule_request request_scheduling(const struct event_selection *selection);

/* Schedules one set and makes its plan. A refusal's remedy names the options that would help. */
enum schedule_outcome selection_plan(const struct event_selection *selection, const struct event_set *set,
                                     struct plan *plan, struct error *err);

/* The machine's catalogue, with these JSON files loaded; NULL on failure. */
struct catalogue *selection_open_catalogue(const struct machine *machine, struct text_list paths, struct notes *notes,
                                           struct error *err);

void selection_free(struct event_selection *selection);

#endif
