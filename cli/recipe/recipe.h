/* A raw set-up, as lines of wrmsr, rdmsr, setpci, devmem and sleep, turned into a plan. No shell ever sees it. */
#ifndef CLI_RECIPE_RECIPE_H
#define CLI_RECIPE_RECIPE_H

#include "arch/events/catalogue.h"
#include "arch/pmu/plan.h"

struct recipe_options {
    const char *path;
    bool any_register; /* --allow-any-register */
};

/*
 * The plan is run like any other. Its `setup` has the lines before the workload and its `closing` those after; its
 * counters are those that the recipe reads, sampled as always. A read of any other register is an OP_READ, whose value
 * is to be shown. Traps are among its notes.
 */
struct recipe {
    char *name; /* of its file */
    struct plan plan;
    struct event_list events; /* that the plan's tallies index */
    struct cpuset cpus;       /* through which it reaches registers */
    struct cpuset pinned;     /* where its workload's line pins, or else whose own counters it reads; may be empty */
    char *workload;           /* its line for the workload, which is never run; NULL if it sleeps */
    uint64_t sleep_ns;
    uint32_t wait_line;
};

/* Probes the CPUs and units that the recipe names; writes no register. Call recipe_free whatever it returns. */
bool recipe_load(struct recipe *recipe, struct machine *machine, struct access *access, struct catalogue *catalogue,
                 const struct recipe_options *options, struct error *err);

/* Reads anew which counters others hold, and refuses a recipe that would disturb one; with `force` that is a warning.
 * Call it with the claim taken. */
bool recipe_check_busy(struct recipe *recipe, struct machine *machine, struct access *access, bool force,
                       struct error *err);

void recipe_free(struct recipe *recipe);

#endif
