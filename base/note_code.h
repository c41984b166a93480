/* The table of the codes that notes can have, from note_codes.def. */
#ifndef BASE_NOTE_CODE_H
#define BASE_NOTE_CODE_H

#include "base/note.h"

/* What a code concerns. A warning that is not about a count, a region or a value marks every row of a result. */
enum note_concern {
    CONCERNS_RUN,
    CONCERNS_GROUP,
    CONCERNS_EVENT,
    CONCERNS_COUNT,  /* marks only the counts that name it */
    CONCERNS_REGION, /* marks only the rows of regions, if there are any */
    CONCERNS_VALUE,  /* summing or dividing gives it to a row, and the report adds its meaning as a note */
    CONCERNS_JOB,    /* depends on which results are merged, so it is found anew and never taken from a file */
    CONCERNS_FILE,
    CONCERNS_RECIPE,
    CONCERNS_COMPARISON,
    CONCERNS_COMMAND,
};

struct note_code {
    const char *name;
    enum note_level level; /* the highest that its notes have */
    enum note_concern concern;
    const char *meaning;
};

/* Ended by a NULL name. */
extern const struct note_code note_codes[];

/* NULL if the table lacks it, as it does the codes of users' groups. */
const struct note_code *note_code_find(const char *name);

/* A code that the table lacks concerns the run. */
enum note_concern note_code_concern(const char *name);

/* "run", "count" and so on. */
const char *note_concern_name(enum note_concern concern);

#endif
