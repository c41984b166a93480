/*
 * How the counts of a frame become rows: their grouping at each scope, and the metrics bound to those sums. It is
 * worked out once, and serves every later frame that has the same series.
 */
#ifndef CLI_RESULTS_VALUES_SCHEMA_H
#define CLI_RESULTS_VALUES_SCHEMA_H

#include "cli/results/values/operands.h"

/* Where a row's value comes from. */
struct row_source {
    struct operands operands;
    struct operands threshold; /* of a metric that has one */
    size_t parent;             /* the row of its parent in the same place, + 1; or 0 */
    bool threshold_holds;      /* in the latest frame */
    bool mixes_scopes;
};

/* Start with { .scope = ... }. */
struct schema {
    enum report_scope scope;
    struct series *series;
    size_t series_count;
    struct grouping **groupings;
    size_t grouping_count;
    struct rows rows;
    struct row_source *sources; /* by row */
    size_t source_count;
    long double *values;     /* room for the operands of any row */
    struct census *censuses; /* and for what each is the sum of */
    bool tsc_agrees;         /* among its origins */
};

/* Makes it the schema of this frame, unless it is already. The frame has counts: those of one repeat and region. */
void schema_fit(struct schema *schema, const struct result *result, const struct frame *frame);

/* The rows of such a frame. They are the schema's, and last until the next call. */
const struct rows *schema_evaluate(struct schema *schema, const struct result *result, const struct frame *frame);

/* Leaves it as at the start. */
void schema_free(struct schema *schema);

#endif
