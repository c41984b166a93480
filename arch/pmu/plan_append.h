/* Joins two plans for the same list of events. */
#ifndef ARCH_PMU_PLAN_APPEND_H
#define ARCH_PMU_PLAN_APPEND_H

#include "arch/pmu/plan.h"

/* Appends a copy of `more`, whose set-up is then applied after that of `plan`. */
void plan_append(struct plan *plan, const struct plan *more);

#endif
