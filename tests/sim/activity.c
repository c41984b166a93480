#include "tests/sim/activity.h"

#include "base/memory.h"
#include "tests/sim/counting.h"
#include "tests/sim/dram.h"
#include "tests/sim/memory_profile.h"
#include "tests/sim/profile.h"
#include "tests/sim/recorded.h"
#include "tests/sim/silicon.h"

#define CYCLES 100000 /* rates are given for this many core cycles */
#define INSTRUCTION_RATE 120000
#define READ_RATE 1500 /* cache lines, a channel */
#define WRITE_RATE 600
#define LINE_BYTES 64
#define FABRIC_CHANNEL_STEP 0x40

enum measure {
    OTHER,
    CLOCK,
    INSTRUCTIONS,
    BRANCHES,
    FLOPS,
    MISSES,
    READ_LINES,
    WRITTEN_LINES,
    LINES,
    READ_HALVES, /* of lines */
    WRITTEN_HALVES,
};

/* A counter sees the sum of the rows whose umask it has, under `care`. */
struct row {
    uint32_t eras;
    enum kind kind;
    uint16_t code, umask, care;
    uint32_t rate;
    enum measure measure;
};

#define AMD ERAS(FAM10H, ZEN5)
#define OLD_AMD ERAS(FAM10H, FAM15H)
#define ZEN ERAS(ZEN1, ZEN5)
#define INTEL ERAS(NHM, ARCTIC_WOLF)
#define ATOM ERAS(GRACEMONT, CRESTMONT)
#define WIDE_ATOM ERAS(SKYMONT, ARCTIC_WOLF)
#define ANY 0, 0
#define WITH(bits) bits, bits
#define ONLY(umask) umask, 0xfff

static const struct row rows[] = {
    { AMD, KIND_CPU, 0x076, ANY, CYCLES, CLOCK },
    { AMD, KIND_CPU, 0x0c0, ANY, INSTRUCTION_RATE, INSTRUCTIONS },
    { AMD, KIND_CPU, 0x0c1, ANY, 140000, INSTRUCTIONS },
    { AMD, KIND_CPU, 0x0c2, ANY, 18000, BRANCHES },
    { AMD, KIND_CPU, 0x0c3, ANY, 360, OTHER },
    { AMD, KIND_CPU, 0x040, ANY, 45000, OTHER },
    { AMD, KIND_CPU, 0x080, ANY, 30000, OTHER },
    { AMD, KIND_CPU, 0x029, WITH(0x01), 30000, OTHER },
    { AMD, KIND_CPU, 0x029, WITH(0x02), 15000, OTHER },
    { AMD, KIND_CPU, 0x041, ANY, 2400, MISSES },
    { ERA(FAM15H), KIND_CPU, 0x042, WITH(0x01), 1800, MISSES },
    { ERAS(FAM10H, ZEN1), KIND_CPU, 0x043, ANY, 1800, MISSES },
    { ERAS(ZEN2, ZEN5), KIND_CPU, 0x043, 0, 0x40, 1800, MISSES }, /* no fill comes from far memory */
    { ERAS(ZEN2, ZEN5), KIND_CPU, 0x043, WITH(0x48), 1800, MISSES },
    { ZEN, KIND_CPU, 0x044, ANY, 2400, MISSES },
    { ZEN, KIND_CPU, 0x060, ANY, 2400, MISSES },
    { ZEN, KIND_CPU, 0x064, WITH(0x08), 800, MISSES },
    { ZEN, KIND_CPU, 0x064, WITH(0x40), 1600, OTHER },
    { OLD_AMD, KIND_CPU, 0x07d, ANY, 2400, MISSES },
    { OLD_AMD, KIND_CPU, 0x07e, ANY, 800, MISSES },
    { ERA(FAM10H), KIND_CPU, 0x003, WITH(0x08), 40000, FLOPS },
    { ERAS(FAM15H, ZEN1), KIND_CPU, 0x003, WITH(0x10), 40000, FLOPS },
    { ERAS(ZEN2, ZEN4), KIND_CPU, 0x003, WITH(0x01), 40000, FLOPS },
    { ERA(ZEN5), KIND_CPU, 0x003, 0x01, 0x61, 40000, FLOPS }, /* of any type, or scalar double */
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x0aa, ANY, 170000, OTHER },
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x1a0, WITH(0x01), 90000, OTHER },
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x1a0, WITH(0x1e), 280000, OTHER },
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x1a0, WITH(0x60), 60000, OTHER },
    { ERA(ZEN5), KIND_CPU, 0x1a0, WITH(0x1e), 200000, OTHER }, /* its two more slots */
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x0d6, ONLY(0x02), 50000, OTHER },
    { ERAS(ZEN4, ZEN5), KIND_CPU, 0x0d6, ONLY(0xa2), 35000, OTHER },

    { OLD_AMD, KIND_NB, 0x4e0, WITH(0x01), 6000, MISSES },
    { OLD_AMD, KIND_NB, 0x4e1, WITH(0x01), 2 * READ_RATE, MISSES },
    { OLD_AMD, KIND_NB, 0x0e0, WITH(0x01), READ_RATE + WRITE_RATE, LINES },
    { OLD_AMD, KIND_NB, 0x0e0, WITH(0x08), READ_RATE + WRITE_RATE, OTHER },
    { OLD_AMD, KIND_NB, 0x1f0, WITH(0x02), 2 * READ_RATE, READ_LINES },
    { OLD_AMD, KIND_NB, 0x1f0, WITH(0x01), 2 * WRITE_RATE, WRITTEN_LINES },
    { ZEN, KIND_L3, 0x04, WITH(0x01), 4000, MISSES },
    { ZEN, KIND_L3, 0x04, WITH(0x02), 8000, OTHER },
    { ZEN, KIND_L3, 0x01, ANY, 12000, MISSES },
    { ZEN, KIND_L3, 0x06, ANY, 4000, MISSES },
    { ZEN, KIND_L3, 0x90, ANY, 70000, OTHER },
    { ZEN, KIND_L3, 0x9a, ANY, 4000, OTHER },
    { ZEN, KIND_L3, 0xac, ANY, 1100, OTHER },
    { ZEN, KIND_L3, 0xad, ANY, 100, OTHER },
    { ERAS(ZEN1, ZEN3), KIND_DF, 0x007, ONLY(0x38), READ_RATE + WRITE_RATE, LINES },
    { ERAS(ZEN4, ZEN5), KIND_DF, 0x01f, 0x7fe, 0x7ff, READ_RATE, READ_LINES }, /* all of it is local */
    { ERAS(ZEN4, ZEN5), KIND_DF, 0x01f, WITH(0x7ff), WRITE_RATE, WRITTEN_LINES },
    { ZEN, KIND_UMC, 0x0a, 0, 2, READ_RATE, READ_LINES },
    { ZEN, KIND_UMC, 0x0a, 0, 1, WRITE_RATE, WRITTEN_LINES },
    { ZEN, KIND_UMC, 0x14, ANY, 8 * (READ_RATE + WRITE_RATE), OTHER },

    { INTEL, KIND_CPU, 0x3c, ONLY(0), CYCLES, CLOCK },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0xec, ONLY(0x02), CYCLES, CLOCK }, /* the thread's share of the core's */
    { INTEL, KIND_CPU, 0xc0, 0, 0xfe, INSTRUCTION_RATE, INSTRUCTIONS },     /* none is a NOP, a string or fused */
    { INTEL, KIND_CPU, 0xc4, 0, 0xfb, 18000, BRANCHES },
    { INTEL, KIND_CPU, 0xc4, WITH(0x01), 12000, OTHER },
    { INTEL, KIND_CPU, 0xc5, ANY, 360, OTHER },
    { INTEL, KIND_CPU, 0x2e, WITH(0x41), 500, MISSES },
    { INTEL, KIND_CPU, 0x2e, WITH(0x4f), 500, OTHER },
    { INTEL, KIND_CPU, 0x51, ANY, 2400, MISSES },
    { ERAS(NHM, ICL), KIND_CPU, 0xf1, ANY, 1000, MISSES },
    { ERAS(SPR, PANTHER_COVE), KIND_CPU, 0x25, ANY, 1000, MISSES },
    { ERAS(SNB, ARCTIC_WOLF), KIND_CPU, 0xd0, WITH(0x81), 30000, OTHER },
    { ERAS(SNB, ARCTIC_WOLF), KIND_CPU, 0xd0, WITH(0x82), 15000, OTHER },
    { ERAS(SNB, PANTHER_COVE), KIND_CPU, 0xd3, WITH(0x01), 20, OTHER }, /* no load comes from remote memory */
    { ERA(GRACEMONT), KIND_CPU, 0x24, ONLY(0), 2400, MISSES },
    { ERA(GRACEMONT), KIND_CPU, 0x24, WITH(0x01), 1000, MISSES },
    { ERAS(NHM, WSM), KIND_CPU, 0x10, WITH(0x20), 40000, FLOPS },
    { ERAS(SNB, IVB), KIND_CPU, 0x10, WITH(0x80), 40000, FLOPS },
    { ERAS(BDW, PANTHER_COVE), KIND_CPU, 0xc7, WITH(0x01), 40000, FLOPS },
    { ERAS(CRESTMONT, DARKMONT), KIND_CPU, 0xc8, WITH(0x01), 40000, FLOPS },
    { ERAS(NHM, ICL), KIND_CPU, 0x0e, ONLY(0x01), 135000, OTHER },
    { ERAS(NHM, GRACEMONT), KIND_CPU, 0xc2, ANY, 125000, OTHER },
    { ERAS(SNB, PANTHER_COVE), KIND_CPU, 0x9c, ANY, 25000, OTHER },
    { ATOM, KIND_CPU, 0x71, ONLY(0), 90000, OTHER },
    { ATOM, KIND_CPU, 0x72, ONLY(0), 125000, OTHER },
    { ATOM, KIND_CPU, 0x73, ONLY(0), 35000, OTHER },
    { ATOM, KIND_CPU, 0x74, ONLY(0), 250000, OTHER },
    { ERA(CRESTMONT), KIND_CPU, 0x74, ONLY(0), CYCLES, OTHER }, /* its sixth slot */
    { WIDE_ATOM, KIND_CPU, 0x9c, ONLY(0x01), 90000, OTHER },
    { WIDE_ATOM, KIND_CPU, 0xc2, ONLY(0x02), 125000, OTHER },
    { WIDE_ATOM, KIND_CPU, 0x73, ONLY(0), 35000, OTHER },
    { WIDE_ATOM, KIND_CPU, 0xa4, ONLY(0x02), 550000, OTHER },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x04), 5 * CYCLES, CLOCK },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0xa4, ONLY(0x01), 5 * CYCLES, CLOCK },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x80), 125000, OTHER },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x81), 35000, OTHER },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x82), 90000, OTHER },
    { ERAS(ICL, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x83), 250000, OTHER },
    { ERAS(SPR, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x84), 10000, OTHER },
    { ERAS(SPR, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x85), 30000, OTHER },
    { ERAS(SPR, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x86), 50000, OTHER },
    { ERAS(SPR, PANTHER_COVE), KIND_CPU, 0x00, ONLY(0x87), 170000, OTHER },

    { INTEL, KIND_UNCORE, 0x2c, WITH(0x07), 3 * READ_RATE, READ_LINES },
    { INTEL, KIND_UNCORE, 0x2f, WITH(0x07), 3 * WRITE_RATE, WRITTEN_LINES },
    { INTEL, KIND_UNCORE, 0x20, WITH(0x10), 3 * READ_RATE, READ_LINES }, /* the home agents' requests: all local */
    { INTEL, KIND_UNCORE, 0x20, WITH(0x20), 3 * WRITE_RATE, WRITTEN_LINES },
    { INTEL, KIND_HA, 0x01, WITH(0x01), 4 * READ_RATE, READ_LINES },
    { INTEL, KIND_HA, 0x01, WITH(0x04), 4 * WRITE_RATE, WRITTEN_LINES },
    { ERAS(SKL, GNR), KIND_CHA, 0x50, WITH(0x01), READ_RATE, READ_LINES },
    { ERAS(SKL, GNR), KIND_CHA, 0x50, WITH(0x04), WRITE_RATE, WRITTEN_LINES },
    { ERAS(SNB, ICL), KIND_IMC, 0x04, WITH(0x01), READ_RATE, READ_LINES },
    { ERAS(SNB, SKL), KIND_IMC, 0x04, WITH(0x04), WRITE_RATE, WRITTEN_LINES },
    { ERA(ICL), KIND_IMC, 0x04, WITH(0x10), WRITE_RATE, WRITTEN_LINES },
    { ERAS(SPR, GNR), KIND_IMC, 0x05, WITH(0xc1), READ_RATE, READ_LINES },
    { ERAS(SPR, GNR), KIND_IMC, 0x05, WITH(0xd0), WRITE_RATE, WRITTEN_LINES },
    { ERA(GNR), KIND_IMC, 0x06, WITH(0xc1), READ_RATE, OTHER },
    { ERA(GNR), KIND_IMC, 0x06, WITH(0xd0), WRITE_RATE, OTHER },
    { INTEL, KIND_MC_TOTALS, 0x01, ANY, READ_RATE, READ_LINES },
    { INTEL, KIND_MC_TOTALS, 0x02, ANY, WRITE_RATE, WRITTEN_LINES },
    { INTEL, KIND_MC_TOTALS, 0x03, ANY, READ_RATE + WRITE_RATE, OTHER },
    { INTEL, KIND_MC, 0x22, ANY, READ_RATE, READ_LINES },
    { INTEL, KIND_MC, 0x23, ANY, WRITE_RATE, WRITTEN_LINES },
    { INTEL, KIND_MC, 0x3a, ANY, 2 * READ_RATE, READ_HALVES },
    { INTEL, KIND_MC, 0x3b, ANY, 2 * WRITE_RATE, WRITTEN_HALVES },
    { INTEL, KIND_MC, 0x3c, ANY, 2 * (READ_RATE + WRITE_RATE), OTHER },
    { INTEL, KIND_CHA, 0x34, ANY, 2000, MISSES },
    { INTEL, KIND_CHA, 0x35, ANY, 1000, MISSES },
    { INTEL, KIND_CHA, 0x36, ANY, 200000, OTHER },
    { ERAS(SNB, ICL), KIND_CHA, 0x00, ANY, 80000, CLOCK },
    { ERAS(SPR, GNR), KIND_CHA, 0x01, ANY, 80000, CLOCK },
    { ERAS(SNB, ICL), KIND_PCU, 0x00, ANY, 30000, CLOCK },
    { ERAS(SPR, GNR), KIND_PCU, 0x01, ANY, 30000, CLOCK },
    { ERAS(SNB, BDW), KIND_UPI, 0x14, ANY, 36000, CLOCK },
    { ERAS(SKL, GNR), KIND_UPI, 0x01, ANY, 50000, CLOCK },
    { INTEL, KIND_MC, 0x01, ANY, 40000, CLOCK },
    { ERAS(SPR, GNR), KIND_HBM, 0x01, ANY, 40000, CLOCK },
    { ERAS(SNB, BDW), KIND_HA, 0x00, ANY, 80000, CLOCK },
    { ERAS(SKL, ICL), KIND_M2M, 0x00, ANY, 80000, CLOCK },
    { ERAS(SPR, GNR), KIND_M2M, 0x01, ANY, 80000, CLOCK },
    { ERAS(SKL, GNR), KIND_IIO, 0x01, ANY, 40000, CLOCK },
};

static bool quiet;

void activity_start(void)
{
    quiet = false;
}

static uint64_t per_second(uint64_t rate)
{
    return (tsc_hz() + tsc_hz() / 8) / CYCLES * rate; /* the cores run an eighth above the TSC */
}

static bool channel_is_live(uint32_t channel)
{
    return !cpuset_has(&sim.options->missing, channel) && !cpuset_has(&sim.options->phantom, channel);
}

/* The fabric has an event for each memory channel; a row names the first. */
static uint32_t codes_of(const struct row *row)
{
    return row->kind == KIND_DF ? sim.model.channels : 1;
}

static bool applies(const struct row *row, const struct bank *bank)
{
    return row->kind == bank->kind && (row->eras & ERA(bank->era));
}

static uint64_t free_running_rate(struct place place, uint64_t cell)
{
    const uint64_t cores = scope_count(PER_CORE) / scope_count(PER_SOCKET);
    const unsigned shift = bank_reg(place.bank, (unsigned)cell)->energy_shift;
    uint64_t rate;

    /* A dump has a core's power when idle, and selftest keeps the core busy. */
    if (recorded_rate(place, (unsigned)cell, &rate) && !(quiet && rate && cell == CELL_CORE_ENERGY))
        return rate;
    switch (cell) {
    case CELL_APERF:
        return per_second(CYCLES);
    case CELL_PPERF:
        return per_second(CYCLES) / 4 * 3;
    case CELL_MPERF:
        return tsc_hz();
    case CELL_IRPERF:
        return quiet ? 0 : per_second(INSTRUCTION_RATE);
    case CELL_PACKAGE_ENERGY:
        return (40 + 2 * cores) << shift;
    case CELL_CORE_ENERGY:
        return (place.bank->scope == PER_CORE ? 2 : 2 * cores) << shift;
    case CELL_DRAM_ENERGY:
        return UINT64_C(15) << shift;
    case CELL_GRAPHICS_ENERGY:
        return UINT64_C(1) << shift;
    case CELL_PLATFORM_ENERGY:
        return (90 + 2 * cores) << shift;
    default:
        return 0;
    }
}

/* Each bit of the umask adds a little, so a subset never counts more than its superset. */
static uint64_t unlisted_rate(const struct event *event)
{
    uint64_t rate = event->umask ? 0 : 20 + event->code % 50;

    for (unsigned bit = 0; bit < 8; bit++)
        if (event->umask & BIT(bit))
            rate += 5 + (event->code * 7 + bit) % 20;
    return rate;
}

/* The fabric's ports beyond memory, from Linux's tables and PerfSpect. One direction has umask bit 0 set, and is the
 * quieter. Bits 10 and 11 choose this socket's and the others' share. */
static const struct port_row {
    enum era era;
    uint16_t first_code, count;
    uint32_t rate;
} port_rows[] = {
    { ZEN4, 0x81f, 4, 40 }, { ZEN4, 0xb5f, 8, 80 },                          /* I/O and links */
    { ZEN5, 0x81f, 8, 40 }, { ZEN5, 0xd5f, 6, 80 }, { ZEN5, 0x31f, 4, 120 }, /* and CXL memory */
};

static bool port_rate(const struct bank *bank, const struct event *event, uint64_t *rate)
{
    for (const struct port_row *row = port_rows; row < port_rows + ARRAY_SIZE(port_rows); row++) {
        const uint64_t offset = event->code - row->first_code;

        if (bank->kind != KIND_DF || bank->era != row->era || offset % FABRIC_CHANNEL_STEP ||
            offset / FABRIC_CHANNEL_STEP >= row->count)
            continue;
        *rate = ((event->umask & BIT(10) ? row->rate : 0) + (event->umask & BIT(11) ? row->rate / 4 : 0)) >>
                (event->umask & 1);
        return true;
    }
    return false;
}

static uint64_t event_rate(const struct bank *bank, const struct event *event)
{
    const uint64_t config = event->code | event->umask << 8;
    const bool core = bank->kind == KIND_CPU;
    bool listed = false;
    uint64_t rate = 0;

    if (core && (era_is_amd(bank->era) ? event->code == 0x120 : config == 0x300))
        return tsc_hz();
    if (core && !era_is_amd(bank->era) && config == 0x13c)
        return bus_hz();
    if (dram_clock_rate(bank, event))
        return dram_clock_rate(bank, event);
    if (!core && !era_is_amd(bank->era) && event->code == 0xff)
        return per_second(bank->kind == KIND_IMC ? 40000 : 80000);
    if (!quiet && port_rate(bank, event, &rate))
        return per_second(rate);
    for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
        const uint64_t channel = (event->code - row->code) / FABRIC_CHANNEL_STEP;

        if ((event->code - row->code) % FABRIC_CHANNEL_STEP || !applies(row, bank) || channel >= codes_of(row))
            continue;
        listed = true;
        if ((event->umask & row->care) == row->umask && (!quiet || row->measure == CLOCK) &&
            (row->kind != KIND_DF || channel_is_live((uint32_t)channel)))
            rate += row->rate;
    }
    return per_second(listed || quiet ? rate : unlisted_rate(event));
}

uint64_t activity_rate(struct place source, const struct selection *selection)
{
    const struct event *event = &selection->event;

    if (sim.options->exact && !quiet)
        return 0;
    if (event->free_cell)
        return free_running_rate(source, event->free_cell);
    uint64_t rate = event_rate(source.bank, event);
    double in_100_cycles;

    if (!quiet)
        memory_profile_rate(sim.options->profile, source.bank, event, &rate);
    if (!quiet && profile_rate(sim.options->profile, source.bank, event, &in_100_cycles)) {
        rate = per_second((uint64_t)(in_100_cycles * CYCLES / 100)) * (event->edge ? 8 : 1);
    } else if (event->cmask) { /* it counts cycles, then */
        const uint64_t cycles = per_second(CYCLES);
        const uint64_t reaching = (rate < cycles ? rate : cycles) / (event->cmask + 1);

        rate = event->invert ? cycles - reaching : reaching;
    }
    if (event->edge || selection->narrowed)
        rate /= 8;
    return (selection->user ? rate - rate / 20 : 0) + (selection->kernel ? rate / 20 : 0);
}

static uint64_t amount_of(enum measure measure, const struct host_work *work)
{
    const uint64_t amounts[] = {
        [INSTRUCTIONS] = work->instructions,
        [BRANCHES] = work->branches,
        [FLOPS] = work->double_flops,
        [MISSES] = work->cache_misses,
        [READ_LINES] = work->dram_read_bytes / LINE_BYTES,
        [WRITTEN_LINES] = work->dram_write_bytes / LINE_BYTES,
        [READ_HALVES] = 2 * work->dram_read_bytes / LINE_BYTES,
        [WRITTEN_HALVES] = 2 * work->dram_write_bytes / LINE_BYTES,
        [LINES] = (work->dram_read_bytes + work->dram_write_bytes) / LINE_BYTES,
    };

    return amounts[measure];
}

static bool takes_a_share(const struct row *row, struct place place, uint32_t channel)
{
    return place_exists(place) && !place_is_dead(place) && (row->kind != KIND_DF || channel_is_live(channel));
}

/* Spreads it evenly over the boxes, or the fabric's channels, beside the CPU. */
static void report_row(const struct row *row, struct place place, uint64_t amount)
{
    const uint32_t codes = codes_of(row);
    const uint32_t targets = place.bank->boxes * codes;
    uint32_t shares = 0;

    for (uint32_t i = 0; i < targets; i++) {
        place.box = i / codes;
        shares += takes_a_share(row, place, i);
    }
    for (uint32_t i = 0; i < targets && shares; i++) {
        const struct happening what = { .event = { row->code + i % codes * FABRIC_CHANNEL_STEP, .umask = row->umask },
                                        .ignored_umask = ~(uint64_t)row->care };
        const uint64_t share = amount / shares;

        place.box = i / codes;
        if (takes_a_share(row, place, i)) {
            inject(place, &what, share);
            amount -= share;
            shares--;
        }
    }
}

void activity_report(uint32_t cpu, const struct host_work *work)
{
    const struct happening retired = { .event.free_cell = CELL_IRPERF };
    const struct bank *bank;

    settle_all();
    quiet = true;
    inject(place_of_cpu(cpu), &retired, work->instructions);
    for (size_t i = 0; (bank = bank_at(i)); i++)
        for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
            if (applies(row, bank) && amount_of(row->measure, work))
                report_row(row, place_near_cpu(bank, cpu), amount_of(row->measure, work));
}
