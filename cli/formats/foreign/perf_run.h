/* Turns the rows of perf stat's runs into counts. */
#ifndef CLI_FORMATS_FOREIGN_PERF_RUN_H
#define CLI_FORMATS_FOREIGN_PERF_RUN_H

#include "cli/formats/foreign/perf_row.h"

/* Counts to which further rows may be added. */
struct pile {
    struct count *counts;
    uint32_t *terms;
    size_t count, term_count;
    struct map indices;
};

struct perf_runs {
    struct loading *loading;
    struct result *result;
    struct map events, places; /* from a key to an index */

    /* The present run */
    struct execution execution;
    bool has_totals, has_intervals;
    struct pile sums; /* of its intervals */

    /* Its present interval, or its totals */
    bool timed;
    uint64_t time_ns, start_ns;
    struct pile slice;
    struct map seen; /* how often each label has had each event */
};

void perf_runs_open(struct perf_runs *runs, struct loading *loading);
bool perf_runs_add(struct perf_runs *runs, const struct perf_row *row, struct error *err);

/* Ends the present run, if it has rows. Another is a further repeat. */
bool perf_runs_next(struct perf_runs *runs, struct error *err);
void perf_runs_close(struct perf_runs *runs);

#endif
