/*
 * [TIME,][LABEL,[TALLY,]]VALUE,UNIT,EVENT[,CGROUP][,SPREAD%],RUNNING NS,RUNNING %[,METRIC,UNIT]
 *
 * perf quotes nothing, and the separator may also be the decimal mark or stand in an event. So a row is not split, but
 * read from the left up to its event, whose end is where the running times begin.
 */
#include "cli/formats/foreign/perf_row.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_TRIED_PLACES = 6 /* where the first separator may be: a thread's name can have digits in it */
};

static const char *end_field(const char *end, const char *separator)
{
    return !end || !*end ? end : text_after(end, separator);
}

/* Where the separator is the decimal mark as well, only perf's own number of decimals shows that it is the mark. */
static const char *read_number(const char *text, const char *separator, struct numeral *number)
{
    const char *end = numeral_read_plain(text, number), *mark = text + strspn(text, DIGITS);
    char whole[48];

    if (!end || end == mark || !text_after(mark, separator))
        return end;
    if ((number->decimals == 2 || number->decimals == 6) && (*end == '%' || end_field(end, separator)))
        return end;
    return perf_set_text(whole, sizeof whole, text, (size_t)(mark - text)) && numeral_read_plain(whole, number) ? mark
                                                                                                                : NULL;
}

static const char *skip_spread(const char *text, const char *separator)
{
    struct numeral spread;
    const char *end = read_number(text, separator, &spread);

    return end && *end == '%' ? end_field(end + 1, separator) : text;
}

static size_t count_separators(const char *text, const char *separator)
{
    size_t count = 0;

    for (; (text = strstr(text, separator)) != NULL; text += strlen(separator))
        count++;
    return count;
}

/* A spreadsheet drops the zeros of "100.00". Such a number is the percentage only with no more than a metric after it.
 */
static bool read_percent(const char *text, const char *separator, struct numeral *percent)
{
    const char *rest = end_field(read_number(text, separator, percent), separator);

    return rest && percent->value <= 100 && (percent->decimals == 2 || count_separators(rest, separator) < 2);
}

static bool read_times(const char *text, const char *separator, struct perf_row *row)
{
    struct numeral running, percent;

    text = skip_spread(text, separator);
    const size_t digits = text ? strspn(text, DIGITS) : 0;
    const char *next = digits && digits < 20 ? text_after(text + digits, separator) : NULL;
    char whole[20];

    if (!next || !read_percent(next, separator, &percent))
        return false;
    perf_set_text(whole, sizeof whole, text, digits);
    numeral_read_plain(whole, &running);
    row->running_ns = (uint64_t)running.value;
    row->percent = percent;
    return true;
}

/* The separator before the times, or NULL. */
static const char *find_times(const char *text, const char *separator, struct perf_row *row)
{
    for (const char *at = strstr(text, separator); at; at = strstr(at + 1, separator))
        if (read_times(at + strlen(separator), separator, row))
            return at;
    return NULL;
}

static const char *read_value(const char *text, const char *separator, struct perf_row *row)
{
    const char *end = perf_read_state(text, row);

    end = end ? end : read_number(text, separator, &row->number);
    /* perf groups nothing here, and never prints three decimals. */
    return row->number.decimals == 3 ? NULL : end_field(end, separator);
}

/* Returns the start of the unit. */
static const char *read_head(const char *text, const char *separator, struct perf_row *row)
{
    const char *rest = end_field(perf_read_time(text, row), separator);

    text = rest ? rest : text;
    rest = end_field(perf_read_label(text, row), separator);
    if (rest && perf_has_source(row)) {
        row->no_cpus = *rest == '0';
        rest = end_field(rest + strspn(rest, DIGITS), separator);
    }
    if (rest)
        return read_value(rest, separator, row);
    row->label[0] = '\0';
    rest = read_value(text, separator, row);
    if (rest)
        return rest;
    rest = perf_read_thread(text, separator, row);
    return rest ? read_value(rest, separator, row) : NULL;
}

/* Where the event ends and its cgroup begins; not with a separator that names are made of. */
static const char *event_end(const char *text, const char *end, const char *separator)
{
    bool in_terms = false;

    if (!separator[1] && (isalnum((unsigned char)*separator) || strchr("-_.:/=", *separator)))
        return end;
    for (; text < end && (in_terms || !text_after(text, separator)); text++)
        in_terms ^= *text == '/';
    return text;
}

static bool read_event(const char *text, const char *end, const char *separator, struct perf_row *row)
{
    const char *split = event_end(text, end, separator);
    const char *cgroup = split + strlen(separator) < end ? split + strlen(separator) : end;

    return text < end && (cgroup == end || cgroup + strspn(cgroup, DIGITS ".,") < end) &&
           isalnum((unsigned char)*text) && text + strspn(text, DIGITS ".") < split &&
           (size_t)snprintf(row->event, sizeof row->event, "%.*s%s%.*s", (int)(split - text), text,
                            cgroup < end ? " " : "", (int)(end - cgroup), cgroup) < sizeof row->event;
}

/* Returns the start of the event. */
static const char *read_unit(const char *text, const char *separator, struct perf_row *row)
{
    const char *end = strstr(text, separator);

    if (!end || memchr(text, '=', (size_t)(end - text)) ||
        (end > text && !isalpha((unsigned char)*text) && *text != '\'' && *text != '%') ||
        !perf_set_text(row->unit, sizeof row->unit, text, (size_t)(end - text)))
        return NULL;
    return end + strlen(separator);
}

/* The oldest rows have no unit either. */
static bool read_short_row(const char *text, const char *separator, struct perf_row *row)
{
    const char *event = read_unit(text, separator, row);

    if (!event || perf_is_surely_event(row->unit) || skip_spread(event, separator) != event) {
        row->unit[0] = '\0';
        event = text;
    }
    const char *end = event_end(event, event + strlen(event), separator);

    const char *rest = skip_spread(end_field(end, separator), separator);

    return rest && !*rest && read_event(event, end, separator, row) && !strchr(row->event, ' ');
}

/* Whether the line has a row's many fields, among them an event and a number. */
static bool resembles_row(const char *line, const char *separator)
{
    bool has_event = false, has_number = false;
    char field[LONGEST_ROW + 1];

    for (const char *at = line, *end; (end = strstr(at, separator)) != NULL; at = end + strlen(separator)) {
        perf_set_text(field, sizeof field, at, (size_t)(end - at));
        has_event |= !strchr(field, ' ') && perf_is_surely_event(field);
        has_number |= isdigit((unsigned char)*field) && !field[strspn(field, DIGITS ".,")];
    }
    return has_event && has_number && count_separators(line, separator) >= 4;
}

static enum row_shape read_row(const char *line, const char *separator, bool without_times, struct perf_row *row)
{
    *row = EMPTY_PERF_ROW;
    const char *unit = read_head(line, separator, row);
    const char *event = unit ? read_unit(unit, separator, row) : NULL;
    const char *times = find_times(event ? event : line, separator, row);

    if (event && times && read_event(event, times, separator, row))
        return SHAPE_COUNT;
    if (unit && without_times && read_short_row(unit, separator, row))
        return SHAPE_COUNT;
    if (text_equal(separator, " ")) /* any prose would look like part of a row */
        return SHAPE_OTHER;
    if (resembles_row(line, separator))
        return SHAPE_DAMAGED;
    if (event && !times)
        return isalpha((unsigned char)*event) && (!row->unit[0] || row->number.decimals) ? SHAPE_DAMAGED : SHAPE_OTHER;
    return times && row->percent.decimals == 2 ? SHAPE_DAMAGED : SHAPE_OTHER;
}

static bool try_separator(const char *line, const char *at, struct csv_dialect *dialect, struct perf_row *row)
{
    for (size_t length = 1; length < sizeof dialect->separator && at[length - 1]; length++) {
        perf_set_text(dialect->separator, sizeof dialect->separator, at, length);
        if (read_row(line, dialect->separator, false, row) == SHAPE_COUNT &&
            (row->percent.decimals == 2 || perf_is_surely_event(row->event)))
            return true;
    }
    dialect->separator[0] = '\0';
    return false;
}

/* Any table of numbers may end like a row, but perf's rows leave the unit or the metric empty. */
static bool has_empty_field(const char *line, char separator)
{
    return strstr(line, (char[]){ separator, separator, '\0' }) != NULL;
}

/* The first field ends in a digit or in '>'. */
static enum row_shape find_separator(const char *line, struct csv_dialect *dialect, struct perf_row *row)
{
    static const char *const usual[] = { ",", ";", "\t", "|", NULL };
    size_t tried = 0;

    for (const char *at = line; *at && tried < MOST_TRIED_PLACES; at++) {
        if (!strchr(DIGITS ">", at[0]) || isdigit((unsigned char)at[1]))
            continue;
        if (try_separator(line, at + 1, dialect, row))
            return SHAPE_COUNT;
        tried++;
    }
    for (size_t i = 0; usual[i]; i++) {
        const enum row_shape shape = read_row(line, usual[i], dialect->without_times, row);

        if (shape == SHAPE_COUNT ? dialect->without_times
                                 : shape == SHAPE_DAMAGED && ((row->running_ns && has_empty_field(line, *usual[i])) ||
                                                              resembles_row(line, usual[i])))
            return shape;
    }
    return SHAPE_OTHER;
}

enum row_shape perf_csv_row(const char *line, struct csv_dialect *dialect, struct perf_row *row)
{
    char bare[LONGEST_ROW + 1];
    size_t length = 0;

    for (; *line && length < LONGEST_ROW; line++) /* a spreadsheet may have added quotes */
        if (*line != '"')
            bare[length++] = *line;
    bare[length] = '\0';
    return dialect->separator[0] ? read_row(bare, dialect->separator, dialect->without_times, row)
                                 : find_separator(bare, dialect, row);
}

bool perf_is_csv_remark(const char *line, const struct csv_dialect *dialect)
{
    return count_separators(line, dialect->separator) >= 4 || text_after(line, dialect->separator);
}
