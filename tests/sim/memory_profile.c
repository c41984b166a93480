#include "tests/sim/memory_profile.h"

#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/dram.h"
#include "tests/sim/profile.h"
#include "tests/sim/silicon.h"

#define TRANSFERS_IN_LINE 8
#define TIMED_READS 1e6 /* a second, in each L3 or slice */
#define SLICE_GHZ 2
#define REMOTE_NS 90 /* more than a local read takes */

/* The last row is for the programs that stay in the caches. */
static const struct demand {
    const char *profile;
    double used, remote;   /* shares of the peak, and of the loads */
    double local_ns;       /* that a read takes */
    double waiting;        /* loads at a time, on each CPU */
    double flops_in_cycle; /* on each CPU, in double precision */
} demands[] = {
    { "dram-bandwidth", 0.8, 0.04, 190, 4, 0.4 }, { "dram-latency", 0.06, 0.02, 105, 0.9, 0.01 },
    { "dram-remote", 0.05, 0.7, 105, 0.9, 0.01 }, { "fma", 0.04, 0.02, 100, 0.02, 7 },
    { NULL, 0.005, 0.02, 100, 0.01, 0.4 },
};

static const struct demand *demand_of(uint64_t profile)
{
    static const char *const names[] = { "normal", PROFILE_NAMES };
    const struct demand *demand = demands;

    while (demand->profile && !text_equal(demand->profile, names[profile]))
        demand++;
    return demand;
}

static double mean_ns(const struct demand *demand)
{
    return demand->local_ns + demand->remote * REMOTE_NS;
}

/* The sum of the two kinds that a umask selects. */
static double pick(uint64_t umask, uint64_t first_bit, double first, uint64_t second_bit, double second)
{
    return (umask & first_bit ? first : 0) + (umask & second_bit ? second : 0);
}

/* Each of these returns a negative number for an event that it has no rate for. */

static double core_rate(const struct demand *demand, bool is_amd, const struct event *event)
{
    const double loads = demand->waiting / mean_ns(demand) * 1e9, far = loads * demand->remote;
    const double flops = demand->flops_in_cycle * (double)tsc_hz() * 9 / 8;

    if (event->code == (is_amd ? 0x43 : 0xd3))
        return pick(event->umask, is_amd ? 0x08 : 0x01, loads - far, is_amd ? 0x40 : 0x02, far);
    if (is_amd)
        return event->code == 0x03 && !(event->umask & 0x40) ? flops : -1;
    if (event->code != 0xc7 || !demand->profile)
        return -1;
    return event->umask & 0x40 ? flops / 8 : 0;
}

static double l3_rate(const struct demand *demand, const struct event *event)
{
    const double far = TIMED_READS * demand->remote, near = TIMED_READS - far;

    if (event->code == 0xac)
        return pick(event->umask, 1, near * demand->local_ns, 2, far * (demand->local_ns + REMOTE_NS)) / 10;
    return event->code == 0xad ? pick(event->umask, 1, near, 2, far) : -1;
}

static double slice_rate(const struct demand *demand, const struct event *event)
{
    if (event->code == 0x01)
        return SLICE_GHZ * 1e9;
    return event->code == 0x35 ? TIMED_READS : event->code == 0x36 ? TIMED_READS * mean_ns(demand) * SLICE_GHZ : -1;
}

/* Two lines are read for each that is written. */
static double channel_rate(const struct demand *demand, const struct bank *bank, const struct event *event)
{
    const double writes = demand->used * (double)dram_transfers_per_second() / TRANSFERS_IN_LINE / 3;
    const unsigned subchannels = bank->era == GNR ? 2 : 1;

    if (bank->kind == KIND_UMC)
        return event->code == 0x0a ? pick(~event->umask, 2, 2 * writes, 1, writes) : -1;
    return event->code - 0x05 < subchannels ? pick(event->umask, 0x01, 2 * writes, 0x10, writes) / subchannels : -1;
}

void memory_profile_rate(uint64_t profile, const struct bank *bank, const struct event *event, uint64_t *rate)
{
    if (!profile || event->cmask || !(ERA(bank->era) & (ERAS(ZEN4, ZEN5) | ERAS(SPR, GNR))))
        return;
    const struct demand *demand = demand_of(profile);
    const double found = bank->kind == KIND_CPU   ? core_rate(demand, era_is_amd(bank->era), event)
                         : bank->kind == KIND_L3  ? l3_rate(demand, event)
                         : bank->kind == KIND_CHA ? slice_rate(demand, event)
                         : bank->kind == KIND_UMC || bank->kind == KIND_IMC ? channel_rate(demand, bank, event)
                                                                            : -1;

    if (found >= 0)
        *rate = (uint64_t)found;
}
