/* Counters that need no programming: clocks, energy and temperature. Source: Linux arch/x86/events/{msr,rapl}.c. */
#ifndef ARCH_INTEL_FREE_RUNNING_H
#define ARCH_INTEL_FREE_RUNNING_H

#include "arch/intel/intel.h"

/* clang-format off */
#define SKYLAKE_CLOCKS_SOURCE { .unit = &intel_skylake_clocks, .probe = intel_probe_clocks }
#define CLOCKS_SOURCE { .unit = &intel_clocks, .probe = intel_probe_clocks }
/* The package's sensor came with its energy counters, so this lists both. */
#define ENERGY_SOURCE(unit_)                                                                                           \
    { .unit = &(unit_), .probe = intel_probe_energy }, { .unit = &intel_thermal, .probe = intel_probe_thermal }
/* clang-format on */

extern const struct unit intel_clocks, intel_skylake_clocks, intel_thermal;

/* Each is named for the first generation that has its domains and units. */
extern const struct unit intel_sandybridge_energy, intel_haswell_energy, intel_skylake_energy,
    intel_sandybridge_ep_energy, intel_haswell_ep_energy, intel_sapphirerapids_energy, intel_graniterapids_energy;

bool intel_probe_clocks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
bool intel_probe_energy(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
bool intel_probe_thermal(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

#endif
