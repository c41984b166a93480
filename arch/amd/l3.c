/* The counters of Zen's L3, one set for each core complex. Source: Linux arch/x86/events/amd/uncore.c. */
#include "arch/amd/amd.h"
#include "arch/amd/features.h"

#define ZEN1_SLICES MASK(51, 48)
#define ZEN1_THREADS MASK(63, 56)

static const struct field zen1_fields[] = {
    { .name = "event", .parts = { BITS(7, 0) } },
    { .name = "umask", .parts = { BITS(15, 8) } },
    { .name = "slicemask", .parts = { BITS(51, 48) } },
    { .name = "threadmask", .parts = { BITS(63, 56) } },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
};

static void zen1_complete(struct encoding *encoding)
{
    if (!(encoding->control & ZEN1_SLICES))
        encoding->control |= ZEN1_SLICES;
    if (!(encoding->control & ZEN1_THREADS))
        encoding->control |= ZEN1_THREADS;
}

#define ZEN3_CORE_ID MASK(45, 42)
#define ZEN3_ALL_SLICES BIT(46)
#define ZEN3_ALL_CORES BIT(47)
#define ZEN3_SLICE_ID MASK(50, 48)
#define ZEN3_THREADS MASK(57, 56)

/* clang-format off */
#define ZEN3_FIELDS(highest_core_bit)                                                                                  \
    { { .name = "event", .parts = { BITS(7, 0) } },                                                                    \
      { .name = "umask", .parts = { BITS(15, 8) } },                                                                   \
      { .name = "coreid", .parts = { BITS(highest_core_bit, 42) } },                                                   \
      { .name = "enallcores", .parts = { BITS(47, 47) } },                                                             \
      { .name = "enallslices", .parts = { BITS(46, 46) } },                                                            \
      { .name = "sliceid", .parts = { BITS(50, 48) } },                                                                \
      { .name = "threadmask", .parts = { BITS(57, 56) } },                                                             \
      { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE } }
/* clang-format on */

static const struct field zen3_fields[] = ZEN3_FIELDS(44);

/* Dense Turin has sixteen cores to an L3. Linux's format has three bits for them; PmcReader and dynolog have four. */
static const struct field zen5_fields[] = ZEN3_FIELDS(45);

/* With a threadmask every field is taken literally, as in perf. Without one perf drops coreid and sliceid; here they
 * are kept, since counting every core when one was named would be a wrong number. */
static void zen3_complete(struct encoding *encoding)
{
    if (encoding->control & ZEN3_THREADS)
        return;
    encoding->control |= ZEN3_THREADS | (encoding->control & ZEN3_CORE_ID ? 0 : ZEN3_ALL_CORES) |
                         (encoding->control & ZEN3_SLICE_ID ? 0 : ZEN3_ALL_SLICES);
}

static uint32_t l3_rdpmc_index(unsigned counter)
{
    return 10 + counter;
}

#define L3_UNIT                                                                                                        \
    .name = "l3", .perf_name = "amd_l3", .title = "L3 cache", .space = SPACE_MSR, .scope = SCOPE_L3,                   \
    .control = { 0xc0010230, 2 }, .counter = { 0xc0010231, 2 }, .max_counters = 6, .width = 48,                        \
    .greatest_rate = CORE_RATE, .rdpmc_index = l3_rdpmc_index

const struct unit zen1_l3 = { L3_UNIT, LIST(fields, field_count, zen1_fields), .complete = zen1_complete };
const struct unit zen3_l3 = { L3_UNIT, LIST(fields, field_count, zen3_fields), .complete = zen3_complete };
const struct unit zen5_l3 = { L3_UNIT, LIST(fields, field_count, zen5_fields), .complete = zen3_complete };

bool amd_probe_l3(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset first = pmu_first_cpus(machine, pmu);

    if (!amd_has(machine, access, HAS_L3_COUNTERS))
        return amd_unannounced(machine, pmu, why);
    CPUSET_FOR_EACH (id, &first) {
        pmu_add_instance(pmu, machine_cpu(machine, id)->l3, 0);
    }
    return true;
}
