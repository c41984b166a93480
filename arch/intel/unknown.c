/* A model that no generation claims gets what is architectural, as far as CPUID announces it. */
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"

static const struct field fields[] = { WIDE_CORE_FIELDS };
static const struct constraint constraints[] = { ARCHITECTURAL_CONSTRAINTS };

static const struct unit core = {
    CORE,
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
