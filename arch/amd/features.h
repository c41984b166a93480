/* What AMD's CPUID leaves announce. Source: Linux arch/x86/events/amd and arch/x86/kernel/cpu. */
#ifndef ARCH_AMD_FEATURES_H
#define ARCH_AMD_FEATURES_H

#include "arch/pmu/machine.h"
#include "msr/cpuid.h"

#define LEAF_TOPOLOGY 0x8000001eU
#define LEAF_PERFMON 0x80000022U

enum amd_feature {
    HAS_APERF,
    HAS_NODE_ID_MSR,
    HAS_TOPOLOGY_LEAF,
    HAS_SIX_CORE_COUNTERS,
    HAS_NODE_COUNTERS,
    HAS_L3_COUNTERS,
    HAS_BOOST,
    HAS_RAPL,
    HAS_IRPERF,
    HAS_PREFETCH_CONTROL,
    HAS_PERFMON_V2
};

/* A nominal machine (`access` is NULL) has them all. */
bool amd_has(const struct machine *machine, struct access *access, enum amd_feature feature);

/* Says that CPUID does not announce this unit, and returns false. */
bool amd_unannounced(const struct machine *machine, const struct pmu *pmu, struct error *why);

#endif
