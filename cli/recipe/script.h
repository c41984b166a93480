/* What a recipe's text does, as a list of register accesses. It knows the tools, but nothing of counters. */
#ifndef CLI_RECIPE_SCRIPT_H
#define CLI_RECIPE_SCRIPT_H

#include "arch/pmu/machine.h"
#include "base/lines.h"

enum step_kind {
    STEP_WRITE,
    STEP_READ,
    STEP_SAVE, /* a read into a variable that is never printed */
    STEP_WAIT,
};

struct step {
    enum step_kind kind;
    struct reg reg;
    uint64_t mask, value;
    uint32_t line;
};

struct script {
    struct step *steps;
    size_t step_count;
    uint32_t wait_line; /* 0: it has no STEP_WAIT */
    uint64_t sleep_ns;
    char *workload;
    struct cpuset pinned;
    struct notes notes;
};

/* The machine says what `-a` and setpci's patterns match; `access` may be NULL. Call script_free whatever it returns.
 */
bool script_read(struct script *script, struct lines *lines, const struct machine *machine, struct access *access,
                 struct error *err);

void script_free(struct script *script);

#endif
