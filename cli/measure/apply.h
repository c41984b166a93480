/* Carries out a plan's operations, and checks that they took. */
#ifndef CLI_MEASURE_APPLY_H
#define CLI_MEASURE_APPLY_H

#include "arch/pmu/plan.h"

struct applier {
    struct access *access;
    struct notes *notes;        /* gets what a recipe's reads gave */
    const struct op *failed;    /* out: the op that could not be carried out, or NULL */
    const struct op *stuck;     /* out: the op that did not read back, or NULL */
    uint64_t found;             /* out: what its register holds instead */
    const struct op *just_read; /* the latest op to access anything, if it ended by reading `found` */
};

bool apply_ops(struct applier *applier, const struct ops *ops, struct error *err);

/* The plan's set-up; then each guard that no read-back has covered. */
bool apply_setup(struct applier *applier, const struct plan *plan, struct error *err);

#endif
