/* Finds perf stat's rows among whatever else a file holds. */
#include "cli/formats/foreign/perf_run.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BANNER "Performance counter stats for "

enum section {
    OUTSIDE,
    IN_BANNER, /* of a command with line breaks in it */
    IN_COUNTS,
    IN_TIMES,
};

struct reader {
    struct perf_runs runs;
    enum section section;
    bool excerpt;
    struct csv_dialect dialect;
    char *banner;
    struct perf_row held; /* a text row, whose percentage may be on a later line */
    bool holding;
    bool decimal_marks[2], group_marks[2]; /* whether '.' and ',' were used so in this run's text */
    struct error *err;
};

/* Passes on the row that was held back, if any. */
static bool release(struct reader *reader)
{
    const bool holding = reader->holding;

    reader->holding = false;
    return !holding || perf_runs_add(&reader->runs, &reader->held, reader->err);
}

static bool check_marks(struct reader *reader, const struct numeral *number)
{
    if (number->decimal_mark)
        reader->decimal_marks[number->decimal_mark == ','] = true;
    if (number->group_mark)
        reader->group_marks[number->group_mark == ','] = true;
    for (unsigned i = 0; i < 2; i++)
        if (reader->decimal_marks[i] && reader->group_marks[i])
            return error_set(reader->err, REMEDY("use perf's output as it was printed, or run it with LC_ALL=C"),
                             "the numbers are ambiguous: '%c' is the decimal mark, but also stands before three digits",
                             ".,"[i]);
    return true;
}

static void describe_target(struct result *result, const char *target)
{
    const char *start = strchr(target, '\''), *end = strrchr(target, '\'');
    char *quoted = start && end > start ? xstrndup(start + 1, (size_t)(end - start - 1)) : xstrdup(target);
    const char *cpus = text_after(quoted, "CPU(s) ");
    uint64_t runs = end && text_after(end, "' (") ? strtoull(end + 3, NULL, 10) : 0;

    if (cpus) {
        result->origins->cpus = xstrdup(cpus);
    } else if (text_equal(quoted, "system wide")) {
        notes_add(&result->notes, NOTE_INFO, NOTE_SYSTEM_WIDE, "perf counted on every CPU");
    } else {
        result->origins->command = start == target ? xstrdup(quoted) : xasprintf("task %s", quoted);
        notes_add(&result->notes, NOTE_INFO, NOTE_PER_PROCESS, "perf counted one process, wherever it ran");
    }
    if (runs > 1)
        notes_add(&result->notes, NOTE_INFO, "perf-mean", "the values are what perf gave for %llu runs",
                  (unsigned long long)runs);
    free(quoted);
}

static bool read_banner(struct reader *reader, const char *target)
{
    if (reader->runs.has_totals && !perf_runs_next(&reader->runs, reader->err))
        return false;
    reader->section =
        text_ends_with(target, ":") || *target != '\'' || strchr(target + 1, '\'') ? IN_COUNTS : IN_BANNER;
    memset(reader->decimal_marks, 0, sizeof reader->decimal_marks);
    memset(reader->group_marks, 0, sizeof reader->group_marks);
    if (reader->banner)
        return text_equal(reader->banner, target) ||
               error_set(reader->err, REMEDY("keep each in a file of its own"),
                         "a run of something else begins here, and it is not clear which of them is meant");
    reader->banner = xstrdup(target);
    describe_target(reader->runs.result, target);
    return true;
}

static uint64_t *time_named(struct execution *execution, const char *line)
{
    return strstr(line, " seconds time elapsed")   ? &execution->elapsed_ns
           : text_ends_with(line, " seconds user") ? &execution->user_ns
           : text_ends_with(line, " seconds sys")  ? &execution->system_ns
                                                   : NULL;
}

static bool read_time(struct reader *reader, const char *line, uint64_t *ns)
{
    struct numeral seconds;

    if (reader->section == OUTSIDE && !reader->excerpt)
        return true;
    reader->section = reader->excerpt ? OUTSIDE : IN_TIMES;
    if (!numeral_read_plain(line, &seconds) || seconds.value > 1e10L)
        return true;
    *ns = (uint64_t)roundl(seconds.value * NS_PER_SECOND);
    return check_marks(reader, &seconds);
}

/* Outside the counts, a line that begins with a number may be the workload's. */
static enum row_shape text_shape(const struct reader *reader, const char *line, struct perf_row *row)
{
    const enum row_shape shape = perf_text_row(line, row);

    if (reader->section == IN_COUNTS || shape == SHAPE_REMARK)
        return shape;
    if (row->timed)
        return shape == SHAPE_COUNT || reader->runs.has_intervals || reader->holding ? shape : SHAPE_OTHER;
    if (!reader->excerpt || shape != SHAPE_COUNT)
        return SHAPE_OTHER;
    return perf_is_surely_event(row->event) || (!strchr(row->event, ' ') && strpbrk(row->event, "._-")) ||
                   (reader->holding && !strchr(row->event, ' '))
               ? SHAPE_COUNT
               : SHAPE_OTHER;
}

static bool refuse_row(struct reader *reader, const struct lines *lines)
{
    if (lines->terminated)
        return error_set(reader->err,
                         REMEDY("use the file as perf wrote it; 'perf stat -o FILE' keeps other output out"),
                         "this row of perf's is incomplete, or its number was reformatted: '%.100s'", lines->text);
    loading_note_cut_off(reader->runs.loading, "row");
    return true;
}

static bool read_row(struct reader *reader, const struct lines *lines, const char *line)
{
    struct perf_row row;
    enum row_shape shape = perf_json_row(line, &row);

    if (shape == SHAPE_OTHER && reader->section != IN_COUNTS)
        shape = perf_csv_row(line, &reader->dialect, &row);
    if (shape == SHAPE_COUNT)
        return release(reader) && perf_runs_add(&reader->runs, &row, reader->err);
    if (shape == SHAPE_OTHER && !reader->dialect.separator[0])
        shape = text_shape(reader, line, &row);
    if (shape == SHAPE_REMARK && row.percent.value < 100)
        reader->held.percent = row.percent;
    if (shape != SHAPE_COUNT)
        return shape != SHAPE_DAMAGED || refuse_row(reader, lines);
    if (!release(reader) || !check_marks(reader, &row.number) || !check_marks(reader, &row.percent))
        return false;
    reader->held = row;
    reader->holding = true;
    return true;
}

static bool read_line(struct reader *reader, const struct lines *lines)
{
    const char *line = text_trim(lines->text);
    uint64_t *time = time_named(&reader->runs.execution, line);

    if (text_after(line, BANNER))
        return release(reader) && read_banner(reader, text_after(line, BANNER));
    if (reader->section == IN_BANNER) {
        reader->section = text_ends_with(line, "':") || text_ends_with(line, " runs):") ? IN_COUNTS : IN_BANNER;
        return true;
    }
    if (text_after(line, "# started on "))
        return release(reader) && perf_runs_next(&reader->runs, reader->err);
    if (text_after(line, "# Table of individual"))
        reader->section = IN_TIMES;
    if (time)
        return release(reader) && read_time(reader, line, time);
    return !*line || strlen(line) > LONGEST_ROW || read_row(reader, lines, line);
}

static bool read_file(struct loading *loading, bool excerpt, struct error *err)
{
    struct result *result = loading->result;
    const struct lines *lines = &loading->lines;
    struct reader reader = { .excerpt = excerpt, .dialect = { .without_times = excerpt }, .err = err };
    bool ok = true;

    perf_runs_open(&reader.runs, loading);
    while (ok && loading_next_line(loading, err))
        ok = read_line(&reader, lines) || lines_blame(lines, err);
    if (!error_is_set(err) && !(release(&reader) && perf_runs_next(&reader.runs, err)))
        error_context(err, "%s", lines->name);
    if (!error_is_set(err) && result->count_count == 0)
        error_record(err, REMEDY("run perf stat with events, and without --metric-only"),
                     "%s is from perf stat, but holds no counts", lines->name);
    if (reader.section == IN_COUNTS)
        notes_add(&result->notes, NOTE_WARNING, "cut-off", "%s ends before perf's elapsed time, so rows may be missing",
                  lines->name);
    perf_runs_close(&reader.runs);
    free(reader.banner);
    return intake_finish(loading, err);
}

static bool read_whole(struct loading *loading, struct error *err)
{
    return read_file(loading, false, err);
}

static bool read_excerpt(struct loading *loading, struct error *err)
{
    return read_file(loading, true, err);
}

static bool is_perf_line(char *line)
{
    struct csv_dialect dialect = { 0 };
    struct perf_row row;

    return text_after(line, BANNER) || perf_json_row(line, &row) != SHAPE_OTHER ||
           perf_csv_row(line, &dialect, &row) != SHAPE_OTHER || (perf_text_row(line, &row) == SHAPE_COUNT && row.timed);
}

static bool is_excerpt_line(char *line)
{
    struct csv_dialect dialect = { .without_times = true };
    struct perf_row row;

    return (perf_csv_row(line, &dialect, &row) == SHAPE_COUNT || perf_text_row(line, &row) == SHAPE_COUNT) &&
           perf_is_surely_event(row.event);
}

static bool is_whole(const char *head)
{
    return head_has_line(head, is_perf_line);
}

/* msrstat's own text has rows like perf's, but rounds its values and says things of them that perf does not. */
static bool is_own_heading(char *line)
{
    return text_after(line, "Counts ") || text_after(line, "Counts:") || text_after(line, "Made-up counts");
}

static bool is_excerpt(const char *head)
{
    return head_has_line(head, is_excerpt_line) && !head_has_line(head, is_own_heading);
}

const struct result_format perf_result_format = { .recognises = is_whole, .read = read_whole, .has_rows = true };
const struct result_format perf_excerpt_result_format = { .recognises = is_excerpt,
                                                          .read = read_excerpt,
                                                          .has_rows = true };
