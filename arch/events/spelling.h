/* From any tool's spelling of an event to its encoding. */
#ifndef ARCH_EVENTS_SPELLING_H
#define ARCH_EVENTS_SPELLING_H

#include "arch/events/catalogue.h"
#include "arch/pmu/event.h"

enum {
    SPELLING_MAX_BYTES = 1024
};

/* Needs an identified machine; its PMUs need not have been probed. */
struct speller {
    const struct machine *machine;
    struct catalogue *catalogue;
    bool force;   /* accept what an erratum forbids, with a warning */
    bool terse;   /* search for no suggestions and no likely intent: for callers that show neither errors nor notes */
    bool sources; /* note whose table a name came from */
};

/* Splits an -e argument at the commas between events. The caller frees each string, and the array. */
bool spelling_split(const char *list, char ***spellings, size_t *count, struct error *err);

/*
 * Appends the events that one spelling names, each with its notes: one, or on a hybrid CPU one for each core type.
 * A name that stands for a sum or difference (a derived PAPI preset) appends none, and sets *formula to a metric
 * expression that the caller frees; else *formula is NULL. An event is named as typed, or by its name= term; PCM's
 * core/fixed gives one for each counter. On failure nothing is appended.
 */
bool spelling_resolve(const struct speller *speller, const char *spelling, struct event_list *events, char **formula,
                      struct error *err);

/* Whether perf counts it in the kernel, with no counter, as it does task-clock:u. */
bool spelling_is_software(const char *spelling);

#endif
