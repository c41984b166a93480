/* One name for a register that several CPUs, or several addresses, reach. */
#ifndef ARCH_PMU_CANONICAL_REG_H
#define ARCH_PMU_CANONICAL_REG_H

#include "arch/access/regmap.h"
#include "arch/pmu/machine.h"

/* An MSR's identity is its unit's primary address for it, with the scope and domain in place of the CPU. Any other
 * register is its own identity. `cache` starts as { 0 }, and the caller frees it. */
struct reg canonical_reg_of(const struct machine *machine, struct regmap *cache, struct reg reg);

/* The register as `cpu` reaches it; false if that CPU has another one at this address. */
bool canonical_reg_reached(struct reg canonical_reg, const struct cpu *cpu, struct reg *reg);

#endif
