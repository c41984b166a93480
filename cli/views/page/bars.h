/* The sections of a page that set ranks, CPUs and channels side by side. */
#ifndef CLI_VIEWS_PAGE_BARS_H
#define CLI_VIEWS_PAGE_BARS_H

#include "cli/results/values/rows.h"

/* Of the first repeat; nothing unless several results are merged. */
void bars_print_ranks(FILE *out, const struct result *result);

/* `each` is the result summarised with REPORT_EACH. */
void bars_print_places(FILE *out, const struct result *result, const struct rows *each);

#endif
