/* The CPUID leaves that say what an Intel CPU has, and their bits. */
#ifndef ARCH_INTEL_FEATURES_H
#define ARCH_INTEL_FEATURES_H

#include "base/bits.h"

enum {
    LEAF_FEATURES = 0x1,
    LEAF_CACHES = 0x4,
    LEAF_POWER = 0x6,
    LEAF_MORE_FEATURES = 0x7,
    LEAF_MONITORING = 0xa,
    LEAF_TOPOLOGY = 0xb,
    LEAF_CRYSTAL = 0x15,
    LEAF_CORE_TYPE = 0x1a,
    LEAF_TOPOLOGY_WITH_DIES = 0x1f,
    LEAF_OWN_MONITORING = 0x23, /* of the core type that is asked */
};

/* LEAF_FEATURES, ECX */
#define HAS_PERF_CAPABILITIES BIT(15)
#define IS_GUEST BIT(31)

/* LEAF_POWER, EAX */
#define HAS_PACKAGE_SENSOR BIT(6)

/* LEAF_POWER, ECX */
#define HAS_APERF_AND_MPERF BIT(0)

/* LEAF_MORE_FEATURES, EBX: HLE or RTM */
#define HAS_TSX (BIT(4) | BIT(11))

/* LEAF_MORE_FEATURES, EDX */
#define TSX_FORCE_ABORT 0x10f /* an MSR */
#define TSX_ALWAYS_ABORTS BIT(11)
#define HAS_TSX_FORCE_ABORT BIT(13)
#define IS_HYBRID BIT(15)

/* LEAF_MORE_FEATURES, subleaf 1, EAX */
#define HAS_OWN_MONITORING BIT(8)

/* LEAF_MONITORING, EDX. KVM sets it whatever the version. */
#define LACKS_ANY_THREAD BIT(15)

/* LEAF_OWN_MONITORING, EBX */
#define HAS_SECOND_UMASK BIT(0)
#define HAS_EQUAL BIT(1)

/* LEAF_OWN_MONITORING, EAX: subleaf 1 is there */
#define HAS_COUNTER_MAPS BIT(1)

#endif
