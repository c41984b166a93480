/* One name for a register that several CPUs, or several addresses, reach. */
#ifndef ARCH_PMU_CANONICAL_REG_H
#define ARCH_PMU_CANONICAL_REG_H

#include "arch/access/regmap.h"
#include "arch/pmu/machine.h"

/* An MSR's identity has its unit's own address for it, and scope and domain in place of the CPU. Any other register is
 * its own identity. `cache` starts as { 0 }, and is the caller's to free. */
struct reg identity_of(const struct machine *machine, struct regmap *cache, struct reg reg);

/* The register as `cpu` reaches it; false if that CPU has another one at this address. */
bool identity_reached(struct reg identity, const struct cpu *cpu, struct reg *reg);

#endif
