/* Bits of MSR 0x1a4. Sources: Linux's resctrl and LIKWID for bits 0-3; CoreFreq for the rest. */
#include "arch/intel/intel.h"
#include "arch/pmu/prefetch.h"

#define ONE_SOURCE "the switches of this core's newer prefetchers are known from CoreFreq alone"
#define SMALL_DOUBT                                                                                                    \
    "the switches of a small core's prefetchers are in part inferred from other cores', and those outside MSR 0x1a4, " \
    "such as the one for streams into the L3, are left as they are"

enum {
    NEHALEM_COUNT = 4,
    GOLDEN_COVE_COUNT = 5
};

/* clang-format off */
#define L2_STREAM "l2-stream", 0, "fetches the lines ahead of a run of L2 requests"
#define L1_STREAM "l1-stream", 2, "fetches the next line after loads at rising addresses"
#define L1_STRIDE "l1-stride", 3, "follows the stride of each load instruction"
#define L1_PAGE "l1-page", 4, "looks up the next page as loads near the end of one"
#define L2_MULTIPATH "l2-multipath", 5, "learns which lines tend to follow each other"
/* clang-format on */

/* Each design adds to the end. */
static const struct prefetcher big[] = {
    { L2_STREAM, NULL },
    { "l2-adjacent", 1, "fetches the other line of an aligned pair", NULL },
    { L1_STREAM, NULL },
    { L1_STRIDE, NULL },
    { L2_MULTIPATH, "the switch of l2-multipath is taken from CoreFreq; LIKWID has it in another bit" },
    { L1_PAGE, ONE_SOURCE },
    { "l3-page", 6, "fetches the pages ahead of a stream into the L3", ONE_SOURCE },
    { "l1-pointers", 7, "follows an array of pointers", ONE_SOURCE },
    { "l2-code", 8, "fetches streams of instructions", ONE_SOURCE },
};

static const struct prefetcher small[] = {
    { L2_STREAM, NULL },      { L1_STREAM, NULL },           { L1_STRIDE, SMALL_DOUBT },
    { L1_PAGE, SMALL_DOUBT }, { L2_MULTIPATH, SMALL_DOUBT },
};

static bool is_like(const struct generation *generation, const struct generation *other)
{
    return generation && (generation == other || is_like(generation->like, other));
}

struct prefetchers intel_prefetchers(const struct machine *machine, struct access *access, const struct cpu *cpu)
{
    const struct generation *generation = machine->generation;

    (void)access;
    if (generation == &intel_unknown)
        return (struct prefetchers){ 0 };
    if (cpu->type > CORE_BIG || is_like(generation, &intel_alderlake_n) || is_like(generation, &intel_sierraforest))
        return (struct prefetchers){ LIST(items, count, small), .of_module = true };
    if (is_like(generation, &intel_meteorlake) || is_like(generation, &intel_arrowlake))
        return (struct prefetchers){ LIST(items, count, big) };
    const bool golden = is_like(generation, &intel_alderlake) || is_like(generation, &intel_sapphirerapids) ||
                        is_like(generation, &intel_emeraldrapids) || is_like(generation, &intel_graniterapids) ||
                        is_like(generation, &intel_diamondrapids);

    return (struct prefetchers){ .items = big, .count = golden ? GOLDEN_COVE_COUNT : NEHALEM_COUNT };
}
