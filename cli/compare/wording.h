/* What the text of a comparison and its page share. */
#ifndef CLI_COMPARE_WORDING_H
#define CLI_COMPARE_WORDING_H

#include "cli/compare/comparison.h"

/* A line for each row, for people. The caller frees it. */
struct table comparison_table(const struct comparison *comparison);

/* How many rows have each verdict, and what the gate says: a line each, with no users' text. */
void comparison_print_outcome(const struct comparison *comparison, FILE *out);

#endif
