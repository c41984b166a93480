/* What keeps an endless or senseless file of results from taking endless time and memory. */
#ifndef CLI_RESULTS_LIMITS_H
#define CLI_RESULTS_LIMITS_H

#include "cli/results/result.h"

/* Whether a file may have so many lines for so many counts. */
bool limits_allow_lines(size_t lines, size_t counts, struct error *err);

/* Whether the values to be worked out are in proportion to the counts: their number is a product. */
bool result_is_in_proportion(const struct result *result, const char *name, struct error *err);

#endif
