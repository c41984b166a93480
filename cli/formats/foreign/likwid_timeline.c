/* likwid-perfctr -t. Source: LIKWID's src/applications/likwid-perfctr.lua.
 *
 * A line lists the CPUs, and one for each group names its events or metrics. A row is GROUP NAMES CPUS TIME, and then
 * for each name a value for each CPU. */
#include "cli/formats/foreign/likwid_host.h"
#include "cli/formats/foreign/samples.h"

#include "base/host.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HEADING_REMEDY REMEDY("keep both of LIKWID's outputs, as with '>FILE 2>&1', or write the file with -O -o")
#define TIME_TITLE "Total runtime [s]"

enum {
    LEADING_CELLS = 4,
    MOST_GROUPS = 64
};

struct event_group {
    uint32_t *events;
    size_t count;
};

struct reader {
    struct samples samples;
    struct likwid_host host;
    uint32_t cpus[MAX_CPUS];
    size_t cpu_count;
    struct event_group groups[MOST_GROUPS];
    size_t group_count;
    struct error *err;
};

static bool is_cpu_list(const char *line)
{
    return text_after(line, "# HWThreads") || strncasecmp(line, "# Cores", strlen("# Cores")) == 0;
}

static bool is_heading(char *line)
{
    return text_after(line, "# GID") && strstr(line, "CpuCount") && strstr(line, TIME_TITLE);
}

static void read_cpus(struct reader *reader, const char *list)
{
    reader->cpu_count = 0;
    for (char *end; reader->cpu_count < MAX_CPUS && (list = strpbrk(list, "0123456789")) != NULL; list = end)
        reader->cpus[reader->cpu_count++] = (uint32_t)(strtoul(list, &end, 10) % MAX_CPUS);
}

/* The heading does not name the counters, so one event in several boxes comes several times. */
static bool read_heading(struct reader *reader, char *line)
{
    const bool of_metrics = strstr(line, "MetricsCount") != NULL;
    char *names = strstr(line, TIME_TITLE) + strlen(TIME_TITLE);
    struct map seen = { 0 };
    struct cells cells;

    if (reader->group_count == MOST_GROUPS)
        return error_set(reader->err, HEADING_REMEDY, "more than %d groups", MOST_GROUPS);
    struct event_group *group = &reader->groups[reader->group_count++];
    bool ok = cells_split(&cells, names + (*names != '\0'), line[strlen("# GID")], reader->err);

    for (size_t i = 0; ok && i < cells.count; i++) {
        char *name = intake_distinct_name(cells.items[i], ++*map_enter_text(&seen, cells.items[i], 0));

        ok = intake_event(reader->samples.loading, name, text_after(name, "PWR_") ? "J" : "",
                          of_metrics || text_after(name, "TEMP_"), ARRAY_APPEND(group->events, group->count),
                          reader->err);
        free(name);
    }
    if (reader->group_count > 1)
        likwid_note_groups(reader->samples.loading->result);
    free(cells.items);
    map_free(&seen);
    return ok;
}

static bool read_cells(struct reader *reader, const struct cells *cells)
{
    uint64_t number, names, cpus;
    char *end;

    if (cells->count < LEADING_CELLS || !text_to_number_in_base(cells->items[0], 10, &number) || number == 0 ||
        number > reader->group_count || !text_to_number_in_base(cells->items[1], 10, &names) ||
        !text_to_number_in_base(cells->items[2], 10, &cpus))
        return true; /* the workload's own */
    const struct event_group *group = &reader->groups[number - 1];
    const long double seconds = strtold(cells->items[3], &end);

    if (*end || !(seconds > 0 && seconds < 1e10L) || !strpbrk(cells->items[3], ".e"))
        return true;
    if (names != group->count || cpus != reader->cpu_count)
        return error_set(
            reader->err, HEADING_REMEDY,
            "this row of LIKWID's timeline has %llu values for %llu CPUs, but its headings name %zu and %zu",
            (unsigned long long)names, (unsigned long long)cpus, group->count, reader->cpu_count);
    if (cells->count != LEADING_CELLS + names * cpus)
        return samples_refuse_row(&reader->samples, cells->count, LEADING_CELLS + names * cpus, reader->err);
    for (size_t i = 0; i < names * cpus; i++) {
        const struct sample_column column = { group->events[i / cpus],
                                              place_known_as(SCOPE_CPU, reader->cpus[i % cpus]) };

        if (!samples_add(&reader->samples, column, cells->items[LEADING_CELLS + i], reader->err))
            return false;
    }
    return samples_end_interval(&reader->samples, (uint32_t)number - 1, (uint64_t)roundl(seconds * NS_PER_SECOND),
                                reader->err);
}

/* A workload's unfinished line, such as a progress bar, has the next row stuck to its end. */
static char *start_of_row(const struct reader *reader, char *line)
{
    char *first = NULL, lead[64];

    for (size_t i = 0; i < reader->group_count; i++)
        for (const char *separator = " ,"; *separator; separator++) {
            snprintf(lead, sizeof lead, "%zu%c%zu%c%zu%c", i + 1, *separator, reader->groups[i].count, *separator,
                     reader->cpu_count, *separator);
            char *at = strstr(line, lead);

            first = at && (!first || at < first) ? at : first;
        }
    return first ? first : line;
}

static bool read_line(struct reader *reader, char *line)
{
    struct cells cells;

    if (reader->samples.time_ns && (is_cpu_list(line) || text_after(line, "CPU name:") || is_heading(line)))
        return loading_end_run(reader->samples.loading);
    if (is_cpu_list(line))
        read_cpus(reader, line);
    if (is_heading(line))
        return read_heading(reader, line);
    line = start_of_row(reader, line);
    if (likwid_host_read(&reader->host, line) || !isdigit((unsigned char)*line))
        return true;
    const char separator = line[strspn(line, "0123456789")];

    if (!separator || !strchr(" \t,;", separator) || strchr(line, '"'))
        return true;
    const bool ok = cells_split(&cells, line, separator, reader->err) && read_cells(reader, &cells);

    free(cells.items);
    return ok;
}

static bool read_timeline(struct loading *loading, struct error *err)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    bool ok = true;

    reader->samples.loading = loading;
    reader->err = err;
    intake_origin(loading, "", -1);
    while (ok && loading_next_line(loading, err))
        ok = read_line(reader, text_trim(loading->lines.text)) || lines_blame(&loading->lines, err);
    likwid_host_apply(&reader->host, loading->result);
    ok = samples_close(&reader->samples, err);
    for (size_t i = 0; i < reader->group_count; i++)
        free(reader->groups[i].events);
    free(reader);
    return ok;
}

static bool is_timeline(const char *head)
{
    return head_has_line(head, is_heading);
}

const struct result_format likwid_timeline_result_format = {
    .recognises = is_timeline,
    .read = read_timeline,
    .has_rows = true,
    .tool = "LIKWID's timeline mode",
    .remedy_if_empty = HEADING_REMEDY,
};

static bool is_row(char *line)
{
    struct cells cells;
    uint64_t group, names, cpus;
    const bool is_one = cells_split(&cells, line, strchr(line, ',') ? ',' : ' ', &(struct error){ 0 }) &&
                        cells.count > LEADING_CELLS + 1 && text_to_number_in_base(cells.items[0], 10, &group) &&
                        group == 1 && text_to_number_in_base(cells.items[1], 10, &names) &&
                        text_to_number_in_base(cells.items[2], 10, &cpus) && strchr(cells.items[3], '.') &&
                        cells.count == LEADING_CELLS + names * cpus;

    free(cells.items);
    return is_one;
}

static bool has_rows(const char *head)
{
    return head_has_line(head, is_row);
}

static bool refuse_rows(struct loading *loading, struct error *err)
{
    return error_set(err, HEADING_REMEDY,
                     "%s looks like the rows of LIKWID's timeline, without the headings that name their values",
                     loading->lines.name);
}

const struct result_format likwid_bare_rows_result_format = {
    .recognises = has_rows, .read = refuse_rows, .has_rows = true, .is_vague = true
};
