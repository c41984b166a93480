/* Alder Lake to Meteor Lake, and the later parts that have their cores. */
#include "arch/intel/client_memory.h"
#include "arch/intel/cove.h"
#include "arch/intel/free_running.h"

static const struct unit_source alderlake_units[] = {
    HYBRID_SOURCE(intel_golden_cove_big, CORE_BIG),
    HYBRID_SOURCE(intel_gracemont_small, CORE_SMALL),
    ALDERLAKE_IMC_SOURCES,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source alderlake_n_units[] = {
    CORE_SOURCE(intel_gracemont),
    ALDERLAKE_IMC_SOURCES,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source meteorlake_units[] = {
    HYBRID_SOURCE(intel_redwood_cove_big, CORE_BIG),
    HYBRID_SOURCE(intel_crestmont_small, CORE_SMALL),
    ALDERLAKE_IMC_SOURCES,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range alderlake_models[] = {
    MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), MODEL(0xbf),
};
static const struct product alderlake_products[] = {
    PRODUCT(.name = "core-i7-12700h", .brand = "Intel Core i7-12700H", .model = 0x9a, .stepping = 3,
            .cores_per_socket = 6, .threads_per_core = 2, .other_cores[CORE_SMALL] = 8, .tsc_mhz = 2700),
};

const struct generation intel_alderlake = {
    .name = "alderlake",
    .title = "Intel Alder Lake and Raptor Lake",
    TABLES(alderlake, alderlake_units),
};

static const struct model_range alderlake_n_models[] = { MODEL(0xbe) };
static const struct product alderlake_n_products[] = {
    PRODUCT(.name = "alderlake-n", .brand = "Intel Alder Lake-N", .model = 0xbe, .stepping = 0, .cores_per_socket = 4,
            .threads_per_core = 1, .tsc_mhz = 800),
};

const struct generation intel_alderlake_n = {
    .name = "alderlake-n",
    .title = "Intel Alder Lake-N",
    TABLES(alderlake_n, alderlake_n_units),
};

static const struct unit_source bartlettlake_units[] = {
    HYBRID_SOURCE(intel_golden_cove_big, CORE_BIG),
    ALDERLAKE_IMC_SOURCES,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range bartlettlake_models[] = { MODEL(0xd7) };
static const struct product bartlettlake_products[] = {
    PRODUCT(.name = "core-9-273pqe", .brand = "Intel Core 9 273PQE", .model = 0xd7, .cores_per_socket = 12,
            .threads_per_core = 2, .tsc_mhz = 3400),
};

const struct generation intel_bartlettlake = {
    .name = "bartlettlake",
    .title = "Intel Bartlett Lake",
    .like = &intel_alderlake,
    .doubt = "Intel has no event list for Bartlett Lake; Linux names Raptor Cove as its core, so the events are taken "
             "to be those of Raptor Lake",
    TABLES(bartlettlake, bartlettlake_units),
};

static const struct model_range meteorlake_models[] = { MODEL(0xaa), MODEL(0xac) };
static const struct product meteorlake_products[] = {
    PRODUCT(.name = "meteorlake", .brand = "Intel Meteor Lake", .model = 0xaa, .stepping = 4, .cores_per_socket = 6,
            .threads_per_core = 2, .other_cores[CORE_SMALL] = 8, .tsc_mhz = 3000),
};

const struct generation intel_meteorlake = {
    .name = "meteorlake",
    .title = "Intel Meteor Lake",
    TABLES(meteorlake, meteorlake_units),
};

static const struct model_range arrowlake_u_models[] = { MODEL(0xb5) };

const struct generation intel_arrowlake_u = {
    .name = "arrowlake-u",
    .title = "Intel Arrow Lake-U",
    .like = &intel_meteorlake,
    LIST(models, model_count, arrowlake_u_models),
};
