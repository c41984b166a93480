/* The MSRs that msr-safe must allow for a measurement. */
#ifndef ARCH_PMU_ALLOWLIST_H
#define ARCH_PMU_ALLOWLIST_H

#include "arch/access/regmap.h"
#include "arch/pmu/label.h"
#include "arch/pmu/plan.h"

struct permit {
    uint64_t address, write_mask;
    struct label name;
};

struct allowlist {
    struct permit *permits; /* by rising address */
    size_t count;
    struct regmap index; /* keeps each address to one permit, since msr-safe empties a list that has one twice */
    bool is_incomplete;  /* some counters are in PCI or device memory, which msr-safe does not reach */
};

/* Lists whole units, since the counters that a run gets depend on who else is counting. */
struct allowlist allowlist_of_plans(const struct machine *machine, const struct event_list *events,
                                    const struct plan *plans, size_t plan_count);
void allowlist_free(struct allowlist *list);

#endif
