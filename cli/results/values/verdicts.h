/* What the metrics of the groups membound and roofline say about a run. docs/memory.md gives the rules. */
#ifndef CLI_RESULTS_VALUES_VERDICTS_H
#define CLI_RESULTS_VALUES_VERDICTS_H

#include "cli/results/values/rows.h"

/* A run under its two roofs, in GFLOP/s and GB/s. */
struct roofline_point {
    double flops, bandwidth, peak_flops, peak_bandwidth;
};

struct verdict {
    const char *code; /* of its note */
    const char *host; /* the result's; NULL in a sum over hosts */
    uint32_t region;
    struct domain domain;
    char *text; /* a sentence that names the place */
    bool has_point;
    struct roofline_point point;
};

/* Start with { 0 }. */
struct verdicts {
    struct verdict *items;
    size_t count;
};

/* For each socket and region that has such metrics; for each NUMA node if that is the scope and all of them have one.
 * A total is never judged, since an idle socket would hide a busy one. */
void verdicts_find(struct verdicts *verdicts, const struct result *result, enum report_scope scope);

/* Verdicts are found anew each time, and never taken from a file. */
bool verdict_has_code(const char *code);

/* In place of any that the notes have. */
void verdicts_add_notes(const struct verdicts *verdicts, struct notes *notes);

/* Adds to `codes` those of the verdicts on this row of a summary, if it is one of mem_bandwidth. A total carries all of
 * its places'. */
void verdicts_add_codes(const struct verdicts *verdicts, const struct report_row *row, char **codes);

void verdicts_free(struct verdicts *verdicts);

#endif
