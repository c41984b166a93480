#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x17, .first_model = 0x30, .last_model = 0x4f },
    { .family = 0x17, .first_model = 0x60, .last_model = 0x7f },
    { .family = 0x17, .first_model = 0x80, .last_model = 0x8f }, /* the 4800S; Linux does not list it */
    { .family = 0x17, .first_model = 0x90, .last_model = 0x91 },
    { .family = 0x17, .first_model = 0xa0, .last_model = 0xaf },
};

static const struct product products[] = {
    { .name = "rome",
      .brand = "AMD EPYC (Rome)",
      .family = 0x17,
      .model = 0x31,
      .stepping = 0,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 4,
      .threads_per_core = 2,
      .tsc_mhz = 3000 },
    { .name = "ryzen-3700x",
      .brand = "AMD Ryzen 7 3700X",
      .family = 0x17,
      .model = 0x71,
      .stepping = 0,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 8,
      .cores_per_l3 = 4,
      .threads_per_core = 2,
      .tsc_mhz = 3600 },
};

const struct numa_caveat zen2_numa_caveat = { "AMD defines the DRAM events of this generation for NPS1 only" };

static const struct unit_source units[] = {
    { .unit = &zen1_core, .probe = amd_probe_core },
    { .unit = &zen1_l3, .probe = amd_probe_l3 },
    { .unit = &zen1_df, .data = &zen2_numa_caveat, .probe = amd_probe_node_unit },
    { .unit = &zen2_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_zen2 = {
    .name = "zen2",
    .title = "AMD Zen 2",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
