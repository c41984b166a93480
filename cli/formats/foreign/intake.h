/* What the readers of perf's and LIKWID's files have in common. */
#ifndef CLI_FORMATS_FOREIGN_INTAKE_H
#define CLI_FORMATS_FOREIGN_INTAKE_H

#include "cli/formats/foreign/foreign.h"

enum {
    LONGEST_ROW = 4096 /* a longer line of perf's file is the workload's own output */
};

/* Whether `test` holds for a line of `head`, of which it gets the first LONGEST_ROW bytes, trimmed. */
bool head_has_line(const char *head, bool (*test)(char *line));

/* Finds or adds the event; `indices` is the reader's own, and starts empty. */
bool intake_event(struct result *result, struct map *indices, const char *name, const char *unit, uint32_t *index,
                  struct error *err);

/* Gives the count a value in its event's unit. Fails for one that no counter could hold. */
bool intake_value(const struct result *result, struct count *count, long double value, struct error *err);
long double intake_value_of(const struct result *result, const struct count *count);

/* Once all counts are in. With a machine, it says what each event programs. */
bool intake_finish(const struct loading *loading, struct error *err);

#endif
