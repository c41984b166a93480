/* Arrow Lake to Nova Lake. Sources: mapfile.csv of Intel's perfmon tables for the models; Linux arch/x86/events/rapl.c
 * and drivers/powercap for the energy counters. */
#include "arch/intel/client_memory.h"
#include "arch/intel/cove.h"
#include "arch/intel/free_running.h"
#include "arch/intel/lioncove.h"

#define OTHER_UNITS ENERGY_SOURCE(intel_skylake_energy), SKYLAKE_CLOCKS_SOURCE

static const struct unit_source arrowlake_units[] = {
    VERSION_6_SOURCE(intel_lion_cove_big, CORE_BIG),
    VERSION_6_SOURCE(intel_skymont_small, CORE_SMALL),
    { .unit = &intel_crestmont_low_power,
      .core_type = CORE_LOW_POWER,
      .design = "crestmont",
      .probe = intel_probe_core },
    ALDERLAKE_IMC_SOURCES,
    OTHER_UNITS,
};

static const struct model_range arrowlake_models[] = { MODEL(0xc5), MODEL(0xc6) };
static const struct product arrowlake_products[] = {
    PRODUCT(.name = "core-ultra-285h", .brand = "Intel Core Ultra 9 285H", .model = 0xc5, .stepping = 2,
            .cores_per_socket = 6, .threads_per_core = 1, .other_cores = { [CORE_SMALL] = 8, [CORE_LOW_POWER] = 2 },
            .outside_l3 = CORE_LOW_POWER, .tsc_mhz = 3700),
    PRODUCT(.name = "core-ultra-285k", .brand = "Intel Core Ultra 9 285K", .model = 0xc6, .stepping = 2,
            .cores_per_socket = 8, .threads_per_core = 1, .other_cores[CORE_SMALL] = 16, .tsc_mhz = 3700),
};

const struct generation intel_arrowlake = {
    .name = "arrowlake",
    .title = "Intel Arrow Lake",
    TABLES(arrowlake, arrowlake_units),
};

static const struct unit_source lunarlake_units[] = {
    VERSION_6_SOURCE(intel_lion_cove_big, CORE_BIG),
    VERSION_6_SOURCE(intel_skymont_small, CORE_SMALL),
    ALDERLAKE_IMC_SOURCES,
    OTHER_UNITS,
};

static const struct model_range lunarlake_models[] = { MODEL(0xbd) };
static const struct product lunarlake_products[] = {
    PRODUCT(.name = "core-ultra-288v", .brand = "Intel Core Ultra 9 288V", .model = 0xbd, .stepping = 1,
            .cores_per_socket = 4, .threads_per_core = 1, .other_cores[CORE_SMALL] = 4, .outside_l3 = CORE_SMALL,
            .tsc_mhz = 3300),
};

const struct generation intel_lunarlake = {
    .name = "lunarlake",
    .title = "Intel Lunar Lake",
    .like = &intel_arrowlake,
    .has_own_events = true,
    TABLES(lunarlake, lunarlake_units),
};

static const struct listed_boxes pantherlake_controllers = LISTED_CONTROLLERS(0x201e);

static const struct unit_source pantherlake_units[] = {
    VERSION_6_SOURCE(intel_lion_cove_big, CORE_BIG),
    VERSION_6_SOURCE(intel_darkmont_small, CORE_SMALL),
    PANTHERLAKE_IMC_SOURCES(pantherlake_controllers),
    OTHER_UNITS,
};

static const struct model_range pantherlake_models[] = { MODEL(0xcc), MODEL(0xd5), MODEL(0xe5) };
static const struct product pantherlake_products[] = {
    PRODUCT(.name = "pantherlake", .brand = "Intel Panther Lake", .model = 0xcc, .stepping = 2, .cores_per_socket = 4,
            .threads_per_core = 1, .other_cores[CORE_SMALL] = 8, .tsc_mhz = 3300),
};

const struct generation intel_pantherlake = {
    .name = "pantherlake",
    .title = "Intel Panther Lake",
    .like = &intel_lunarlake,
    .has_own_events = true,
    TABLES(pantherlake, pantherlake_units),
};

static const struct listed_boxes novalake_controllers = LISTED_CONTROLLERS(0x711);

static const struct unit_source novalake_units[] = {
    VERSION_6_SOURCE(intel_panther_cove_big, CORE_BIG),
    VERSION_6_SOURCE(intel_arctic_wolf_small, CORE_SMALL),
    PANTHERLAKE_IMC_SOURCES(novalake_controllers),
    OTHER_UNITS,
};

static const struct model_range novalake_models[] = { FAMILY_MODEL(0x12, 0x01), FAMILY_MODEL(0x12, 0x03) };

const struct generation intel_novalake = {
    .name = "novalake",
    .title = "Intel Nova Lake",
    .like = &intel_pantherlake,
    .has_own_events = true,
    .doubt = "Nova Lake is known only from Intel's first event list and from Linux's patches, which were still being "
             "corrected; check with 'msrstat selftest'",
    LIST(models, model_count, novalake_models),
    LIST(units, unit_count, novalake_units),
};
