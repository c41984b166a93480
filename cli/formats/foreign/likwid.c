/* The tables of likwid-perfctr and likwid-mpirun, drawn or as CSV. Their statistics and metrics are passed over. */
#include "cli/formats/foreign/intake.h"
#include "cli/formats/foreign/likwid_host.h"

#include "base/host.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/csv.h"
#include "cli/results/stored/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROW_REMEDY REMEDY("use the file as LIKWID wrote it")

enum {
    MOST_CELLS = MAX_CPUS + 8
};

enum table {
    NO_TABLE,
    EVENTS,
    TIMES, /* metrics, or a region's calls */
};

struct heading {
    uint32_t origin, cpu;
};

/* What the tables of one group and region say of a column. */
struct timing {
    uint64_t span_ns, calls;
    long double resolution; /* of the time as it was printed, in seconds */
};

struct reader {
    struct loading *loading;
    struct result *result;
    struct likwid_host host;
    struct map sections; /* the groups and regions that this run has had */
    bool has_counts;
    bool lacks_title; /* the last TABLE line named no group, so the region is not known */
    char separator;
    char *cells[MOST_CELLS];
    size_t cell_count;

    uint32_t pass;
    char *region;       /* or NULL */
    size_t first_count; /* of this group and region */
    struct timing timings[MAX_CPUS];
    size_t timing_count;

    enum table table;
    size_t first_value, column_count;
    struct heading headings[MAX_CPUS];
    struct error *err;
};

/* The separator of a table's heading; 0 for any other line. */
static char separator_of_heading(const char *line)
{
    static const char *const titles[] = { "Event", "Metric", "Region Info" };

    line += strspn(line, "|\" \t");
    for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
        const char *rest = text_after(line, titles[i]);

        rest = rest ? rest + strspn(rest, "\" ") : "";
        if (*rest && strchr("|,;\t", *rest))
            return *rest;
    }
    return 0;
}

static bool split(struct reader *reader, char *line)
{
    if (!csv_split(line + (*line == '|'), reader->separator, reader->cells, MOST_CELLS, &reader->cell_count,
                   reader->err))
        return false;
    while (reader->cell_count && !reader->cells[reader->cell_count - 1][0])
        reader->cell_count--;
    return true;
}

static void end_section(struct reader *reader)
{
    struct result *result = reader->result;

    for (size_t i = reader->first_count; i < result->count_count; i++) {
        struct count *count = &result->counts[i];
        const struct timing *timing = &reader->timings[(i - reader->first_count) % reader->timing_count];

        count->span_ns = count->counted_ns = timing->span_ns;
        count->calls = timing->calls;
    }
    memset(reader->timings, 0, sizeof reader->timings);
    reader->first_count = result->count_count;
    reader->timing_count = 0;
}

/* "Group 1: MEM" and "Region solve, Group 1: MEM"; in CSV, "TABLE,Region solve,Group 1 Raw,MEM,8". */
static bool read_title(struct reader *reader, const char *line)
{
    const char *group = strstr(line, "Group "), *region = strstr(line, "Region ");
    char *end;

    reader->table = NO_TABLE;
    while (group && strstr(group + 1, "Group "))
        group = strstr(group + 1, "Group ");
    const unsigned long number = group ? strtoul(group + strlen("Group "), &end, 10) : 0;

    reader->lacks_title = number == 0 && text_after(line, "TABLE") && line[strlen("TABLE")] != ' ';
    if (number == 0 || (*end != ':' && !text_after(end, " Raw")) || text_after(end, " Raw STAT"))
        return true;
    if (number > MOST_STORED_EVENTS)
        return error_set(reader->err, ROW_REMEDY, "more than %d groups", MOST_STORED_EVENTS);
    const char *name = region && region < group ? region + strlen("Region ") : NULL;

    while (name && group > name && strchr(" ,;\t\"", group[-1]))
        group--;
    end_section(reader);
    free(reader->region);
    reader->region = name ? xstrndup(name, (size_t)(MAX(group, name) - name)) : NULL;
    reader->pass = (uint32_t)number - 1;
    return true;
}

/* "HWThread 3", once "Core 3"; from likwid-mpirun, "HOST:RANK:3". */
static bool read_column(struct reader *reader, char *title, struct heading *heading)
{
    char *word = strsep(&title, " :");
    const char *second = title ? strsep(&title, ":") : "";
    uint64_t cpu, rank = 0;

    if (!text_to_number_in_base(title ? title : second, 10, &cpu) || cpu >= MAX_CPUS ||
        (title ? !text_to_number_in_base(second, 10, &rank) || rank > INT32_MAX
               : !text_equal(word, "HWThread") && !text_equal_any_case(word, "Core")))
        return false;
    *heading = (struct heading){ intake_origin(reader->loading, title ? word : "", title ? (int32_t)rank : -1),
                                 (uint32_t)cpu };
    return true;
}

static bool read_heading(struct reader *reader)
{
    const bool of_events = text_equal(reader->cells[0], "Event");

    reader->table = NO_TABLE;
    reader->first_value = reader->cell_count > 1 && text_equal(reader->cells[1], "Counter") ? 2 : 1;
    if (reader->cell_count <= reader->first_value || text_equal(reader->cells[reader->first_value], "Sum"))
        return true;
    if (text_after(reader->cells[reader->first_value], "GPU ")) {
        notes_add(&reader->result->notes, NOTE_INFO, "gpu-left-out", "the tables of GPUs are passed over");
        return true;
    }
    reader->column_count = reader->cell_count - reader->first_value;
    for (size_t i = 0; i < reader->column_count; i++)
        if (i == MAX_CPUS || !read_column(reader, reader->cells[reader->first_value + i], &reader->headings[i]))
            return !of_events || error_set(reader->err, ROW_REMEDY, "column %zu of the events is not headed by a CPU",
                                           reader->first_value + i + 1);
    if (of_events && reader->lacks_title)
        return error_set(reader->err, ROW_REMEDY,
                         "the TABLE line above these events does not name their group as LIKWID does");
    if (of_events && reader->timing_count)
        end_section(reader);
    reader->timing_count = of_events ? reader->column_count : reader->timing_count;
    reader->table = of_events ? EVENTS : TIMES;
    return true;
}

/* LIKWID prints in the C locale. NAN where it has no value. */
static bool read_number(const struct reader *reader, size_t column, long double *number)
{
    const char *text = reader->cells[reader->first_value + column];
    const char *mark = strchr(text, '.');
    char *end;

    *number = strtold(text, &end);
    if (text_equal(text, "-") || text_equal(text, "nil") || (end > text && !*end && !isfinite(*number))) {
        *number = NAN;
        return true;
    }
    return (end > text && !*end && !strpbrk(text, "xX") && (!mark || mark[1])) ||
           error_set(reader->err, ROW_REMEDY, "'%.80s' is not a number as LIKWID prints them", text);
}

/* What the last digit of a number is worth. */
static long double resolution_of(const char *number)
{
    const char *mark = strchr(number, '.'), *exponent = strpbrk(number, "eE");

    return powl(10, (exponent ? strtold(exponent + 1, NULL) : 0) - (mark ? strspn(mark + 1, "0123456789") : 0));
}

/* A region's time is in two tables, and either may have more digits. */
static bool read_timings(struct reader *reader, bool calls)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        long double number;

        if (!read_number(reader, i, &number))
            return false;
        struct timing *timing = &reader->timings[i];
        const long double resolution = resolution_of(reader->cells[reader->first_value + i]);

        if (calls && number >= 0 && number < 1e19L) {
            timing->calls = (uint64_t)number;
        } else if (!calls && number > 0 && number < 1e10L && (!timing->span_ns || resolution < timing->resolution)) {
            timing->span_ns = (uint64_t)roundl(number * NS_PER_SECOND);
            timing->resolution = resolution;
        }
    }
    return true;
}

static bool read_count(struct reader *reader, uint32_t index, size_t column, bool shared)
{
    struct result *result = reader->result;
    struct result_event *event = &result->events[index];
    const char *text = reader->cells[reader->first_value + column];
    struct count count = loading_new_count(reader->loading, reader->region);
    long double number;

    count.origin = reader->headings[column].origin;
    count.pass = reader->pass;
    count.event = index;
    count.place = place_known_as(SCOPE_CPU, reader->headings[column].cpu);
    if (!read_number(reader, column, &number) || !intake_value(result, &count, isnan(number) ? 0 : number, reader->err))
        return false;
    if (!event->unit[0] && !event->derived && strchr(text, '.') && !strpbrk(text, "eE") && !text_ends_with(text, ".0"))
        return error_set(reader->err, ROW_REMEDY, "the count '%.80s' is ambiguous: it has decimals, or is grouped",
                         text);
    count.status = isnan(number) ? COUNT_NOT_COUNTED : number >= 0x1p63L ? COUNT_OVERFLOWED : COUNT_OK;
    if (strpbrk(text, "eE"))
        notes_add(&event->notes, NOTE_INFO, "rounded", "the file has only the first digits of the count");
    if (shared && number == 0 && reader->column_count > 1)
        notes_add(&event->notes, NOTE_INFO, NOTE_SHOWN_ONCE,
                  "LIKWID shows a shared counter under one of its CPUs, and 0 under the others; the total is right, "
                  "but those zeros were not measured");
    *ARRAY_APPEND(result->counts, result->count_count) = count;
    return true;
}

/* Rows that come twice are found only at the end, which a pipe may not have. */
static bool table_has_room(const struct reader *reader)
{
    return reader->result->count_count - reader->first_count < MOST_STORED_EVENTS * reader->column_count ||
           error_set(reader->err, ROW_REMEDY, "more than %d events", MOST_STORED_EVENTS);
}

static bool read_event(struct reader *reader)
{
    const char *counter = reader->first_value == 2 ? reader->cells[1] : "";
    const bool is_energy = text_after(counter, "PWR") || text_after(reader->cells[0], "PWR_");
    const bool is_level = text_after(counter, "TMP") || text_after(counter, "VTG") || text_after(counter, "TMA");
    const bool shared = *counter && !is_level && !text_after(counter, "PMC") && !text_after(counter, "FIXC");
    char *name = xasprintf("%s%s%s", reader->cells[0], *counter ? ":" : "", counter);
    uint32_t index;
    bool ok = table_has_room(reader) &&
              intake_event(reader->loading, name, is_energy ? "J" : "", is_level, &index, reader->err);

    free(name);
    reader->has_counts = true;
    if (reader->pass)
        likwid_note_groups(reader->result);
    for (size_t i = 0; ok && i < reader->column_count; i++)
        ok = read_count(reader, index, i, shared);
    return ok;
}

static bool read_row(struct reader *reader, const struct lines *lines, bool closed)
{
    const char *name = reader->cell_count ? reader->cells[0] : "";
    const bool is_time = text_after(name, "Runtime (RDTSC)") || text_after(name, "RDTSC Runtime");
    const bool calls = text_equal(name, "call count") || text_equal(name, "Region calls");

    if (!is_time && !calls && (reader->table != EVENTS || !*name || strchr(name, ' ')))
        return true;
    if (closed && reader->cell_count == reader->first_value + reader->column_count)
        return is_time || calls ? read_timings(reader, calls) : read_event(reader);
    if (lines->terminated)
        return error_set(reader->err, ROW_REMEDY, "the row does not have the %zu cells of its heading",
                         reader->first_value + reader->column_count);
    loading_note_cut_off(reader->loading, "row");
    return true;
}

/* A table of the same group, region and first CPU again is of another run. */
static bool begins_another_run(struct reader *reader)
{
    const bool of_regions = text_equal(reader->cells[0], "Region Info");

    if (reader->table == NO_TABLE || (reader->table != EVENTS && !of_regions))
        return false;
    return ++*map_enter_printed(&reader->sections, 0, "%d %u %u %u %s", of_regions, reader->pass,
                                reader->headings->origin, reader->headings->cpu,
                                reader->region ? reader->region : "") > 1;
}

static bool read_table_heading(struct reader *reader, const char *line)
{
    char *copy = xstrdup(line);
    const bool ok = split(reader, copy) && read_heading(reader);

    if (ok && begins_another_run(reader)) {
        loading_end_run(reader->loading);
    } else if (reader->table != NO_TABLE) {
        free(reader->loading->next_run.caption);
        reader->loading->next_run = (struct present_run){ 0 };
    }
    free(copy);
    return ok;
}

/* What stands above a table goes with it, if the table proves to be of the next run. */
static void mark_preamble(struct reader *reader, const struct lines *lines)
{
    if (reader->has_counts && !reader->loading->next_run.first_line)
        reader->loading->next_run.first_line = lines->number;
}

static bool read_line(struct reader *reader, const struct lines *lines)
{
    char *line = text_trim(lines->text);
    const char *bare = line + (*line == '"');
    const char separator = separator_of_heading(line);

    if (separator) {
        reader->separator = separator;
        return read_table_heading(reader, line);
    }
    if (likwid_host_read(&reader->host, bare)) {
        mark_preamble(reader, lines);
        return true;
    }
    if (text_after(bare, "TABLE") || text_after(bare, "STRUCT") || text_after(bare, "Group ") ||
        ((text_after(bare, "Region ") || strstr(bare, " Raw") || strstr(bare, " Metric")) && strstr(bare, "Group "))) {
        mark_preamble(reader, lines);
        return read_title(reader, bare);
    }
    if (reader->table == NO_TABLE || (reader->separator == '|' ? *line != '|' : !strchr(line, reader->separator))) {
        if (*line != '|' && !strchr(line, ',') && !text_after(line, "Sockets:"))
            loading_offer_caption(reader->loading, line, reader->has_counts, strstr(line, "likwid-perfctr ") != NULL);
        return true;
    }
    const bool closed = reader->separator != '|' || text_ends_with(line, "|");

    return split(reader, line) && read_row(reader, lines, closed);
}

static bool read_likwid(struct loading *loading, struct error *err)
{
    const struct lines *lines = &loading->lines;
    struct reader *reader = xcalloc(1, sizeof *reader);
    bool ok = true;

    reader->loading = loading;
    reader->result = loading->result;
    reader->first_count = loading->result->count_count;
    reader->err = err;
    reader->pass = loading->run.pass;
    reader->region = loading->run.region ? xstrdup(loading->run.region) : NULL;
    while (ok && loading_next_line(loading, err))
        ok = read_line(reader, lines) || lines_blame(lines, err);
    end_section(reader);
    likwid_host_apply(&reader->host, reader->result);
    loading->next_run.pass = reader->pass;
    loading->next_run.region = reader->region;
    map_free(&reader->sections);
    free(reader);
    return !error_is_set(err);
}

static bool is_event_heading(char *line)
{
    return separator_of_heading(line) && strstr(line, "Event") &&
           (strstr(line, "Counter") || strcasestr(line, "core ") || strstr(line, "HWThread "));
}

static bool is_likwid(const char *head)
{
    return head_has_line(head, is_event_heading);
}

const struct result_format likwid_result_format = {
    .recognises = is_likwid,
    .read = read_likwid,
    .has_rows = true,
    .tool = "LIKWID",
    .remedy_if_empty = REMEDY("keep the table of the CPUs' events; those of GPUs and of metrics are passed over"),
};
