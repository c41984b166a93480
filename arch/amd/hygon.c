/* Hygon's CPUs descend from Zen 1, and Linux drives them with AMD's code (arch/x86/events/core.c, amd/uncore.c). */
#include "arch/amd/amd.h"

/* Dhyana. From model 4 on the Data Fabric's controls differ (Hygon's patches to the OpenAnolis and Deepin kernels). */
static const struct model_range models[] = { { .family = 0x18, .first_model = 0x00, .last_model = 0x03 } };

const struct generation amd_hygon = {
    .name = "hygon",
    .title = "Hygon Dhyana",
    .like = &amd_zen1,
    .doubt = "no event list is known for Hygon's CPUs, so the events are taken to be those of Zen 1; check with "
             "'msrstat selftest'",
    LIST(models, model_count, models),
};

static const struct product unknown_products[] = {
    { .name = "hygon-unknown",
      .brand = "Hygon, of an unknown model",
      .family = 0x18,
      .model = 0xff,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 4,
      .threads_per_core = 2,
      .tsc_mhz = 2400 },
};

/* No source gives the layout of its L3 and Data Fabric counters in full, so they are left out. */
static const struct unit_source unknown_units[] = {
    { .unit = &zen1_core, .probe = amd_probe_core },
    { .unit = &amd_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_hygon_unknown = {
    .name = "hygon-unknown",
    .title = "Hygon, of an unknown model",
    .like = &amd_unknown,
    LIST(products, product_count, unknown_products),
    LIST(units, unit_count, unknown_units),
};
