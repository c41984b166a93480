/* Metrics: formulas that are bound to events, and need nothing else to be worked out. */
#ifndef ARCH_METRICS_METRIC_H
#define ARCH_METRICS_METRIC_H

#include "arch/events/spelling.h"
#include "arch/metrics/constants.h"
#include "arch/metrics/group.h"
#include "arch/pmu/schedule.h"

struct metric {
    char *name, *unit, *text;
    char *pmu; /* the core type that it is for, on a hybrid CPU; else NULL */
    enum core_type core_type;
    bool is_count; /* a sum of events under an event's name: shown among them, and exact */
    bool uses_tsc;
    bool headline; /* a page opens with it */
    bool is_builtin;
    struct expression *expression;
    struct event_set operands; /* the events it reads */
    char *parent;              /* the name of the metric that it is a part of, or NULL */
    char *codes;               /* of the notes that each of its rows has (tree.h), or NULL */
    struct metric *threshold;  /* other than 0 where the value deserves attention; or NULL */
};

/* Start with { 0 }. */
struct metric_list {
    struct metric *items;
    size_t count;
};

/* Appends the group's metrics (on a hybrid CPU, one for each core type that has its events), and appends to `events`
 * those that it does not yet hold. A metric that `metrics` has already is not repeated; another of its name is
 * refused. Errors point at the column. */
bool metrics_bind(struct metric_list *metrics, const struct group *group, const struct speller *speller,
                  const struct counting_site *site, struct event_list *events, struct notes *notes, struct error *err);

/* For its value or its threshold. */
bool metric_needs_tsc(const struct metric *metric);

void metric_free(struct metric *metric);
void metric_list_free(struct metric_list *metrics);

#endif
