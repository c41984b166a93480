/* What the reader of a descriptor can show. */
#ifndef CLI_PRINT_TERMINAL_H
#define CLI_PRINT_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct terminal {
    size_t width, height; /* 0 where there is no limit */
    bool has_colour;
};

/* A file or a pipe has no colour, and a width only if COLUMNS gives one. */
struct terminal terminal_of(int descriptor);

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_CHOSEN,
    STYLE_BAR,
    STYLE_FAINT,
    STYLE_DOUBT,
    STYLE_FAULT
};

/* `text` must be safe for a terminal. */
void terminal_print(const struct terminal *terminal, enum style style, const char *text, FILE *out);

/* The columns that safe text takes. */
size_t terminal_columns(const char *text);

#endif
