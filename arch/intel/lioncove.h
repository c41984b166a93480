/* The cores from Lion Cove and Skymont on, which have a second umask and can have the registers of version 6. */
#ifndef ARCH_INTEL_LIONCOVE_H
#define ARCH_INTEL_LIONCOVE_H

#include "arch/intel/core.h"

/* Each has the registers of version 6. Its one variant has the older ones, for where CPUID announces less. */
extern const struct unit intel_lion_cove_big, intel_skymont_small, intel_darkmont, intel_darkmont_small,
    intel_panther_cove, intel_panther_cove_big, intel_arctic_wolf_small;
extern const struct unit *const intel_lion_cove_big_variants[],
    *const intel_skymont_small_variants[], *const intel_darkmont_variants[],
                                               *const intel_darkmont_small_variants[],
                                                   *const intel_panther_cove_variants[],
                                                       *const intel_panther_cove_big_variants[],
                                                           *const intel_arctic_wolf_small_variants[];

/* clang-format off */
#define VERSION_6_SOURCE(unit_, type)                                                                                  \
    { .unit = &(unit_), .variants = unit_##_variants, .core_type = (type), .probe = intel_probe_version_6 }
/* clang-format on */

bool intel_probe_version_6(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

#endif
