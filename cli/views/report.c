#include "cli/views/report.h"

#include "base/memory.h"
#include "cli/results/values/findings.h"
#include "cli/results/values/timeline.h"
#include "cli/views/writer.h"

#include <stdlib.h>

static const struct writer {
    interval_writer *interval; /* NULL: intervals are kept as a timeline */
    totals_writer *totals;
} writers[] = {
    [REPORT_TEXT] = { text_write_interval, text_write_totals },
    [REPORT_CSV] = { csv_write_interval, csv_write_totals },
    [REPORT_JSON] = { json_write_interval, json_write_totals },
    [REPORT_HTML] = { NULL, html_write_totals },
};

struct report {
    const struct writer *writer;
    struct output *output;
    struct sheet sheet;
    bool may_fall_back, fell_back;
    bool drops_intervals;
    struct error failure; /* of the output that was asked for */
};

struct report *report_open(const struct report_options *options, struct error *err)
{
    struct output *output = output_open(options->path, options->stream, err);

    if (!output)
        return NULL;
    struct report *report = xcalloc(1, sizeof *report);

    *report = (struct report){ .writer = &writers[options->format], .output = output, .sheet.scope = options->scope };
    return report;
}

static void take_interval(void *context, const struct result *result, const struct count *counts, size_t count)
{
    struct report *report = context;
    struct sheet *sheet = &report->sheet;
    struct interval interval = { .counts = counts, .count = count };

    rows_append(&interval.rows, result, counts, count, report->writer->interval ? sheet->scope : REPORT_TOTAL);
    findings_in_rows(&sheet->findings, &interval.rows);
    if (report->writer->interval) {
        report->writer->interval(sheet, result, &interval);
    } else {
        sheet->timeline = sheet->timeline ? sheet->timeline : xcalloc(1, sizeof *sheet->timeline);
        timeline_add(sheet->timeline, result, &interval.rows);
    }
    sheet->intervals++;
    rows_release(&interval.rows);
}

void report_fall_back_to_stderr(struct report *report)
{
    report->may_fall_back = true;
}

bool report_reader_has_left(const struct report *report)
{
    return report->drops_intervals;
}

struct output *report_output(const struct report *report)
{
    return report->output;
}

/* Returns whether there is a new output to try. */
static bool fall_back(struct report *report, const struct error *why)
{
    struct output *output =
        report->may_fall_back && !report->fell_back ? output_open(NULL, stderr, &(struct error){ 0 }) : NULL;

    if (!error_is_set(&report->failure))
        report->failure = *why;
    report->drops_intervals = !output || output_reader_has_left(report->output);
    if (!output)
        return false;
    output_close(report->output);
    output_stop_waiting(output);
    report->output = output;
    report->fell_back = true;
    report->writer = &writers[REPORT_TEXT];
    timeline_free(report->sheet.timeline);
    report->sheet = (struct sheet){ .scope = report->sheet.scope, .findings = report->sheet.findings };
    return true;
}

static bool open_stream(struct report *report, struct error *err)
{
    report->sheet.out = output_stream(report->output, err);
    return report->sheet.out != NULL;
}

static bool write_interval(struct report *report, const struct result *result, const struct count *counts, size_t count,
                           struct error *err)
{
    const bool streams = report->writer->interval != NULL;

    if (report->sheet.intervals == 0)
        output_stop_waiting(report->output);
    if (streams && !open_stream(report, err))
        return false;
    take_interval(report, result, counts, count);
    return !streams || output_offer(report->output, err);
}

void report_interval(struct report *report, const struct result *result, const struct count *counts, size_t count)
{
    struct error why = { 0 };

    while (count && !report->drops_intervals && !write_interval(report, result, counts, count, &why))
        fall_back(report, &why);
}

int report_backlog(const struct report *report)
{
    return report->drops_intervals ? -1 : output_backlog(report->output);
}

void report_catch_up(struct report *report)
{
    struct error why = { 0 };

    if (!output_offer(report->output, &why))
        fall_back(report, &why);
}

static bool write_totals(struct report *report, const struct result *result, struct error *err)
{
    struct totals totals = { 0 };

    if (!open_stream(report, err))
        return false;
    intervals_visit(result, take_interval, report);
    rows_summarise(&totals.summary, result, report->sheet.scope);
    findings_in_result(&totals.notes, result);
    notes_add_all(&totals.notes, &report->sheet.findings);
    findings_in_rows(&totals.notes, &totals.summary);
    report->writer->totals(&report->sheet, result, &totals);
    notes_free(&totals.notes);
    rows_release(&totals.summary);
    return output_commit(report->output, err);
}

bool report_finish(struct report *report, const struct result *result, struct error *err)
{
    struct error why = { 0 };

    while (!write_totals(report, result, &why) && fall_back(report, &why))
        continue;
    return !error_is_set(&report->failure) || error_set(err, report->failure.remedy, "%s%s", report->failure.cause,
                                                        report->fell_back ? "; the counts are above instead" : "");
}

void report_close(struct report *report)
{
    if (!report)
        return;
    output_close(report->output);
    notes_free(&report->sheet.findings);
    timeline_free(report->sheet.timeline);
    free(report);
}
