/* Writes a result, whole or as it is taken, to a stream or a file. */
#ifndef CLI_VIEWS_REPORT_H
#define CLI_VIEWS_REPORT_H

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

/* While a reader has not taken all of an interval, the descriptor that will be writable when it is ready; else -1. */
int report_backlog(const struct report *report);
bool report_catch_up(struct report *report, struct error *err);

/* Writes and flushes one interval's counts, which it does not keep. It never waits for a reader. */
bool report_interval(struct report *report, const struct result *result, const struct count *counts, size_t count,
                     struct error *err);

/* Writes the result's own counts, its metrics and its notes. */
bool report_finish(struct report *report, const struct result *result, struct error *err);

void report_close(struct report *report);

#endif
