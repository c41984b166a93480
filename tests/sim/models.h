/* The processors that can be simulated. */
#ifndef TESTS_SIM_MODELS_H
#define TESTS_SIM_MODELS_H

#include <stdbool.h>
#include <stdint.h>

/* A design of core or uncore. Each vendor's big cores are in order of age, and so are Intel's small ones. */
enum era {
    NO_ERA,
    FAM10H,
    FAM15H,
    ZEN1,
    ZEN2,
    ZEN3,
    ZEN4,
    ZEN5,
    NHM,
    WSM,
    SNB,
    IVB,
    HSW,
    BDW,
    SKL,
    ICL,
    SPR,
    GNR,
    LION_COVE,    /* and Cougar Cove */
    PANTHER_COVE, /* and Coyote Cove */
    GRACEMONT,
    CRESTMONT,
    SKYMONT,
    DARKMONT,
    ARCTIC_WOLF,
};

/* A set of eras. */
#define ERA(era) (UINT32_C(1) << (era))
#define ERAS(first, last) (2 * ERA(last) - ERA(first))

struct model {
    const char *name, *alias;
    uint32_t family, model, stepping;
    enum era core, uncore; /* the EX parts, and clients from Sandy Bridge on, have no server uncore */
    uint32_t cores, threads;
    uint32_t mhz;      /* of the TSC */
    uint32_t channels; /* of memory, a node */
    uint32_t links;    /* QPI or UPI */
    uint32_t nodes;    /* a socket; 0 is 1 */
    uint32_t l3_cores; /* where a node's cores decide how many L3s it has */
    enum era small_core;
    bool has_hbm;
    enum era low_power_core; /* a second small design, whose cores come last */

    /* What a dump may say of its machine; 0 leaves it to the above. */
    uint64_t tsc_hz;
    uint32_t general_counters, fabric_counters, energy_shift;
};

/* By name, or as perf writes a CPU: GenuineIntel-6-55-4. */
bool model_find(const char *name, struct model *model, uint32_t *row);
struct model model_at(uint32_t row);

/* As CPUID spells it. */
const char *model_vendor(const struct model *model);

static inline bool era_is_small(enum era era)
{
    return era >= GRACEMONT;
}

/* Whether its selects have a second umask and the equal flag. */
static inline bool era_has_wide_selects(enum era era)
{
    return ERA(era) & (ERAS(LION_COVE, PANTHER_COVE) | ERAS(SKYMONT, ARCTIC_WOLF));
}

static inline bool era_is_amd(enum era era)
{
    return era <= ZEN5;
}

#endif
