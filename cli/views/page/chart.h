/* Charts in inline SVG, styled by page.css. */
#ifndef CLI_VIEWS_PAGE_CHART_H
#define CLI_VIEWS_PAGE_CHART_H

#include "cli/views/page/timeline.h"

void chart_print_timeline(FILE *out, const struct timeline_track *track);

struct bar {
    char *label;
    const struct report_row *row;
};

void chart_print_bars(FILE *out, const struct bar *bars, size_t count);

#endif
