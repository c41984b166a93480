/* Another tool that counts during the same executions, in a window that just encloses msrstat's. */
#ifndef CLI_MEASURE_RUN_OBSERVER_H
#define CLI_MEASURE_RUN_OBSERVER_H

#include "cli/measure/session.h"

/* Only `arrange` can fail the measurement. An observer keeps later failures to itself, so that no count is lost. */
struct observer {
    /* Once, when the passes are known and no counter is programmed yet. */
    bool (*arrange)(struct observer *observer, struct pmu_session *session, struct error *err);

    /* For each execution: before its counters are programmed; right before the first read that counts, if it comes to
     * that; right after the last read; and once the registers are restored. */
    void (*prepare)(struct observer *observer);
    void (*start)(struct observer *observer, const struct plan *plan);
    void (*stop)(struct observer *observer, const struct plan *plan);
    void (*finish)(struct observer *observer);
};

#endif
