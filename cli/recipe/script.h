/* What a recipe's text does, as a list of register accesses. It knows the tools, but nothing of counters. */
#ifndef CLI_RECIPE_SCRIPT_H
#define CLI_RECIPE_SCRIPT_H

#include "arch/pmu/machine.h"
#include "base/lines.h"
#include "cli/recipe/syntax.h"

enum step_kind {
    STEP_WRITE,
    STEP_READ,
    STEP_SAVE,  /* a read into a variable that is never printed */
    STEP_PAUSE, /* its `value` is an index into the script's pauses */
};

struct step {
    enum step_kind kind;
    struct reg reg;
    uint64_t mask, value;
    uint32_t line;
    bool on_missing_socket; /* set by --fit; its bus may be that of another socket here */
    struct span comment;    /* beside its command; may be empty */
};

/* A sleep, or a command that recipes do not know. The workload may belong at any of them. */
struct pause {
    char *command; /* NULL for a sleep */
    uint64_t sleep_ns;
    struct cpuset pinned;
};

struct script {
    char *text; /* which the steps' comments point into */
    struct step *steps;
    size_t step_count;
    struct pause *pauses;
    size_t pause_count;
    struct notes notes;
};

/* The machine says what `-a` and setpci's patterns match; `access` may be NULL. Always call script_free afterwards. */
bool script_read(struct script *script, struct lines *lines, const struct machine *machine, struct access *access,
                 struct error *err);

void script_free(struct script *script);

#endif
