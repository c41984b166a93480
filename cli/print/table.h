/* A table that prints as aligned text, as CSV or as a JSON array. Users' text stays text in each. */
#ifndef CLI_PRINT_TABLE_H
#define CLI_PRINT_TABLE_H

#include "base/json.h"

#include <stdio.h>

/* In the order of { "text", "csv", "json" }. */
enum table_format {
    TABLE_TEXT,
    TABLE_CSV,
    TABLE_JSON
};

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER /* to the right in text, and a number in JSON; a cell that is no decimal number is text */
};

struct column {
    const char *name; /* the heading and the JSON key: lower case, with underscores */
    enum column_kind kind;
};

/* Start with { LIST(columns, column_count, array) }. Text leaves out the columns that have only empty cells. */
struct table {
    const struct column *columns;
    size_t column_count;
    const char *indent; /* before each line of text, or NULL */
    bool no_heading;    /* in text */
    size_t widest;      /* in text, a longer cell pushes its own row out and not every row; 0 for 120 */
    char **cells;
    size_t cell_count;
};

/* Adds the next cell; rows fill from left to right. An empty number is null in JSON. */
void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for plain text; NULL is an empty cell. */
void table_add_text(struct table *table, const char *text);

void table_print(const struct table *table, enum table_format format, FILE *out);

/* An array with an object for each row. */
json_t *table_to_json(const struct table *table);

/* Prints a whole document with Jansson's `flags`, ends its line, and releases it. */
void json_print_new(json_t *json, size_t flags, FILE *out);

/* Frees the cells, and leaves an empty table. */
void table_free(struct table *table);

#endif
