/* Metric groups: short text files, built in or the user's own, in msrstat's format or LIKWID's (docs/groups.md). */
#ifndef ARCH_METRICS_GROUP_H
#define ARCH_METRICS_GROUP_H

#include "arch/pmu/machine.h"

/*
 * An expression has numbers, + - * / ( ), min(a, b), max(a, b), `time` (seconds), `tsc_hz` and events: bare where the
 * spelling is only letters, digits and _ . : and else in braces, as in {amd_df/event=0x1f,umask=0x7fe/}.
 */
struct formula {
    char *name;
    char *unit; /* "GB/s"; may be empty */
    char *expression;
    enum core_type core_type; /* unless CORE_ANY, it holds for that type of a hybrid CPU alone */
};

void formula_free(struct formula *formula);

struct group {
    char *name;
    char *summary;
    char **events; /* spellings to count and show, beside those that the formulas name */
    size_t event_count;
    struct formula *formulas; /* on a hybrid CPU, two may have one name and different core types */
    size_t formula_count;
    struct notes notes;
};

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

#endif
