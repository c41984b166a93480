/* What must be said beside a number: an erratum, a caveat, a reason for doubt. */
#ifndef BASE_NOTE_H
#define BASE_NOTE_H

#include "base/error.h"

#include <stddef.h>

enum note_level {
    NOTE_INFO,
    NOTE_WARNING
};

struct note {
    enum note_level level;
    char *code; /* stable, for scripts; note_codes.def lists them */
    char *text; /* one line */
};

/* Start with { 0 }. Owns its notes. */
struct notes {
    struct note *items;
    size_t count;
};

/* Adds a note, unless the same one is there already. */
void notes_add(struct notes *notes, enum note_level level, const char *code, const char *format, ...) PRINTF_LIKE(4, 5);
void notes_add_all(struct notes *notes, const struct notes *more);
bool notes_have(const struct notes *notes, const char *code);
void notes_drop(struct notes *notes, bool (*is_unwanted)(const char *code));
void notes_free(struct notes *notes);

#endif
