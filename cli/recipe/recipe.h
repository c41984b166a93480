/* A raw set-up, as lines of wrmsr, rdmsr, setpci, devmem and sleep, turned into a plan. No shell ever sees it. */
#ifndef CLI_RECIPE_RECIPE_H
#define CLI_RECIPE_RECIPE_H

#include "arch/events/catalogue.h"
#include "arch/pmu/plan.h"

struct recipe_options {
    const char *path;
    bool any_register; /* --allow-any-register */
    bool fit;          /* --fit */
    bool with_events;  /* events are counted beside the recipe, so it need not count anything itself */
};

/* A counter that a recipe leaves enabled while the workload runs, whether or not it reads it. */
struct recipe_counter {
    struct instance *instance;
    unsigned index;
    uint64_t control;
    uint64_t filters, filter_mask; /* the bits of its box's filters that it depends on */
};

/*
 * The plan is run like any other. Its `setup` has the lines before the workload, and its `closing` those after it. Its
 * counters are those that the recipe reads. A read of any other register is an OP_READ, whose value is shown in a note.
 * The plan's notes include the warnings about the recipe.
 */
struct recipe {
    char *name; /* of its file */
    struct plan plan;
    struct event_list events; /* that the plan's count sources index */
    struct cpuset cpus;       /* the CPUs through which it reaches registers */
    struct cpuset pinned;     /* where it pins its workload, or else the CPUs whose counters it reads; may be empty */
    char *workload;           /* its line for the workload, which is never run; NULL if it sleeps */
    uint64_t sleep_ns;
    uint32_t wait_line;
    struct recipe_counter *running;
    size_t running_count;
};

/* Probes the CPUs and units that the recipe names; writes no register. Call recipe_free whatever it returns. */
bool recipe_load(struct recipe *recipe, struct machine *machine, struct access *access, struct catalogue *catalogue,
                 const struct recipe_options *options, struct error *err);

/* Reads anew which counters others hold, and refuses a recipe that would disturb one; with `force` that is a warning.
 * Call it only while the counters are claimed. */
bool recipe_check_busy(struct recipe *recipe, struct machine *machine, struct access *access, bool force,
                       struct error *err);

/* The same check for any writes through `cpus`, by what machine_probe_busy found last. */
bool ops_disturb_nobody(const struct ops *ops, struct machine *machine, struct access *access,
                        const struct cpuset *cpus);

/* The note that holds the comments beside the writes that set an event up, or NULL. */
struct note *recipe_label_of(const struct event *event);

void recipe_free(struct recipe *recipe);

#endif
