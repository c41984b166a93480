/* Writes a result, whole or as it is taken, to a stream or a file. */
#ifndef CLI_VIEWS_REPORT_H
#define CLI_VIEWS_REPORT_H

#include "cli/print/output.h"
#include "cli/results/values/rows.h"

#include <stdio.h>

enum report_format {
    REPORT_TEXT,
    REPORT_CSV,
    REPORT_JSON,
    REPORT_HTML
};

struct report_options {
    enum report_format format;
    enum report_scope scope;
    const char *path; /* NULL: write to `stream` */
    FILE *stream;
};

struct report;

/* Fails at once for a path that cannot be written, and leaves any file there as it is. */
struct report *report_open(const struct report_options *options, struct error *err);

/* For counts that exist nowhere else. If the output fails, the rest goes to standard error as text, and report_finish
 * fails after writing the totals there. */
void report_fall_back_to_stderr(struct report *report);

/* Whether the output was a pipe whose reader has gone. Intervals are then dropped. */
bool report_reader_has_left(const struct report *report);

struct output *report_output(const struct report *report);

/* While a reader has not taken all of an interval, the descriptor that will be writable when it is ready; else -1. */
int report_backlog(const struct report *report);
void report_catch_up(struct report *report);

/* Writes and flushes one interval's counts, which it does not keep. It never waits for a reader, and leaves a
 * failure for report_finish to tell. */
void report_interval(struct report *report, const struct result *result, const struct count *counts, size_t count);

/* Writes the result's own counts, its metrics and its notes. */
bool report_finish(struct report *report, const struct result *result, struct error *err);

void report_close(struct report *report);

#endif
