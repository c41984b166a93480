/* Inside recipe_load: a recipe on its way from a script's steps to a plan. */
#ifndef CLI_RECIPE_DRAFT_H
#define CLI_RECIPE_DRAFT_H

#include "arch/access/regmap.h"
#include "cli/recipe/recipe.h"
#include "cli/recipe/script.h"

struct draft {
    struct recipe *recipe;
    struct machine *machine;
    struct access *access;
    struct catalogue *catalogue;
    bool any_register;
    struct error *err;

    struct script script;
    struct unit_register *places; /* of each step; `pmu` is NULL outside the units */
    size_t wait;                  /* the steps before this one are the set-up */

    struct regmap identities;
    struct regmap known_bits, values; /* by identity: what the writes so far have left */
    struct regmap saved; /* the registers whose old value will come back although no op sets bits of them */
};

/* Puts "FILE:LINE: " before the recorded cause, and returns false. */
bool draft_blame(const struct draft *draft, uint32_t line);

/* Warns, naming the line. */
void draft_trap(const struct draft *draft, uint32_t line, const char *code, const char *format, ...) PRINTF_LIKE(4, 5);

/* Through which CPU a step's unit is reached. */
uint32_t draft_cpu(struct draft *draft, size_t step);

/* Returns which bits of a unit's register the recipe has set so far. */
uint64_t draft_recall(struct draft *draft, struct reg reg, uint64_t *value);

bool step_reads_counter(const struct draft *draft, size_t step);

/* The counters whose control a register is. */
uint64_t controlled_counters(const struct unit_register *control);

/* locate.c: probes what the steps touch, and fills in `places`. */
bool draft_locate(struct draft *draft);

/* writes.c: adds the ops for the steps from `first` to before `end`. */
bool draft_add_ops(struct draft *draft, size_t first, size_t end, struct ops *ops);

/* counts.c: adds counters, events and tallies, as the set-up has left the registers. */
bool draft_add_counts(struct draft *draft);

#endif
