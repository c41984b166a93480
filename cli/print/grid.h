/*
 * A table of values with a label for each line, fitted to a terminal: headings are folded first, and then the columns
 * are dealt out to several tables. Lines may come in batches, as the intervals of a timeline do.
 */
#ifndef CLI_PRINT_GRID_H
#define CLI_PRINT_GRID_H

#include "base/label.h"
#include "cli/print/terminal.h"

/* Every text here must be safe for a terminal, and is the grid's own. */
struct grid_cell {
    struct label value; /* empty for none */
    char mark[24];      /* what follows it */
    enum style style;
    char *codes; /* named at the end of its line, or NULL */
};

struct grid_column {
    char *name, *unit;
    bool is_optional;               /* it gives way in a timeline that does not fit */
    size_t value_width, mark_width; /* they only grow */
};

struct grid_line {
    char *label;
    struct grid_cell *cells; /* by column; those past cell_count are empty */
    size_t cell_count;
    bool is_summary;
};

/* Start with { .title = ..., .is_timeline = ... }. */
struct grid {
    char *title; /* of the labels */
    bool is_timeline;
    struct grid_column *columns;
    size_t column_count;
    struct grid_line *lines;
    size_t line_count;
    size_t label_width;
    size_t lines_under_heading; /* 0 if the heading must be printed again */
    size_t fitted_width;        /* of the terminal, when the heading was printed */
    bool has_left_out;          /* optional columns */
};

/* Made on first use. */
struct grid_cell *grid_cell(struct grid *grid, size_t line, size_t column);

/* Prints the lines, and forgets them. */
void grid_print(struct grid *grid, const struct terminal *terminal, FILE *out);

void grid_free(struct grid *grid);

#endif
