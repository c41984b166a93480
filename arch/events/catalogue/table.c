#include "arch/events/catalogue/table.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/event.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct event_table event_table_embedded(const char *path)
{
    const struct embedded_file *file = embedded_find(path);
    const char *text = file ? file->text : "";
    struct event_table table = { text, text + (file ? file->size : 0), text };

    while (*table.begin == '#')
        table.begin = event_table_next(table.begin);
    return table;
}

void event_source_write(const char *name, const char *version, const char *part, FILE *out)
{
    fprintf(out, EVENT_SOURCE_LINE "%s\t%s\t%s\n", name, version, part);
}

static int folded(char letter)
{
    if (letter == '\t')
        return '\0';
    return letter == '_' || letter == ':' ? '.' : tolower((unsigned char)letter);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;

    while (folded(a[length]) && folded(a[length]) == folded(b[length]))
        length++;
    return length;
}

int event_table_compare(const char *a, const char *b)
{
    const size_t length = common_length(a, b);

    return folded(a[length]) - folded(b[length]);
}

bool event_table_has_prefix(const char *line, const char *prefix)
{
    return prefix[common_length(line, prefix)] == '\0';
}

const char *event_table_next(const char *line)
{
    return strchrnul(line, '\n') + 1;
}

const char *event_table_seek(struct event_table table, const char *name)
{
    while (table.begin < table.end) {
        const char *line = table.begin + (table.end - table.begin) / 2;

        while (line > table.begin && line[-1] != '\n')
            line--;
        if (event_table_compare(line, name) < 0)
            table.begin = event_table_next(line);
        else
            table.end = line;
    }
    return table.begin;
}

struct catalogue_row *rows_add(struct rows *rows, const char *name, const struct unit *unit)
{
    struct catalogue_row *row = ARRAY_APPEND(rows->items, rows->count);

    *row = (struct catalogue_row){ .name = xstrdup(name), .unit = unit, .order = rows->added++ };
    return row;
}

static int compare_keys(const struct catalogue_row *a, const struct catalogue_row *b)
{
    const int by_name = event_table_compare(a->name, b->name);

    return by_name ? by_name : strcmp(a->unit->perf_name, b->unit->perf_name);
}

static int compare_rows(const void *first, const void *second)
{
    const struct catalogue_row *a = first, *b = second;
    const int by_key = compare_keys(a, b);

    return by_key ? by_key : ORDER(a->order, b->order);
}

void rows_sort(struct rows *rows)
{
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
}

bool rows_have_same_key(const struct catalogue_row *a, const struct catalogue_row *b)
{
    return compare_keys(a, b) == 0;
}

static void write_number(uint64_t value, FILE *out)
{
    if (value)
        fprintf(out, "%" PRIx64, value);
    fputc('\t', out);
}

/* The fields that the perf string has beside event and umask. */
static void write_other_terms(const struct catalogue_row *row, FILE *out)
{
    char *perf = codec_perf_string(row->unit, ALL_BOXES, row->encoding);
    char *rest = strchrnul(perf, '/') + 1;
    const char *separator = "";

    *strchrnul(rest, '/') = '\0';
    for (const char *term; (term = strsep(&rest, ","));)
        if (!text_after(term, "event=") && !text_after(term, "umask=")) {
            fprintf(out, "%s%s", separator, term);
            separator = ",";
        }
    fputc('\t', out);
    free(perf);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void write_row(const struct catalogue_row *row, bool with_description, FILE *table)
{
    char *line;
    size_t length;
    FILE *out = xmemstream(&line, &length);

    fprintf(out, "%s\t%s\t%" PRIx64 "\t", row->name, row->unit->perf_name,
            unit_field_value(row->unit, "event", row->encoding));
    write_number(unit_field_value(row->unit, "umask", row->encoding), out);
    write_other_terms(row, out);
    write_number(row->counters, out);
    fprintf(out, "%s%s\t%s\t", row->is_default ? "*" : "", row->deprecated ? "!" : "", or_empty(row->errata));
    write_number(row->implied_umask, out);
    fprintf(out, "%s\t%s", or_empty(row->scale), with_description ? or_empty(row->description) : "");
    fclose(out);
    fprintf(table, "%s\n", text_trim(line));
    free(line);
}

void rows_write(struct rows *rows, bool with_descriptions, FILE *out)
{
    rows_sort(rows);
    for (size_t i = 0; i < rows->count; i++)
        if (i + 1 == rows->count || !rows_have_same_key(&rows->items[i], &rows->items[i + 1]))
            write_row(&rows->items[i], with_descriptions, out);
}

void rows_remove(struct rows *rows, size_t index)
{
    struct catalogue_row *row = &rows->items[index];

    free(row->name);
    free(row->errata);
    free(row->scale);
    free(row->description);
    *row = rows->items[--rows->count];
}

void rows_free(struct rows *rows)
{
    while (rows->count)
        rows_remove(rows, rows->count - 1);
    free(rows->items);
    *rows = (struct rows){ 0 };
}
