/* Sources: Linux after 6.12, for the models (arch/x86/kernel/cpu/amd.c) and Venice's sixteen channels. */
#include "arch/amd/amd.h"

static const struct model_range models[] = {
    { .family = 0x1a, .first_model = 0x50, .last_model = 0x5f },
    { .family = 0x1a, .first_model = 0x80, .last_model = 0xaf },
    { .family = 0x1a, .first_model = 0xc0, .last_model = 0xcf },
    { .family = 0x1a, .first_model = 0xd8, .last_model = 0xef },
};

static const struct product products[] = {
    { .name = "venice",
      .brand = "AMD EPYC (Venice)",
      .family = 0x1a,
      .model = 0x50,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 16,
      .cores_per_l3 = 8,
      .threads_per_core = 2,
      .tsc_mhz = 2600,
      .memory_controllers = 16 },
};

const struct generation amd_zen6 = {
    .name = "zen6",
    .title = "AMD Zen 6",
    .like = &amd_zen5,
    .has_own_events = true,
    .doubt = "Zen 6's events and its 8 slots a cycle rest on Linux's tables alone, and its registers are taken to be "
             "those of Zen 5; check with 'msrstat selftest'",
    LIST(models, model_count, models),
    LIST(products, product_count, products),
};
