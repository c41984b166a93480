/* Source of the PMUs' names: Linux arch/x86/events/intel/core.c. */
#include "arch/intel/intel.h"

const struct core_type_facts core_types[CORE_TYPES] = {
    [CORE_BIG] = { .name = "big", .pmu = "cpu_core", .design_endings = { "cove" }, .takes_raw_events = true },
    [CORE_SMALL] = { .name = "small", .pmu = "cpu_atom", .design_endings = { "mont", "wolf" } },
    [CORE_LOW_POWER] = { .name = "lowpower", .pmu = "cpu_lowpower" },
};
