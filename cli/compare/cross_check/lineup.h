/* The events of a cross-check: those that msrstat counts, and the strings that perf is given for them. */
#ifndef CLI_COMPARE_CROSS_CHECK_LINEUP_H
#define CLI_COMPARE_CROSS_CHECK_LINEUP_H

#include "cli/compare/cross_check/perf_stat.h"
#include "cli/measure/spec.h"

/* One of msrstat's events that perf could count too. */
struct own_event {
    const struct event *event;
    size_t index;       /* in the spec's events, and so in the result's */
    char *perf;         /* its right string */
    struct cpuset cpus; /* one for each place where it is counted */
};

struct perf_string {
    char *text;
    struct event_list read; /* what msrstat takes it to mean; empty if it does not know */
    struct cpuset cpus;
    const struct own_event *own; /* the event that it stands for; NULL until that is known, or if there is none */
    bool is_other_event;         /* perf programmed something else than `own` */
};

/* Start with { 0 }. */
struct lineup {
    struct speller speller;
    const struct measurement_spec *spec;
    struct own_event *own;
    size_t own_count;
    struct perf_string *strings;
    size_t string_count;
    bool strings_are_users;
    struct notes notes;
};

/* `users` are lists of events as perf's -e takes them; with none, msrstat's events are translated. It probes the units
 * that the strings name. Call lineup_free whatever it returns. */
bool lineup_choose(struct lineup *lineup, const struct measurement_spec *spec, struct text_list users,
                   struct error *err);

/* Learns from a pass's plan where its events are counted. Call it for each pass, before perf is started. */
void lineup_place(struct lineup *lineup, const struct plan *plan);

/* Starts perf with one of the strings, or with NULL all of them. */
struct perf_stat *lineup_start_perf(const struct lineup *lineup, const struct perf_string *only, struct error *err);

/* One string that perf does not know makes it refuse them all. This leaves out each of msrstat's own that perf refuses
 * alone, with a note, and returns whether that leaves fewer but not none. */
bool lineup_drop_refused(struct lineup *lineup);

/* The name under which perf prints its counts. */
const char *perf_string_name(const struct perf_string *string);

/* Whether it is programmed into a counter of its own, unlike energy or a top-down share. */
bool event_has_control(const struct event *event);

void lineup_free(struct lineup *lineup);

#endif
