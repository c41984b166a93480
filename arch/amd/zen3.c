#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x19, .first_model = 0x00, .last_model = 0x0f },
    { .family = 0x19, .first_model = 0x20, .last_model = 0x5f },
};

static const struct product products[] = {
    { .name = "milan",
      .brand = "AMD EPYC (Milan)",
      .family = 0x19,
      .model = 0x01,
      .stepping = 1,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 3000 },
    { .name = "ryzen-5800x",
      .brand = "AMD Ryzen 7 5800X",
      .family = 0x19,
      .model = 0x21,
      .stepping = 2,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 8,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 3800 },
};

static const struct unit_source units[] = {
    { .unit = &zen1_core, .probe = amd_probe_core },
    { .unit = &zen3_l3, .probe = amd_probe_l3 },
    { .unit = &zen1_df, .data = &zen2_numa_caveat, .probe = amd_probe_node_unit },
    { .unit = &zen2_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_zen3 = {
    .name = "zen3",
    .title = "AMD Zen 3",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
