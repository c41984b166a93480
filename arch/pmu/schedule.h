/* Assigns counters and shared registers to events, around what others hold. Pure. */
#ifndef ARCH_PMU_SCHEDULE_H
#define ARCH_PMU_SCHEDULE_H

#include "arch/pmu/event.h"

/* Indices into the event list. */
struct event_set {
    size_t *items;
    size_t count;
};

bool event_set_has(const struct event_set *set, size_t event);

/* Appends those of `more` that it lacks. */
void event_set_add(struct event_set *set, struct event_set more);

/* Events that are lacking or ceded, or whose PMU is unavailable, and absent instances are passed over. */
struct schedule_request {
    const struct machine *machine;
    const struct cpuset *cpus;
    const struct event_list *events;
    const bool *ceded; /* by event: it is left to someone else to count; or NULL */
    bool force;        /* take busy counters if the free ones are not enough */
};

/* Whether that event needs a counter. */
bool schedule_request_counts(const struct schedule_request *request, size_t event);

/* One event on one instance. */
struct placement {
    size_t event;
    const struct instance *instance;
    uint32_t cpu;                   /* through which it is reached */
    uint8_t counter;                /* or the index of a free counter */
    struct encoding encoding;       /* the event's, but for the code of a second register's other slot */
    const struct instance *sibling; /* the other thread, if the event needs the same counter there to stay unused */
    bool second_is_set;             /* the other thread, which shares its second register, sets it */
};

/* A counter that someone else is using. */
struct holder {
    const struct pmu *pmu;
    const struct instance *instance;
    uint32_t cpu;
    uint8_t counter;
};

/* "counter 0 of core of CPU 2, which MSR 0x186 on CPU 2 sets to count cpu/event=0x3c/"; the caller frees it. */
char *holder_describe(const struct holder *holder);

struct schedule {
    struct placement *placements; /* those of one instance are adjacent */
    size_t count;
    struct holder *borrowed; /* with `force`: to be stopped while we count */
    size_t borrowed_count;
    struct notes notes;
};

enum schedule_outcome {
    SCHEDULE_DONE,
    SCHEDULE_BUSY,       /* other programs' counters are in the way; the error describes one */
    SCHEDULE_TOO_MANY,   /* several passes would do; the error says which events conflict, and why */
    SCHEDULE_IMPOSSIBLE, /* an event fits nowhere even alone */
};

/* Places `chosen` (NULL: every event) all at once. */
enum schedule_outcome schedule_events(const struct schedule_request *request, const struct event_set *chosen,
                                      struct schedule *schedule, struct error *err);

void schedule_free(struct schedule *schedule);

struct passes {
    struct event_set *sets;
    size_t count;
};

/* Splits the events into the fewest sets that can each be placed. Each of `together` is kept whole in some set where it
 * fits alone, so an event may be in several. Events in `fillers` are added to every set that has room for them; they
 * get no pass of their own if they are hidden and in no `together`. */
bool schedule_passes(const struct schedule_request *request, const struct event_set *together, size_t together_count,
                     const struct event_set *fillers, struct passes *passes, struct error *err);

void passes_free(struct passes *passes);

#endif
