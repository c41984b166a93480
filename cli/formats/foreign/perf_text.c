/* [TIME] [LABEL [TALLY]] VALUE [UNIT] EVENT [CGROUP] [# METRIC] [( +- SPREAD% )] [(RUNNING%)] */
#include "cli/formats/foreign/perf_row.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* Passes on the end of a field only if a blank, or the end of the line, is there. */
static const char *end_field(const char *end)
{
    return end && (!*end || isblank((unsigned char)*end)) ? skip_blanks(end) : NULL;
}

/* "(49.97%)"; once "[49.97%]", and before that "(scaled from 49.97%)". */
static void read_percent(const char *line, struct perf_row *row)
{
    const char *round = strrchr(line, '('), *square = strrchr(line, '[');
    const char *open = !round || (square && square > round) ? square : round;
    struct numeral percent;

    if (!open)
        return;
    open++;
    if (text_after(open, "scaled from"))
        open = text_after(open, "scaled from");
    const char *end = numeral_read_plain(skip_blanks(open), &percent);

    if (end && *end == '%' && percent.value <= 100)
        row->percent = percent;
}

static bool is_remark(const char *text)
{
    return !*text || *text == '#' || (*text == '(' && !text_after(text, "(msec)")) ||
           (*text == '[' && !isalpha((unsigned char)text[1]));
}

static const char *read_prefix(const char *text, struct perf_row *row)
{
    const char *rest = end_field(perf_read_time(text, row));

    text = rest ? rest : text;
    rest = end_field(perf_read_label(text, row));
    if (!rest) {
        row->label[0] = '\0';
        return text;
    }
    if (!perf_has_source(row) || is_remark(rest))
        return rest;
    row->no_cpus = *rest == '0';
    return end_field(rest + strspn(rest, DIGITS));
}

static const char *read_value(const char *text, struct perf_row *row)
{
    const char *end = perf_read_state(text, row);

    end = end ? end : numeral_read_count(text, &row->number);
    return end_field(end) ? end : NULL;
}

/* A unit stands one blank after its value, where a pasted line has kept its blanks. */
static bool is_unit(const char *word, bool adjoins, bool has_decimals)
{
    return text_has_word("msec ns us usec Joules MiB MB Bytes bytes", word) ||
           (adjoins && !perf_is_surely_event(word) && (has_decimals || !strpbrk(word, "._/")));
}

static bool read_names(const char *text, struct perf_row *row)
{
    const bool adjoins = skip_blanks(text) == text + 1;
    char copy[LONGEST_ROW + 1], *words[3], *rest = copy;
    size_t count = 0, first = 0;

    snprintf(copy, sizeof copy, "%s", text);
    for (rest += strspn(rest, BLANKS); rest && !is_remark(rest); rest = rest ? rest + strspn(rest, BLANKS) : NULL) {
        if (count == ARRAY_SIZE(words))
            return false;
        words[count++] = strsep(&rest, BLANKS);
    }
    if (count > 1 && text_equal(words[1], "(msec)")) {
        strcpy(row->unit, "msec");
        words[1] = words[--count];
    } else if (count > 1 && is_unit(words[0], adjoins, row->number.decimals > 0)) {
        first = perf_set_text(row->unit, sizeof row->unit, words[0], strlen(words[0]));
    }
    if (count == first || count > first + 2 || !words[first][strspn(words[first], DIGITS ".,")])
        return false;
    const bool has_more = count == first + 2;

    return (size_t)snprintf(row->event, sizeof row->event, "%s%s%s", words[first], has_more ? " " : "",
                            has_more ? words[first + 1] : "") < sizeof row->event;
}

enum row_shape perf_text_row(const char *line, struct perf_row *row)
{
    *row = EMPTY_PERF_ROW;
    const char *text = read_prefix(line, row);

    if (!text)
        return SHAPE_DAMAGED;
    read_percent(text, row);
    if (is_remark(text))
        return SHAPE_REMARK;
    const char *end = read_value(text, row);
    const char *after_thread = end || row->label[0] ? NULL : perf_read_thread(text, " ", row);

    if (after_thread)
        end = read_value(skip_blanks(after_thread), row);
    if (end && read_names(end, row))
        return SHAPE_COUNT;
    return isdigit((unsigned char)*text) || text_after(text, "<not ") ? SHAPE_DAMAGED : SHAPE_OTHER;
}
