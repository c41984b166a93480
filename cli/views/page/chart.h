/* Charts in inline SVG, styled by page.css. */
#ifndef CLI_VIEWS_PAGE_CHART_H
#define CLI_VIEWS_PAGE_CHART_H

#include "cli/results/values/rows.h"

/* In the units of the view box. */
#define WIDTH 520.0
#define WIDE_WIDTH 1080.0
#define LEFT 52.0
#define RIGHT 508.0
#define TOP 10.0
#define BOTTOM 160.0
#define HEIGHT 184.0
#define LETTER_WIDTH 7.0

#define AXIS_STEPS 5 /* at most, before its ends are rounded */

/* From a round number at or below 0 to one at or above it. */
struct axis {
    double low, high, step;
};

struct axis axis_for(double least, double most);
double axis_position(struct axis axis, double value, double from, double to);
double axis_height(struct axis axis, double value);

/* "2.5G" */
struct label chart_tick(double value);

void chart_begin(FILE *out, double width, double height);
void chart_print_grid(FILE *out, struct axis axis);

/* `anchor` is "start", "middle" or "end", and any other classes. */
void chart_print_label(FILE *out, const char *anchor, double x, double y, const char *text);

struct bar {
    char *label;
    const struct report_row *row;
};

void chart_print_bars(FILE *out, const struct bar *bars, size_t count);

#endif
