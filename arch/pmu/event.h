/* An event, resolved for one machine. */
#ifndef ARCH_PMU_EVENT_H
#define ARCH_PMU_EVENT_H

#include "arch/pmu/machine.h"

enum {
    ALL_BOXES = -1
};

struct event {
    char *name;      /* as typed */
    char *canonical; /* the catalogue's name, or NULL */
    struct pmu *pmu;
    int32_t box;
    struct encoding encoding; /* complete: ready to count */
    uint64_t counters;        /* where the catalogue allows it; the unit's constraints apply as well */
    uint64_t named_counter;   /* the bit of the counter that its spelling names, which it gets if it can; or 0 */
    bool lacking;             /* this core type has no such event: it is unavailable there, and is not scheduled */
    bool hidden;              /* only a group's metric asked for it */
    struct notes notes;
};

/* Start with { 0 }. Owns its events. Events that program the same thing share a counter when they are scheduled. */
struct event_list {
    struct event *items;
    size_t count;
};

/* Whether the two program the same thing. */
bool event_same(const struct event *a, const struct event *b);

void event_free(struct event *event);
void event_list_free(struct event_list *events);

/* Who shares what it counts: its unit's scope, unless it is node-wide. */
enum scope event_scope(const struct event *event);

#endif
