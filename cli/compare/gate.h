/* --fail-if: conditions on the change from A to B, which make a comparison a regression gate. */
#ifndef CLI_COMPARE_GATE_H
#define CLI_COMPARE_GATE_H

#include "cli/compare/comparison.h"

/* As in "ipc@solve<-3%". */
struct condition {
    char *name;
    char *region; /* or NULL */
    bool above;
    long double bound; /* a fraction of A's value */
};

/* Start with { 0 }. */
struct regression_gate {
    struct condition *conditions;
    size_t count;
};

/* Adds conditions, which commas separate. */
bool gate_parse(struct regression_gate *gate, const char *text, struct error *err);

/* Gives the comparison, and each row that a condition names, its outcome. Fails if that is GATE_UNDECIDED. */
bool gate_apply(const struct regression_gate *gate, struct comparison *comparison,
                const struct compare_options *options, struct error *err);

void gate_free(struct regression_gate *gate);

#endif
