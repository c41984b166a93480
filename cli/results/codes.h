/* Sets of notes' codes, as words with single spaces between them. NULL is the empty set. */
#ifndef CLI_RESULTS_CODES_H
#define CLI_RESULTS_CODES_H

#include "base/note.h"

bool codes_have(const char *codes, const char *code);

/* Whether any of them may be a warning. */
bool codes_warn(const char *codes);

/* Adds those of `more` that are not there yet. The caller frees *codes. */
void codes_add(char **codes, const char *more);
void codes_add_notes(char **codes, const struct notes *notes);
void codes_remove(char **codes, const char *code);

/* Of a metric's row whose threshold holds, as those of its ancestors do. */
#define NOTE_OVER "over-threshold"

/* Of the note which says that a result's regions are the different runs of one file. */
#define NOTE_RUNS_APART "runs-apart"

#endif
