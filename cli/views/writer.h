/* What report.c asks of each output format. */
#ifndef CLI_VIEWS_WRITER_H
#define CLI_VIEWS_WRITER_H

#include "cli/results/values/rows.h"

struct timeline;

/* One report in the making. */
struct sheet {
    FILE *out;
    enum report_scope scope;
    size_t intervals;          /* written so far */
    struct notes findings;     /* in those intervals */
    struct timeline *timeline; /* kept for a page, which cannot be written as it grows */
};

struct interval {
    const struct count *counts;
    size_t count;
    struct rows rows;
};

struct totals {
    struct rows summary;
    struct notes notes; /* all but the events' own */
};

typedef void interval_writer(struct sheet *sheet, const struct result *result, const struct interval *interval);
typedef void totals_writer(struct sheet *sheet, const struct result *result, struct totals *totals);

interval_writer text_write_interval, csv_write_interval, json_write_interval;
totals_writer text_write_totals, csv_write_totals, json_write_totals, html_write_totals;

#endif
