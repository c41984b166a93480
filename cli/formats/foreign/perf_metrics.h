/* perf stat --metric-only: a heading of names and rows of values, as text or with -x; or objects, with -j. */
#ifndef CLI_FORMATS_FOREIGN_PERF_METRICS_H
#define CLI_FORMATS_FOREIGN_PERF_METRICS_H

#include "cli/formats/foreign/perf_row.h"

/* Start with { 0 }. */
struct metric_columns {
    char **names;
    size_t count;
    char separator; /* 0 in text */
};

/* One for each value of a line. */
struct perf_rows {
    struct perf_row *items;
    size_t count;
};

bool perf_is_metric_heading(const char *line);
bool perf_is_metric_object(const char *line);

void perf_read_metric_heading(struct metric_columns *columns, const char *line);

/* Gives no rows for any other line. Fails if the values cannot be matched with the names. The caller frees the rows. */
bool perf_metric_rows(const struct metric_columns *columns, const char *line, struct perf_rows *rows,
                      struct error *err);

void metric_columns_free(struct metric_columns *columns);

#endif
