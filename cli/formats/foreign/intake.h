/* What the readers of perf's and LIKWID's files have in common. */
#ifndef CLI_FORMATS_FOREIGN_INTAKE_H
#define CLI_FORMATS_FOREIGN_INTAKE_H

#include "cli/formats/foreign/foreign.h"

enum {
    LONGEST_ROW = 4096 /* a longer line of perf's file is the workload's own output */
};

/* Whether `test` holds for a line of `head`, of which it gets the first LONGEST_ROW bytes, trimmed. */
bool head_has_line(const char *head, bool (*test)(char *line));

/* Each finds or adds. A `derived` event is a metric that the tool worked out. */
bool intake_event(struct loading *loading, const char *name, const char *unit, bool derived, uint32_t *index,
                  struct error *err);
uint32_t intake_origin(struct loading *loading, const char *host, int32_t rank);

/* The name of an event that a file lists for the `times`-th time. The caller frees it. */
char *intake_distinct_name(const char *name, size_t times);

/* Gives the count a value in its event's unit. Fails for one that no counter could hold. */
bool intake_value(const struct result *result, struct count *count, long double value, struct error *err);
long double intake_value_of(const struct result *result, const struct count *count);

#endif
