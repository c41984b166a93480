#include "arch/metrics/tree.h"

#include "base/memory.h"
#include "base/text.h"

bool metric_has_code(const struct metric *metric, const char *code)
{
    return metric->codes && text_has_word(metric->codes, code);
}

bool metric_is_empty_node(const struct metric *metric)
{
    return metric_has_code(metric, NOTE_NEEDS_SAMPLING) || metric_has_code(metric, NOTE_LACKS_EVENT);
}

size_t metric_parent(const struct metric_list *metrics, size_t index)
{
    const struct metric *child = &metrics->items[index];

    for (size_t i = 0; child->parent && i < metrics->count; i++)
        if (metrics->items[i].core_type == child->core_type && text_equal(metrics->items[i].name, child->parent))
            return i;
    return NO_METRIC;
}

unsigned *metric_levels(const struct metric_list *metrics)
{
    unsigned *levels = xcalloc(metrics->count, sizeof *levels);

    for (size_t i = 0; i < metrics->count; i++) {
        const size_t parent = metric_parent(metrics, i);

        if (metrics->items[i].parent && text_equal(metrics->items[i].parent, TOPDOWN_ROOT))
            levels[i] = 1;
        else if (parent < i && levels[parent] && levels[parent] < DEEPEST_LEVEL)
            levels[i] = levels[parent] + 1;
    }
    return levels;
}

void metric_list_keep(struct metric_list *metrics, const bool *keeps)
{
    size_t kept = 0;

    for (size_t i = 0; i < metrics->count; i++)
        if (keeps[i])
            metrics->items[kept++] = metrics->items[i];
        else
            metric_free(&metrics->items[i]);
    metrics->count = kept;
}
