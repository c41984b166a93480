/* Alder Lake to Meteor Lake. */
#include "arch/intel/cove.h"
#include "arch/intel/free_running.h"

static const struct unit_source alderlake_units[] = {
    HYBRID_SOURCE(intel_golden_cove_big, CORE_BIG),
    HYBRID_SOURCE(intel_gracemont_small, CORE_SMALL),
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source alderlake_n_units[] = {
    CORE_SOURCE(intel_gracemont),
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source meteorlake_units[] = {
    HYBRID_SOURCE(intel_redwood_cove_big, CORE_BIG),
    HYBRID_SOURCE(intel_crestmont_small, CORE_SMALL),
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range alderlake_models[] = {
    MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), MODEL(0xbf),
};
static const struct product alderlake_products[] = {
    PRODUCT("core-i7-12700h", "Intel Core i7-12700H", 0x9a, 3, 6, 2, 8, 2700),
};

const struct generation intel_alderlake = {
    .name = "alderlake",
    .title = "Intel Alder Lake and Raptor Lake",
    TABLES(alderlake, alderlake_units),
};

static const struct model_range alderlake_n_models[] = { MODEL(0xbe) };
static const struct product alderlake_n_products[] = { PRODUCT("alderlake-n", "Intel Alder Lake-N", 0xbe, 0, 4, 1, 0,
                                                               800) };

const struct generation intel_alderlake_n = {
    .name = "alderlake-n",
    .title = "Intel Alder Lake-N",
    TABLES(alderlake_n, alderlake_n_units),
};

static const struct model_range meteorlake_models[] = { MODEL(0xaa), MODEL(0xac) };
static const struct product meteorlake_products[] = {
    PRODUCT("meteorlake", "Intel Meteor Lake", 0xaa, 4, 6, 2, 8, 3000),
};

const struct generation intel_meteorlake = {
    .name = "meteorlake",
    .title = "Intel Meteor Lake",
    TABLES(meteorlake, meteorlake_units),
};
