#include "cli/formats/foreign/perf.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/perf_metrics.h"
#include "cli/formats/foreign/perf_run.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum section {
    OUTSIDE,
    IN_BANNER, /* of a command with line breaks in it */
    IN_COUNTS,
    IN_TIMES,
};

struct reader {
    struct loading *loading;
    struct perf_run run;
    enum section section;
    bool excerpt;
    struct csv_dialect dialect;
    struct metric_columns columns;
    bool has_banner, has_command;
    bool follows_text;     /* other text has come since the last row */
    struct map first_rows; /* from a label and an event to the row that first had them */
    size_t row_count, period;
    struct perf_row held; /* a text row, whose percentage may be on a later line */
    bool holding;
    bool takes_remarks;                    /* nothing but its own remarks has followed the held row */
    bool decimal_marks[2], group_marks[2]; /* whether '.' and ',' were used so in this run's text */
    struct error *err;
};

/* Passes on the row that was held back, if any. */
static bool release(struct reader *reader)
{
    const bool holding = reader->holding;

    reader->holding = false;
    return !holding || perf_run_add(&reader->run, &reader->held, reader->err);
}

static bool check_marks(struct reader *reader, const struct numeral *number)
{
    if (number->decimal_mark)
        reader->decimal_marks[number->decimal_mark == ','] = true;
    if (number->group_mark)
        reader->group_marks[number->group_mark == ','] = true;
    if (reader->group_marks[0] && reader->group_marks[1])
        return error_set(reader->err, REMEDY("use perf's output as it was printed, or run it with LC_ALL=C"),
                         "the numbers are ambiguous: both '.' and ',' stand before three digits");
    for (unsigned i = 0; i < 2; i++)
        if (reader->decimal_marks[i] && reader->group_marks[i])
            return error_set(reader->err, REMEDY("use perf's output as it was printed, or run it with LC_ALL=C"),
                             "the numbers are ambiguous: '%c' is the decimal mark, but also stands before three digits",
                             ".,"[i]);
    return true;
}

static void describe_target(struct loading *loading, const char *target)
{
    struct result *result = loading->result;
    const char *start = strchr(target, '\''), *end = strrchr(target, '\'');
    char *quoted = start && end > start ? xstrndup(start + 1, (size_t)(end - start - 1)) : xstrdup(target);
    const char *cpus = text_after(quoted, "CPU(s) ");
    uint64_t runs = end && text_after(end, "' (") ? strtoull(end + 3, NULL, 10) : 0;

    if (cpus) {
        free(result->origins->cpus);
        result->origins->cpus = xstrdup(cpus);
    } else if (text_equal(quoted, "system wide")) {
        notes_add(&result->notes, NOTE_INFO, NOTE_SYSTEM_WIDE, "perf counted on every CPU");
    } else {
        free(loading->run.command);
        loading->run.command = start == target ? xstrdup(quoted) : xasprintf("task %s", quoted);
        notes_add(&result->notes, NOTE_INFO, NOTE_PER_PROCESS, "perf counted one process, wherever it ran");
    }
    if (runs > 1)
        notes_add(&result->notes, NOTE_INFO, "perf-mean", "the values are what perf gave for %llu runs",
                  (unsigned long long)runs);
    free(quoted);
}

/* The totals of a timeline, with --summary, have a banner too. */
static bool read_banner(struct reader *reader, const char *target)
{
    if (reader->run.has_totals || reader->has_banner)
        return loading_end_run(reader->loading);
    reader->section =
        text_ends_with(target, ":") || *target != '\'' || strchr(target + 1, '\'') ? IN_COUNTS : IN_BANNER;
    reader->has_banner = true;
    reader->follows_text = false;
    describe_target(reader->loading, target);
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

    if (reader->section == OUTSIDE && !perf_run_has_rows(&reader->run))
        return true;
    reader->section = IN_TIMES;
    if (!numeral_read_plain(line, &seconds) || seconds.value > 1e10L)
        return true;
    *ns = (uint64_t)roundl(seconds.value * NS_PER_SECOND);
    return check_marks(reader, &seconds);
}

static bool has_rows(const struct reader *reader)
{
    return reader->holding || perf_run_has_rows(&reader->run);
}

/* Whether the event stands in the column where perf puts it, or has perf's comment after it. */
static bool is_laid_out_by_perf(const char *line, const struct perf_row *row)
{
    const char *event = strstr(line, row->event);

    return event && (strstr(event, "  # ") || (event - line > 4 && text_after(event - 4, "    ")));
}

/* A row with something before its number, or around it: a diff's sign, markup, or the workload's unfinished line. */
static bool hides_row(const char *line)
{
    for (const char *gap = strstr(line + strcspn(line, DIGITS), "    "); gap; gap = strstr(gap, "    ")) {
        gap += strspn(gap, " ");
        if (!memchr(line, '#', (size_t)(gap - line)) && perf_is_surely_event(gap))
            return true;
    }
    return false;
}

/* Outside the counts, and after other text among them, a line that begins with a number may be the workload's. */
static enum row_shape text_shape(const struct reader *reader, const char *line, struct perf_row *row)
{
    const enum row_shape shape = perf_text_row(line, row);
    const bool in_counts = reader->section == IN_COUNTS;

    if (in_counts && !reader->follows_text && shape == SHAPE_OTHER && hides_row(line))
        return SHAPE_DAMAGED;
    if ((in_counts && !reader->follows_text) || shape == SHAPE_REMARK)
        return shape;
    if (row->timed)
        return shape == SHAPE_COUNT || reader->run.has_intervals || reader->holding ? shape : SHAPE_OTHER;
    if (shape != SHAPE_COUNT)
        return SHAPE_OTHER;
    const bool is_one_word = !strchr(row->event, ' '), goes_on = reader->holding && !reader->follows_text;

    if (reader->excerpt || in_counts || goes_on)
        return perf_is_surely_event(row->event) || (is_one_word && (goes_on || strpbrk(row->event, "._-"))) ||
                       (is_one_word && in_counts && is_laid_out_by_perf(line, row))
                   ? SHAPE_COUNT
                   : SHAPE_OTHER;
    const bool may_be_event = perf_is_surely_event(row->event) || (reader->has_command && strpbrk(row->event, "._"));

    return is_one_word && may_be_event && is_laid_out_by_perf(line, row) ? SHAPE_COUNT : SHAPE_OTHER;
}

static bool refuse_row(struct reader *reader, const struct lines *lines)
{
    if (lines->terminated)
        return error_set(reader->err,
                         REMEDY("use the file as perf wrote it; 'perf stat -o FILE' keeps other output out"),
                         "this row of perf's is incomplete, or its number was reformatted: '%.100s'", lines->text);
    loading_note_cut_off(reader->loading, "row");
    return true;
}

/* With -x and -j nothing need stand between two runs. They show in that all the rows come again, in the same order. */
static void watch_for_period(struct reader *reader, const struct perf_row *row)
{
    struct hindsight *hindsight = reader->loading->hindsight;
    const size_t index = reader->row_count++;
    const size_t first = *map_enter_printed(&reader->first_rows, index, "%s\n%s", row->label, row->event);

    if (!reader->period || first != index % reader->period)
        reader->period = first == 0 ? index : 0;
    if (reader->period && !hindsight->rows_per_run && reader->row_count == MAX(2 * reader->period, 3)) {
        hindsight->rows_per_run = reader->period;
        hindsight->changed = true;
    }
}

/* perf prints a run's totals all at once, and its times last. */
static bool begins_another_run(struct reader *reader, const struct perf_row *row)
{
    const struct perf_run *run = &reader->run;

    if (row->timed || !run->has_totals)
        return perf_run_is_over_at(run, row);
    if (reader->section == IN_TIMES || (reader->follows_text && (!reader->has_banner || perf_run_has_seen(run, row))))
        return true;
    return !reader->has_banner && reader->row_count == reader->loading->hindsight->rows_per_run &&
           perf_run_has_seen(run, row);
}

static bool take_row(struct reader *reader, const struct perf_row *row)
{
    if (!release(reader))
        return false;
    if (begins_another_run(reader, row))
        return loading_end_run(reader->loading);
    if (!row->timed && !reader->has_banner)
        watch_for_period(reader, row);
    free(reader->loading->next_run.caption);
    reader->loading->next_run.caption = NULL;
    reader->follows_text = false;
    reader->takes_remarks = true;
    reader->held = *row;
    return reader->holding = true;
}

bool line_has_letters(const char *line)
{
    while (*line && !isalpha((unsigned char)*line))
        line++;
    return *line != '\0';
}

/* What perf itself says around its counts. */
static bool is_advice(const char *line)
{
    return strstr(line, "nmi_watchdog") || text_after(line, "Some events weren't") ||
           text_after(line, "perf stat ...") || text_after(line, "The events in group usually") ||
           text_after(line, "# time") || strstr(line, " # ") || strstr(line, " unit events");
}

static bool read_other_text(struct reader *reader, const char *line)
{
    const bool is_command = strstr(line, "perf stat ") != NULL;

    if (!line_has_letters(line) || is_advice(line) || (*line == '#' && reader->section == IN_COUNTS && !is_command))
        return true;
    if (is_command && has_rows(reader))
        return loading_end_run(reader->loading);
    reader->has_command |= is_command;
    reader->follows_text = has_rows(reader);
    if (reader->run.has_totals)
        metric_columns_free(&reader->columns);
    if (reader->section != IN_TIMES || !isdigit((unsigned char)*line) || !strchr(line, '#'))
        loading_offer_caption(reader->loading, line, has_rows(reader), is_command);
    return true;
}

static bool read_metrics(struct reader *reader, const struct perf_rows *rows)
{
    bool ok = true;

    for (size_t i = 0; ok && i < rows->count && !reader->loading->run_has_ended; i++)
        ok = take_row(reader, &rows->items[i]);
    return ok;
}

static bool read_counts(struct reader *reader, const struct lines *lines, const char *line)
{
    struct perf_row row;
    enum row_shape shape = perf_json_row(line, &row);

    if (shape == SHAPE_OTHER && (reader->section != IN_COUNTS || reader->follows_text))
        shape = perf_csv_row(line, &reader->dialect, &row);
    if (shape == SHAPE_COUNT)
        return take_row(reader, &row);
    if (shape == SHAPE_OTHER && !reader->dialect.separator[0])
        shape = text_shape(reader, line, &row);
    reader->takes_remarks &= shape == SHAPE_REMARK; /* a group of metrics has a heading, and a percentage of its own */
    if (reader->takes_remarks && row.percent.value < 100)
        reader->held.percent = row.percent;
    if (shape == SHAPE_DAMAGED)
        return refuse_row(reader, lines);
    if (shape == SHAPE_COUNT)
        return take_row(reader, &row) && (reader->loading->run_has_ended ||
                                          (check_marks(reader, &row.number) && check_marks(reader, &row.percent)));
    const bool is_part_of_row = shape == SHAPE_REMARK && reader->holding && !strstr(line, "perf stat ");

    return is_part_of_row || (reader->dialect.separator[0] && perf_is_csv_remark(line, &reader->dialect)) ||
           *line == '{' || read_other_text(reader, line);
}

/* A workload's unfinished line, such as a progress bar, has the next row of a timeline stuck to its end. */
static const char *skip_unfinished_line(const struct reader *reader, const char *line)
{
    struct perf_row row;

    if (!reader->holding || !reader->held.timed || perf_read_time(line, &row))
        return line;
    for (const char *at = line; *at; at++) {
        struct csv_dialect dialect = reader->dialect;

        if (at > line && at[-1] == ' ' && isdigit((unsigned char)*at) && perf_read_time(at, &row) &&
            (dialect.separator[0] ? perf_csv_row(at, &dialect, &row) : perf_text_row(at, &row)) == SHAPE_COUNT)
            return at;
    }
    return line;
}

static bool read_row(struct reader *reader, const struct lines *lines, const char *line)
{
    struct perf_rows rows = { 0 };

    if (perf_is_metric_heading(line)) {
        if (!release(reader))
            return false;
        if (reader->run.has_totals)
            return loading_end_run(reader->loading);
        perf_read_metric_heading(&reader->columns, line);
        return true;
    }
    const bool ok =
        perf_metric_rows(&reader->columns, line, &rows, reader->err) &&
        (rows.count ? read_metrics(reader, &rows) : read_counts(reader, lines, skip_unfinished_line(reader, line)));

    free(rows.items);
    return ok;
}

static bool read_line(struct reader *reader, const struct lines *lines)
{
    const char *line = text_trim(lines->text), *banner = strstr(line, PERF_BANNER);
    uint64_t *time = time_named(&reader->run.execution, line);

    if (banner)
        return release(reader) && read_banner(reader, text_after(banner, PERF_BANNER));
    if (reader->section == IN_BANNER) {
        reader->section = text_ends_with(line, "':") || text_ends_with(line, " runs):") ? IN_COUNTS : IN_BANNER;
        return true;
    }
    if (text_after(line, "# started on "))
        return !(has_rows(reader) || reader->has_banner) || loading_end_run(reader->loading);
    if (text_after(line, "# Table of individual") || text_after(line, "# Final result")) {
        reader->section = IN_TIMES;
        return true;
    }
    if (time)
        return release(reader) && (*time && reader->section == IN_TIMES ? true : read_time(reader, line, time));
    return !*line || strlen(line) > LONGEST_ROW || read_row(reader, lines, line);
}

bool perf_read_run(struct loading *loading, bool excerpt, struct error *err)
{
    const struct lines *lines = &loading->lines;
    struct reader reader = {
        .loading = loading, .excerpt = excerpt, .dialect = { .without_times = excerpt }, .err = err
    };
    bool ok = true;

    perf_run_open(&reader.run, loading);
    while (ok && loading_next_line(loading, err))
        ok = read_line(&reader, lines) || lines_blame(lines, err);
    if (!error_is_set(err) && !(release(&reader) && perf_run_finish(&reader.run, err)))
        error_context(err, "%s", lines->name);
    if (reader.section == IN_COUNTS && reader.run.has_totals)
        notes_add(&loading->result->notes, NOTE_WARNING, "cut-off",
                  "a run in %s ends before perf's elapsed time, so rows may be missing", lines->name);
    perf_run_close(&reader.run);
    metric_columns_free(&reader.columns);
    map_free(&reader.first_rows);
    return !error_is_set(err);
}
