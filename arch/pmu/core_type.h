/* The types of core that hybrid CPUs have. Code outside arch/intel knows no particular one. */
#ifndef ARCH_PMU_CORE_TYPE_H
#define ARCH_PMU_CORE_TYPE_H

#include <stdbool.h>
#include <stdint.h>

/* An index into core_types. It means the same on every machine, so that results of several can be merged. */
enum core_type {
    CORE_ANY,
    LAST_CORE_TYPE = 7
};

enum {
    CORE_TYPES = LAST_CORE_TYPE + 1
};

struct core_type_facts {
    const char *name; /* for -C, for keys and in stored files: "big" */
    const char *pmu;  /* perf's name for its counters: "cpu_core" */
    /* How the names of its designs end, as Intel's event files spell them: "cove". A design that a generation gives to
     * another type is named in that unit's source. */
    const char *design_endings[2];
    bool takes_raw_events; /* perf gives it the raw events that name no PMU */
};

/* The row of CORE_ANY is empty, as are those that are not in use. */
extern const struct core_type_facts core_types[CORE_TYPES];

/* CORE_ANY if there is no such type. */
enum core_type core_type_named(const char *name);
enum core_type core_type_of_pmu(const char *pmu);

/* The same for the word in a stored file, which may also be "any"; false if it is NULL or names no type. */
bool core_type_parse(const char *word, enum core_type *type);

#endif
