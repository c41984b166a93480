#include "cli/print/prose.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARAGRAPH_WIDTH = 100
};

void paragraph_print_within(const char *text, const char *first, const char *rest, size_t columns, FILE *out)
{
    const size_t widest = columns ? MIN(columns, PARAGRAPH_WIDTH) : PARAGRAPH_WIDTH;
    char *safe = text_safe(text);
    size_t width = strlen(first);

    fputs(first, out);
    for (const char *word = safe; *word;) {
        const size_t blanks = strspn(word, " ");
        const size_t length = blanks + strcspn(word + blanks, " ");
        const size_t skipped = word > safe && width + text_characters(word, length) > widest ? blanks : 0;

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

void paragraph_print(const char *text, const char *first, const char *rest, FILE *out)
{
    paragraph_print_within(text, first, rest, 0, out);
}

void notes_print(const struct notes *notes, const char *prefix, FILE *out)
{
    notes_print_within(notes, prefix, 0, out);
}

void notes_print_within(const struct notes *notes, const char *prefix, size_t columns, FILE *out)
{
    char *rest = xasprintf("%s  ", prefix);

    for (size_t i = 0; i < notes->count; i++) {
        const struct note *note = &notes->items[i];
        char *line = xasprintf("%s: %s [%s]", note->level == NOTE_WARNING ? "warning" : "note", note->text, note->code);

        paragraph_print_within(line, prefix, rest, columns, out);
        free(line);
    }
    free(rest);
}

static const char *level_name(enum note_level level)
{
    return level == NOTE_WARNING ? "warning" : "info";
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
        table_add_text(&table, level_name(notes->items[i].level));
        table_add_text(&table, notes->items[i].code);
        table_add_text(&table, notes->items[i].text);
    }
    table_print(&table, format, out);
    table_free(&table);
}

struct table note_code_table(void)
{
    static const struct column columns[] = {
        { .name = "name" }, { .name = "level" }, { .name = "concerns" }, { .name = "meaning" }
    };

    return (struct table){ .columns = columns, .column_count = ARRAY_SIZE(columns) };
}

void note_code_add_row(struct table *table, const struct note_code *code)
{
    table_add_text(table, code->name);
    table_add_text(table, level_name(code->level));
    table_add_text(table, note_concern_name(code->concern));
    table_add_text(table, code->meaning);
}
