/* Inside the scheduler: assigns the counters of one pool to events, or says why the events do not fit. */
#ifndef ARCH_PMU_SCHEDULE_FIT_H
#define ARCH_PMU_SCHEDULE_FIT_H

#include "arch/pmu/schedule/pool.h"

enum {
    MAX_ASSIGNMENTS = 24 /* more than any unit has counters */
};

/* One counter on each hardware thread of the pool, shared by all the demands that program the same thing. */
struct assignment {
    struct demand demand;
    struct encoding encoding; /* the demand's, with the code for the second register's slot that it got */
    uint32_t second_address;
    uint8_t counters[MAX_POOL_THREADS];
};

struct fit {
    struct assignment assignments[MAX_ASSIGNMENTS];
    size_t count;
};

enum fit_outcome {
    FIT_DONE,
    FIT_NO_COUNTER,
    FIT_NO_SECOND_REGISTER,
    FIT_FILTERS_DIFFER
};

/* Ignores the demands that are not for this pool. With `force`, it borrows as few busy counters as it can. */
enum fit_outcome fit_demands(struct fit *fit, const struct counter_pool *pool, const struct demand *demands,
                             size_t count, bool force);

/* These two may be called only after fit_demands has succeeded. */
const struct assignment *fit_assignment_of(const struct fit *fit, const struct counter_pool *pool,
                                           const struct demand *demand);
bool fit_displaces(const struct fit *fit, const struct counter_pool *pool, const struct foreign_counter *foreign);

/* Those of a demand's counters that the pool has; for a merged pair, the first halves. */
uint64_t fit_candidates(const struct counter_pool *pool, const struct demand *demand);

/* Whether each demand for this pool could be counted there alone, if no counter were busy. */
bool fit_check_each(const struct counter_pool *pool, const struct demand *demands, size_t count, struct error *err);

/* Says why demands that pass fit_check_each do not fit together. */
enum schedule_outcome fit_explain(const struct counter_pool *pool, const struct demand *demands, size_t count,
                                  struct error *err);

#endif
