/* A model that no generation claims gets what CPUID vouches for. */
#include "arch/amd/amd.h"
#include "arch/amd/features.h"

static const struct product products[] = {
    { .name = "amd-unknown",
      .brand = "AMD, of an unknown model",
      .family = 0x1a,
      .model = 0xf0,
      .stepping = 0,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 2400 },
};

static const struct unit *const core_variants[] = { &zen1_core, &unknown_core, &fam10h_core, NULL };

/* Linux merges pairs on every family from 17h, and shares northbridge slots on every one before 15h. */
static bool probe_core(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    if (machine->signature.family < 0x17)
        pmu->unit = machine->signature.family < 0x15 ? &fam10h_core : &unknown_core;
    return amd_probe_core(machine, access, pmu, why);
}

static bool unknown_layout(const struct pmu *pmu, struct error *why)
{
    return error_set(why, REMEDY("a recipe with --allow-any-register can still program them"),
                     "the layout of this model's %s counters is not known", pmu->unit->title);
}

/* Earlier L3 counters have another layout, and nothing in CPUID tells which. */
static bool probe_l3(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    if (!amd_has(machine, access, HAS_PERFMON_V2))
        return unknown_layout(pmu, why);
    return amd_probe_l3(machine, access, pmu, why);
}

/* The same goes for the counters of the northbridge and the Data Fabric. */
static bool probe_fabric(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    if (amd_has(machine, access, HAS_NODE_COUNTERS) && !amd_has(machine, access, HAS_PERFMON_V2))
        return unknown_layout(pmu, why);
    return amd_probe_wide_df(machine, access, pmu, why);
}

static const struct unit_source units[] = {
    { .unit = &zen4_core, .variants = core_variants, .probe = probe_core },
    { .unit = &zen3_l3, .probe = probe_l3 },
    { .unit = &zen4_df, .probe = probe_fabric },
    { .unit = &zen4_umc, .probe = amd_probe_umc },
    { .unit = &zen2_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_unknown = {
    .name = "amd-unknown",
    .title = "AMD, of an unknown model",
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
