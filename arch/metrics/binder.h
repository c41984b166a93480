/* Turns a group's formulas into metrics, over any source of events: a machine's, or a stored result's. */
#ifndef ARCH_METRICS_BINDER_H
#define ARCH_METRICS_BINDER_H

#include "arch/metrics/metric.h"

/* What an event's name can mean: the sum of some of the source's events, times a factor. */
struct candidate {
    struct event_set events;
    double factor;
    const char *pmu;
    enum core_type core_type;
    bool lacking;
    struct notes notes; /* to be said if a metric uses it */
};

struct candidates {
    struct candidate *items;
    size_t count;
    char *formula; /* instead, for a name that stands for one */
};

struct event_source {
    /* The binder frees what it puts in `found`, also on failure. */
    bool (*find)(void *context, const char *name, struct candidates *found, struct error *err);
    /* Of one socket. */
    bool (*count_boxes)(void *context, const struct candidate *candidate, size_t *boxes, struct error *err);
    /* A metric has come to use this event; returns its index as an operand. NULL where that is the same. */
    size_t (*use)(void *context, size_t event);
    void *context;
    const struct counting_site *site;
};

/* The events that a machine can count. Those that a metric comes to use are appended to `used`. */
void spelled_events_open(struct event_source *source, const struct speller *speller, const struct counting_site *site,
                         struct event_list *used);
void spelled_events_close(struct event_source *source);

struct binder;

/* Until it is closed, `metrics` may only grow. */
struct binder *binder_open(const struct group *group, const struct event_source *source, struct metric_list *metrics,
                           struct notes *notes);

/* Appends one of the group's formulas: a metric, or on a hybrid CPU one for each core type that has its events. One
 * that needs a metric which the group does not have for this CPU appends nothing. */
bool binder_add(struct binder *binder, const struct formula *formula, struct error *err);

void binder_close(struct binder *binder);

#endif
