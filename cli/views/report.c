#include "cli/views/report.h"

#include "base/host.h"
#include "cli/results/values/findings.h"
#include "cli/results/values/schema.h"
#include "cli/views/page/timeline.h"
#include "cli/views/topdown_text.h"
#include "cli/views/writer.h"

#include <stdlib.h>
#include <time.h>

enum {
    PAGE_PAUSE = 50 /* times as long as it took to write, before a page is written again */
};

static const struct writer {
    interval_writer *interval;
    totals_writer *totals;
    bool has_only_counts; /* so it needs no rows */
    bool is_page;         /* it is written whole, and shows intervals summed by socket */
    bool shows_latest;    /* each interval replaces the one before */
} writers[] = {
    [REPORT_TEXT] = { .interval = text_write_interval, .totals = text_write_totals },
    [REPORT_CSV] = { .interval = csv_write_interval, .totals = csv_write_totals },
    [REPORT_JSON] = { .interval = json_write_interval, .totals = json_write_totals },
    [REPORT_JSONL] = { .interval = jsonl_write_interval, .totals = jsonl_write_totals, .has_only_counts = true },
    [REPORT_HTML] = { .interval = html_keep_interval, .totals = html_write_totals, .is_page = true },
    [REPORT_PROM] = { .interval = prom_keep_interval, .totals = prom_write_totals, .shows_latest = true },
};

/* One output, and what it has been given. */
struct view {
    const struct writer *writer;
    struct output *output;
    struct writer_state state;
    struct schema schema;
    struct notes findings;   /* in its intervals */
    struct accumulator held; /* intervals that its reader is not ready for; for a page, all of this execution */
    uint32_t interval;       /* the last that it got of this execution */
    uint64_t page_due_ns;
    bool is_up_to_date; /* it has written the latest interval, and has no totals to add */
    bool drops_intervals, has_failed;
};

struct report {
    struct sink sink; /* first, so that its functions find the rest */
    struct report_options options;
    struct view *views;
    size_t view_count;
    struct error failure;
    bool fell_back;
};

static struct view view_of(const struct report *report, struct output *output, enum report_format format)
{
    const struct report_options *options = &report->options;

    return (struct view){ .writer = &writers[format],
                          .output = output,
                          .state = { .scope = options->scope,
                                     .pivot.scope = options->scope,
                                     .shows_arguments = options->shows_arguments },
                          .schema.scope = writers[format].is_page ? REPORT_PER_SOCKET : options->scope };
}

static void view_free(struct view *view)
{
    output_close(view->output);
    timeline_free(view->state.timeline);
    pivot_free(&view->state.pivot);
    exposition_free(view->state.exposition);
    free(view->state.series.counts);
    schema_free(&view->schema);
    notes_free(&view->findings);
    accumulator_free(&view->held);
}

/* Returns whether the view has a new output to try. */
static bool fall_back(struct report *report, struct view *view, const struct error *why)
{
    const bool reader_has_left = output_reader_has_left(view->output);
    struct output *output =
        report->options.is_live && !report->fell_back ? output_open(NULL, stderr, &(struct error){ 0 }) : NULL;

    error_record(&report->failure, why->remedy, "%s%s", why->cause, output ? "; the counts are above instead" : "");
    if (output) {
        view_free(view);
        *view = view_of(report, output, REPORT_TEXT);
        output_stop_waiting(output);
        report->fell_back = true;
    }
    view->has_failed = !output;
    view->drops_intervals = !output || reader_has_left;
    return output != NULL;
}

static bool open_stream(struct view *view, struct error *err)
{
    view->state.out = output_stream(view->output, err);
    view->state.descriptor = view->state.out ? output_descriptor(view->output) : -1;
    return view->state.out != NULL;
}

static bool write_totals(struct view *view, const struct result *result, struct error *err)
{
    struct totals totals = { 0 };

    if (view->is_up_to_date)
        return output_is_file(view->output) || output_commit(view->output, err);
    if (!open_stream(view, err))
        return false;
    rows_summarise(&totals.summary, result, view->state.scope);
    findings_in_result(&totals.notes, result);
    notes_add_all(&totals.notes, &view->findings);
    topdown_add_notes(&totals.notes, result, &totals.summary);
    findings_in_rows(&totals.notes, &totals.summary);
    verdicts_find(&totals.verdicts, result, view->state.scope);
    verdicts_add_notes(&totals.verdicts, &totals.notes);
    view->writer->totals(&view->state, result, &totals);
    verdicts_free(&totals.verdicts);
    notes_free(&totals.notes);
    rows_release(&totals.summary);
    return output_commit(view->output, err);
}

/* ---- Intervals */

static void give_to_writer(struct view *view, const struct result *result, const struct frame *frame)
{
    const struct rows *rows = view->writer->has_only_counts ? NULL : schema_evaluate(&view->schema, result, frame);

    if (rows)
        findings_in_rows(&view->findings, rows);
    view->writer->interval(&view->state, result, frame, rows);
    view->state.intervals++;
}

/* Only live counts put a file in its place before it is whole. */
static bool write_interval(struct view *view, const struct result *result, const struct frame *frame, bool is_live,
                           struct error *err)
{
    if (is_live && view->state.intervals == 0)
        output_stop_waiting(view->output);
    if (!open_stream(view, err))
        return false;
    give_to_writer(view, result, frame);
    return is_live ? output_offer(view->output, err) : output_flush(view->output, err);
}

static bool write_held(struct view *view, const struct result *result, struct error *err)
{
    if (view->held.sum.count == 0 || view->writer->is_page)
        return true;
    view->held.sum.interval = ++view->interval;
    const bool ok = write_interval(view, result, &view->held.sum, true, err);

    accumulator_free(&view->held);
    return ok;
}

static bool offer_interval(struct view *view, const struct result *result, const struct frame *frame, struct error *err)
{
    if (frame->interval == 1 && !write_held(view, result, err))
        return false;
    view->interval = frame->interval == 1 ? 0 : view->interval;
    const bool is_ready = output_backlog(view->output) < 0;

    if (is_ready && view->held.sum.count == 0)
        return write_interval(
            view, result, &(struct frame){ frame->counts, frame->count, ++view->interval, frame->time_ns }, true, err);
    accumulator_add(&view->held, result, frame);
    return !is_ready || write_held(view, result, err);
}

/* The cost of writing is real, even where the clock is simulated. */
static uint64_t real_now_ns(void)
{
    struct timespec now = { 0 };

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The page as it stands, so that what was measured survives a kill. A part of a later repeat would spoil the mean. */
static bool write_page_so_far(struct view *view, const struct result *result, struct error *err)
{
    const struct frame *held = &view->held.sum;
    const size_t more = held->counts->repeat == 0 ? held->count : 0;
    const uint64_t begin_ns = real_now_ns();
    struct result so_far = *result;

    so_far.count_count += more;
    so_far.counts = xcalloc(so_far.count_count, sizeof *so_far.counts);
    for (size_t i = 0; i < so_far.count_count; i++)
        so_far.counts[i] = i < result->count_count ? result->counts[i] : held->counts[i - result->count_count];
    so_far.notes = (struct notes){ 0 };
    notes_add_all(&so_far.notes, &result->notes);
    notes_add(&so_far.notes, NOTE_WARNING, "cut-off",
              "this page was written while counting went on, and shows only what came before");
    const bool ok = write_totals(view, &so_far, err);

    output_begin_again(view->output);
    notes_free(&so_far.notes);
    free(so_far.counts);
    view->page_due_ns = begin_ns + PAGE_PAUSE * (real_now_ns() - begin_ns);
    return ok;
}

static bool add_to_page(struct view *view, const struct result *result, const struct frame *frame, bool is_live,
                        struct error *err)
{
    give_to_writer(view, result, frame);
    if (!is_live || !output_is_file(view->output))
        return true;
    if (frame->interval == 1)
        accumulator_free(&view->held);
    accumulator_add(&view->held, result, frame);
    return real_now_ns() < view->page_due_ns || write_page_so_far(view, result, err);
}

static bool replace_latest(struct view *view, const struct result *result, const struct frame *frame, bool is_live,
                           struct error *err)
{
    give_to_writer(view, result, frame);
    view->is_up_to_date = is_live && output_backlog(view->output) < 0;
    if (!view->is_up_to_date)
        return true;
    if (view->state.intervals == 1)
        output_stop_waiting(view->output);
    if (!open_stream(view, err))
        return false;
    prom_write_kept(&view->state);
    const bool ok = output_offer(view->output, err);

    output_begin_again(view->output);
    return ok;
}

static bool view_take(struct view *view, const struct result *result, const struct frame *frame, bool is_live,
                      struct error *err)
{
    if (view->writer->shows_latest)
        return replace_latest(view, result, frame, is_live, err);
    if (view->writer->is_page)
        return add_to_page(view, result, frame, is_live, err);
    return is_live ? offer_interval(view, result, frame, err) : write_interval(view, result, frame, false, err);
}

static bool take(struct sink *sink, const struct result *result, const struct frame *frame)
{
    struct report *report = (struct report *)sink;
    bool is_wanted = false;

    ARRAY_FOR_EACH (struct view, view, report->views, report->view_count) {
        for (struct error why = { 0 }; frame->count && !view->drops_intervals; why = (struct error){ 0 })
            if (view_take(view, result, frame, report->options.is_live, &why) || !fall_back(report, view, &why))
                break;
        is_wanted |= !view->drops_intervals;
    }
    return is_wanted;
}

static struct pollfd awaited(const struct sink *sink)
{
    const struct report *report = (const struct report *)sink;

    ARRAY_FOR_EACH (const struct view, view, report->views, report->view_count)
        if (!view->drops_intervals && output_backlog(view->output) >= 0)
            return (struct pollfd){ .fd = output_backlog(view->output), .events = POLLOUT };
    return (struct pollfd){ .fd = -1 };
}

static bool attend(struct sink *sink)
{
    struct report *report = (struct report *)sink;
    bool is_wanted = false;

    ARRAY_FOR_EACH (struct view, view, report->views, report->view_count) {
        struct error why = { 0 };

        if (!view->drops_intervals && output_backlog(view->output) >= 0 && !output_offer(view->output, &why))
            fall_back(report, view, &why);
        is_wanted |= !view->drops_intervals;
    }
    return is_wanted;
}

/* ---- The report */

struct report *report_new(const struct report_options *options)
{
    struct report *report = xcalloc(1, sizeof *report);

    *report = (struct report){ .sink = { take, awaited, attend }, .options = *options };
    return report;
}

void report_add_output(struct report *report, struct output *output, enum report_format format)
{
    *ARRAY_APPEND(report->views, report->view_count) = view_of(report, output, format);
}

struct output *report_output(const struct report *report, size_t index)
{
    return index < report->view_count ? report->views[index].output : NULL;
}

struct sink *report_sink(struct report *report)
{
    return &report->sink;
}

/* Files go first, since a reader that is behind is waited for now. */
bool report_finish(struct report *report, const struct result *result, struct error *err)
{
    for (int files = 1; files >= 0; files--)
        ARRAY_FOR_EACH (struct view, view, report->views, report->view_count)
            for (struct error why = { 0 }; !view->has_failed && output_is_file(view->output) == files;
                 why = (struct error){ 0 })
                if ((write_held(view, result, &why) && write_totals(view, result, &why)) ||
                    !fall_back(report, view, &why))
                    break;
    if (error_is_set(&report->failure))
        error_record(err, report->failure.remedy, "%s", report->failure.cause);
    if (report->failure.later[0])
        error_record(err, report->failure.remedy, "%s", report->failure.later);
    return !error_is_set(&report->failure);
}

void report_close(struct report *report)
{
    for (size_t i = 0; report && i < report->view_count; i++)
        view_free(&report->views[i]);
    if (report)
        free(report->views);
    free(report);
}
