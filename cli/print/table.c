#include "cli/print/table.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/csv.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMN_GAP = 2,
    WIDEST_ALIGNED = 120
};

void table_add(struct table *table, const char *format, ...)
{
    size_t length;
    FILE *cell = xmemstream(ARRAY_APPEND(table->cells, table->cell_count), &length);
    va_list arguments;

    va_start(arguments, format);
    vfprintf(cell, format, arguments);
    va_end(arguments);
    fclose(cell);
}

void table_add_text(struct table *table, const char *text)
{
    *ARRAY_APPEND(table->cells, table->cell_count) = xstrdup(text ? text : "");
}

static size_t row_count(const struct table *table)
{
    return table->column_count ? table->cell_count / table->column_count : 0;
}

/* Row 0 is the heading. */
static const char *cell_at(const struct table *table, size_t row, size_t column)
{
    return row ? table->cells[(row - 1) * table->column_count + column] : table->columns[column].name;
}

static size_t printed_width(const char *text)
{
    char *safe = text_safe(text);
    const size_t width = text_characters(safe, strlen(safe));

    free(safe);
    return width;
}

/* 0 for a column that is left out. */
static size_t column_width(const struct table *table, size_t column)
{
    size_t widest = 0;

    for (size_t row = 1; row <= row_count(table); row++) {
        const size_t width = printed_width(cell_at(table, row, column));

        widest = MAX(width, widest);
    }
    if (widest && !table->no_heading && strlen(table->columns[column].name) > widest)
        widest = strlen(table->columns[column].name);
    const size_t limit = table->widest ? table->widest : WIDEST_ALIGNED;

    return MIN(widest, limit);
}

static void print_text_row(const struct table *table, size_t row, const size_t *widths, FILE *out)
{
    size_t blanks = 0; /* held back, as the indent is, so that no line ends in them */
    const char *indent = table->indent ? table->indent : "";

    for (size_t column = 0; column < table->column_count; column++) {
        if (!widths[column])
            continue;
        const char *cell = cell_at(table, row, column);
        const size_t width = printed_width(cell);
        const size_t padding = width < widths[column] ? widths[column] - width : 0;
        const bool right = table->columns[column].kind == COLUMN_NUMBER;

        blanks += right ? padding : 0;
        if (width) {
            fprintf(out, "%s%*s", indent, (int)blanks, "");
            indent = "";
            text_print_safe(out, cell);
            blanks = 0;
        }
        blanks += COLUMN_GAP + (right ? 0 : padding);
    }
    fputc('\n', out);
}

static void print_text(const struct table *table, FILE *out)
{
    size_t *widths = xcalloc(table->column_count, sizeof *widths);

    for (size_t column = 0; column < table->column_count; column++)
        widths[column] = column_width(table, column);
    for (size_t row = table->no_heading || row_count(table) == 0; row <= row_count(table); row++)
        print_text_row(table, row, widths, out);
    free(widths);
}

/* NULL unless the cell is a number, in a column of numbers. */
static json_t *number_at(const struct table *table, size_t row, size_t column)
{
    if (table->columns[column].kind != COLUMN_NUMBER)
        return NULL;
    json_t *json = json_loads(cell_at(table, row, column), JSON_DECODE_ANY, NULL);

    if (json_is_number(json))
        return json;
    json_decref(json);
    return NULL;
}

static void print_csv(const struct table *table, FILE *out)
{
    for (size_t row = 0; row <= row_count(table); row++)
        for (size_t column = 0; column < table->column_count; column++) {
            json_t *number = number_at(table, row, column);

            if (number)
                fputs(cell_at(table, row, column), out);
            else
                csv_print_text(out, cell_at(table, row, column));
            fputc(column + 1 < table->column_count ? ',' : '\n', out);
            json_decref(number);
        }
}

json_t *table_to_json(const struct table *table)
{
    json_t *array = json_array();

    for (size_t row = 1; row <= row_count(table); row++) {
        json_t *object = json_object();

        for (size_t column = 0; column < table->column_count; column++) {
            const char *cell = cell_at(table, row, column);
            json_t *number = number_at(table, row, column);
            const bool missing = !cell[0] && table->columns[column].kind == COLUMN_NUMBER;

            json_object_set_new(object, table->columns[column].name,
                                number ? number : json_text(missing ? NULL : cell));
        }
        json_array_append_new(array, object);
    }
    return array;
}

void json_print_new(json_t *json, size_t flags, FILE *out)
{
    json_dumpf(json, out, flags);
    fputc('\n', out);
    json_decref(json);
}

void table_print(const struct table *table, enum table_format format, FILE *out)
{
    if (format == TABLE_TEXT)
        print_text(table, out);
    else if (format == TABLE_CSV)
        print_csv(table, out);
    else
        json_print_new(table_to_json(table), JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15), out);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free(table->cells);
    table->cells = NULL;
    table->cell_count = 0;
}
