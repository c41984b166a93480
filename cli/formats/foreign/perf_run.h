/* Turns the rows of one run of perf stat into counts. */
#ifndef CLI_FORMATS_FOREIGN_PERF_RUN_H
#define CLI_FORMATS_FOREIGN_PERF_RUN_H

#include "cli/formats/foreign/perf_row.h"

/* Counts to which further rows may be added. */
struct count_accumulator {
    struct count *counts;
    uint32_t *terms;
    size_t count, term_count;
    struct map indices;
    uint64_t time_ns; /* of the end of an interval */
};

struct perf_run {
    struct loading *loading;
    struct result *result;
    struct map places; /* from a label to an id */
    struct execution execution;
    bool has_totals, has_intervals, has_threads;

    struct count_accumulator slice; /* the present interval, or the totals */
    struct map seen;                /* how often each label has had each event in it */

    struct count_accumulator held[3]; /* intervals: only their neighbours show whether they are whole */
    size_t held_count;
    size_t whole_size;             /* of an interval with all its rows, in counts; 0 until one is stored */
    uint64_t start_ns;             /* of the first that is held */
    struct count_accumulator sums; /* of the whole intervals */
    uint64_t summed_ns;
};

void perf_run_open(struct perf_run *run, struct loading *loading);

bool perf_run_has_rows(const struct perf_run *run);

/* Whether the present interval, or the totals, have had this label and event. */
bool perf_run_has_seen(const struct perf_run *run, const struct perf_row *row);

/* Whether the row's time rules out that it is of this run. */
bool perf_run_is_over_at(const struct perf_run *run, const struct perf_row *row);

bool perf_run_add(struct perf_run *run, const struct perf_row *row, struct error *err);
bool perf_run_finish(struct perf_run *run, struct error *err);
void perf_run_close(struct perf_run *run);

#endif
