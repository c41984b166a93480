/* Inside the scheduler: what each event needs, the pools of counters that events compete for, and the busy counters
 * in them. */
#ifndef ARCH_PMU_SCHEDULE_SITE_H
#define ARCH_PMU_SCHEDULE_SITE_H

#include "arch/pmu/schedule.h"

struct demand {
    const struct event *event;
    struct encoding encoding; /* for a top-down share, that of the slots counter */
    uint64_t counters;
    uint64_t wished; /* the counters that it gets if it can; 0: any */
    unsigned flags;  /* enum constraint_flag */
    bool shares;
    const struct second_register *second;
    uint64_t filter_mask;
};

/* Not for a unit of free-running counters. */
struct demand demand_of(const struct event *event);

/* Whether the event is to be placed at all; and on this instance. */
bool event_is_countable(const struct event *event);
bool event_names_instance(const struct event *event, const struct instance *instance);

enum {
    MAX_SEATS = 2,
    ANOTHER_CORE = MAX_SEATS
};

struct seat {
    const struct instance *instance;
    uint32_t cpu;
};

/* A counter that another program uses, and that may conflict with ours. */
struct rival {
    struct holder holder;
    unsigned seat;     /* or ANOTHER_CORE of the node */
    uint64_t counters; /* its own, and the other half of a merged pair */
    unsigned flags;
    uint32_t second_address; /* 0: none */
    uint64_t filter_mask, filter;
};

/* A pool of counters: one instance, or both threads of a core if they share registers or an erratum. */
struct site {
    const struct pmu *pmu;
    struct seat seats[MAX_SEATS]; /* the threads that we count on come first */
    unsigned seat_count, counting_seats;
    bool counts_node; /* the node-wide events of its node go here */
    bool fixed_first; /* its general counters are less to be trusted than its fixed ones */
    /* The unreadable counters of all these instances. They could not be restored, so not even `force` takes them. */
    uint64_t unreadable;
    bool extras_in_doubt;
    struct rival *rivals;
    size_t rival_count;
};

struct sites {
    struct site *items;
    size_t count;
};

/* The sites of one PMU that the request's CPUs touch. */
struct sites sites_of(const struct schedule_request *request, const struct pmu *pmu);

/* Drops each site where exactly the same events would fit as in an earlier one. */
void sites_keep_distinct(struct sites *sites, const struct event_list *events);

void sites_free(struct sites *sites);

bool site_takes(const struct site *site, const struct demand *demand);

#endif
