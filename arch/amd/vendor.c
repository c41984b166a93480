/* AMD's and Hygon's generations, and what is found the same way on all of them. */
#include "arch/access/access.h"
#include "arch/amd/amd.h"
#include "arch/amd/features.h"
#include "msr/topology.h"
#include "pci/config.h"

#define PSTATE_IS_VALID BIT(63)

enum {
    FIRST_ZEN_FAMILY = 0x17,
    ZEN5_FAMILY = 0x1a
};

#define ADDRESS_OF(name) &amd_##name,
static const struct generation *const generations[] = { AMD_GENERATIONS(ADDRESS_OF) };
static const struct generation *const hygon_generations[] = { HYGON_GENERATIONS(ADDRESS_OF) };

/* CPUID has no bit for the four oldest counters. But the kernel tried them at boot, and has a driver if they worked. */
static bool has_pmu(const struct machine *machine, struct access *access)
{
    return amd_has(machine, access, HAS_SIX_CORE_COUNTERS) || kernel_drives_pmu();
}

/* A node is a die with its own memory controllers, whatever NUMA nodes the firmware makes of it. Where a package has
 * only one, no other CPU need be asked. */
static bool find_node(const struct machine *machine, struct access *access, struct cpu *cpu, struct error *err)
{
    uint32_t leaf[4];
    uint64_t value;

    if (amd_has(machine, access, HAS_TOPOLOGY_LEAF)) {
        if (!access_cpuid(access, machine_home_cpu(machine), LEAF_TOPOLOGY, 0, leaf, err))
            return false;
        if (bits_of(leaf[ECX], 10, 8) == 0)
            return true;
        if (!access_cpuid(access, cpu->id, LEAF_TOPOLOGY, 0, leaf, err))
            return false;
        cpu->node = (uint32_t)bits_of(leaf[ECX], 7, 0);
    } else if (amd_has(machine, access, HAS_NODE_ID_MSR)) {
        if (!access_read(access, reg_msr(cpu->id, MSR_NODE_ID), &value, err))
            return false;
        if (bits_of(value, 5, 3) != 0)
            cpu->node = (uint32_t)bits_of(value, 2, 0);
    }
    return true;
}

static bool place_cpu(const struct machine *machine, struct access *access, struct cpu *cpu, struct cpuset *alike,
                      struct error *err)
{
    if (!find_node(machine, access, cpu, err))
        return false;
    cpu->l3 = cpu->node;
    if (machine->signature.family >= FIRST_ZEN_FAMILY) {
        const struct cpuset sharing = topology_l3_cpus(cpu->id);

        if (cpuset_count(&sharing))
            cpu->l3 = cpuset_next(&sharing, 0);
        cpuset_unite(alike, &sharing);
    }
    return true;
}

/* Before Zen, boost states come before P0 in the row of MSRs. */
static bool count_boost_states(const struct machine *machine, struct access *access, uint32_t *count, struct error *err)
{
    const struct reg boost_control = {
        .space = SPACE_PCI, .bytes = 4, .device = PCI_FUNCTION(0, 0, 0x18, 4), .address = 0x15c
    };
    uint64_t value = 0;

    if (machine->signature.family < FIRST_ZEN_FAMILY && amd_has(machine, access, HAS_BOOST) &&
        !access_read(access, boost_control, &value, err))
        return false;
    *count = (uint32_t)bits_of(value, 4, 2);
    return true;
}

/* Source: Linux tools/power/cpupower/utils/helpers/amd.c. */
static uint64_t pstate_hz(uint32_t family, uint64_t pstate)
{
    if (family >= ZEN5_FAMILY)
        return 5000000 * bits_of(pstate, 11, 0);
    if (family >= FIRST_ZEN_FAMILY)
        return bits_of(pstate, 13, 8) ? 200000000 * bits_of(pstate, 7, 0) / bits_of(pstate, 13, 8) : 0;
    if (family == 0x10 || family >= 0x15)
        return 100000000 * (bits_of(pstate, 5, 0) + 16) >> bits_of(pstate, 8, 6);
    return 0;
}

/* The TSC runs at the rate of P0. Source: Linux arch/x86/kernel/cpu/amd.c, which calls anything else a firmware bug. */
static bool read_tsc_hz(const struct machine *machine, struct access *access, uint64_t *hz, struct error *err)
{
    uint32_t boost_states;
    uint64_t pstate;

    if (!count_boost_states(machine, access, &boost_states, err) ||
        !access_read(access, reg_msr(machine_home_cpu(machine), MSR_FIRST_PSTATE + boost_states), &pstate, err))
        return false;
    *hz = pstate & PSTATE_IS_VALID ? pstate_hz(machine->signature.family, pstate) : 0;
    return *hz != 0 || error_set(err, REMEDY("count msr/tsc/ and divide by the time"), "the CPU states no base clock");
}

const struct vendor amd_vendor = {
    .id = "AuthenticAMD",
    LIST(generations, generation_count, generations),
    .unknown = &amd_unknown,
    .has_pmu = has_pmu,
    .place_cpu = place_cpu,
    .read_tsc_hz = read_tsc_hz,
    .health_units = amd_health_units,
    .prefetch_control = MSR_PREFETCH_CONTROL,
    .prefetchers = amd_prefetchers,
};

const struct vendor hygon_vendor = {
    .id = "HygonGenuine",
    LIST(generations, generation_count, hygon_generations),
    .unknown = &amd_hygon_unknown,
    .has_pmu = has_pmu,
    .place_cpu = place_cpu,
    .read_tsc_hz = read_tsc_hz,
    .health_units = amd_health_units,
    .prefetch_control = MSR_PREFETCH_CONTROL,
    .prefetchers = amd_prefetchers,
};
