/* A recipe names its boxes itself, and may name one that is absent by design. */
#ifndef ARCH_PMU_PLAN_SPARE_H
#define ARCH_PMU_PLAN_SPARE_H

#include "arch/pmu/plan.h"

/* Stops the plan from reading back or guarding the controls of such boxes. Their counts are then the true 0. */
void plan_excuse_spares(struct plan *plan, const struct machine *machine);

#endif
