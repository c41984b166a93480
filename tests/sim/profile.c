#include "tests/sim/profile.h"

#include "base/memory.h"
#include "tests/sim/models.h"

#define INTEL_WIDTH 5 /* as in activity.c */
#define CODE(event, umask, cmask) ((uint64_t)(cmask) << 24 | (uint64_t)(event) << 8 | (umask))

/* Intel's events of cycles, from the Sapphire Rapids list. */
enum {
    WAITS_FOR_LOAD = CODE(0xa6, 0x21, 5),
    WAITS_PAST_L1 = CODE(0x47, 0x03, 3),
    WAITS_PAST_L2 = CODE(0x47, 0x05, 5),
    WAITS_PAST_L3 = CODE(0x47, 0x09, 9),
    HAS_LOAD = CODE(0xa3, 0x10, 16),
    STALLS = CODE(0xa3, 0x04, 4),
    ONE_READ_OUT = CODE(0x20, 0x08, 1),
    SOME_READS_OUT = CODE(0x20, 0x08, 4),
    MANY_READS_OUT = CODE(0x20, 0x08, 12),
    WALKS_FOR_LOAD = CODE(0x12, 0x10, 1),
    WAITS_FOR_CODE = CODE(0x80, 0x04, 0),
    WAITS_FOR_CODE_PAST_L2 = CODE(0x20, 0x02, 1),
    DIVIDES = CODE(0xb0, 0x09, 1),
    DIVIDES_FLOATS = CODE(0xb0, 0x01, 1),
    MISPREDICTS = CODE(0xc5, 0x00, 0),
    CLEARS = CODE(0xad, 0x01, 1),
    SCALAR_FLOPS = CODE(0xc7, 0x03, 0),
    FROM_MICROCODE = CODE(0xc2, 0x04, 0)
};

struct rate {
    uint64_t code;
    double per_100_cycles;
};

/* Shares are in percent of the slots; retiring has the rest. */
static const struct profile {
    double frontend, fetch_latency, speculation, mispredicts, backend, memory;
    struct rate intel[8];
} profiles[] = {
    { 4, 2, 2, 1, 78, 70,
      .intel = { { WAITS_FOR_LOAD, 66 },
                 { WAITS_PAST_L1, 64 },
                 { WAITS_PAST_L2, 62 },
                 { WAITS_PAST_L3, 59 },
                 { STALLS, 68 },
                 { ONE_READ_OUT, 92 },
                 { SOME_READS_OUT, 88 },
                 { MANY_READS_OUT, 84 } } },
    { 3, 2, 2, 1, 89, 84,
      .intel = { { WAITS_FOR_LOAD, 85 },
                 { WAITS_PAST_L1, 83 },
                 { WAITS_PAST_L2, 81 },
                 { WAITS_PAST_L3, 77 },
                 { STALLS, 87 },
                 { ONE_READ_OUT, 88 },
                 { SOME_READS_OUT, 9 },
                 { MANY_READS_OUT, 3 } } },
    { 5, 2, 3, 2, 57, 48,
      .intel = { { WAITS_FOR_LOAD, 42 },
                 { WAITS_PAST_L1, 38 },
                 { WAITS_PAST_L2, 2 },
                 { WAITS_PAST_L3, 1 },
                 { STALLS, 44 } } },
    { 5, 3, 3, 2, 66, 58,
      .intel = { { WAITS_FOR_LOAD, 52 },
                 { WAITS_PAST_L1, 6 },
                 { WAITS_PAST_L2, 3 },
                 { WAITS_PAST_L3, 1 },
                 { STALLS, 54 },
                 { HAS_LOAD, 80 },
                 { WALKS_FOR_LOAD, 47 } } },
    { 14, 9, 46, 44, 11, 5, .intel = { { MISPREDICTS, 2.9 }, { CLEARS, 3 } } },
    { 56, 47, 6, 5, 12, 7, .intel = { { WAITS_FOR_CODE, 38 }, { WAITS_FOR_CODE_PAST_L2, 29 } } },
    { 3, 1, 1, 1, 74, 4, .intel = { { DIVIDES, 86 }, { DIVIDES_FLOATS, 84 }, { STALLS, 45 } } },
    { 4, 1, 1, 1, 9, 3, .intel = { { SCALAR_FLOPS, 250 } } },
    { 2, 1, 1, 1, 93, 90,
      .intel = { { WAITS_FOR_LOAD, 91 },
                 { WAITS_PAST_L1, 90 },
                 { WAITS_PAST_L2, 89 },
                 { WAITS_PAST_L3, 86 },
                 { STALLS, 92 },
                 { ONE_READ_OUT, 93 },
                 { MANY_READS_OUT, 2 } } },
    { 2, 1, 1, 1, 37, 4, .intel = { { STALLS, 3 } } },
};

#define HEAVY_SHARE 2

static bool find(const struct rate *rates, size_t count, uint64_t code, double *rate)
{
    for (size_t i = 0; i < count; i++)
        if (rates[i].code && rates[i].code == code) {
            *rate = rates[i].per_100_cycles;
            return true;
        }
    return false;
}

static double retiring_of(const struct profile *profile)
{
    return 100 - profile->frontend - profile->speculation - profile->backend;
}

static bool intel_rate(const struct profile *profile, uint64_t code, double *rate)
{
    const struct rate rates[] = {
        { CODE(0x00, 0x80, 0), INTEL_WIDTH * retiring_of(profile) },
        { CODE(0x00, 0x81, 0), INTEL_WIDTH * profile->speculation },
        { CODE(0x00, 0x82, 0), INTEL_WIDTH * profile->frontend },
        { CODE(0x00, 0x83, 0), INTEL_WIDTH * profile->backend },
        { CODE(0x00, 0x84, 0), INTEL_WIDTH * HEAVY_SHARE },
        { CODE(0x00, 0x85, 0), INTEL_WIDTH * profile->mispredicts },
        { CODE(0x00, 0x86, 0), INTEL_WIDTH * profile->fetch_latency },
        { CODE(0x00, 0x87, 0), INTEL_WIDTH * profile->memory },
        { CODE(0xc0, 0x00, 0), INTEL_WIDTH * (retiring_of(profile) - 1) },
        { FROM_MICROCODE, INTEL_WIDTH },
    };

    return find(profile->intel, ARRAY_SIZE(profile->intel), code, rate) || find(rates, ARRAY_SIZE(rates), code, rate);
}

static bool amd_rate(const struct profile *profile, unsigned width, uint64_t code, double *rate)
{
    const struct rate rates[] = {
        { CODE(0x1a0, 0x01, 0), width * profile->frontend },
        { CODE(0x1a0, 0x01, width), profile->fetch_latency },
        { CODE(0x1a0, 0x1e, 0), width * profile->backend },
        { CODE(0x1a0, 0x60, 0), 0 },
        { CODE(0x0aa, 0x07, 0), width * (retiring_of(profile) + profile->speculation) },
        { CODE(0x0c0, 0x00, 0), width * (retiring_of(profile) - 1) },
        { CODE(0x0c1, 0x00, 0), width * retiring_of(profile) },
        { CODE(0x1c2, 0x00, 0), width * HEAVY_SHARE },
        { CODE(0x0c3, 0x00, 0), profile->mispredicts / 15 },
        { CODE(0x0d6, 0x02, 0), profile->backend },
        { CODE(0x0d6, 0xa2, 0), profile->memory },
    };

    return find(rates, ARRAY_SIZE(rates), code, rate);
}

bool profile_rate(uint64_t profile, const struct bank *bank, const struct event *event, double *rate)
{
    const uint64_t code = CODE(event->code, event->umask, event->cmask);

    if (!profile || bank->kind != KIND_CPU || event->invert)
        return false;
    if (ERA(bank->era) & ERAS(ZEN4, ZEN5))
        return amd_rate(&profiles[profile - 1], bank->era == ZEN4 ? 6 : 8, code, rate);
    return (ERA(bank->era) & ERAS(SPR, GNR)) && intel_rate(&profiles[profile - 1], code, rate);
}
