/* How perf stat's output is recognised. */
#include "cli/formats/foreign/perf.h"

#include "base/text.h"
#include "cli/formats/foreign/perf_metrics.h"

static bool read_whole(struct loading *loading, struct error *err)
{
    return perf_read_run(loading, false, err);
}

static bool read_excerpt(struct loading *loading, struct error *err)
{
    return perf_read_run(loading, true, err);
}

static bool is_perf_line(char *line)
{
    struct csv_dialect dialect = { 0 };
    struct perf_row row;

    return text_after(line, PERF_BANNER) || perf_is_metric_heading(line) || perf_is_metric_object(line) ||
           perf_json_row(line, &row) == SHAPE_COUNT || perf_csv_row(line, &dialect, &row) == SHAPE_COUNT ||
           (perf_text_row(line, &row) == SHAPE_COUNT && row.timed);
}

static bool is_excerpt_line(char *line)
{
    struct csv_dialect dialect = { .without_times = true };
    struct perf_row row;

    return (perf_csv_row(line, &dialect, &row) == SHAPE_COUNT || perf_text_row(line, &row) == SHAPE_COUNT) &&
           perf_is_surely_event(row.event);
}

static bool is_damaged_line(char *line)
{
    struct perf_row row;

    return perf_json_row(line, &row) == SHAPE_DAMAGED ||
           (line_has_letters(line) && perf_csv_row(line, &(struct csv_dialect){ 0 }, &row) == SHAPE_DAMAGED);
}

static bool is_damaged(const char *head)
{
    return head_has_line(head, is_damaged_line);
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

#define EMPTY_REMEDY                                                                                                   \
    REMEDY("run perf stat with events; with --metric-only, it prints nothing for those that have no metric")

const struct result_format perf_result_format = {
    .recognises = is_whole,
    .read = read_whole,
    .has_rows = true,
    .tool = "perf stat",
    .remedy_if_empty = EMPTY_REMEDY,
};
const struct result_format perf_excerpt_result_format = {
    .recognises = is_excerpt,
    .read = read_excerpt,
    .has_rows = true,
    .is_vague = true,
    .tool = "perf stat",
    .remedy_if_empty = EMPTY_REMEDY,
};
const struct result_format perf_damaged_result_format = {
    .recognises = is_damaged,
    .read = read_whole,
    .has_rows = true,
    .is_vague = true,
    .tool = "perf stat",
    .remedy_if_empty = EMPTY_REMEDY,
};
