/* Notes and other running text, wrapped for a terminal. */
#ifndef CLI_PRINT_PROSE_H
#define CLI_PRINT_PROSE_H

#include "base/note_code.h"
#include "cli/print/table.h"

/* Each as "warning: text [code]" or "note: text [code]", wrapped; every line starts with `prefix`, such as "# ". */
void notes_print(const struct notes *notes, const char *prefix, FILE *out);

/* As notes_print does, or as rows of level, code and text. */
void notes_print_as(const struct notes *notes, enum table_format format, FILE *out);

/* An empty table for rows that say what codes mean. */
struct table note_code_table(void);
void note_code_add_row(struct table *table, const struct note_code *code);

/* Users' text, safe for a terminal and wrapped at blanks. The first line starts with `first`, the others with `rest`.
 */
void paragraph_print(const char *text, const char *first, const char *rest, FILE *out);

/* The same, and notes_print, for a terminal that may be narrow; 0 columns are no limit. */
void paragraph_print_within(const char *text, const char *first, const char *rest, size_t columns, FILE *out);
void notes_print_within(const struct notes *notes, const char *prefix, size_t columns, FILE *out);

#endif
