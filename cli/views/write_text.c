#include "cli/views/writer.h"

#include "arch/pmu/unit.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"
#include "cli/print/table.h"
#include "cli/results/codes.h"
#include "cli/results/values/findings.h"
#include "cli/results/values/levels.h"
#include "cli/views/describe.h"
#include "cli/views/per_call.h"
#include "cli/views/topdown_text.h"

#include <stdlib.h>
#include <string.h>

enum {
    VALUE_WIDTH = 18, /* 100 trillion, grouped */
    MOST_THREADS_SHOWN = 64,
    MOST_VERDICTS_SHOWN = 64
};

static void print_owned(FILE *out, char *text, int width)
{
    char *safe = text_safe(text);

    fprintf(out, "%-*s", width, safe);
    free(safe);
    free(text);
}

static void add_owned(struct table *table, char *text)
{
    table_add_text(table, text);
    free(text);
}

static void print_title(FILE *out, const struct result *result)
{
    fputs("\n ", out);
    print_owned(out, describe_run(result, result->origins->command), 0);
    fputs(":\n", out);
}

/* ---- Intervals */

/* Where there is more than one timeline. */
static void print_timeline_heading(FILE *out, const struct result *result, const struct count *first)
{
    const struct origin *origin = &result->origins[first->origin];
    const bool later_pass = first->pass && first->pass != ANY_PASS && !result->multiplexed;

    if (result->origin_count == 1 && !first->repeat && !later_pass && !first->region)
        return;
    fputs("\n ", out);
    print_owned(
        out, first->region ? xstrdup(result->regions[first->region - 1].name) : xasprintf("Run %u", first->repeat + 1),
        0);
    if (later_pass)
        fprintf(out, ", pass %u", first->pass + 1);
    if (result->origin_count > 1)
        print_owned(out, xasprintf(" on %s", origin->host), 0);
    if (result->origin_count > 1 && origin->rank >= 0)
        fprintf(out, ", rank %d", origin->rank);
    fputs(":\n", out);
}

/* A terminal is asked for its size each time, since it may have changed. */
static void print_pivot(const struct writer_state *state, struct pivot *pivot, bool is_last)
{
    const struct terminal terminal = pivot->table_count ? terminal_of(state->descriptor) : (struct terminal){ 0 };

    pivot_print(pivot, is_last, &terminal, state->out);
    if (is_last)
        pivot_free(pivot);
}

void text_write_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                         const struct rows *rows)
{
    if (state->intervals == 0)
        print_title(state->out, result);
    if (state->intervals == 0 || frame->interval == 1) {
        print_pivot(state, &state->pivot, true);
        print_timeline_heading(state->out, result, frame->counts);
    }
    for (size_t i = 0; i < rows->count; i++)
        pivot_add(&state->pivot, result, &rows->items[i]);
    print_pivot(state, &state->pivot, false);
}

/* ---- Totals */

struct layout {
    const struct result *result;
    bool places, ranks, passes;
};

static void add_spread(struct table *table, const struct report_row *row)
{
    const long double values[] = { row->ranks.least, row->ranks.mean, row->ranks.most };

    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        table_add_text(table, row->ranks.count ? number_readable(values[i], row->whole).text : NULL);
}

static void add_row(struct table *table, const struct layout *layout, const struct report_row *row)
{
    add_owned(table, layout->places ? describe_place(layout->result, row) : NULL);
    table_add(table, "%*s", VALUE_WIDTH, describe_value(row).text);
    add_spread(table, row);
    table_add_text(table, row->unit);
    add_owned(table, describe_name(layout->result, row));
    add_owned(table, describe_remarks(layout->result, row, layout->passes));
}

/* The rows of one region and host: counts, a blank line, metrics. */
static void print_section(FILE *out, const struct layout *layout, const struct report_row *rows, size_t count)
{
    static const struct column columns[] = {
        { "", COLUMN_TEXT },      { "total", COLUMN_NUMBER }, { "min", COLUMN_NUMBER }, { "mean", COLUMN_NUMBER },
        { "max", COLUMN_NUMBER }, { "", COLUMN_TEXT },        { "", COLUMN_TEXT },      { "", COLUMN_TEXT },
    };
    struct table table = { LIST(columns, column_count, columns), .indent = " ", .no_heading = !layout->ranks };
    bool after_counts = false;

    for (size_t i = 0; i < count; i++) {
        if (rows[i].hidden)
            continue;
        for (size_t j = 0; after_counts && !rows[i].is_count && j < ARRAY_SIZE(columns); j++)
            table_add_text(&table, NULL);
        after_counts = rows[i].is_count;
        add_row(&table, layout, &rows[i]);
    }
    if (table.cell_count) {
        fputc('\n', out);
        table_print(&table, TABLE_TEXT, out);
    }
    table_free(&table);
}

static bool same_section(const struct layout *layout, const struct report_row *a, const struct report_row *b)
{
    return a->region == b->region && (!layout->places || !a->host || !b->host || text_equal(a->host, b->host));
}

/* Whether the rows of the regions, or those of the whole run, have more than one place or region between them. */
static bool need_table(const struct rows *rows, bool of_regions)
{
    const struct report_row *firsts[LEVEL_TOTAL + 1] = { 0 };

    ARRAY_FOR_EACH (const struct report_row, row, rows->items, rows->count) {
        const struct report_row **first = &firsts[row->domain.level];

        if ((row->region != 0) != of_regions || row->hidden)
            continue;
        *first = *first ? *first : row;
        if ((*first)->region != row->region || domain_compare((*first)->domain, row->domain) != 0 ||
            ((*first)->host && row->host && row->domain.level != LEVEL_TOTAL && !text_equal((*first)->host, row->host)))
            return true;
    }
    return false;
}

/* Those of the regions, or those of the whole run. */
static void print_sections(FILE *out, const struct layout *layout, const struct rows *rows, bool of_regions)
{
    const struct result *result = layout->result;

    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        const struct report_row *row = &rows->items[first];
        uint64_t span_ns = 0;

        for (; end < rows->count && same_section(layout, row, &rows->items[end]); end++)
            if (rows->items[end].item == row->item && rows->items[end].span_ns > span_ns)
                span_ns = rows->items[end].span_ns;
        if ((row->region != 0) != of_regions)
            continue;
        if (layout->places && result->origin_count > 1 && row->host && !row->region) {
            fputs("\n Host ", out);
            text_print_safe(out, row->host);
            fputs(":\n", out);
        }
        if (row->region) {
            fputs(notes_have(&result->notes, NOTE_RUNS_APART) ? "\n " : "\n Region ", out);
            text_print_safe(out, result->regions[row->region - 1].name);
            if (layout->places && result->origin_count > 1 && row->host)
                print_owned(out, xasprintf(" on %s", row->host), 0);
            if (span_ns)
                fprintf(out, ", %s seconds", number_of_seconds(span_ns).text);
            fputs(":\n", out);
        }
        print_section(out, layout, row, end - first);
    }
}

/* A table has no room for the spread over ranks, and different runs have different events. */
static void print_values(const struct writer_state *state, const struct layout *layout, const struct rows *rows,
                         bool of_regions)
{
    struct pivot pivot = { .scope = state->scope, .shows_passes = layout->passes && !layout->result->multiplexed };

    if (layout->ranks || (of_regions && notes_have(&layout->result->notes, NOTE_RUNS_APART)) ||
        !need_table(rows, of_regions)) {
        print_sections(state->out, layout, rows, of_regions);
        return;
    }
    for (size_t i = 0; i < rows->count; i++)
        if ((rows->items[i].region != 0) == of_regions)
            pivot_add(&pivot, layout->result, &rows->items[i]);
    print_pivot(state, &pivot, true);
}

static void print_per_call(const struct writer_state *state, const struct layout *layout, const struct rows *rows)
{
    struct pivot pivot = { .scope = state->scope, .shows_passes = layout->passes && !layout->result->multiplexed };

    per_call_add(&pivot, layout->result, rows);
    if (pivot.table_count)
        fputs("\n Per call:\n", state->out);
    print_pivot(state, &pivot, true);
}

static void print_times(FILE *out, const struct result *result)
{
    const struct times times = describe_times(result);

    if (!times.elapsed.count)
        return;
    fprintf(out, "\n %*.9Lf  seconds elapsed", VALUE_WIDTH, times.elapsed.mean);
    if (times.elapsed.count > 1 && times.elapsed.mean > 0)
        fprintf(out, "  +- %.2Lf%% over %zu executions", 100 * times.elapsed.deviation / times.elapsed.mean,
                times.elapsed.count);
    fputc('\n', out);
    if (times.user.mean + times.system.mean > 0)
        fprintf(out, " %*.9Lf  seconds user\n %*.9Lf  seconds system\n", VALUE_WIDTH, times.user.mean, VALUE_WIDTH,
                times.system.mean);
    if (times.failures)
        fprintf(out, "\n The workload exited with status %d.\n", times.exit_status);
}

static void print_threads(FILE *out, const json_t *threads)
{
    static const struct column columns[] = { { "thread", COLUMN_NUMBER },
                                             { "name", COLUMN_TEXT },
                                             { "pinned to", COLUMN_NUMBER },
                                             { "ended on", COLUMN_TEXT } };
    struct table table = { LIST(columns, column_count, columns), .indent = " " };
    const size_t count = json_array_size(threads);

    if (count == 0)
        return;
    for (size_t i = 0; i < count && i < MOST_THREADS_SHOWN; i++) {
        const json_t *thread = json_array_get(threads, i), *cpu = json_object_get(thread, "cpu");

        table_add(&table, "%lld", json_integer_value(json_object_get(thread, "tid")));
        table_add_text(&table, json_string_value(json_object_get(thread, "name")));
        add_owned(&table, json_is_integer(cpu) ? xasprintf("CPU %lld", json_integer_value(cpu)) : xstrdup("none"));
        table_add_text(&table, json_string_value(json_object_get(thread, "cpus")));
    }
    fputc('\n', out);
    table_print(&table, TABLE_TEXT, out);
    if (count > MOST_THREADS_SHOWN)
        fprintf(out, " and %zu more, which JSON lists\n", count - MOST_THREADS_SHOWN);
    table_free(&table);
}

/* Those of the regions, or those of the whole run. */
static void print_verdicts(const struct writer_state *state, const struct verdicts *verdicts, bool of_regions)
{
    size_t count = 0;

    for (size_t i = 0; i < verdicts->count; i++) {
        if ((verdicts->items[i].region != 0) != of_regions || ++count > MOST_VERDICTS_SHOWN)
            continue;
        char *line = xasprintf("%s [%s]", verdicts->items[i].text, verdicts->items[i].code);

        fputs(count == 1 ? "\n" : "", state->out);
        paragraph_print_within(line, " ", "   ", terminal_of(state->descriptor).width, state->out);
        free(line);
    }
    if (count > MOST_VERDICTS_SHOWN)
        fprintf(state->out, " and %zu more verdicts, whose codes CSV lists\n", count - MOST_VERDICTS_SHOWN);
}

void text_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    const struct layout layout = { .result = result,
                                   .places = rows_have_places(&totals->summary, state->scope),
                                   .ranks = result->origin_count > 1 && state->scope == REPORT_TOTAL,
                                   .passes = result_extent(result).passes > 1 };
    struct topdown_trees trees = topdown_trees_of(result, &totals->summary);

    topdown_hide_rows(&trees, &totals->summary);
    print_pivot(state, &state->pivot, true);
    if (state->intervals == 0)
        print_title(state->out, result);
    else if (totals->summary.count)
        fputs(result->simulation ? "\n The whole run (simulated):\n" : "\n The whole run:\n", state->out);
    print_values(state, &layout, &totals->summary, false);
    if (trees.count) {
        topdown_print(&trees, result, terminal_of(state->descriptor).width, state->out);
        notes_drop(&totals->notes, topdown_has_code);
    }
    topdown_trees_free(&trees);
    print_verdicts(state, &totals->verdicts, false);
    print_times(state->out, result);
    print_values(state, &layout, &totals->summary, true);
    print_per_call(state, &layout, &totals->summary);
    print_verdicts(state, &totals->verdicts, true);
    notes_drop(&totals->notes, verdict_has_code);
    if (result->origin_count == 1)
        print_threads(state->out, result->origins->threads);
    findings_in_events(&totals->notes, result);
    findings_in_reach(&totals->notes, result);
    fputs(totals->notes.count ? "\n" : "", state->out);
    notes_print_within(&totals->notes, " ", totals->notes.count ? terminal_of(state->descriptor).width : 0, state->out);
    fputc('\n', state->out);
}
