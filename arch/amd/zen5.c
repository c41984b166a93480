#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x1a, .first_model = 0x00, .last_model = 0x2f },
    { .family = 0x1a, .first_model = 0x40, .last_model = 0x4f },
    { .family = 0x1a, .first_model = 0x60, .last_model = 0x7f },
    { .family = 0x1a, .first_model = 0xd0, .last_model = 0xd7 },
};

static const struct product products[] = {
    { .name = "turin",
      .brand = "AMD EPYC (Turin)",
      .family = 0x1a,
      .model = 0x02,
      .stepping = 1,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 2700 },
    { .name = "turin-dense",
      .brand = "AMD EPYC (dense Turin)",
      .family = 0x1a,
      .model = 0x11,
      .stepping = 0,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 16,
      .threads_per_core = 2,
      .tsc_mhz = 2250 },
    { .name = "ryzen-9950x",
      .brand = "AMD Ryzen 9 9950X",
      .family = 0x1a,
      .model = 0x44,
      .stepping = 0,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 4300,
      .memory_controllers = 2 },
};

static const struct numa_caveat numa_caveat = { "LIKWID has read twice the true traffic under NPS4, for a reason that "
                                                "is not known, so check with 'msrstat selftest'" };

static const struct unit_source units[] = {
    { .unit = &zen4_core, .variants = zen4_core_variants, .probe = amd_probe_core },
    { .unit = &zen5_l3, .probe = amd_probe_l3 },
    { .unit = &zen4_df, .data = &numa_caveat, .probe = amd_probe_wide_df },
    { .unit = &zen4_umc, .data = &numa_caveat, .probe = amd_probe_umc },
    { .unit = &zen2_msr, .probe = amd_probe_msr },
    ZEN_ENERGY_UNITS,
};

const struct generation amd_zen5 = {
    .name = "zen5",
    .title = "AMD Zen 5",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
    LIST(units, unit_count, units),
};
