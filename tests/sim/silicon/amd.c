/* AMD's counters. Sources: Linux arch/x86/events/amd/{core,uncore}.c and rapl.c; LIKWID's register tables. */
#include "tests/sim/silicon.h"

#define GUEST_ONLY BIT(40)
#define HOST_ONLY BIT(41)
#define INTERRUPT BIT(20)
#define UMC_ENABLE BIT(31)
#define IRPERF_ENABLE BIT(30)
#define SVM_ENABLE BIT(12)
#define MERGE_EVENT 0xfff
#define FLOP_EVENT 0x003
#define MISSES_IN_FLIGHT 0x05f /* unmerged it is quartered and rounded down, so one miss at a time reads 0 */
#define ENERGY_SHIFT 16

static uint64_t select_of(struct place place, unsigned cell)
{
    return place_cells(place)[CELL_SELECT + cell];
}

static uint64_t wide_code(uint64_t select)
{
    return bits_of(select, 7, 0) | bits_of(select, 35, 32) << 8;
}

bool is_fam10h_northbridge_event(uint64_t code)
{
    return sim.model.core == FAM10H && (code & 0xe0) == 0xe0;
}

static bool core_enabled(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    if (cell == CELL_IRPERF)
        return cells[CELL_CONFIGURATION] & IRPERF_ENABLE;
    return (select_of(place, cell) & ENABLE) && (place.bank->era < ZEN4 || (cells[CELL_GLOBAL] & BIT(cell)));
}

static bool is_merged(struct place place, unsigned cell)
{
    return place.bank->era >= ZEN1 && cell % 2 == 0 && (select_of(place, cell + 1) & ENABLE) &&
           wide_code(select_of(place, cell + 1)) == MERGE_EVENT;
}

static bool core_select(struct place place, unsigned cell, struct selection *selection)
{
    const uint64_t select = select_of(place, cell);
    struct event *event = &selection->event;

    *event = event_in_select(select);
    event->code = wide_code(select);
    selection->node_wide = is_fam10h_northbridge_event(event->code);
    if (!selection->node_wide) {
        selection->user = select & BIT(16);
        selection->kernel = select & BIT(17);
    }
    if ((select & (GUEST_ONLY | HOST_ONLY)) == GUEST_ONLY || event->code == MERGE_EVENT)
        return false;
    if ((select & HOST_ONLY) && !(place_cells(place)[CELL_EFER] & SVM_ENABLE))
        return false;
    if (place.bank->era == FAM15H)
        return fam15h_counters_for(event) & BIT(cell);
    return place.bank->era < ZEN1 || (event->code != FLOP_EVENT && event->code != MISSES_IN_FLIGHT) ||
           (is_merged(place, cell) && core_enabled(place, cell + 1));
}

/* A merged pair keeps bits 63:48 in the odd counter. */
static uint64_t load_core_counter(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    return cells[cell] | (is_merged(place, cell) ? cells[cell + 1] << 48 : 0);
}

static void carry_into_pair(struct place place, unsigned cell, uint64_t wraps)
{
    if (is_merged(place, cell))
        place_cells(place)[cell + 1] = (place_cells(place)[cell + 1] + wraps) & low_bits(16);
}

static bool holds_northbridge_slot(uint64_t select)
{
    return (select & ENABLE) && is_fam10h_northbridge_event(wide_code(select));
}

static void store_fam10h_select(struct place place, unsigned cell, uint64_t value)
{
    place_cells(place)[cell] = value;
    for (uint32_t cpu = 0; cpu < cpu_count() && holds_northbridge_slot(value); cpu++)
        if (cpu != place.owner && scope_of(PER_NODE, cpu) == scope_of(PER_NODE, place.owner) &&
            holds_northbridge_slot(place_cells(place_of_cpu(cpu))[cell]))
            violation("CPUs %u and %u both hold northbridge slot %u", cpu, place.owner, cell - CELL_SELECT);
}

static void set_status(struct place place, unsigned cell, uint64_t value)
{
    (void)cell;
    place_cells(place)[CELL_STATUS] |= value;
}

static void watchdog(uint64_t *cells, const struct bank *bank, bool on)
{
    cells[CELL_SELECT] = 0x130076 | (on ? ENABLE : 0);
    if (on)
        cells[CELL_COUNTER] = WATCHDOG_START;
    if (bank->era >= ZEN4)
        cells[CELL_GLOBAL] = 0x3f;
}

/* Selects and counters that alternate. */
static void add_pairs(struct bank *bank, uint64_t address, unsigned count, uint64_t valid)
{
    bank_add(bank, (struct reg){ CELL_SELECT, address, valid, count, .step = 2 });
    bank_add(bank, (struct reg){ CELL_COUNTER, address + 1, UINT64_MAX, count, 2, 48,
                                 .load = bank->kind == KIND_CPU ? load_core_counter : NULL });
}

/* The TSC runs at P-state 0. Source: Linux tools/power/cpupower/utils/helpers/amd.c. */
static uint64_t fastest_p_state(enum era era)
{
    const uint64_t mhz = sim.model.mhz;

    return BIT(63) | (era <= FAM15H ? mhz / 100 - 16 : era <= ZEN4 ? mhz / 25 | 8 << 8 : mhz / 5);
}

static void build_core(enum era era)
{
    struct bank *core = bank_new(KIND_CPU, PER_CPU, era, 1);
    const uint64_t erratum_1292 = era == ZEN3 ? BIT(43) : 0;
    const uint64_t valid = MASK(18, 0) | INTERRUPT | MASK(35, 22) | GUEST_ONLY | HOST_ONLY | erratum_1292;
    const bool old = era == FAM10H;

    core->enabled = core_enabled;
    core->select = core_select;
    core->watchdog = watchdog;
    core->carry = carry_into_pair;
    if (!old)
        add_pairs(core, 0xc0010200, 6, valid);
    bank_add(core, (struct reg){ CELL_SELECT, 0xc0010000, valid, 4, .alias = !old,
                                 .store = old ? store_fam10h_select : NULL });
    bank_add(core, (struct reg){ CELL_COUNTER, 0xc0010004, UINT64_MAX, 4, .width = 48, .alias = !old });
    bank_add(core, (struct reg){ CELL_CONFIGURATION, 0xc0010015, low_bits(36),
                                 .boot = BIT(24) | BIT(4) | (era >= ZEN2 ? IRPERF_ENABLE : 0) });
    bank_add(core, (struct reg){ CELL_NONE, 0xc0010064, .boot = fastest_p_state(era) });
    bank_add(core, (struct reg){ CELL_EFER, 0xc0000080, low_bits(22), .boot = 0xd01 }); /* as without KVM */
    add_clocks(core);
    if (era >= ZEN1) {
        bank_add(core, (struct reg){ CELL_MPERF, 0xc00000e7, .alias = true });
        bank_add(core, (struct reg){ CELL_APERF, 0xc00000e8, .alias = true });
        bank_add(core, (struct reg){ CELL_IRPERF, 0xc00000e9, UINT64_MAX, .width = 64 });
    }
    if (era >= ZEN4) {
        bank_add(core, (struct reg){ CELL_STATUS, 0xc0000300, .valid = 0 });
        bank_add(core, (struct reg){ CELL_GLOBAL, 0xc0000301, 0x3f, .boot = sim.options->global ? 0x3f : 0 });
        /* Linux's interrupt handler writes ones to every bit. */
        bank_add(core, (struct reg){ CELL_NONE, 0xc0000302, UINT64_MAX, .store = clear_status });
        bank_add(core, (struct reg){ CELL_NONE, 0xc0000303, 0x3f, .store = set_status });
    }
}

static bool uncore_enabled(struct place place, unsigned cell)
{
    return select_of(place, cell) & (place.bank->kind == KIND_UMC ? UMC_ENABLE : ENABLE);
}

static bool fabric_select(struct place place, unsigned cell, struct selection *selection)
{
    const uint64_t select = select_of(place, cell);

    /* No generation accepts both the wide fields of Zen 4 and bits 60:59. */
    selection->event.code = bits_of(select, 7, 0) | bits_of(select, 37, 32) << 8 | bits_of(select, 60, 59) << 12;
    selection->event.umask = bits_of(select, 15, 8) | bits_of(select, 27, 24) << 8;
    return true;
}

static uint64_t load_node_id(struct place place, unsigned cell)
{
    (void)cell;
    return place.owner % 8 | (sim.model.nodes - 1) << 3;
}

static void build_fabric(enum era era)
{
    struct bank *fabric = bank_new(era >= ZEN1 ? KIND_DF : KIND_NB, PER_NODE, era, 1);
    const uint64_t common = MASK(15, 0) | INTERRUPT | ENABLE | MASK(35, 32);

    fabric->enabled = uncore_enabled;
    fabric->select = fabric_select;
    if (era >= ZEN4)
        add_pairs(fabric, 0xc0010240, sim.model.fabric_counters ? sim.model.fabric_counters : 16,
                  common | MASK(27, 24) | MASK(37, 36));
    else if (era >= FAM15H)
        add_pairs(fabric, 0xc0010240, 4, common | (era >= ZEN1 ? MASK(60, 59) : 0));
    if (era < ZEN1 && sim.model.nodes)
        bank_add(fabric, (struct reg){ CELL_NONE, 0xc001100c, .load = load_node_id });
}

static bool l3_select(struct place place, unsigned cell, struct selection *selection)
{
    const uint64_t select = select_of(place, cell);
    const enum era era = place.bank->era;
    const uint64_t code = bits_of(select, 7, 0);
    const uint64_t sampled_slice = era >= ZEN4 && (code == 0xac || code == 0xad) ? MASK(49, 48) : 0;
    const uint64_t whole = era >= ZEN3 ? MASK(57, 56) | MASK(47, 46) | sampled_slice : MASK(63, 56) | MASK(51, 48);

    selection->event = (struct event){ code, bits_of(select, 15, 8), .qualifiers[EXTRA] = select & MASK(63, 32) };
    selection->narrowed = (select & whole) != whole;
    return select & MASK(63, 56);
}

static void build_l3(enum era era)
{
    struct bank *l3 = bank_new(KIND_L3, PER_L3, era, 1);
    const uint64_t masks =
        era >= ZEN3 ? MASK(57, 56) | MASK(50, 46) | MASK(era >= ZEN5 ? 45 : 44, 42) : MASK(63, 56) | MASK(51, 48);

    l3->enabled = uncore_enabled;
    l3->select = l3_select;
    add_pairs(l3, 0xc0010230, 6, MASK(15, 0) | ENABLE | masks);
}

static bool umc_select(struct place place, unsigned cell, struct selection *selection)
{
    selection->event.code = bits_of(select_of(place, cell), 7, 0);
    selection->event.umask = bits_of(select_of(place, cell), 9, 8);
    return true;
}

static void build_umc(enum era era)
{
    struct bank *umc = bank_new(KIND_UMC, PER_NODE, era, sim.model.channels);

    umc->enabled = uncore_enabled;
    umc->select = umc_select;
    umc->saturates = true;
    umc->absent = sim.options->missing.words[0];
    umc->dead = sim.options->phantom.words[0];
    for (uint32_t channel = 0; channel < umc->boxes; channel++) /* addresses go by rank among the active ones */
        umc->base[channel] = UINT64_C(8) * bit_count(~umc->absent & low_bits(channel));
    add_pairs(umc, 0xc0010800, 4, MASK(9, 0) | UMC_ENABLE);
}

static void build_energy(enum era era)
{
    struct bank *core = bank_new(KIND_SHARED, PER_CORE, era, 1);
    struct bank *package = bank_new(KIND_SHARED, PER_SOCKET, era, 1);
    const unsigned shift = sim.model.energy_shift ? sim.model.energy_shift : ENERGY_SHIFT;

    bank_add(core, (struct reg){ CELL_CORE_ENERGY, 0xc001029a, .width = 32, .energy_shift = shift });
    bank_add(package, (struct reg){ CELL_NONE, 0xc0010299, .boot = 0xa0003 | shift << 8 });
    bank_add(package, (struct reg){ CELL_PACKAGE_ENERGY, 0xc001029b, .width = 32, .energy_shift = shift });
}

void amd_build(void)
{
    const enum era era = sim.model.core;

    build_core(era);
    build_fabric(era);
    if (era >= ZEN1) {
        build_l3(era);
        build_energy(era);
    }
    if (era >= ZEN4)
        build_umc(era);
}
