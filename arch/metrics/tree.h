/* How a list of metrics hangs together by their parents. */
#ifndef ARCH_METRICS_TREE_H
#define ARCH_METRICS_TREE_H

#include "arch/metrics/metric.h"

/* The parent of level 1 of the top-down tree. It is no metric itself. */
#define TOPDOWN_ROOT "top-down"

#define NO_METRIC SIZE_MAX

enum {
    DEEPEST_LEVEL = 6,
    DEEPEST_AUTO_LEVEL = 4
};

/* Among a metric's codes. The first two mean that it has no value. */
#define NOTE_NEEDS_SAMPLING "needs-sampling"
#define NOTE_LACKS_EVENT "lacks-event"
#define NOTE_TYPICAL_LATENCY "typical-latency"
#define NOTE_BY_CORE "by-core" /* it is never shown for less than a core */

bool metric_has_code(const struct metric *metric, const char *code);

/* Whether it only holds the place of a node that cannot be computed. */
bool metric_is_empty_node(const struct metric *metric);

/* The index of its parent, or NO_METRIC. */
size_t metric_parent(const struct metric_list *metrics, size_t index);

/* Each one's level in the top-down tree, or 0 outside it. A node comes after its parent. The caller frees the array. */
unsigned *metric_levels(const struct metric_list *metrics);

/* Frees those for which `keeps` is false. */
void metric_list_keep(struct metric_list *metrics, const bool *keeps);

#endif
