#include "cli/measure/run/descent.h"

#include "arch/metrics/tree.h"
#include "cli/results/metrics/prune.h"
#include "cli/results/topdown.h"

#include <stdlib.h>

struct descent descent_begin(const struct result *result)
{
    const struct descent descent = { xcalloc(result->metrics.count, sizeof(bool)), .level = 1 };
    unsigned *levels = metric_levels(&result->metrics);

    for (size_t i = 0; i < result->metrics.count; i++)
        descent.is_reached[i] = levels[i] <= 1;
    free(levels);
    return descent;
}

static bool is_counted_whole(const struct passes *passes, const struct metric *metric)
{
    ARRAY_FOR_EACH (const struct event_set, set, passes->sets, passes->count) {
        size_t held = 0;

        for (size_t i = 0; i < metric->operands.count; i++)
            held += event_set_has(set, metric->operands.items[i]);
        if (held == metric->operands.count)
            return !metric->threshold || is_counted_whole(passes, metric->threshold);
    }
    return false;
}

/* Reaches the next level, and marks in `uncounted` those of its nodes that need a pass. Returns whether any does. */
static bool reach_level(struct descent *descent, const struct pmu_session *session, bool *uncounted)
{
    const struct result *result = session->result;
    struct rows rows = { 0 };
    bool any = false;

    descent->level++;
    rows_summarise(&rows, result, REPORT_TOTAL);
    struct topdown_trees trees = topdown_trees_of(result, &rows);

    ARRAY_FOR_EACH (const struct topdown_tree, tree, trees.items, trees.count)
        ARRAY_FOR_EACH (const struct topdown_node, node, tree->nodes, tree->count) {
            if (!node->is_over || node->level + 1 != descent->level || !descent->is_reached[node->row->item])
                continue;
            for (size_t i = 0; i < result->metrics.count; i++)
                if (metric_parent(&result->metrics, i) == node->row->item) {
                    descent->is_reached[i] = true;
                    uncounted[i] = !is_counted_whole(&session->passes, &result->metrics.items[i]);
                    any |= uncounted[i];
                }
        }
    topdown_trees_free(&trees);
    rows_release(&rows);
    return any;
}

bool descent_continue(struct descent *descent, struct pmu_session *session, struct error *err)
{
    bool *uncounted = xcalloc(session->result->metrics.count, sizeof *uncounted);
    bool needs_passes = false;

    while (!needs_passes && descent->level < DEEPEST_AUTO_LEVEL)
        needs_passes = reach_level(descent, session, uncounted);
    const bool ok = !needs_passes || session_add_passes(session, uncounted, err);

    free(uncounted);
    return ok;
}

void descent_prune(const struct descent *descent, struct result *result)
{
    metric_list_keep(&result->metrics, descent->is_reached);
    result_drop_idle_events(result);
}
