/* The table that CSV and JSON share: each origin's and repeat's rows, then totals, means and spreads. */
#ifndef CLI_VIEWS_FLAT_TABLE_H
#define CLI_VIEWS_FLAT_TABLE_H

#include "cli/views/writer.h"

/* The row's codes include those that concern every row. */
typedef void row_writer(void *context, const struct result *result, const struct report_row *row);

void flat_table_of_interval(const struct result *result, const struct frame *frame, const struct rows *rows,
                            row_writer *write, void *context);
void flat_table_of_totals(const struct result *result, const struct totals *totals, enum report_scope scope,
                          row_writer *write, void *context);

#endif
