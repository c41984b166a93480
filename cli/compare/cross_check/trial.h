/* Has perf count for a moment before the measurement, to read which counters it takes and what it puts in them. */
#ifndef CLI_COMPARE_CROSS_CHECK_TRIAL_H
#define CLI_COMPARE_CROSS_CHECK_TRIAL_H

#include "arch/pmu/inspect.h"
#include "cli/compare/cross_check/lineup.h"

struct running_counter {
    struct unit_register at;
    uint32_t cpu;
    struct inspection found;
    bool is_perfs; /* else it ran before, as the NMI watchdog's does, though perhaps on another counter */
};

/* All that ran while perf counted. Those of one instance are neighbours. The caller frees `items`. */
struct running_counters {
    struct running_counter *items;
    size_t count;
};

/* Tries one of the strings, or with NULL all of them. msrstat writes no register for it. */
bool trial_run(const struct lineup *lineup, const struct perf_string *only, struct running_counters *running,
               struct error *err);

/* Why perf and the plan cannot count at the same time, or NULL if they can. The caller frees it. */
char *trial_find_clash(const struct running_counters *running, const struct measurement_spec *spec,
                       const struct plan *plan);

#endif
