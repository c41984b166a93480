/* What report.c asks of each output format. */
#ifndef CLI_VIEWS_WRITER_H
#define CLI_VIEWS_WRITER_H

#include "cli/results/frame.h"
#include "cli/results/values/verdicts.h"
#include "cli/views/pivot.h"

struct timeline;
struct exposition;

/* One output in the making. */
struct writer_state {
    FILE *out;
    int descriptor; /* that `out` leads to */
    enum report_scope scope;
    bool shows_arguments;          /* of the workload, on a page */
    size_t intervals;              /* written so far */
    struct timeline *timeline;     /* kept for a page, which cannot be written as it grows */
    struct pivot pivot;            /* the timeline in text */
    struct exposition *exposition; /* for Prometheus */
    struct frame series;           /* that lines of JSON gave last */
    size_t notes;                  /* of the result, that they have given */
};

struct totals {
    struct rows summary;
    struct verdicts verdicts;
    struct notes notes; /* all but the events' own */
};

/* `rows` is NULL for a format that holds only counts. */
typedef void interval_writer(struct writer_state *state, const struct result *result, const struct frame *frame,
                             const struct rows *rows);
typedef void totals_writer(struct writer_state *state, const struct result *result, struct totals *totals);

interval_writer text_write_interval, csv_write_interval, json_write_interval, jsonl_write_interval, html_keep_interval,
    prom_keep_interval;
totals_writer text_write_totals, csv_write_totals, json_write_totals, jsonl_write_totals, html_write_totals,
    prom_write_totals;

/* Writes what prom_keep_interval has kept. */
void prom_write_kept(struct writer_state *state);
void exposition_free(struct exposition *exposition); /* takes NULL */

#endif
