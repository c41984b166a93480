/* Bits of MSR 0xc0000108. Sources: LIKWID, CoreFreq and PmcReader; CoreFreq alone for the CPUID bit. */
#include "arch/amd/amd.h"
#include "arch/amd/features.h"
#include "arch/pmu/prefetch.h"

enum {
    ZEN3_FAMILY = 0x19,
    FIRST_ZEN3_RYZEN = 0x20
};

static const struct prefetcher prefetchers[] = {
    { "l1-stream", 0, "fetches the lines ahead of a run of loads", NULL },
    { "l1-stride", 1, "follows the stride of each load instruction", NULL },
    { "l1-region", 2, "fetches the lines that an instruction tends to need near its first", NULL },
    { "l2-stream", 3, "fetches the lines ahead of a run of L2 requests", NULL },
    { "l2-up-down", 5, "fetches the line before or after each request", NULL },
};

/* For a machine whose CPUID cannot be asked. */
static bool usually_has_control(const struct machine *machine)
{
    return machine->signature.family >= ZEN3_FAMILY &&
           (machine->generation != &amd_zen3 || machine->signature.model < FIRST_ZEN3_RYZEN);
}

struct prefetchers amd_prefetchers(const struct machine *machine, struct access *access, const struct cpu *cpu)
{
    (void)cpu;
    if (access ? amd_has(machine, access, HAS_PREFETCH_CONTROL) : usually_has_control(machine))
        return (struct prefetchers){ LIST(items, count, prefetchers) };
    return (struct prefetchers){ 0 };
}
