/* A model that no generation claims gets what is architectural, as far as CPUID announces it. */
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"

static const struct field fields[] = {
    CORE_FIELDS_WITH(FORMAT("umask", BITS(15, 8), BITS(47, 40))),
    FORMAT("eq", BITS(36, 36)),
};
static const struct constraint constraints[] = { ARCHITECTURAL_CONSTRAINTS };

static const struct unit core = {
    CORE_REGISTERS("core", "cpu", "core"),
    .max_counters = 8,
    .full_width_alias = 0x4c1,
    .ablest_counters = MASK(3, 0),
    FIXED_WITH_SLOTS(4),
    LIST(fields, field_count, fields),
    LIST(constraints, constraint_count, constraints),
};

static const struct unit_source units[] = { CORE_SOURCE(core), CLOCKS_SOURCE };
static const struct product products[] = {
    CLIENT(.name = "intel-unknown", .brand = "Unknown Intel model", .model = 0xfe, .stepping = 0, .tsc_mhz = 2000),
};

const struct generation intel_unknown = {
    .name = "intel-unknown",
    .title = "Intel, unknown model",
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
