/* Puts back what dead runs left in the registers, without measuring anything. */
#ifndef CLI_MEASURE_JOURNAL_RESTORE_H
#define CLI_MEASURE_JOURNAL_RESTORE_H

#include "base/note.h"

/* Adds to `done` what became of each journal. Those that cannot be replayed are removed if `discarding`, and otherwise
 * set *some_remain. */
bool restore_dead_runs(bool discarding, struct notes *done, bool *some_remain, struct error *err);

#endif
