/* The memory controllers of desktop and laptop CPUs, from Sandy Bridge on. */
#ifndef ARCH_INTEL_CLIENT_MEMORY_H
#define ARCH_INTEL_CLIENT_MEMORY_H

#include "arch/intel/boxes.h"

extern const struct unit intel_sandybridge_imc, intel_free_running_imc, intel_alderlake_imc, intel_pantherlake_imc;
extern const struct unit *const intel_alderlake_imc_variants[], *const intel_pantherlake_imc_variants[];

/* The boxes are in the host bridge's window of registers, MCHBAR. */
bool intel_probe_client_memory(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* clang-format off */
#define FREE_RUNNING_IMC_SOURCE { .unit = &intel_free_running_imc, .probe = intel_probe_client_memory }
#define SANDYBRIDGE_IMC_SOURCE { .unit = &intel_sandybridge_imc, .probe = intel_probe_client_memory }
#define ALDERLAKE_IMC_SOURCES                                                                                          \
    { .unit = &intel_alderlake_imc, .variants = intel_alderlake_imc_variants, .probe = intel_probe_client_memory },    \
    FREE_RUNNING_IMC_SOURCE
#define PANTHERLAKE_IMC_SOURCES(boxes)                                                                                 \
    GATED_SOURCE(intel_pantherlake_imc, intel_pantherlake_imc_variants, boxes), FREE_RUNNING_IMC_SOURCE
#define LISTED_CONTROLLERS(msr)                                                                                        \
    { .type = 6, .table_msr = (msr), .usual_count = 2, .usual_address = 0x100,                                         \
      .doubt = "where this CPU's memory controllers are is known from Linux's patches alone" }
/* clang-format on */

#endif
