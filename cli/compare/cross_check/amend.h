/* Amends a comparison of msrstat (A) with perf (B) by what a cross-check knows beyond the two results. */
#ifndef CLI_COMPARE_CROSS_CHECK_AMEND_H
#define CLI_COMPARE_CROSS_CHECK_AMEND_H

#include "cli/compare/comparison.h"
#include "cli/compare/cross_check/lineup.h"
#include "cli/compare/cross_check/window.h"

/* Where perf programmed other bits, the verdict is other-event whatever the counts are. */
void amend_for_other_bits(struct comparison *comparison, const struct lineup *lineup);

/* A count of perf's agrees if it is too high by no more than msrstat saw around its own window. */
void amend_for_margins(struct comparison *comparison, const struct lineup *lineup, const struct outer_window *window,
                       const struct result *measured);

#endif
