/* Turns a plan into journal entries, before any of it is written. */
#ifndef CLI_MEASURE_JOURNAL_RECORD_H
#define CLI_MEASURE_JOURNAL_RECORD_H

#include "cli/measure/journal/survey.h"

/* Reads the old values and appends the entries. Refuses a plan that needs a register which one of `others` holds.
 * For bits that are shared with other runs, the old value is the one that the first run found. On failure the
 * journal is unchanged. */
bool record_plan(struct journal *journal, const struct machine *machine, struct access *access, const struct plan *plan,
                 const struct survey *others, struct error *err);

#endif
