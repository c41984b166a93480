/* The values of a result: its counts summed to a scope, and its metrics. Every output format is made from these. */
#ifndef CLI_RESULTS_VALUES_ROWS_H
#define CLI_RESULTS_VALUES_ROWS_H

#include "cli/results/domain.h"

#define ALL_ORIGINS UINT32_MAX

enum report_scope {
    REPORT_TOTAL,
    REPORT_EACH,
    REPORT_PER_CORE,
    REPORT_PER_SOCKET,
    REPORT_PER_NUMA
};

enum row_kind {
    ROW_CALLS, /* of a region */
    ROW_EVENT,
    ROW_METRIC
};

struct spread {
    size_t count; /* of the values; 0 where there is no spread */
    long double least, mean, most;
    long double squares, deviation; /* the sample's standard deviation */
    bool scaled;                    /* some are estimates */
};

void spread_add(struct spread *spread, long double value);

/* Its texts are the result's, but for `codes`. */
struct report_row {
    enum row_kind kind;
    size_t item;              /* an index into the result's events or metrics */
    enum core_type core_type; /* where an item that both types have is shown for each; else CORE_ANY */
    uint32_t origin;          /* ALL_ORIGINS in a sum over ranks */
    const char *host;         /* NULL in a sum over hosts */
    uint32_t repeat, pass, interval, region;
    uint64_t time_ns;
    struct domain domain;
    const char *pmu, *name, *unit; /* never NULL */
    bool hidden;                   /* an event that only a group's metric asked for */
    bool is_count;                 /* it belongs among the events rather than the metrics */
    bool whole;                    /* its value is a whole number */
    bool accumulates;              /* its value grows with time, as a count or a volume does */
    enum count_status status;
    long double value, coverage;
    uint64_t span_ns;
    char *codes;                           /* of the notes that concern it (codes.h) */
    struct spread repeats, ranks;          /* in a summary */
    const char *over_ranks, *over_repeats; /* in a flat table: "mean", "total"...; NULL where it is of one */
};

/* Start with { 0 }. */
struct rows {
    struct report_row *items;
    size_t count;
};

/* The whole run and its regions, for each origin and repeat. */
void rows_in_detail(struct rows *rows, const struct result *result, enum report_scope scope);

/* The same with origins added up, no hardware counted twice, and repeats averaged. Hosts stay apart unless the scope is
 * the total. An event that one origin counted in several passes has a row for each. */
void rows_summarise(struct rows *rows, const struct result *result, enum report_scope scope);

/* The same before the repeats are averaged. An event that was counted in several passes is taken from the first. */
void rows_by_repeat(struct rows *rows, const struct result *result, enum report_scope scope);

/* How many of each the whole-run counts show. */
struct extent {
    uint32_t repeats, passes;
};

struct extent result_extent(const struct result *result);

void rows_release(struct rows *rows);

#endif
