/* Some tools print a value for each CPU, for each socket and for the machine. Only one of these may go into a row. */
#ifndef CLI_RESULTS_VALUES_LEVELS_H
#define CLI_RESULTS_VALUES_LEVELS_H

#include "cli/results/frame.h"
#include "cli/results/values/rows.h"

/* The code of the note that marks such a result. */
#define NOTE_OWN_TOTALS "own-totals"

unsigned report_level(enum report_scope scope);

/* Even at the scope of the total they may: another tool's metrics cannot be summed. */
bool rows_have_places(const struct rows *rows, enum report_scope scope);

/* The frame with each event at one level: the finest that is no finer than `level`, or else the coarsest that it has.
 * The caller frees its counts. */
struct frame frame_at_level(const struct frame *frame, unsigned level);

#endif
