/* Metric groups: short text files, built in or the user's own, in msrstat's format or LIKWID's (docs/groups.md). */
#ifndef ARCH_METRICS_GROUP_H
#define ARCH_METRICS_GROUP_H

#include "arch/metrics/parser.h"
#include "arch/pmu/machine.h"
#include "base/map.h"

/* A metric before it is bound to events. Its trees are its group's. */
struct formula {
    char *name;
    char *unit; /* "GB/s"; may be empty */
    const struct syntax_tree *value;
    enum core_type core_type; /* unless CORE_ANY, it holds for that type of a hybrid CPU alone */
    char *parent;             /* or NULL */
    const struct syntax_tree *thresholds[CORE_TYPES]; /* each may be NULL */
    bool headline;
};

enum group_kind {
    GROUP_OF_FILE,    /* its formulas may name each other */
    GROUP_OF_OPTIONS, /* of --metric: they may also name the metrics that were bound before them */
    GROUP_OF_COUNTS   /* each is what an event's name stands for, and names only events */
};

/* One that is not loaded starts with nothing but its kind. */
struct group {
    enum group_kind kind;
    char *name;
    char *summary;
    char **events; /* spellings to count and show, beside those that the formulas name */
    size_t event_count;
    struct formula *formulas; /* on a hybrid CPU, two may have one name and different core types */
    size_t formula_count;
    struct map declared; /* the names of the file's metrics, for whichever CPU */
    struct forest forest;
    struct notes notes;
};

/* Parses an expression, and appends it as a formula. */
bool group_define(struct group *group, const char *name, const char *unit, const char *expression, struct error *err);

/* The same for --metric's NAME=EXPR or NAME[UNIT]=EXPR. */
bool group_define_option(struct group *group, const char *text, struct error *err);

bool group_declares(const struct group *group, const char *metric);

/* `name` is a built-in group, LIKWID's name for one, or a path. Where this CPU cannot give the group, `err` says why,
 * and there is nothing to free. */
bool group_load(struct group *group, const struct machine *machine, const char *name, struct error *err);

/* The same on a machine whose CPUs are probed. LIKWID's files list every box that a generation can have, so their
 * units are probed to find those that this machine has. */
bool group_load_probing(struct group *group, struct machine *machine, struct access *access, const char *name,
                        struct error *err);

/* As group_load, for a file's text. */
bool group_load_memory(struct group *group, const struct machine *machine, const char *name, const void *text,
                       size_t size, struct error *err);

void group_free(struct group *group);

struct builtin_group {
    char name[32];
    char summary[128];
    char aliases[128]; /* LIKWID's other names for it, separated by blanks */
};

/* The caller frees the array. */
struct builtin_group *group_list_builtins(size_t *count);

bool group_has_builtin(const char *name);

#endif
