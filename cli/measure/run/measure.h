/* A whole measurement: every repeat and pass of a workload, with the registers restored after each. */
#ifndef CLI_MEASURE_RUN_MEASURE_H
#define CLI_MEASURE_RUN_MEASURE_H

#include "cli/measure/run/observer.h"
#include "cli/results/frame.h"

struct progress {
    uint32_t repeat, repeats, pass, passes; /* the first of each pair counts from 0 */
    uint32_t new_level;                     /* of a descent, if this pass is the first for it; else 0 */
};

/* Times of 0 mean none. */
struct measure_options {
    struct workload_options workload;
    struct settings settings;
    uint32_t repeats, warmups;
    uint64_t rotation_ns; /* multiplex, rather than make passes */
    uint64_t interval_ns, delay_ns, duration_ns;
    struct sink *sink;                       /* gets the intervals */
    struct observer *observer;               /* or NULL */
    void (*announce)(struct progress begun); /* or NULL */
};

struct run_outcome {
    int workload_status; /* of the first execution that failed, or 0 */
    bool interrupted;    /* the launcher's stop_signal ended the measurement early */
};

/* `result` starts as { 0 }, and has counts of each execution that was measured to its end, even on failure. */
bool measure_workload(const struct measurement_spec *spec, const struct measure_options *options,
                      struct launcher *launcher, struct result *result, struct run_outcome *outcome, struct error *err);

/* Counts around a call on this thread, in one pass and with no wrap polls. `observer` may be NULL. */
bool measure_call(struct event_selection *selection, struct observer *observer, void (*function)(void *), void *context,
                  struct result *result, struct error *err);

#endif
