/* One table of the live view: a line for each place, with a bar and a short history of one of its columns. */
#ifndef CLI_VIEWS_LIVE_PANE_H
#define CLI_VIEWS_LIVE_PANE_H

#include "cli/results/values/schema.h"
#include "cli/views/live/screen.h"

enum {
    HISTORY_LENGTH = 24
};

enum pane_order {
    HIGHEST_FIRST,
    LOWEST_FIRST,
    BY_PLACE
};

/* Start with { .schema.scope = ..., .of_shared_units = ..., .order = ... }. */
struct pane {
    struct schema schema;
    bool of_shared_units; /* else it shows what cores count */
    enum pane_order order;
    size_t chosen;                   /* the column that has the bar, and that the lines are sorted by */
    size_t first_line, first_column; /* on the screen */

    struct pane_column *columns;
    size_t column_count;
    struct pane_line *lines;
    size_t line_count;
    size_t row_count;                 /* of the schema, when those were found */
    float (*history)[HISTORY_LENGTH]; /* by row; NAN for no number */
    size_t intervals;
};

void pane_take(struct pane *pane, const struct result *result, const struct frame *frame);

/* Draws its heading and as many of its lines as fit into `height`. Adds the codes of the values that it shows. */
void pane_draw(struct pane *pane, struct screen *screen, size_t height, bool has_keys, char **codes);

/* With its heading. */
size_t pane_full_height(const struct pane *pane);

/* Forgets its values, but not how it is set. */
void pane_clear(struct pane *pane);

#endif
