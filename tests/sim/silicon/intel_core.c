/* Intel's cores and energy counters. Sources: Linux arch/x86/events/{intel/core.c,rapl.c} and KVM's pmu_intel.c. */
#include "tests/sim/counting.h"
#include "tests/sim/silicon.h"

#define ANY_THREAD BIT(21)
#define IN_TX BIT(32)
#define IN_TX_CHECKPOINTED BIT(33)
#define EQUAL BIT(36)
#define HIDES_FROM_RDPMC BIT(37)
#define SECOND_UMASK MASK(47, 40)
#define METRICS_ENABLE BIT(48)
#define SLOTS (CELL_FIXED + 3)
#define ENERGY_SHIFT 14

static bool has_metrics(enum era era)
{
    return era >= ICL && !era_is_small(era);
}

/* Four off-module response registers, in place of the offcore ones. These designs can also hide a counter from RDPMC.
 */
static bool has_off_module(enum era era)
{
    return era == PANTHER_COVE || era == ARCTIC_WOLF;
}

/* A CPU has the version of its oldest core. */
bool intel_has_version_6(void)
{
    return era_has_wide_selects(sim.model.core) && !sim.model.low_power_core && sim.options->part != PART_VERSION_5;
}

unsigned intel_general_counters(enum era era)
{
    if (era == GRACEMONT)
        return 6;
    if (era == LION_COVE)
        return 10;
    if (sim.model.general_counters)
        return sim.model.general_counters;
    return era <= WSM || (era <= SKL && sim.options->threads == 2) ? 4 : 8;
}

uint64_t intel_fixed_counters(enum era era)
{
    return has_metrics(era) ? 0xf : era >= SKYMONT ? 0x77 : 0x7;
}

static uint64_t all_counters(enum era era)
{
    return low_bits(intel_general_counters(era)) | intel_fixed_counters(era) << 32 |
           (has_metrics(era) ? METRICS_ENABLE : 0);
}

/* The slots counter's nibble also governs PERF_METRICS. */
static uint64_t nibble_of(const uint64_t *cells, unsigned cell)
{
    return cells[CELL_FIXED_CONTROL] >> 4 * ((cell >= CELL_METRIC_SLOTS ? SLOTS : cell) - CELL_FIXED) & 0xf;
}

static bool enabled(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    if (cell < CELL_FIXED)
        return (cells[CELL_SELECT + cell] & ENABLE) && (cells[CELL_GLOBAL] & BIT(cell));
    if (cell >= CELL_METRIC_SLOTS)
        return (cells[CELL_GLOBAL] & METRICS_ENABLE) && enabled(place, SLOTS);
    return (nibble_of(cells, cell) & 3) && (cells[CELL_GLOBAL] & BIT(32 + cell - CELL_FIXED));
}

static int fold_off_module(enum era era, struct event *event)
{
    const uint64_t code = event->code, umask = event->umask;
    const bool has_register = era == ARCTIC_WOLF ? code == 0xb7 : code == 0x2a || code == 0x4f || code == 0xd6;

    if (!has_register || umask > 8 || bit_count(umask) != 1)
        return -1;
    event->umask = 1;
    return (int)lowest_bit(umask);
}

int intel_fold_offcore(enum era era, struct event *event)
{
    const uint64_t first = era >= SPR && !era_is_small(era) ? 0x012a : 0x01b7;
    const uint64_t second = era >= GRACEMONT ? 0x02b7 : era >= SPR ? 0x012b : 0x01bb;
    const uint64_t config = event->code | event->umask << 8;

    if (has_off_module(era))
        return fold_off_module(era, event);
    if (config != first && (config != second || era == NHM))
        return -1;
    event->code = first & 0xff;
    event->umask = first >> 8;
    return config == second;
}

/* On Nehalem and Westmere the threads of a core share the offcore registers. */
static uint64_t offcore_value(struct place place, unsigned index)
{
    if (place.bank->era <= WSM)
        place = place_near_cpu(bank_of_kind(KIND_SHARED), place.owner);
    return place_cells(place)[CELL_OFFCORE + index];
}

static uint64_t latency_or_front_end(const uint64_t *cells, enum era era, const struct event *event)
{
    const uint64_t config = event->code | event->umask << 8;
    const uint64_t latency = era <= WSM ? 0x100b : era >= GRACEMONT ? 0x05d0 : 0x01cd;

    if (era >= CRESTMONT && (config == 0x0127 || config == 0x0227))
        return cells[CELL_SNOOP + (config == 0x0227)];
    if (config == latency)
        return cells[CELL_LATENCY];
    return event->code == 0xc6 || config == 0x40ad || config == 0x04c2 ? cells[CELL_FRONT_END] : 0;
}

static bool select_general(struct place place, unsigned cell, struct selection *selection)
{
    const uint64_t *cells = place_cells(place);
    const uint64_t select = cells[CELL_SELECT + cell];
    const enum era era = place.bank->era;
    struct event *event = &selection->event;

    *event = event_in_select(select);
    event->umask |= (select & SECOND_UMASK) >> 32;
    event->equal = !!(select & EQUAL);
    selection->user = select & BIT(16);
    selection->kernel = select & BIT(17);
    selection->any_thread = select & ANY_THREAD;
    selection->unreliable = cell == 3 && sim.options->tsx_abort && !(cells[CELL_CONFIGURATION] & 1);
    if (!event->code || (select & IN_TX) || ((select & IN_TX_CHECKPOINTED) && cell != 2) ||
        !(intel_counters_for(KIND_CPU, era, event) & BIT(cell)))
        return false;
    if (era == BDW && cell >= 4 && !(selection->user && selection->kernel)) /* as LIKWID reports */
        return false;
    const int offcore = intel_fold_offcore(era, event);

    event->qualifiers[EXTRA] =
        offcore < 0 ? latency_or_front_end(cells, era, event) : offcore_value(place, (unsigned)offcore);
    return offcore < 0 || event->qualifiers[EXTRA];
}

static bool select_any(struct place place, unsigned cell, struct selection *selection)
{
    static const struct event fixed[] = { { .code = 0xc0 },
                                          { .code = 0x3c },
                                          { .umask = 3 },
                                          { .umask = 4 },
                                          { .code = 0x73 },
                                          { .code = 0x9c, .umask = 1 },
                                          { .code = 0xc2, .umask = 2 } };

    if (cell < CELL_FIXED)
        return select_general(place, cell, selection);
    const uint64_t nibble = nibble_of(place_cells(place), cell);

    selection->event = cell >= CELL_METRIC_SLOTS ? (struct event){ .umask = 0x80 + cell - CELL_METRIC_SLOTS }
                                                 : fixed[cell - CELL_FIXED];
    selection->kernel = nibble & 1;
    selection->user = nibble & 2;
    selection->any_thread = nibble & 4;
    return true;
}

static void watchdog(uint64_t *cells, const struct bank *bank, bool on)
{
    cells[CELL_FIXED_CONTROL] = on ? 0xb0 : 0; /* the kernel writes its own copy, whole */
    cells[CELL_GLOBAL] = all_counters(bank->era);
    if (on)
        cells[CELL_FIXED + 1] = WATCHDOG_START;
}

static void store_sign_extended(struct place place, unsigned cell, uint64_t value)
{
    place_cells(place)[cell] = (value & low_bits(32)) | (value & BIT(31) ? MASK(47, 32) : 0);
}

/* Each byte is a share of the slots counter, in 255ths. */
static uint64_t load_metrics(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);
    uint64_t value = 0;

    for (unsigned i = 0; i < METRIC_BYTES && cells[SLOTS]; i++) {
        const uint64_t slots = cells[CELL_METRIC_SLOTS + i];

        value |= (slots >= cells[SLOTS] ? 255 : (slots * 255 + cells[SLOTS] / 2) / cells[SLOTS]) << 8 * i;
    }
    return value ? value : cells[cell];
}

static void store_metrics(struct place place, unsigned cell, uint64_t value)
{
    uint64_t *cells = place_cells(place);

    cells[cell] = value;
    for (unsigned i = 0; i < METRIC_BYTES; i++)
        cells[CELL_METRIC_SLOTS + i] = cells[SLOTS] * (value >> 8 * i & 0xff) / 255;
}

static void store_shared_offcore(struct place place, unsigned cell, uint64_t value)
{
    settle_all();
    place_cells(place)[cell] = value;
}

static void add_extra_registers(struct bank *core, enum era era)
{
    uint64_t offcore = era >= SPR ? 0x3fffffffff : era == ICL ? 0x3fffffbfff : 0x3fffff8fff;

    if (era <= IVB && !sim.model.uncore)
        offcore = 0x3f807f8fff;
    if (era == LION_COVE)
        offcore = 0xfffffffffff;
    if (era >= CRESTMONT)
        offcore = 0xff3ffffffffff;
    if (era == GRACEMONT) /* streaming writes, in Intel's event list */
        offcore |= MASK(47, 46);
    if (has_off_module(era)) {
        bank_add(core, (struct reg){ CELL_OFFCORE, 0x3e0, era == ARCTIC_WOLF ? 0xc0ffffffffffffff : 0x40ffffff0000ffff,
                                     .count = 4 });
    } else if (era >= SNB) {
        bank_add(core, (struct reg){ CELL_OFFCORE, 0x1a6, .valid = offcore | (era >= CRESTMONT ? BIT(63) : 0) });
        bank_add(core, (struct reg){ CELL_OFFCORE + 1, 0x1a7, .valid = offcore });
    }
    bank_add(core, (struct reg){ CELL_PEBS, 0x3f1, .valid = MASK(7, 0) | MASK(35, 32) | BIT(63) });
    bank_add(core, (struct reg){ CELL_LATENCY, 0x3f6, .valid = 0xffff });
    if (era >= SKL && !era_is_small(era))
        bank_add(core, (struct reg){ CELL_FRONT_END, 0x3f7, .valid = era >= SPR ? 0x7fff1f : 0x7fff17 });
    if (era >= CRESTMONT)
        bank_add(core, (struct reg){ CELL_SNOOP, 0x1328, UINT64_MAX, .count = 2 });
    if (sim.options->tsx_abort)
        bank_add(core, (struct reg){ CELL_CONFIGURATION, 0x10f, .valid = 1 });
}

static uint64_t valid_select(enum era era, bool any_thread)
{
    const bool tsx = era >= HSW && !era_is_small(era) && !sim.model.small_core && sim.options->part != PART_NO_TSX;

    return (low_bits(32) & ~ANY_THREAD) | (any_thread ? ANY_THREAD : 0) | (tsx ? MASK(33, 32) : 0) |
           (era_has_wide_selects(era) ? SECOND_UMASK | EQUAL : 0) | (has_off_module(era) ? HIDES_FROM_RDPMC : 0);
}

/* No source says that the older addresses reach the counters that came with version 6, so here they do not. */
static void add_general_counters(struct bank *core, enum era era, uint64_t select)
{
    const bool aliases = intel_has_version_6();
    const unsigned all = intel_general_counters(era), old = aliases ? 8 : all;

    if (aliases) {
        bank_add(core, (struct reg){ CELL_SELECT, 0x1901, select, all, .step = 4 });
        bank_add(core, (struct reg){ CELL_COUNTER, 0x1900, low_bits(48), all, .step = 4, .width = 48 });
    }
    bank_add(core, (struct reg){ CELL_SELECT, 0x186, select, old, .alias = aliases });
    bank_add(core, (struct reg){ CELL_COUNTER, 0xc1, UINT64_MAX, old, .width = 48, .alias = aliases,
                                 .store = store_sign_extended });
    if (era >= SNB)
        bank_add(core, (struct reg){ CELL_COUNTER, 0x4c1, low_bits(48), old, .alias = true });
}

static void add_fixed_counters(struct bank *core, enum era era, bool any_thread)
{
    const bool aliases = intel_has_version_6();
    const uint64_t fixed = intel_fixed_counters(era);
    const unsigned low = bit_count(fixed & 0xf), step = aliases ? 4 : 1;
    const uint64_t first = aliases ? 0x1980 : 0x309;
    uint64_t control = 0;

    bank_add(core, (struct reg){ CELL_FIXED, first, low_bits(48), low, step, .width = 48 });
    if (fixed >> 4)
        bank_add(core, (struct reg){ CELL_FIXED + 4, first + UINT64_C(4) * step, low_bits(48), 3, step, .width = 48 });
    if (aliases)
        bank_add(core, (struct reg){ CELL_FIXED, 0x309, low_bits(48), low, .alias = true });
    for (uint64_t rest = fixed; rest; rest &= rest - 1)
        control |= ((any_thread ? 0xf : 0xb) | (has_off_module(era) ? BIT(33) : 0)) << 4 * lowest_bit(rest);
    bank_add(core, (struct reg){ CELL_FIXED_CONTROL, 0x38d, .valid = control });
}

static void add_counters(struct bank *core, enum era era)
{
    const bool any_thread = era <= SKL && sim.options->part != PART_NO_ANY_THREAD;
    const uint64_t all = all_counters(era);

    add_general_counters(core, era, valid_select(era, any_thread));
    add_fixed_counters(core, era, any_thread);
    bank_add(core, (struct reg){ CELL_STATUS, 0x38e, .valid = 0 });
    bank_add(core, (struct reg){ CELL_GLOBAL, 0x38f, all, .boot = sim.options->global ? all : 0 });
    bank_add(core, (struct reg){ CELL_NONE, 0x390, all | MASK(63, 58) | BIT(55), .store = clear_status });
}

static void build_core(enum era era)
{
    struct bank *core = bank_new(KIND_CPU, PER_CPU, era, 1);
    const unsigned metric_bytes = !has_metrics(era) ? 0 : era == ICL ? 4 : 8;
    const bool says_metrics = metric_bytes && !sim.model.small_core; /* a hybrid's big cores leave the bit clear */

    core->enabled = enabled;
    core->select = select_any;
    core->watchdog = watchdog;
    add_counters(core, era);
    add_extra_registers(core, era);
    add_clocks(core);
    bank_add(core, (struct reg){ CELL_SMI, 0x34, .width = 32 });
    if (era >= SKL)
        bank_add(core, (struct reg){ CELL_PPERF, 0x64e, .width = 64 });
    bank_add(core, (struct reg){ CELL_NONE, 0x345, .boot = (era >= SNB ? BIT(13) : 0) | (says_metrics ? BIT(15) : 0) });
    bank_add(core, (struct reg){ CELL_NONE, 0xce,
                                 .boot = (era <= WSM ? sim.model.mhz * 3 / 400 : sim.model.mhz / 100) << 8 });
    if (metric_bytes)
        bank_add(core, (struct reg){ CELL_METRICS, 0x329, low_bits(8 * metric_bytes), .load = load_metrics,
                                     .store = store_metrics });
    for (unsigned i = 0; i < metric_bytes; i++)
        core->widths[CELL_METRIC_SLOTS + i] = 48;
}

static void add_energy(struct bank *package, enum cell cell, uint64_t address, unsigned shift)
{
    bank_add(package, (struct reg){ cell, address, .width = 32, .energy_shift = shift });
}

static void build_energy(enum era era, enum era server)
{
    struct bank *package = bank_new(KIND_SHARED, PER_SOCKET, era, 1);
    const unsigned shift = sim.model.energy_shift ? sim.model.energy_shift : era <= IVB ? 16 : ENERGY_SHIFT;

    bank_add(package, (struct reg){ CELL_NONE, 0x606, .boot = 0xa0003 | shift << 8 });
    bank_add(package, (struct reg){ CELL_NONE, 0x1a2, .boot = 0x640a00 });      /* TjMax is 100 degrees */
    bank_add(package, (struct reg){ CELL_THERMAL, 0x1b1, .boot = 0x88370000 }); /* and the package is 55 below it */
    add_energy(package, CELL_PACKAGE_ENERGY, 0x611, shift);
    if (server <= IVB)
        add_energy(package, CELL_CORE_ENERGY, 0x639, shift);
    else /* real servers read 0 there */
        bank_add(package, (struct reg){ CELL_NONE, .address = 0x639 });
    if (server || (era >= HSW && era <= SKL))
        add_energy(package, CELL_DRAM_ENERGY, 0x619, server >= HSW && server <= ICL ? 16 : shift);
    if (!server)
        add_energy(package, CELL_GRAPHICS_ENERGY, 0x641, shift);
    if (server == SPR || (!server && era >= SKL))
        add_energy(package, CELL_PLATFORM_ENERGY, 0x64d, server ? 0 : shift);
}

void intel_core_build(void)
{
    const enum era era = sim.model.core;

    build_core(era);
    if (sim.model.small_core)
        build_core(sim.model.small_core);
    if (sim.model.low_power_core)
        build_core(sim.model.low_power_core);
    if (era >= SNB)
        build_energy(era, sim.model.uncore);
    else
        bank_add(bank_new(KIND_SHARED, PER_CORE, era, 1),
                 (struct reg){ CELL_OFFCORE, 0x1a6, 0xffff, era == NHM ? 1 : 2, .store = store_shared_offcore });
}
