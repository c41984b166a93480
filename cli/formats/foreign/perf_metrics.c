/* Source: Linux 6.12, tools/perf/util/stat-display.c (print_metric_header and print_metric_only). */
#include "cli/formats/foreign/perf_metrics.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define PLACE_TITLES "# time core cache cluster die socket node cpu CPU cpus comm-pid"

static bool names_a_metric(const char *text)
{
    static const char *const parts[] = { "insn per cycle", " of all ",      "tma_",          "bad speculation",
                                         "frontend bound", "backend bound", "CPUs utilized", "cycles idle" };

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (strstr(text, parts[i]))
            return true;
    return fnmatch("*[%s]  [a-z]*[a-z]_[a-z]*", text, 0) == 0; /* a unit, and a vendor's name for a metric */
}

/* perf ends the heading with a separator too. */
static char separator_of(const char *line)
{
    const char *end = line + strlen(line);

    if (end > line && strchr(",;|", end[-1]))
        end--;
    return *end;
}

/* As in "tma_retiring:k". Any other colon is of prose. */
static bool begins_modifiers(const char *colon)
{
    const size_t count = strspn(colon + 1, "ukhIGHpPSDWe");

    return count && strchr(" \t,;|", colon[1 + count]);
}

/* A name may have digits in it, but no word of a heading is a number. */
bool perf_is_metric_heading(const char *line)
{
    if (!names_a_metric(line) || strpbrk(line, "{}<>=$") || strchr(line + 1, '#') || strstr(line, " -") ||
        (!separator_of(line) && (strpbrk(line, ",;|") || !(strstr(line, "  ") || text_equal(line, "insn per cycle")))))
        return false;
    for (const char *at = line; *at; at++)
        if ((isdigit((unsigned char)*at) && (at == line || strchr(" \t,;|(", at[-1]))) ||
            (*at == ':' && !begins_modifiers(at)))
            return false;
    return true;
}

bool perf_is_metric_object(const char *line)
{
    return *line == '{' && strstr(line, "\" : \"") && names_a_metric(line) && !strstr(line, "\"unit\"") &&
           !strstr(line, "\"metric-");
}

static void add_name(struct metric_columns *columns, const char *start, const char *end)
{
    char *name = xstrndup(start, (size_t)(end - start));

    if (columns->count || !text_has_word(PLACE_TITLES, text_trim(name)))
        *ARRAY_APPEND(columns->names, columns->count) = xstrdup(text_trim(name));
    free(name);
}

/* Two blanks end a name, unless only its unit has come so far. A long name is followed by one blank only; those are
 * single words with underscores. */
static const char *end_of_text_name(const char *name)
{
    for (const char *word = name;;) {
        const size_t length = strcspn(word, BLANKS);
        const char *end = word + length, *next = end + strspn(end, BLANKS);
        const bool is_unit =
            word == name && next == end + 2 &&
            (*word == '%' || memchr(word, '/', length) || text_has_word_of_length("ns MB GB", word, length));

        if (!*next || memchr(word, '_', length) || (next > end + 1 && !is_unit) || *next == '%' ||
            (word == name && text_has_word_of_length(PLACE_TITLES, word, length)))
            return end;
        word = next;
    }
}

void perf_read_metric_heading(struct metric_columns *columns, const char *line)
{
    metric_columns_free(columns);
    columns->separator = separator_of(line);
    for (const char *end; *line; line = columns->separator ? end + 1 : end + strspn(end, BLANKS)) {
        end = columns->separator ? strchr(line, columns->separator) : end_of_text_name(line);
        add_name(columns, line, end);
    }
}

/* "%  tma_retiring" is a unit and a name. */
static void add_value(struct perf_rows *rows, struct perf_row row, const char *name)
{
    const char *gap = strstr(name, "  ");

    if (gap && perf_set_text(row.unit, sizeof row.unit, name, (size_t)(gap - name)))
        name = gap + strspn(gap, " ");
    row.is_metric = true;
    if (*name && perf_set_text(row.event, sizeof row.event, name, strlen(name)))
        *ARRAY_APPEND(rows->items, rows->count) = row;
}

static const char *after_field(const char *end, char separator)
{
    if (!end || !*end)
        return end;
    if (separator) {
        end += strspn(end, " ");
        return *end == separator ? end + 1 + strspn(end + 1, " ") : NULL;
    }
    return isblank((unsigned char)*end) ? end + strspn(end, BLANKS) : NULL;
}

/* Returns the first value. */
static const char *read_place(const char *line, char separator, struct perf_row *row)
{
    const char *rest = after_field(perf_read_time(line, row), separator);

    line = rest ? rest : line;
    rest = after_field(perf_read_label(line, row), separator);
    if (rest)
        return perf_has_source(row) ? after_field(rest + strspn(rest, DIGITS), separator) : rest;
    row->label[0] = '\0';
    return line;
}

static bool read_values(const struct metric_columns *columns, const char *line, struct perf_rows *rows, size_t *count)
{
    struct perf_row place = EMPTY_PERF_ROW;

    for (line = read_place(line, columns->separator, &place); line && *line; ++*count) {
        struct perf_row row = place;
        const char *end = numeral_read_plain(line, &row.number);

        /* With -x, perf cuts a value at a decimal comma, so a comma is always the separator. */
        if (end && row.number.decimal_mark == columns->separator && columns->separator) {
            end = line + strspn(line, DIGITS);
            row.number = (struct numeral){ .value = strtold(line, NULL) };
        }
        if (end && *end == '%')
            row.unit[0] = *end++;
        row.status = end ? COUNT_OK : COUNT_NOT_COUNTED;
        line = after_field(end || !columns->separator ? end : line, columns->separator);
        if (*count < columns->count)
            add_value(rows, row, columns->names[*count]);
    }
    return line != NULL;
}

static void read_object(const char *line, struct perf_rows *rows)
{
    struct perf_row place = EMPTY_PERF_ROW;
    char key[SPELLING_MAX_BYTES + 1];

    if (!perf_json_place(line, &place))
        return;
    for (const char *end, *start = strchr(line, '"'); start && (end = strchr(start + 1, '"')) != NULL;) {
        const char *value = end + 1 + strspn(end + 1, " :");
        struct perf_row row = place;

        if (perf_set_text(key, sizeof key, start + 1, (size_t)(end - start - 1)) && *value == '"' &&
            !text_has_word(PLACE_TITLES " thread cgroup", key) && numeral_read_plain(value + 1, &row.number))
            add_value(rows, row, key);
        end = *value == '"' ? strchr(value + 1, '"') : end;
        start = end ? strchr(end + 1, '"') : NULL;
    }
}

bool perf_metric_rows(const struct metric_columns *columns, const char *line, struct perf_rows *rows, struct error *err)
{
    size_t count = 0;

    if (perf_is_metric_object(line)) {
        read_object(line, rows);
        return true;
    }
    if (!columns->count || !strpbrk(line, DIGITS))
        return true;
    if (!read_values(columns, line, rows, &count) || count == 0) {
        rows->count = 0;
        return !columns->separator || separator_of(line) != columns->separator ||
               read_place(line, columns->separator, &(struct perf_row){ 0 }) == strchr(line, '\0') ||
               error_set(err, REMEDY("use the file as perf wrote it"),
                         "this row of perf's --metric-only has a field that perf would not print: '%.100s'", line);
    }
    return count == columns->count ||
           error_set(
               err, REMEDY("run perf stat without --metric-only, or with -j, which names each value"),
               "this row of perf's --metric-only has %zu values under %zu names, so it is not clear which is which",
               count, columns->count);
}

void metric_columns_free(struct metric_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free(columns->names[i]);
    free(columns->names);
    *columns = (struct metric_columns){ 0 };
}
