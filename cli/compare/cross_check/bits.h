/* Sets what perf really programmed against what msrstat programs, bit by bit. */
#ifndef CLI_COMPARE_CROSS_CHECK_BITS_H
#define CLI_COMPARE_CROSS_CHECK_BITS_H

#include "cli/compare/cross_check/trial.h"

#define NOTE_OTHER_BITS "other-bits"

/* Finds the event that each string stands for and whether perf programs another, and says so in the lineup's notes.
 * `running` is from a trial of all strings. A string that it leaves in doubt gets a trial of its own. */
bool bits_check(struct lineup *lineup, const struct running_counters *running, struct error *err);

#endif
