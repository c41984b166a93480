/* The flat table that CSV and JSON share. */
#ifndef CLI_VIEWS_RECORDS_H
#define CLI_VIEWS_RECORDS_H

#include "cli/views/writer.h"

/* The lines of a flat table: each origin's and repeat's rows, then totals, means and spreads. */
struct record {
    const struct row *row;
    const char *over_ranks, *over_repeats; /* "mean", "total"...; NULL where it is of one */
    long double value;
    bool whole;
    enum count_status status;
    const char *general_codes;
};

typedef void record_visitor(void *context, const struct result *result, const struct record *record);

void records_of_interval(const struct result *result, const struct interval *interval, record_visitor *visit,
                         void *context);
void records_of_totals(const struct result *result, const struct totals *totals, enum report_scope scope,
                       record_visitor *visit, void *context);

/* The row's codes and the general ones. The caller frees them. */
char *record_codes(const struct record *record);

#endif
