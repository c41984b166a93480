/* Rows as text tables, with a line for each place, interval or region, and a column for each event and metric. */
#ifndef CLI_VIEWS_PIVOT_H
#define CLI_VIEWS_PIVOT_H

#include "cli/print/terminal.h"
#include "cli/results/values/rows.h"

/* Places of different kinds, such as CPUs and memory channels, get a table each. Start with { .scope = ... }. */
struct pivot {
    enum report_scope scope;
    bool shows_passes; /* an event then has a column for each pass that counted it */
    struct pivot_table *tables;
    size_t table_count;
};

/* The rows are all of intervals, all of regions, or all of the whole run. */
void pivot_add(struct pivot *pivot, const struct result *result, const struct report_row *row);

/* Prints the lines that were added since the last call. The last call adds the minimum, mean and maximum of long
 * tables. */
void pivot_print(struct pivot *pivot, bool is_last, const struct terminal *terminal, FILE *out);

/* Leaves it as at the start. */
void pivot_free(struct pivot *pivot);

#endif
