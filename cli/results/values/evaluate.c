/* The part of schema.h that gives the rows their values. */
#include "cli/results/values/schema.h"

#include "arch/metrics/expression.h"
#include "arch/metrics/tree.h"
#include "base/host.h"
#include "cli/results/codes.h"
#include "cli/results/values/levels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static void fail_row(struct report_row *row, enum count_status status, const char *code)
{
    row->status = status;
    codes_add(&row->codes, code);
}

/* A value that a file has without its formula cannot be summed over ranks. */
static void heed_event(struct report_row *row, const struct result_event *event)
{
    codes_add_notes(&row->codes, &event->notes);
    if (event->derived && row->origin == ALL_ORIGINS)
        fail_row(row, COUNT_UNAVAILABLE, "not-summable");
}

static void apply_formula(struct report_row *row, const struct metric *metric, const struct schema *schema,
                          uint64_t tsc_hz)
{
    const struct expression_inputs inputs = { schema->values, (long double)row->span_ns / NS_PER_SECOND,
                                              (long double)tsc_hz, schema->censuses };

    if (metric->uses_tsc && !tsc_hz)
        fail_row(row, COUNT_UNAVAILABLE, "tsc-unknown");
    else if (!expression_evaluate(metric->expression, &inputs, &row->value))
        fail_row(row, COUNT_UNAVAILABLE, "division-by-zero");
    else if (fabsl(row->value) > DBL_MAX)
        fail_row(row, COUNT_OVERFLOWED, NULL);
}

/* In a CSV or another tool's file, one count may be a sum already. */
static bool has_every_place(const struct result *result)
{
    for (size_t i = 0; i < result->origin_count; i++)
        if (!result->origins[i].machine)
            return false;
    return true;
}

static bool threshold_holds(const struct schema *schema, const struct result *result, const struct metric *threshold,
                            const struct operands *operands, uint64_t span_ns, uint64_t tsc_hz)
{
    struct report_row trial = { 0 };

    operands_gather(operands, result->multiplexed, schema->values, schema->censuses, &trial);
    if (operands->count == 0)
        trial.span_ns = span_ns;
    if (status_has_value(trial.status))
        apply_formula(&trial, threshold, schema, tsc_hz);
    free(trial.codes);
    return status_has_value(trial.status) && trial.value != 0;
}

/* An ancestor without a threshold stands in nobody's way. A stored file may have a circle of parents. */
static bool is_over_threshold(const struct schema *schema, const struct result *result, size_t index)
{
    bool is_over = schema->sources[index].threshold_holds;

    for (size_t steps = 0; is_over && schema->sources[index].parent && steps < result->metrics.count; steps++) {
        index = schema->sources[index].parent - 1;
        is_over =
            schema->sources[index].threshold_holds || !result->metrics.items[schema->rows.items[index].item].threshold;
    }
    return is_over;
}

static void evaluate_metric(const struct schema *schema, const struct result *result, const struct frame *frame,
                            size_t index)
{
    struct report_row *row = &schema->rows.items[index];
    const struct metric *metric = &result->metrics.items[row->item];
    const uint64_t tsc_hz = schema->tsc_agrees ? result->origins[frame->counts->origin].tsc_hz : 0;

    if (metric->operands.count == 0)
        row->span_ns = frame_span(frame, frame->counts->pass);
    codes_add(&row->codes, metric->codes);
    if (metric_is_empty_node(metric))
        row->status = COUNT_UNAVAILABLE;
    if (status_has_value(row->status) && expression_takes_census(metric->expression) && !has_every_place(result))
        fail_row(row, COUNT_UNAVAILABLE, "boxes-unknown");
    if (status_has_value(row->status))
        apply_formula(row, metric, schema, tsc_hz);
    if (status_has_value(row->status) && schema->sources[index].mixes_scopes)
        codes_add(&row->codes, "mixed-scope");
    for (size_t i = 0; i < metric->operands.count; i++)
        heed_event(row, &result->events[metric->operands.items[i]]);
    schema->sources[index].threshold_holds =
        metric->threshold && status_has_value(row->status) &&
        threshold_holds(schema, result, metric->threshold, &schema->sources[index].threshold, row->span_ns, tsc_hz);
}

static const struct rows *evaluate(struct schema *schema, const struct result *result, const struct frame *frame)
{
    schema_fit(schema, result, frame);
    for (size_t i = 0; i < schema->grouping_count; i++)
        grouping_fill(schema->groupings[i], result, frame);
    for (size_t i = 0; i < schema->rows.count; i++) {
        struct report_row *row = &schema->rows.items[i];

        free(row->codes);
        row->codes = NULL;
        row->interval = frame->interval;
        row->time_ns = frame->time_ns;
        operands_gather(&schema->sources[i].operands, result->multiplexed, schema->values, schema->censuses, row);
        row->value = row->kind == ROW_METRIC ? 0 : schema->values[0];
        if (row->kind == ROW_METRIC)
            evaluate_metric(schema, result, frame, i);
        else if (row->whole && row->value > (long double)UINT64_MAX)
            row->status = COUNT_OVERFLOWED;
        if (schema->scope == REPORT_PER_NUMA && row->domain.level != LEVEL_NUMA && status_has_value(row->status) &&
            schema->sources[i].operands.count)
            codes_add(&row->codes, "numa-unmapped");
        if (row->kind == ROW_EVENT)
            heed_event(row, &result->events[row->item]);
    }
    for (size_t i = 0; i < schema->rows.count; i++)
        if (is_over_threshold(schema, result, i))
            codes_add(&schema->rows.items[i].codes, NOTE_OVER);
    return &schema->rows;
}

const struct rows *schema_evaluate(struct schema *schema, const struct result *result, const struct frame *frame)
{
    if (!notes_have(&result->notes, NOTE_OWN_TOTALS))
        return evaluate(schema, result, frame);
    const struct frame one_level =
        frame_at_level(frame, schema->scope == REPORT_PER_NUMA ? SCOPE_SOCKET : report_level(schema->scope));
    const struct rows *rows = evaluate(schema, result, &one_level);

    free(one_level.counts);
    return rows;
}
