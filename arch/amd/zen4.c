#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x19, .first_model = 0x10, .last_model = 0x1f },
    { .family = 0x19, .first_model = 0x60, .last_model = 0xaf },
};

static const struct product products[] = {
    { .name = "genoa",
      .brand = "AMD EPYC (Genoa)",
      .family = 0x19,
      .model = 0x11,
      .stepping = 1,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 2400 },
    { .name = "bergamo",
      .brand = "AMD EPYC (Bergamo)",
      .family = 0x19,
      .model = 0xa0,
      .stepping = 2,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 2250 },
    { .name = "ryzen-7950x",
      .brand = "AMD Ryzen 9 7950X",
      .family = 0x19,
      .model = 0x61,
      .stepping = 2,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 4500,
      .memory_controllers = 2 },
};

static const struct unit_source units[] = {
    { .unit = &zen4_core, .variants = zen4_core_variants, .probe = amd_probe_core },
    { .unit = &zen3_l3, .probe = amd_probe_l3 },
    { .unit = &zen4_df, .probe = amd_probe_wide_df },
    { .unit = &zen4_umc, .probe = amd_probe_umc },
    { .unit = &zen2_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_zen4 = {
    .name = "zen4",
    .title = "AMD Zen 4",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
