/* Metrics: expressions (arch/metrics/group.h) bound to events. */
#ifndef ARCH_METRICS_METRIC_H
#define ARCH_METRICS_METRIC_H

#include "arch/events/spelling.h"
#include "arch/metrics/group.h"
#include "arch/pmu/schedule.h"

struct expression;

struct metric {
    char *name, *unit, *text;
    char *pmu; /* the core type that it is for, on a hybrid CPU; else NULL */
    enum core_type core_type;
    bool is_count; /* a sum of events under an event's name: shown among them, and exact */
    bool uses_tsc;
    struct expression *expression;
    struct event_set operands; /* the events it reads */
};

/* Start with { 0 }. */
struct metric_list {
    struct metric *items;
    size_t count;
};

/* Reads --metric's NAME=EXPR or NAME[UNIT]=EXPR; the caller calls formula_free. */
bool formula_parse(struct formula *formula, const char *text, struct error *err);

/* Appends the metric (on a hybrid CPU, one for each core type that has its events). Events that `events` does not yet
 * hold are appended to it. Errors point at the column. */
bool metric_bind(struct metric_list *metrics, const struct formula *formula, bool is_count,
                 const struct speller *speller, struct event_list *events, struct error *err);

/* An event that a name in an expression can mean. */
struct candidate {
    size_t event;
    const char *pmu;
    enum core_type core_type;
    bool lacking;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Appends what a name can mean, or sets *expansion to the expression that it stands for. */
typedef bool candidate_finder(void *context, const char *name, struct candidates *found, char **expansion,
                              struct error *err);

/* The same as metric_bind, over any source of events. */
bool metric_bind_with(struct metric_list *metrics, const struct formula *formula, bool is_count, candidate_finder *find,
                      void *context, struct error *err);

void metric_free(struct metric *metric);
void metric_list_free(struct metric_list *metrics);

#endif
