#include "cli/results/metrics/prune.h"

#include "arch/metrics/tree.h"
#include "cli/results/topdown.h"

#include <stdlib.h>

static void mark_operands(bool *is_used, const struct metric *metric)
{
    for (; metric; metric = metric->threshold)
        for (size_t i = 0; i < metric->operands.count; i++)
            is_used[metric->operands.items[i]] = true;
}

static void renumber_operands(struct metric *metric, const size_t *numbers)
{
    for (; metric; metric = metric->threshold)
        for (size_t i = 0; i < metric->operands.count; i++)
            metric->operands.items[i] = numbers[metric->operands.items[i]];
}

void result_drop_idle_events(struct result *result)
{
    bool *is_used = xcalloc(result->event_count, sizeof *is_used);
    size_t *numbers = xcalloc(result->event_count, sizeof *numbers);
    size_t kept = 0;

    for (size_t i = 0; i < result->count_count; i++)
        is_used[result->counts[i].event] = true;
    for (size_t i = 0; i < result->metrics.count; i++)
        mark_operands(is_used, &result->metrics.items[i]);
    for (size_t i = 0; i < result->event_count; i++) {
        numbers[i] = kept;
        if (is_used[i] || !result->events[i].hidden)
            result->events[kept++] = result->events[i];
        else
            result_event_free(&result->events[i]);
    }
    result->event_count = kept;
    for (size_t i = 0; i < result->count_count; i++)
        result->counts[i].event = (uint32_t)numbers[result->counts[i].event];
    for (size_t i = 0; i < result->metrics.count; i++)
        renumber_operands(&result->metrics.items[i], numbers);
    free(numbers);
    free(is_used);
}

static void mark_high_nodes(bool *is_high, const struct result *result)
{
    struct rows rows = { 0 };

    rows_summarise(&rows, result, REPORT_TOTAL);
    struct topdown_trees trees = topdown_trees_of(result, &rows);

    for (size_t i = 0; i < trees.count; i++)
        for (size_t j = 0; j < trees.items[i].count; j++)
            is_high[trees.items[i].nodes[j].row->item] |= trees.items[i].nodes[j].is_over;
    topdown_trees_free(&trees);
    rows_release(&rows);
}

void result_drop_unmeasured_nodes(struct result *result, bool only_under_high)
{
    struct metric_list *metrics = &result->metrics;
    unsigned *levels = metric_levels(metrics);
    bool *has_child = xcalloc(metrics->count, sizeof *has_child), *is_high = xcalloc(metrics->count, sizeof *is_high);
    bool *keeps = xcalloc(metrics->count, sizeof *keeps);

    if (only_under_high)
        mark_high_nodes(is_high, result);
    for (size_t i = 0; i < metrics->count; i++)
        if (levels[i] > 1 && !metric_is_empty_node(&metrics->items[i]))
            has_child[metric_parent(metrics, i)] = true;
    for (size_t i = 0; i < metrics->count; i++) {
        const size_t parent = metric_parent(metrics, i);

        keeps[i] = levels[i] <= 1 || (keeps[parent] && has_child[parent] && (is_high[parent] || !only_under_high));
    }
    metric_list_keep(metrics, keeps);
    free(keeps);
    free(is_high);
    free(has_child);
    free(levels);
}
