/* A comparison as one HTML page. */
#ifndef CLI_COMPARE_PAGE_H
#define CLI_COMPARE_PAGE_H

#include "cli/compare/comparison.h"

void comparison_print_as_page(const struct comparison *comparison, FILE *out);

#endif
