/* What AMD's generations share. Sources: Linux arch/x86/events/amd, rapl.c and msr.c; LIKWID's register tables. */
#ifndef ARCH_AMD_AMD_H
#define ARCH_AMD_AMD_H

#include "arch/pmu/generation.h"

/* An event number in a core or northbridge control, and all the bits that one can have. */
#define AMD_EVENT(number) (((uint64_t)(number) >> 8) << 32 | ((uint64_t)(number)&0xff))
#define AMD_EVENT_MASK AMD_EVENT(0xfff)

#define MSR_PREFETCH_CONTROL 0xc0000108
#define MSR_NODE_ID 0xc001100c
#define MSR_FIRST_PSTATE 0xc0010064

/* Every generation, in the order of 'msrstat list models'. */
/* clang-format off */
#define AMD_GENERATIONS(EACH)                                                                                          \
    EACH(fam10h) EACH(fam15h) EACH(zen1) EACH(zen2) EACH(zen3) EACH(zen4) EACH(zen5) EACH(zen6) EACH(unknown)
#define HYGON_GENERATIONS(EACH) EACH(hygon) EACH(hygon_unknown)
/* clang-format on */

#define DECLARE_GENERATION(name) extern const struct generation amd_##name;
AMD_GENERATIONS(DECLARE_GENERATION)
HYGON_GENERATIONS(DECLARE_GENERATION)
#undef DECLARE_GENERATION

extern const struct unit fam10h_core, fam15h_core, zen1_core, zen4_core, unknown_core;
extern const struct unit fam15h_nb, zen1_l3, zen3_l3, zen5_l3, zen1_df, zen4_df, zen4_umc;
extern const struct unit amd_msr, zen2_msr, zen_power, zen_power_core;

/* A guest may be denied the global control of a core that has one. */
extern const struct unit *const zen4_core_variants[];

/* A unit source's data: something to say where NUMA nodes outnumber the nodes. */
struct numa_caveat {
    const char *text;
};

extern const struct numa_caveat zen2_numa_caveat;

typedef bool probe_hook(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

probe_hook amd_probe_core, amd_probe_l3, amd_probe_node_unit, amd_probe_wide_df, amd_probe_umc, amd_probe_msr,
    amd_probe_power;

const struct unit_source *amd_health_units(const struct generation *generation, size_t *count);
struct prefetchers amd_prefetchers(const struct machine *machine, struct access *access, const struct cpu *cpu);

/* clang-format off */
#define ZEN_ENERGY_UNITS \
    { .unit = &zen_power, .probe = amd_probe_power }, \
    { .unit = &zen_power_core, .probe = amd_probe_power }
/* clang-format on */

#endif
