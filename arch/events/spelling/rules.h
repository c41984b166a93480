/*
 * The tables in this folder that are not generated. A line is a pattern and its definition, and holds for the CPUs in
 * the brackets above it (arch/events/cpu_key.h); the first line that fits wins. A pattern matches in any letter case.
 * It may have alternatives separated by '|', a '#' for a number that the definition repeats, and '%' for any number.
 */
#ifndef ARCH_EVENTS_SPELLING_RULES_H
#define ARCH_EVENTS_SPELLING_RULES_H

#include "arch/pmu/machine.h"

enum {
    RULE_BYTES = 200,
    NO_NUMBER = -1
};

/* The tables that define event names, ended by NULL. A definition is a spelling, or a formula with blanks in it. */
extern const char *const alias_tables[];

/* A walk through a table. */
struct rules {
    const struct machine *machine; /* NULL: the lines for every CPU */
    enum core_type core_type;
    bool (*matches)(const char *keys, const struct machine *machine, enum core_type type);
    const char *next, *keys;
    const char *line; /* the current one */
    int32_t number;   /* what '#' matched, or NO_NUMBER */
    char definition[RULE_BYTES];
};

/* `table` is a file's name without ".txt". `pmu` may be NULL. */
struct rules rules_open(const char *table, const struct machine *machine, const struct pmu *pmu);

/* Moves to the next line whose pattern matches `word`; to the next of all if that is NULL. */
bool rules_next(struct rules *rules, const char *word);

/* The current line's first alternative, with its numbers filled in. The caller frees it. */
char *rules_spell(const struct rules *rules, int32_t number, unsigned any_number);

/* The same for a later alternative, counted from 0; NULL if there are not so many. */
char *rules_spell_other(const struct rules *rules, unsigned alternative, int32_t number, unsigned any_number);

/* In a table of PMU names a definition is "PMU [BOX [PREFIX]]", where BOX is '-' for all of them. */
struct pmu_rule {
    int32_t box;
    const char *prefix; /* lasts until the walk moves on */
};

/* Whether the current line is for this PMU. */
bool rules_name_pmu(struct rules *rules, const struct pmu *pmu, struct pmu_rule *rule);

/* A table's name for one box of a PMU, or NULL. The caller frees it. */
char *rules_spell_pmu(struct rules *rules, const struct pmu *pmu, int32_t box, unsigned counter, struct pmu_rule *rule);

#endif
