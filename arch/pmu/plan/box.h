/* Inside plan_build: the set-up of one instance. */
#ifndef ARCH_PMU_PLAN_BOX_H
#define ARCH_PMU_PLAN_BOX_H

#include "arch/pmu/plan.h"

/* Adds the ops, counters, guards and count sources for all the placements of one instance. */
void plan_add_box(struct plan *plan, const struct event_list *events, const struct placement *placements, size_t count);

#endif
