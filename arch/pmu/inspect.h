/* What a counter is doing, worked out from its unit's registers: real ones, or as a recipe leaves them. */
#ifndef ARCH_PMU_INSPECT_H
#define ARCH_PMU_INSPECT_H

#include "arch/pmu/plan.h"

/* Sets *value, and returns which of its bits are known. */
typedef uint64_t register_source(void *context, const struct unit_register *at, struct reg reg, uint64_t *value);

struct inspection {
    uint64_t control; /* its own bits of its control register */
    bool control_known;
    bool enabled; /* by its own control */
    struct encoding encoding;
    bool extra_known;                /* the filters and second registers that it depends on are known */
    bool merged, is_second_half;     /* of a pair */
    const struct gate *closed_gate;  /* one that stops it, or NULL */
    const struct gate *unknown_gate; /* a gate that must be open, and whose state is not known */
    struct guard guards[MAX_GUARDS]; /* the bits that must not change while it counts */
    size_t guard_count;
};

/* `counter` is a REGISTER_COUNTER or a REGISTER_FREE_COUNTER. Where the control is known to be 0, nothing more is read.
 */
struct inspection counter_inspect(const struct unit_register *counter, uint32_t cpu, register_source *source,
                                  void *context);

#endif
