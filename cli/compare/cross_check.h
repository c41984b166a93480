/* Has the installed perf count what msrstat has counted, once msrstat has let go of the registers. */
#ifndef CLI_COMPARE_CROSS_CHECK_H
#define CLI_COMPARE_CROSS_CHECK_H

#include "cli/measure/run/measure.h"

/* Start with { 0 }. */
struct cross_check {
    struct speller speller;
    char **events; /* as perf spells them */
    size_t event_count;
    struct notes notes;
};

/* Finds perf, and translates the events. It writes no register. Call cross_check_free whatever it returns. */
bool cross_check_prepare(struct cross_check *check, const struct request *request, struct error *err);

/* Runs the workload again, under perf stat. Call result_free whatever it returns. */
bool cross_check_run(const struct cross_check *check, const struct request *request,
                     const struct measure_options *options, struct launcher *launcher, struct result *result,
                     struct error *err);

void cross_check_free(struct cross_check *check);

#endif
