/* Which unit a register belongs to and what it does there, and the other way round. */
#ifndef ARCH_PMU_IDENTIFY_H
#define ARCH_PMU_IDENTIFY_H

#include "arch/pmu/machine.h"

/* What `index` means is given for each. */
enum register_role {
    REGISTER_CONTROL,       /* the general counter's number */
    REGISTER_COUNTER,       /* the counter's number: general, fixed or SHARES_COUNTER */
    REGISTER_FIXED_CONTROL, /* the number of the first fixed counter that it controls */
    REGISTER_FREE_COUNTER,  /* into the unit's free_counters */
    REGISTER_FREE_GATE,     /* likewise */
    REGISTER_GATE,          /* into its gates */
    REGISTER_SECOND,        /* into its second_registers, times two, plus the slot */
    REGISTER_FILTER,        /* into its filters */
    REGISTER_SIDE,          /* into its side_registers */
};

struct unit_register {
    struct pmu *pmu;
    const struct instance *instance;
    enum register_role role;
    unsigned index;
    unsigned shift; /* of the bits addressed: 32 for the high half of a PCI counter */
};

/* Its whole register, reached through `cpu`. */
struct reg unit_register_reg(const struct unit_register *at, uint32_t cpu);

/* False if it is in no unit that has been probed. The counter found may be one that the instance lacks. */
bool register_identify(const struct machine *machine, struct reg reg, struct unit_register *found);

/* One of an instance's registers, whole, reached through `cpu`. */
struct reg register_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, enum register_role role,
                       unsigned index);

/* The control of a general or fixed counter. */
struct reg control_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, unsigned counter);

/* The address at which a counter takes a value of its full width, where it has one. */
struct reg counter_load_of(const struct unit *unit, const struct instance *instance, uint32_t cpu, unsigned counter);

unsigned counter_width(const struct unit *unit, const struct instance *instance, unsigned counter);

/* The bits of a control register that belong to this counter alone, without those that clear themselves. */
uint64_t control_bits(const struct unit *unit, unsigned counter);

/* The counter runs if any of these bits of its control is set. */
uint64_t control_run_bits(const struct unit *unit, unsigned counter);

#endif
