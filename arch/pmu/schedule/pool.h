/* Inside the scheduler: what each event needs, the pools of counters that events compete for, and the busy counters
 * in them. */
#ifndef ARCH_PMU_SCHEDULE_POOL_H
#define ARCH_PMU_SCHEDULE_POOL_H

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
    MAX_POOL_THREADS = 2,
    ANOTHER_CORE = MAX_POOL_THREADS
};

struct hw_thread {
    const struct instance *instance;
    uint32_t cpu;
};

/* A counter that another program uses, and that may conflict with ours. */
struct foreign_counter {
    struct holder holder;
    unsigned thread;   /* or ANOTHER_CORE of the node */
    uint64_t counters; /* its own, and the other half of a merged pair */
    unsigned flags;
    uint32_t second_address; /* 0: none */
    uint64_t filter_mask, filter;
};

/* A pool of counters: one instance, or both threads of a core if they share registers or an erratum. */
struct counter_pool {
    const struct pmu *pmu;
    struct hw_thread threads[MAX_POOL_THREADS]; /* the threads that we count on come first */
    unsigned thread_count, counting_threads;
    bool counts_node; /* the node-wide events of its node go here */
    bool fixed_first; /* its general counters are less to be trusted than its fixed ones */
    /* The unreadable counters of all these instances. They could not be restored, so not even `force` takes them. */
    uint64_t unreadable;
    bool extras_in_doubt;
    struct foreign_counter *foreign_counters;
    size_t foreign_count;
};

struct counter_pools {
    struct counter_pool *items;
    size_t count;
};

/* The pools of one PMU that the request's CPUs touch. */
struct counter_pools pools_of(const struct schedule_request *request, const struct pmu *pmu);

/* Drops each pool where exactly the same events would fit as in an earlier one. */
void pools_keep_distinct(struct counter_pools *pools, const struct event_list *events);

void pools_free(struct counter_pools *pools);

bool pool_takes(const struct counter_pool *pool, const struct demand *demand);

#endif
