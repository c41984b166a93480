#include "tests/sim/models.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Identities: Linux arch/x86/kernel/cpu/amd.c and asm/intel-family.h. Sizes and clocks are merely typical. */
static const struct model models[] = {
    { "opteron-6172", "fam10h", 0x10, 0x09, 1, FAM10H, FAM10H, 12, 1, 2100, .channels = 2, .nodes = 2 },
    { "phenom-9650", NULL, 0x10, 0x02, 3, FAM10H, FAM10H, 4, 1, 2300, .channels = 2 },
    { "interlagos", "fam15h", 0x15, 0x01, 2, FAM15H, FAM15H, 16, 1, 2300, .channels = 2, .nodes = 2 },
    { "naples", "zen1", 0x17, 0x01, 2, ZEN1, ZEN1, 32, 2, 2200, .channels = 2, .nodes = 4 },
    { "rome", "zen2", 0x17, 0x31, 0, ZEN2, ZEN2, 16, 2, 2400, .channels = 8, .l3_cores = 4 },
    { "milan", "zen3", 0x19, 0x01, 1, ZEN3, ZEN3, 16, 2, 2400, .channels = 8, .l3_cores = 8 },
    { "genoa", "zen4", 0x19, 0x11, 1, ZEN4, ZEN4, 16, 2, 2400, .channels = 12, .l3_cores = 8 },
    { "bergamo", NULL, 0x19, 0xa0, 2, ZEN4, ZEN4, 16, 2, 2200, .channels = 12, .l3_cores = 8 },
    { "turin", "zen5", 0x1a, 0x02, 1, ZEN5, ZEN5, 16, 2, 2600, .channels = 12, .l3_cores = 8 },
    { "turin-dense", NULL, 0x1a, 0x11, 0, ZEN5, ZEN5, 16, 2, 2200, .channels = 12, .l3_cores = 16 },
    { "ryzen-2700x", NULL, 0x17, 0x08, 2, ZEN1, ZEN1, 8, 2, 3700, .channels = 2 },
    { "ryzen-3700x", NULL, 0x17, 0x71, 0, ZEN2, ZEN2, 8, 2, 3600, .channels = 2, .l3_cores = 4 },
    { "ryzen-5800x", NULL, 0x19, 0x21, 2, ZEN3, ZEN3, 8, 2, 3800, .channels = 2, .l3_cores = 8 },
    { "ryzen-7950x", NULL, 0x19, 0x61, 2, ZEN4, ZEN4, 16, 2, 4500, .channels = 2, .l3_cores = 8 },
    { "ryzen-9950x", NULL, 0x1a, 0x44, 0, ZEN5, ZEN5, 16, 2, 4300, .channels = 2, .l3_cores = 8 },
    { "venice", "zen6", 0x1a, 0x50, 0, ZEN5, ZEN5, 16, 2, 2600, .channels = 16, .l3_cores = 8 },
    { "hygon", NULL, 0x18, 0x00, 0, ZEN1, ZEN1, 32, 2, 2200, .channels = 2, .nodes = 4 },
    { "hygon-unknown", NULL, 0x18, 0xff, 0, ZEN1, ZEN1, 16, 2, 2400, .channels = 2, .nodes = 2 },
    { "amd-unknown", NULL, 0x1a, 0xf0, 0, ZEN5, ZEN5, 16, 2, 2600, .channels = 12, .l3_cores = 8 },

    { "nehalem", "nehalem-ep", 6, 0x1a, 5, NHM, NHM, 8, 2, 2800, .channels = 3 },
    { "westmere", "westmere-ep", 6, 0x2c, 2, WSM, WSM, 8, 2, 2800, .channels = 3 },
    { "sandybridge-ep", "xeon-e5-2680", 6, 0x2d, 7, SNB, SNB, 8, 2, 2700, .channels = 4, .links = 2 },
    { "ivybridge-ep", NULL, 6, 0x3e, 4, IVB, IVB, 8, 2, 2700, .channels = 8, .links = 3 },
    { "haswell-ep", NULL, 6, 0x3f, 2, HSW, HSW, 8, 2, 2500, .channels = 8, .links = 3 },
    { "broadwell-ep", NULL, 6, 0x4f, 1, BDW, BDW, 8, 2, 2600, .channels = 8, .links = 3 },
    { "broadwell-de", NULL, 6, 0x56, 3, BDW, BDW, 8, 2, 2000, .channels = 2 },
    { "skylake-sp", NULL, 6, 0x55, 4, SKL, SKL, 8, 2, 2400, .channels = 6, .links = 3 },
    { "cascadelake", NULL, 6, 0x55, 7, SKL, SKL, 8, 2, 2400, .channels = 6, .links = 3 },
    { "icelake-sp", NULL, 6, 0x6a, 6, ICL, ICL, 8, 2, 2400, .channels = 8, .links = 3 },
    { "icelake-d", NULL, 6, 0x6c, 1, ICL, ICL, 8, 2, 2000, .channels = 3 },
    { "sapphirerapids", NULL, 6, 0x8f, 8, SPR, SPR, 8, 2, 2000, .channels = 8, .links = 4 },
    { "xeon-max", NULL, 6, 0x8f, 8, SPR, SPR, 8, 2, 2200, .channels = 8, .links = 4, .has_hbm = true },
    { "emeraldrapids", NULL, 6, 0xcf, 2, SPR, SPR, 8, 2, 2100, .channels = 8, .links = 4 },
    { "graniterapids", NULL, 6, 0xad, 1, GNR, GNR, 8, 2, 2000, .channels = 12, .links = 4 },
    { "sierraforest", NULL, 6, 0xaf, 3, CRESTMONT, GNR, 8, 1, 2200, .channels = 8, .links = 4 },
    { "clearwaterforest", NULL, 6, 0xdd, 0, DARKMONT, GNR, 8, 1, 2200, .channels = 12, .links = 4 },
    { "diamondrapids", NULL, 0x13, 0x01, 0, PANTHER_COVE, NO_ERA, 8, 1, .mhz = 2000 },

    { "nehalem-ex", NULL, 6, 0x2e, 6, NHM, NO_ERA, 8, 2, .mhz = 2000 },
    { "westmere-ex", NULL, 6, 0x2f, 2, WSM, NO_ERA, 8, 2, .mhz = 2400 },
    { "nehalem-client", NULL, 6, 0x1e, 5, NHM, NHM, 4, 2, 2800, .channels = 2 },
    { "westmere-client", NULL, 6, 0x25, 5, WSM, WSM, 4, 2, 3200, .channels = 2 },
    { "sandybridge", NULL, 6, 0x2a, 7, SNB, NO_ERA, 4, 2, .mhz = 3400 },
    { "ivybridge", NULL, 6, 0x3a, 9, IVB, NO_ERA, 4, 2, .mhz = 3400 },
    { "haswell", NULL, 6, 0x3c, 3, HSW, NO_ERA, 4, 2, .mhz = 3400 },
    { "broadwell", NULL, 6, 0x3d, 4, BDW, NO_ERA, 4, 2, .mhz = 2600 },
    { "skylake", NULL, 6, 0x5e, 3, SKL, NO_ERA, 4, 2, .mhz = 3408 },
    { "icelake", NULL, 6, 0x7e, 5, ICL, NO_ERA, 4, 2, .mhz = 1800 },
    { "tigerlake", NULL, 6, 0x8c, 1, ICL, NO_ERA, 4, 2, .mhz = 2400 },
    { "tigerlake-h", NULL, 6, 0x8d, 1, ICL, NO_ERA, 4, 2, .mhz = 2400 },
    { "rocketlake", NULL, 6, 0xa7, 1, ICL, NO_ERA, 4, 2, .mhz = 3600 },
    { "alderlake", "core-i7-12700h", 6, 0x9a, 3, SPR, NO_ERA, 6, 2, 2400, .small_core = GRACEMONT },
    { "alderlake-n", NULL, 6, 0xbe, 0, GRACEMONT, NO_ERA, 4, 1, .mhz = 1800 },
    { "meteorlake", NULL, 6, 0xaa, 4, GNR, NO_ERA, 6, 2, 3000, .small_core = CRESTMONT },
    { "bartlettlake", "core-9-273pqe", 6, 0xd7, 0, SPR, NO_ERA, 12, 2, .mhz = 3400 },
    { "arrowlake-u", NULL, 6, 0xb5, 0, GNR, NO_ERA, 6, 2, 3000, .small_core = CRESTMONT },
    { "arrowlake", "core-ultra-285h", 6, 0xc5, 2, LION_COVE, NO_ERA, 6, 1, 3700, .small_core = SKYMONT,
      .low_power_core = CRESTMONT },
    { "core-ultra-285k", NULL, 6, 0xc6, 2, LION_COVE, NO_ERA, 8, 1, 3700, .small_core = SKYMONT },
    { "lunarlake", "core-ultra-288v", 6, 0xbd, 1, LION_COVE, NO_ERA, 4, 1, 3300, .small_core = SKYMONT },
    { "pantherlake", NULL, 6, 0xcc, 2, LION_COVE, NO_ERA, 4, 1, 3300, .small_core = DARKMONT },
    { "novalake", NULL, 0x12, 0x01, 0, PANTHER_COVE, NO_ERA, 4, 1, 3300, .small_core = ARCTIC_WOLF },
    { "intel-unknown", NULL, 6, 0xfe, 0, GNR, NO_ERA, 4, 2, .mhz = 3000 },
};

struct model model_at(uint32_t row)
{
    return models[row];
}

const char *model_vendor(const struct model *model)
{
    return !era_is_amd(model->core) ? "GenuineIntel" : model->family == 0x18 ? "HygonGenuine" : "AuthenticAMD";
}

/* A later row of the same model takes over above the stepping of the row before it. */
static bool find_by_key(const char *key, struct model *model, uint32_t *row)
{
    const char *numbers = strchr(key, '-');
    char *end;
    bool found = false;

    if (!numbers)
        return false;
    const unsigned long family = strtoul(numbers + 1, &end, 10);
    const unsigned long number = *end == '-' ? strtoul(end + 1, &end, 16) : 0;
    const unsigned long stepping = *end == '-' ? strtoul(end + 1, &end, 16) : 0;

    for (uint32_t i = 0; i < ARRAY_SIZE(models) && !*end && stepping < 16; i++) {
        if (text_after(key, model_vendor(&models[i])) != numbers || models[i].family != family ||
            models[i].model != number)
            continue;
        if (found && stepping <= models[*row].stepping)
            break;
        *model = models[i];
        model->stepping = (uint32_t)stepping;
        *row = i;
        found = true;
    }
    return found;
}

bool model_find(const char *name, struct model *model, uint32_t *row)
{
    for (uint32_t i = 0; i < ARRAY_SIZE(models); i++) {
        if (text_equal_any_case(name, models[i].name) ||
            (models[i].alias && text_equal_any_case(name, models[i].alias))) {
            *model = models[i];
            *row = i;
            return true;
        }
    }
    return find_by_key(name, model, row);
}
