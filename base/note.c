#include "base/note.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>

void notes_add(struct notes *notes, enum note_level level, const char *code, const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i].code, code) && text_equal(notes->items[i].text, text))
            return;
    *ARRAY_APPEND(notes->items, notes->count) = (struct note){ level, xstrdup(code), xstrdup(text) };
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        notes_add(notes, more->items[i].level, more->items[i].code, "%s", more->items[i].text);
}

bool notes_have(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i].code, code))
            return true;
    return false;
}

void notes_drop(struct notes *notes, bool (*is_unwanted)(const char *code))
{
    size_t kept = 0;

    ARRAY_FOR_EACH (struct note, note, notes->items, notes->count) {
        if (is_unwanted(note->code)) {
            free(note->code);
            free(note->text);
        } else {
            notes->items[kept++] = *note;
        }
    }
    notes->count = kept;
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        free(notes->items[i].code);
        free(notes->items[i].text);
    }
    free(notes->items);
    *notes = (struct notes){ 0 };
}
