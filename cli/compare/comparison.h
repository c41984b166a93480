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

/* What the verdicts go by. */
enum basis {
    BASIS_AUTO, /* rates if a side is a window of time, and counts if both are commands that ran to their end */
    BASIS_COUNT,
    BASIS_RATE,
};

struct compare_options {
    struct compared sides[SIDES];
    enum report_scope scope; /* any but per core */
    long double tolerance;   /* a fraction of the greater value */
    enum basis basis;
    bool independent; /* the sides are runs of their own, so the spread of their repeats bears on a difference */
    bool metrics;     /* compare the results' metrics too */
    bool time;        /* and how long they took */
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

/* What --fail-if makes of a row, from best to worst. */
enum gate_outcome {
    GATE_NONE,
    GATE_OK,
    GATE_NOISE, /* beyond the bound, but not significant */
    GATE_REGRESSED,
    GATE_UNDECIDED,
};

struct compared_value {
    char *name; /* NULL if this side lacks the event */
    enum count_status status;
    long double value;           /* the mean of the repeats */
    long double seconds;         /* of a repeat; 0 if there is no rate */
    struct spread values, rates; /* over the repeats */
};

struct compared_row {
    struct compared_value sides[SIDES];
    const char *region, *unit; /* the results'; never NULL */
    const char *metric;        /* its name; NULL for an event */
    struct domain domain;
    bool fractional;      /* even if it has no unit */
    bool accumulates;     /* its value grows with time */
    long double rounding; /* how far printing may have moved the values apart */
    bool by_rate;
    enum verdict verdict;
    enum gate_outcome gate;
    char *causes;   /* codes of the comparison's notes (codes.h) */
    char *perf;     /* the event as perf must be given it, or NULL */
    char *key;      /* of the event, as in struct item; or NULL */
    unsigned modes; /* likewise */
};

struct comparison {
    const char *titles[SIDES];
    bool simulated, independent;
    long double tolerance;
    struct compared_row *rows;
    size_t count;
    size_t verdicts[VERDICTS]; /* how many rows have each */
    enum gate_outcome gate;
    struct notes notes;
};

/* It must not outlast the results. */
void comparison_make(struct comparison *comparison, const struct compare_options *options);

void comparison_remove_row(struct comparison *comparison, size_t index);

bool comparison_differs(const struct comparison *comparison);

/* Fails if a count that has a partner is disturbed or overflowed. */
bool comparison_check_unspoilt(const struct comparison *comparison, struct error *err);

/* Fails, with the likeliest reason, if no two values could be compared; or if those agree, but a value lacks the number
 * of its partner. */
bool comparison_check(const struct comparison *comparison, struct error *err);

void comparison_print(const struct comparison *comparison, enum table_format format, FILE *out);
void comparison_free(struct comparison *comparison);

#endif
