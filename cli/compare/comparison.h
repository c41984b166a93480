/* Two results side by side: which of their events are the same, whether they agree, and why not. */
#ifndef CLI_COMPARE_COMPARISON_H
#define CLI_COMPARE_COMPARISON_H

#include "cli/print/table.h"
#include "cli/results/values/rows.h"

enum {
    SIDE_A,
    SIDE_B,
    SIDES
};

#define DEFAULT_TOLERANCE 0.05L

struct compared {
    const char *title; /* a file's name */
    const struct result *result;
    const struct speller *speller; /* NULL where the CPU is not known: events then pair by name */
    bool knows_topology;           /* the speller's machine is the very one that was measured */
};

struct compare_options {
    struct compared sides[SIDES];
    enum report_scope scope; /* total, each or per socket */
    long double tolerance;   /* a fraction of the greater value */
};

enum verdict {
    VERDICT_AGREE,
    VERDICT_DIFFER,
    VERDICT_OTHER_EVENT, /* one side counted something else than it meant to */
    VERDICT_NO_VALUE,
    VERDICT_OTHER_UNIT,
    VERDICT_ONLY_A,
    VERDICT_ONLY_B,
    VERDICTS
};

struct compared_value {
    char *name; /* NULL if this side lacks the event */
    enum count_status status;
    long double value;
};

struct compared_row {
    struct compared_value sides[SIDES];
    const char *region, *unit; /* the results'; never NULL */
    struct domain domain;
    enum verdict verdict;
    char *causes; /* codes of the comparison's notes (codes.h) */
    char *perf;   /* the event as perf must be given it, or NULL */
};

struct comparison {
    const char *titles[SIDES];
    bool simulated;
    long double tolerance;
    struct compared_row *rows;
    size_t count;
    size_t verdicts[VERDICTS]; /* how many rows have each */
    struct notes notes;
};

/* It must not outlast the results. */
void comparison_make(struct comparison *comparison, const struct compare_options *options);

void comparison_remove_row(struct comparison *comparison, size_t index);

bool comparison_differs(const struct comparison *comparison);

/* Fails, with the likeliest reason, if no two values could be compared. */
bool comparison_check(const struct comparison *comparison, struct error *err);

void comparison_print(const struct comparison *comparison, enum table_format format, FILE *out);
void comparison_free(struct comparison *comparison);

#endif
