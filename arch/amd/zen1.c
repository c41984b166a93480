#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x17, .first_model = 0x00, .last_model = 0x2f },
    { .family = 0x17, .first_model = 0x50, .last_model = 0x5f },
};

static const struct product products[] = {
    { .name = "naples",
      .brand = "AMD EPYC (Naples)",
      .family = 0x17,
      .model = 0x01,
      .stepping = 2,
      .sockets = 1,
      .nodes_per_socket = 4,
      .cores_per_socket = 32,
      .cores_per_l3 = 4,
      .threads_per_core = 2,
      .tsc_mhz = 2200 },
    { .name = "ryzen-2700x",
      .brand = "AMD Ryzen 7 2700X",
      .family = 0x17,
      .model = 0x08,
      .stepping = 2,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 8,
      .cores_per_l3 = 4,
      .threads_per_core = 2,
      .tsc_mhz = 3700 },
};

static const struct unit_source units[] = {
    { .unit = &zen1_core, .probe = amd_probe_core },
    { .unit = &zen1_l3, .probe = amd_probe_l3 },
    { .unit = &zen1_df, .probe = amd_probe_node_unit },
    { .unit = &amd_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_zen1 = {
    .name = "zen1",
    .title = "AMD Zen 1",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
