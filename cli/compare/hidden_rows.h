/* Keeps out of a comparison what msrstat counted unasked, for its own checks. */
#ifndef CLI_COMPARE_HIDDEN_ROWS_H
#define CLI_COMPARE_HIDDEN_ROWS_H

#include "cli/compare/comparison.h"

/* Removes the rows of hidden events that only `side`, whose result is `measured`, has. */
void comparison_drop_hidden(struct comparison *comparison, unsigned side, const struct result *measured);

#endif
