#include "arch/amd/features.h"

#include "arch/access/access.h"

#define LEAF_FEATURES 0x80000001U
#define LEAF_POWER 0x80000007U

static const struct {
    uint32_t leaf;
    enum cpuid_register word;
    unsigned bit;
} places[] = {
    [HAS_APERF] = { 0x6, ECX, 0 },
    [HAS_NODE_ID_MSR] = { LEAF_FEATURES, ECX, 19 },
    [HAS_TOPOLOGY_LEAF] = { LEAF_FEATURES, ECX, 22 },
    [HAS_SIX_CORE_COUNTERS] = { LEAF_FEATURES, ECX, 23 },
    [HAS_NODE_COUNTERS] = { LEAF_FEATURES, ECX, 24 },
    [HAS_L3_COUNTERS] = { LEAF_FEATURES, ECX, 28 },
    [HAS_BOOST] = { LEAF_POWER, EDX, 9 },
    [HAS_RAPL] = { LEAF_POWER, EDX, 14 },
    [HAS_IRPERF] = { 0x80000008, EBX, 1 },
    [HAS_PREFETCH_CONTROL] = { 0x80000021, EAX, 13 },
    [HAS_PERFMON_V2] = { LEAF_PERFMON, EAX, 0 },
};

bool amd_has(const struct machine *machine, struct access *access, enum amd_feature feature)
{
    struct error ignored = { 0 }; /* this CPU has just answered for its identity */
    uint32_t leaf[4];

    return !access || (access_cpuid(access, machine_home_cpu(machine), places[feature].leaf, 0, leaf, &ignored) &&
                       (leaf[places[feature].word] & BIT(places[feature].bit)));
}

bool amd_unannounced(const struct machine *machine, const struct pmu *pmu, struct error *why)
{
    return error_set(why,
                     machine->signature.hypervisor[0]
                         ? REMEDY("hypervisors pass on only the core's counters; measure this on bare metal")
                         : REMEDY("'msrstat list units' shows what this CPU has"),
                     "this CPU announces no %s counters", pmu->unit->title);
}
