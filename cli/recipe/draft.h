/* Inside recipe_load: a recipe on its way from a script's steps to a plan. */
#ifndef CLI_RECIPE_DRAFT_H
#define CLI_RECIPE_DRAFT_H

#include "arch/access/regmap.h"
#include "arch/pmu/label.h"
#include "cli/recipe/recipe.h"
#include "cli/recipe/script.h"

struct draft {
    struct recipe *recipe;
    struct machine *machine;
    struct access *access;
    struct catalogue *catalogue;
    const struct recipe_options *options;
    struct error *err;

    struct script script;
    struct unit_register *places; /* of each step; `pmu` is NULL outside the units */
    size_t wait;                  /* the steps before this one are the set-up */
    bool pins;                    /* the recipe says where its workload runs */
    struct machine *largest;      /* the same CPU with all the boxes that it can have; made when it is first needed */

    struct regmap identities;
    struct regmap known_bits, values; /* by canonical register: the bits that have been written so far */
    struct regmap saved;              /* registers that are restored although no op writes them */
    struct regmap comments;           /* by canonical counter: the step whose comment labels it */
    struct regmap codes;              /* see known_codes.c */
};

/* Puts "FILE:LINE: " before the recorded cause, and returns false. */
bool draft_blame(const struct draft *draft, uint32_t line);

/* Adds a warning about a line of the recipe. */
void draft_trap(const struct draft *draft, uint32_t line, const char *code, const char *format, ...) PRINTF_LIKE(4, 5);

/* The CPU through which a step's unit is reached. */
uint32_t draft_cpu(struct draft *draft, size_t step);

/* Returns which bits of a unit's register the recipe has set so far. */
uint64_t draft_recall(struct draft *draft, struct reg reg, uint64_t *value);

/* The canonical register of a counter or control, which is the same through whichever CPU it is reached. */
struct reg draft_identity(struct draft *draft, struct unit_register at, uint32_t cpu);

bool step_reads_counter(const struct draft *draft, size_t step);

/* The counters that a step enables by a write to their control. */
uint64_t step_started_counters(const struct draft *draft, size_t step);

/* The counters that a register controls. */
uint64_t controlled_counters(const struct unit_register *control);

/* locate.c: probes what the steps touch, and fills in `places`. */
bool draft_locate(struct draft *draft);

/* locate.c: fails unless the CPU is online. */
bool draft_check_online(const struct draft *draft, uint32_t cpu, uint32_t line);

/* fit.c: with --fit, moves the steps to this machine's PCI buses. The CPUs must have been probed. */
void draft_fit_buses(struct draft *draft);

/* fit.c: names the box that a register would belong to on a larger machine; false if there is none. */
bool draft_name_missing_box(struct draft *draft, struct reg reg, struct label *box);

/* fit.c: with --fit, leaves out the steps for CPUs that are not online. */
void draft_fit_cpus(struct draft *draft);

/* workload.c: sets `wait`, and the recipe's workload, sleep and pinning. */
bool draft_place_workload(struct draft *draft);

/* writes.c: adds the ops for the steps from `first` to before `end`. */
bool draft_add_ops(struct draft *draft, size_t first, size_t end, struct ops *ops);

/* labels.c: the first fills in `comments`; the second adds a counter's comment to the label of its event. */
void draft_find_comments(struct draft *draft);
void draft_label(struct draft *draft, struct event *event, struct unit_register counter, uint32_t cpu);

/* known_codes.c: whether the catalogue has events of this unit, but none with this code. */
bool draft_code_is_unknown(struct draft *draft, const struct pmu *pmu, uint64_t code);

/* counts.c: adds counters, events and count sources, according to what the set-up has written. */
bool draft_add_counts(struct draft *draft);

#endif
