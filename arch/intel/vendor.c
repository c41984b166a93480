#include "arch/intel/core.h"

#include "arch/access/access.h"
#include "arch/intel/features.h"
#include "arch/intel/health.h"

enum {
    LAST_WESTMERE = 0x2f,
    SMALL_CORE_TYPE = 0x20,
    CRESTMONT_DESIGN = 2,
    SKYLAKE_CRYSTAL_HZ = 24000000,
    L3_SUBLEAF = 3,
    DIE_LEVEL = 5,
    TOPOLOGY_LEVELS = 6,
};

#define ADDRESS_OF(name) &intel_##name,
static const struct generation *const generations[] = { INTEL_GENERATIONS(ADDRESS_OF) };

bool intel_cpuid(const struct machine *machine, struct access *access, uint32_t leaf, uint32_t subleaf,
                 uint32_t registers[4], struct error *err)
{
    return access_cpuid(access, machine_home_cpu(machine), leaf, subleaf, registers, err);
}

/* Cascade Lake-AP is the only such part among those that msrstat knows. */
bool intel_require_one_die(const struct machine *machine, struct access *access, struct error *err)
{
    uint32_t level[4];

    for (uint32_t i = 0; access && machine->generation == &intel_cascadelake && i < TOPOLOGY_LEVELS; i++) {
        if (!intel_cpuid(machine, access, LEAF_TOPOLOGY_WITH_DIES, i, level, err))
            return false;
        if (bits_of(level[ECX], 15, 8) == DIE_LEVEL)
            return error_set(err, REMEDY("count this unit with perf; core events are not affected"),
                             "this package has two dies, and msrstat would count only one of them");
        if (bits_of(level[ECX], 15, 8) == 0)
            break;
    }
    return true;
}

static bool has_pmu(const struct machine *machine, struct access *access)
{
    struct error ignored = { 0 };
    uint32_t monitoring[4];

    return !intel_cpuid(machine, access, LEAF_MONITORING, 0, monitoring, &ignored) ||
           bits_of(monitoring[EAX], 7, 0) != 0;
}

static bool place_cpu(const struct machine *machine, struct access *access, struct cpu *cpu, struct cpuset *alike,
                      struct error *err)
{
    const bool typed = machine_core_types(machine) != 0;
    uint32_t leaf[4];

    (void)alike;
    if (!typed && machine->generation != &intel_unknown)
        return true;
    if (!access_cpuid(access, cpu->id, LEAF_MORE_FEATURES, 0, leaf, err))
        return false;
    if (!(leaf[EDX] & IS_HYBRID)) {
        /* A hybrid generation's parts that are not hybrid have only big cores. */
        cpu->type = typed ? CORE_BIG : CORE_ANY;
        return true;
    }
    if (!access_cpuid(access, cpu->id, LEAF_CORE_TYPE, 0, leaf, err))
        return false;
    cpu->type = bits_of(leaf[EAX], 31, 24) == SMALL_CORE_TYPE ? CORE_SMALL : CORE_BIG;
    if (cpu->type == CORE_BIG)
        return true;
    /* Both of Arrow Lake-H's small designs have that type, and only the number of the design tells them apart. */
    if ((machine_core_types(machine) & BIT(CORE_LOW_POWER)) && bits_of(leaf[EAX], 23, 0) == CRESTMONT_DESIGN)
        cpu->type = CORE_LOW_POWER;
    /* From Meteor Lake on, some small cores are off the ring, and their list of caches ends at the L2. */
    if (!access_cpuid(access, cpu->id, LEAF_CACHES, L3_SUBLEAF, leaf, err))
        return false;
    cpu->lacks_l3 = bits_of(leaf[EAX], 4, 0) == 0;
    return true;
}

static bool read_base_frequency(const struct machine *machine, struct access *access, uint64_t *hz, struct error *err)
{
    const bool older_bus = machine->signature.family == 6 && machine->signature.model <= LAST_WESTMERE &&
                           machine->generation != &intel_sandybridge && machine->generation != &intel_sandybridge_ep;
    uint64_t info;

    if (!access_read(access, reg_msr(machine_home_cpu(machine), PLATFORM_INFO), &info, err))
        return false;
    *hz = bits_of(info, 15, 8) * (older_bus ? 400000000 : 300000000) / 3;
    return true;
}

static bool read_tsc_hz(const struct machine *machine, struct access *access, uint64_t *hz, struct error *err)
{
    uint32_t crystal[4];

    if (!intel_cpuid(machine, access, LEAF_CRYSTAL, 0, crystal, err))
        return false;
    /* Skylake clients leave the crystal out. Their TSC is up to 0.4% off the base frequency. Source: turbostat. */
    if (!crystal[ECX] && machine->generation == &intel_skylake)
        crystal[ECX] = SKYLAKE_CRYSTAL_HZ;
    *hz = crystal[EAX] ? (uint64_t)crystal[ECX] * crystal[EBX] / crystal[EAX] : 0;
    /* An unknown model's bus clock is unknown too. */
    if (!*hz && machine->generation != &intel_unknown && !read_base_frequency(machine, access, hz, err))
        return false;
    return *hz ||
           error_set(err, REMEDY("count msr/tsc/ and divide by the time"), "this CPU does not state its TSC rate");
}

const struct vendor intel_vendor = {
    .id = "GenuineIntel",
    LIST(generations, generation_count, generations),
    .unknown = &intel_unknown,
    .has_pmu = has_pmu,
    .place_cpu = place_cpu,
    .read_tsc_hz = read_tsc_hz,
    .health_units = intel_health_units,
    .prefetch_control = 0x1a4,
    .prefetchers = intel_prefetchers,
};
