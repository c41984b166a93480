#include "cli/print/prose.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARAGRAPH_WIDTH = 100
};

void paragraph_print(const char *text, const char *first, const char *rest, FILE *out)
{
    char *safe = text_safe(text);
    size_t width = strlen(first);

    fputs(first, out);
    for (const char *word = safe; *word;) {
        const size_t blanks = strspn(word, " ");
        const size_t length = blanks + strcspn(word + blanks, " ");
        const size_t skipped = word > safe && width + text_characters(word, length) > PARAGRAPH_WIDTH ? blanks : 0;

        if (skipped) {
            fprintf(out, "\n%s", rest);
            width = strlen(rest);
        }
        fwrite(word + skipped, 1, length - skipped, out);
        width += text_characters(word + skipped, length - skipped);
        word += length;
    }
    fputc('\n', out);
    free(safe);
}

void notes_print(const struct notes *notes, const char *prefix, FILE *out)
{
    char *rest = xasprintf("%s  ", prefix);

    for (size_t i = 0; i < notes->count; i++) {
        const struct note *note = &notes->items[i];
        char *line = xasprintf("%s: %s [%s]", note->level == NOTE_WARNING ? "warning" : "note", note->text, note->code);

        paragraph_print(line, prefix, rest, out);
        free(line);
    }
    free(rest);
}

void notes_print_as(const struct notes *notes, enum table_format format, FILE *out)
{
    static const struct column columns[] = { { .name = "level" }, { .name = "code" }, { .name = "text" } };
    struct table table = { .columns = columns, .column_count = ARRAY_SIZE(columns) };

    if (format == TABLE_TEXT) {
        notes_print(notes, "", out);
        return;
    }
    for (size_t i = 0; i < notes->count; i++) {
        table_add_text(&table, notes->items[i].level == NOTE_WARNING ? "warning" : "info");
        table_add_text(&table, notes->items[i].code);
        table_add_text(&table, notes->items[i].text);
    }
    table_print(&table, format, out);
    table_free(&table);
}
