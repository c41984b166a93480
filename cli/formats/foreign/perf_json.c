/* One object a line. With a decimal comma it is not JSON ("pcnt-running" : 100,00), so no JSON parser can read it. */
#include "cli/formats/foreign/perf_row.h"

#include "base/host.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

/* The start of a member's value, past any quote; NULL if the line has no such member. */
static const char *member(const char *line, const char *key)
{
    const size_t length = strlen(key);

    for (const char *at = strstr(line, key); at; at = strstr(at + 1, key)) {
        if (at == line || at[-1] != '"' || at[length] != '"')
            continue;
        const char *rest = at + length + 1 + strspn(at + length + 1, " \t");

        if (*rest++ != ':')
            continue;
        rest += strspn(rest, " \t");
        return rest + (*rest == '"');
    }
    return NULL;
}

/* Appends a string's characters to the field. */
static bool append_text(char *field, size_t size, const char *text)
{
    size_t length = strlen(field);

    for (; *text && *text != '"' && length + 1 < size; text++) {
        text += text[0] == '\\' && text[1];
        field[length++] = *text;
    }
    field[length] = '\0';
    return *text == '"';
}

static bool read_label(const char *line, struct perf_row *row)
{
    static const char *const keys[] = { "core", "cache", "cluster", "die", "socket", "node" };
    const char *cpu = member(line, "cpu"), *thread = member(line, "thread"), *source = member(line, "aggregate-number");
    char label[sizeof row->label];

    row->no_cpus = source && *source == '0';
    row->is_thread = thread != NULL;
    if (thread)
        return append_text(row->label, sizeof row->label, thread);
    if (cpu) {
        snprintf(label, sizeof label, "CPU%.16s", cpu);
        return perf_read_label(label, row) != NULL;
    }
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (member(line, keys[i]))
            return perf_read_label(member(line, keys[i]), row) != NULL;
    return true;
}

/* False only for a member that is there, and is no number. */
static bool read_number(const char *line, const char *key, struct numeral *number)
{
    const char *text = member(line, key), *end = text ? numeral_read_plain(text, number) : NULL;

    end = end ? end + strspn(end, " ") : "";
    return !text || (*end && strchr("\",}", *end));
}

static bool read_names(const char *line, struct perf_row *row)
{
    const char *event = member(line, "event"), *unit = member(line, "unit"), *cgroup = member(line, "cgroup");

    if (!event || !append_text(row->event, sizeof row->event, event) || !row->event[0] ||
        (unit && !append_text(row->unit, sizeof row->unit, unit)))
        return false;
    return !cgroup || *cgroup == '"' ||
           (append_text(row->event, sizeof row->event, " \"") && append_text(row->event, sizeof row->event, cgroup));
}

bool perf_json_place(const char *line, struct perf_row *row)
{
    struct numeral time = { 0 };

    if (!read_label(line, row) || !read_number(line, "interval", &time) || time.value > 1e10L)
        return false;
    row->timed = member(line, "interval") != NULL;
    row->time_ns = (uint64_t)roundl(time.value * NS_PER_SECOND);
    return true;
}

enum row_shape perf_json_row(const char *line, struct perf_row *row)
{
    const char *value = member(line, "counter-value");
    struct numeral running = { 0 };

    *row = EMPTY_PERF_ROW;
    if (!value)
        return member(line, "event") && member(line, "unit") && member(line, "pcnt-running") ? SHAPE_DAMAGED
                                                                                             : SHAPE_OTHER;
    if (!strchr(value, '}') || !read_names(line, row) || !perf_json_place(line, row) ||
        !(perf_read_state(value, row) || read_number(line, "counter-value", &row->number)) ||
        !read_number(line, "event-runtime", &running) || !read_number(line, "pcnt-running", &row->percent) ||
        row->percent.value > 100 || running.value > 1e19L)
        return SHAPE_DAMAGED;
    row->running_ns = (uint64_t)running.value;
    return SHAPE_COUNT;
}
