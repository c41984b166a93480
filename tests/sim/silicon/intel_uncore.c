/* Intel's server uncores. Sources: Linux arch/x86/events/intel/uncore_{snb,snbep,discovery}.c; Intel PCM; LIKWID. */
#include "base/memory.h"
#include "tests/sim/counting.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"
#include "tests/sim/silicon.h"
#include "tests/sim/silicon/intel_stacks.h"

#include <string.h>

#define RESET_COUNTER BIT(17)
#define NINTH_EVENT_BIT BIT(21)
#define BASE_FIELDS (MASK(15, 0) | RESET_COUNTER | BIT(18) | BIT(20) | MASK(31, 22))
#define CLOCK_EVENT 0xff
#define GAP_ID 2 /* the box number that discovery=gaps leaves out */

/* The bits of a box control. */
struct box_bits {
    uint64_t reset_controls, reset_counters, freeze, allow_freeze;
};

static struct box_bits box_bits(void)
{
    if (sim.model.uncore >= SPR)
        return (struct box_bits){ BIT(8), BIT(9), BIT(0), 0 };
    return (struct box_bits){ BIT(0), BIT(1), BIT(8), MASK(17, 16) };
}

/* The UBox's bank keeps the socket-wide freeze. */
static bool is_frozen(struct place place)
{
    const enum era era = place.bank->era;
    const uint64_t control = place_cells(place)[CELL_BOX_CONTROL];
    const bool needs_permission = era == SNB || era == HSW || era == BDW;

    if (place_cells((struct place){ bank_of_kind(KIND_UBOX), place.owner, 0 })[CELL_GLOBAL])
        return true;
    /* Sierra Forest's UBox waits for a first write to the global control. */
    if (era_is_small(sim.model.core) && place.bank->kind == KIND_UBOX && !place_cells(place)[CELL_CONFIGURATION])
        return true;
    return (control & box_bits().freeze) && (!needs_permission || (control & BIT(16)));
}

static bool enabled(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    if (cell == CELL_FIXED)
        return (cells[CELL_FIXED_CONTROL] & ENABLE) && !is_frozen(place);
    return (cells[CELL_SELECT + cell] & (place.bank->era >= SPR ? UINT64_MAX : ENABLE)) && !is_frozen(place);
}

/* A lookup in no state, or a Skylake TOR event that matches no request, counts nothing. */
static bool filters_pass(enum era era, const struct event *event)
{
    const uint64_t states = era == SNB ? 0x7c0000 : era == IVB ? 0x7e0000 : era <= BDW ? 0xfe0000 : 0x7fe0000;

    if (event->code == 0x34 && era <= SKL)
        return event->qualifiers[FILTER0] & states;
    return era != SKL || (event->code != 0x35 && event->code != 0x36) || event->qualifiers[FILTER1];
}

/* A stack's requests count on the ports that the channel mask names; here, only with every flow class named too. */
static uint64_t closed_ports(enum era era, uint64_t select)
{
    const uint64_t code = select & 0xff;

    if (code != 0x83 && code != 0x84 && code != 0xc0 && code != 0xc1)
        return 0;
    if (era == SKL)
        return bits_of(select, 46, 44) == 7 ? ~bits_of(select, 43, 36) : UINT64_MAX;
    return bits_of(select, 50, 48) == 7 ? ~bits_of(select, 47, 36) : UINT64_MAX;
}

static bool select_any(struct place place, unsigned cell, struct selection *selection)
{
    const struct bank *bank = place.bank;
    const uint64_t *cells = place_cells(place);
    struct event *event = &selection->event;

    if (cell == CELL_FIXED) {
        event->code = CLOCK_EVENT;
        return true;
    }
    const uint64_t select = cells[CELL_SELECT + cell];

    *event = event_in_select(select);
    event->code |= select & NINTH_EVENT_BIT ? 0x100 : 0;
    event->umask |= bank->kind == KIND_IIO ? 0 : select >> 32 << 8;
    if (bank->kind == KIND_IIO)
        selection->closed_ports = closed_ports(bank->era, select);
    event->qualifiers[FILTER0] = cells[CELL_FILTER];
    event->qualifiers[FILTER1] = cells[CELL_FILTER + 1];
    return event->code != CLOCK_EVENT && (intel_counters_for(bank->kind, bank->era, event) & BIT(cell)) &&
           (bank->kind != KIND_CHA || filters_pass(bank->era, event));
}

static void store_select(struct place place, unsigned cell, uint64_t value)
{
    place_cells(place)[cell] = value & ~RESET_COUNTER;
    if (value & RESET_COUNTER)
        place_cells(place)[cell - CELL_SELECT] = 0;
}

static void store_box_control(struct place place, unsigned cell, uint64_t value)
{
    const struct box_bits bits = box_bits();
    uint64_t *cells = place_cells(place);

    if (value & bits.reset_controls)
        memset(&cells[CELL_SELECT], 0, (CELL_FIXED_CONTROL - CELL_SELECT) * sizeof *cells);
    if (value & bits.reset_counters)
        memset(&cells[CELL_COUNTER], 0, (CELL_FIXED - CELL_COUNTER) * sizeof *cells);
    cells[cell] = value & (bits.freeze | bits.allow_freeze);
}

static uint64_t load_freeze(struct place place, unsigned cell)
{
    return sim.options->freeze_hidden ? 0 : place_cells(place)[cell];
}

/* Before Sapphire Rapids one bit freezes, and the bit two below it releases. */
static void store_socket_freeze(struct place place, unsigned cell, uint64_t value)
{
    const enum era era = place.bank->era;
    const uint64_t freeze = era >= SPR ? BIT(0) : era >= SKL ? BIT(63) : BIT(31);

    settle_all();
    place_cells(place)[CELL_CONFIGURATION] = era == GNR;
    if (era >= SPR || (value & (freeze | freeze >> 2)))
        place_cells(place)[cell] = value & freeze;
}

/* Addresses in one box. 0 stands for a register that it lacks, but an MMIO box's control is at 0. */
struct shape {
    enum space space;
    uint64_t control, select, counter;
    unsigned select_step, counters, width;
    uint64_t fields; /* beyond BASE_FIELDS */
    uint64_t filters[2];
    uint64_t clock_control, clock;
};

static struct bank *build_box(enum kind kind, uint32_t boxes, struct shape shape)
{
    struct bank *bank = bank_new(kind, PER_SOCKET, sim.model.uncore, boxes);
    const struct box_bits bits = box_bits();
    const unsigned counters = shape.counters ? shape.counters : 4;
    const unsigned width = shape.width ? shape.width : 48;
    const bool msr = shape.space == SPACE_MSR;
    const uint64_t counter_valid = msr ? low_bits(width) : UINT64_MAX;

    bank->space = shape.space;
    bank->enabled = enabled;
    bank->select = select_any;
    if (shape.control || shape.space == SPACE_MEMORY)
        bank_add(bank, (struct reg){ CELL_BOX_CONTROL, shape.control,
                                     bits.reset_controls | bits.reset_counters | bits.freeze | bits.allow_freeze,
                                     .load = load_freeze, .store = store_box_control });
    bank_add(bank, (struct reg){ CELL_SELECT, shape.select, BASE_FIELDS | shape.fields, counters, shape.select_step,
                                 .bytes = shape.select_step, .store = store_select });
    bank_add(bank,
             (struct reg){ CELL_COUNTER, shape.counter, counter_valid, counters, msr ? 1 : 8, width, .bytes = 8 });
    for (unsigned i = 0; i < 2 && shape.filters[i]; i++)
        bank_add(bank, (struct reg){ CELL_FILTER + i, shape.filters[i], .valid = low_bits(32) });
    if (shape.clock) {
        bank_add(bank, (struct reg){ CELL_FIXED_CONTROL, shape.clock_control, .valid = ENABLE | MASK(20, 19) });
        bank_add(bank, (struct reg){ CELL_FIXED, shape.clock, counter_valid, .width = width, .bytes = 8 });
    }
    return bank;
}

uint32_t intel_cha_count(void)
{
    static const uint32_t most[] = {
        [SNB] = 8, [IVB] = 15, [HSW] = 18, [BDW] = 24, [SKL] = 28, [ICL] = 40, [SPR] = 64, [GNR] = 144
    };
    const uint32_t cores = (uint32_t)sim.options->cores;

    return cores < most[sim.model.uncore] ? cores : most[sim.model.uncore];
}

static uint64_t gap_mask(uint32_t boxes)
{
    return sim.model.uncore >= SPR && sim.options->discovery == DISCOVERY_GAPS && boxes > GAP_ID ? BIT(GAP_ID) : 0;
}

static struct shape cha_shape(enum era era)
{
    if (era <= IVB)
        return (struct shape){
            SPACE_MSR, 0xd04, 0xd10, 0xd16, .width = 44, .fields = BIT(19), .filters = { 0xd14, era == IVB ? 0xd1a : 0 }
        };
    if (era <= SKL)
        return (struct shape){ SPACE_MSR, 0xe00, 0xe01, 0xe08, .fields = BIT(19), .filters = { 0xe05, 0xe06 } };
    if (era == ICL)
        return (struct shape){ SPACE_MSR, 0xe00, 0xe01, 0xe08, .fields = BIT(19) | MASK(57, 32), .filters = { 0xe05 } };
    return (struct shape){ SPACE_MSR, 0x2000, 0x2002, 0x2008, .fields = BIT(16) | MASK(63, 32), .filters = { 0x200e } };
}

static void build_cha(enum era era)
{
    const uint64_t gap = gap_mask(intel_cha_count());
    struct bank *cha = build_box(KIND_CHA, intel_cha_count() + bit_count(gap), cha_shape(era));

    cha->absent = gap;
    for (uint64_t n = 0; n < cha->boxes; n++) {
        if (era == ICL)
            cha->base[n] = (n < 18 ? 0xe00 + 14 * n : n < 34 ? 0xf0a + 14 * (n - 18) : 0xb60 + 14 * (n - 34)) - 0xe00;
        else
            cha->base[n] = n * (era <= IVB ? 0x20 : 0x10);
    }
}

static struct shape pcu_shape(enum era era)
{
    const uint64_t base = era == SPR ? 0x2fc0 : 0x3fc0; /* known only through discovery */

    if (era <= IVB)
        return (struct shape){ SPACE_MSR, 0xc24, 0xc30, 0xc36, .fields = NINTH_EVENT_BIT, .filters = { 0xc34 } };
    if (era <= ICL)
        return (struct shape){ SPACE_MSR, 0x710, 0x711, 0x717, .filters = { 0x715 } };
    return (struct shape){ SPACE_MSR, base, base + 2, .counter = base + 8 };
}

static struct shape ubox_shape(enum era era)
{
    if (era <= IVB)
        return (struct shape){ SPACE_MSR, 0, 0xc10, 0xc16, 1, 2, 44, .clock_control = 0xc08, .clock = 0xc09 };
    if (era <= ICL)
        return (struct shape){ SPACE_MSR, 0, 0x705, 0x709, 1, 2, 48, .clock_control = 0x703, .clock = 0x704 };
    if (era == SPR)
        return (struct shape){ SPACE_MSR, 0x2fd0, 0x2fd2, 0x2fd8, 1, 2, .clock_control = 0x2fde, .clock = 0x2fdf };
    return (struct shape){ SPACE_MSR, 0x3ff0, 0x3ff2, 0x3ff8, 1, 2, .clock_control = 0x3ffe, .clock = 0x3ffd };
}

static void build_ubox(enum era era)
{
    struct bank *ubox = build_box(KIND_UBOX, 1, ubox_shape(era));
    const uint64_t freeze = era == IVB ? 0xc00 : era <= ICL ? 0x700 : 0x2ff0;
    const uint64_t count = era <= ICL ? 0x702 : era == SPR ? 0x2ffe : 0x3fed;
    const bool count_reads_zero = era == SPR && (sim.model.model == 0xcf || gap_mask(intel_cha_count()));

    if (era >= IVB)
        bank_add(ubox,
                 (struct reg){ CELL_GLOBAL, freeze, UINT64_MAX, .load = load_freeze, .store = store_socket_freeze });
    if (era >= SKL)
        bank_add(ubox, (struct reg){ CELL_NONE, count, .boot = count_reads_zero ? 0 : intel_cha_count() });
}

static const struct shape pci_box = { SPACE_PCI, 0xf4, 0xd8, 0xa0, .select_step = 4 };

static struct bank *build_mapped_imc(enum era era)
{
    static const struct shape shape = { SPACE_MEMORY, 0, 0x40, 0x08, 4, .clock_control = 0x54, .clock = 0x38 };
    const uint32_t channels = sim.model.channels;
    const uint64_t gap = gap_mask(channels);
    struct bank *imc = build_box(KIND_IMC, era == ICL ? 12 : channels + bit_count(gap), shape);

    /* Of the three channels of an Ice Lake-SP controller, one is inactive: it reads 0 and ignores writes. */
    imc->absent = era != ICL ? gap : channels == 3 ? 0xff8 : 0;
    imc->inactive = era != ICL || channels == 3 ? 0 : sim.options->part == PART_THIRD_CHANNEL ? 0x249 : 0x924;
    for (uint32_t n = 0; n < imc->boxes; n++)
        imc->base[n] = era == ICL ? controller_offset(n / 3) + 0x22800 + UINT64_C(0x4000) * (n % 3)
                                  : controller_offset(n / 2) + 0x22800 + UINT64_C(0x8000) * (n % 2);
    return imc;
}

static void build_imc(enum era era)
{
    struct shape shape = pci_box;

    shape.clock_control = 0xf0;
    shape.clock = 0xd0;
    struct bank *imc = era >= ICL ? build_mapped_imc(era) : build_box(KIND_IMC, sim.model.channels, shape);

    imc->absent |= sim.options->missing.words[0] | pci_unlisted_boxes(imc);
    imc->dead = sim.options->phantom.words[0];
}

static void build_links(enum era era)
{
    struct shape shape = pci_box;

    shape.fields = NINTH_EVENT_BIT;
    if (era == SKL)
        shape = (struct shape){ SPACE_PCI, 0x378, 0x350, 0x318, 8, .fields = MASK(55, 32) };
    if (era >= ICL)
        shape = (struct shape){ SPACE_PCI, 0x318, 0x350, 0x320, 8, .fields = MASK(55, 32) };
    const bool cooper_lake = era == SKL && sim.options->stepping >= 10;
    struct bank *links = build_box(KIND_UPI, cooper_lake ? 6 : sim.model.links, shape);

    if (era == ICL) /* Linux resets these links through Skylake's box control */
        bank_add(links, (struct reg){ CELL_NONE, 0x378, .valid = MASK(1, 0) });
}

static void build_bridges(enum era era)
{
    static const struct shape skylake = { SPACE_PCI, 0x258, 0x228, 0x200, .select_step = 8 };
    const struct shape later = { SPACE_PCI, 0x438, 0x468, 0x440, 8, .fields = MASK(era == ICL ? 39 : 55, 32) };
    const uint32_t count = era == SKL ? 2 : era == GNR ? sim.model.channels : sim.model.channels == 3 ? 1 : 4;
    struct bank *bridges = build_box(KIND_M2M, count, era == SKL ? skylake : later);

    bridges->absent = pci_unlisted_boxes(bridges);
}

static void build_stacks(enum era era)
{
    const uint64_t first = era == SKL ? 0xa40 : era == ICL ? 0xa50 : era == SPR ? 0x3000 : 0x2900;
    const struct shape shape = { SPACE_MSR, first, first + (era <= ICL ? 8 : 2), first + (era <= ICL ? 1 : 8),
                                 .fields = MASK(era == SKL ? 46 : 50, 32) };
    struct bank *stacks = build_box(KIND_IIO, 16, shape);

    stacks->absent = ~stack_boxes();
    for (uint64_t n = 0; n < stacks->boxes; n++)
        stacks->base[n] = era >= SPR ? 0x10 * n : 0x20 * n + (era == ICL && n >= 3 ? 0x30 : 0);
}

/* Known only through discovery, so their places and layout are arbitrary, but for the 8 bytes between controls. */
static void build_cxl(enum kind kind, unsigned counters, uint64_t offset)
{
    struct bank *ports = build_box(kind, 4, (struct shape){ SPACE_MEMORY, 0, 0x50, 0x08, 8, .counters = counters });

    for (uint64_t n = 0; n < ports->boxes; n++)
        ports->base[n] = offset + 0x1000 * n;
}

static void build_hbm(void)
{
    struct bank *hbm = build_box(KIND_HBM, 32, (struct shape){ SPACE_MEMORY, 0, 0x40, 0x08, .select_step = 4 });

    for (uint64_t n = 0; n < hbm->boxes; n++)
        hbm->base[n] = 0x141c00 + 0x9000 * (n / 2) + 0x4000 * (n % 2);
}

/* A stack's IRP and M2PCIe boxes are not modelled, but for the controls through which Linux resets them. */
static void build_stack_controls(enum era era)
{
    struct bank *stacks = bank_new(KIND_SHARED, PER_SOCKET, era, 1);
    const uint64_t controls[] = { era == SKL ? 0xa58 : 0xa4a, era == SKL ? 0 : 0xa40 };

    if (era == SKL)
        bank_add(stacks, (struct reg){ CELL_NONE, 0x300, .load = load_stack_buses });
    for (size_t i = 0; i < ARRAY_SIZE(controls) && controls[i]; i++)
        for (uint64_t stack = 0; stack < 6; stack++)
            bank_add(stacks,
                     (struct reg){ CELL_NONE, controls[i] + 0x20 * stack + (era == ICL && stack >= 3 ? 0x30 : 0),
                                   .valid = MASK(1, 0) });
}

static bool nehalem_enabled(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    if (cell == CELL_FIXED)
        return (cells[CELL_FIXED_CONTROL] & BIT(0)) && (cells[CELL_GLOBAL] & BIT(32));
    return (cells[CELL_SELECT + cell] & ENABLE) && (cells[CELL_GLOBAL] & BIT(cell));
}

static void build_nehalem(enum era era)
{
    struct bank *uncore = bank_new(KIND_UNCORE, PER_SOCKET, era, 1);
    const uint64_t all = MASK(7, 0) | BIT(32);

    uncore->enabled = nehalem_enabled;
    uncore->select = select_any;
    bank_add(uncore, (struct reg){ CELL_GLOBAL, 0x391, .valid = all });
    bank_add(uncore, (struct reg){ CELL_STATUS, 0x392, .valid = 0 });
    bank_add(uncore, (struct reg){ CELL_NONE, 0x393, all | MASK(63, 61), .store = clear_status });
    bank_add(uncore, (struct reg){ CELL_FIXED, 0x394, low_bits(48), .width = 48 });
    bank_add(uncore, (struct reg){ CELL_FIXED_CONTROL, 0x395, .valid = BIT(0) | BIT(2) });
    bank_add(uncore, (struct reg){ CELL_COUNTER, 0x3b0, low_bits(48), 8, .width = 48 });
    bank_add(uncore, (struct reg){ CELL_SELECT, 0x3c0, BASE_FIELDS, .count = 8 });
}

void intel_uncore_build(void)
{
    const enum era era = sim.model.uncore;

    if (era <= WSM) {
        build_nehalem(era);
        return;
    }
    build_ubox(era);
    build_cha(era);
    build_box(KIND_PCU, 1, pcu_shape(era));
    build_imc(era);
    if (era <= BDW) {
        struct bank *agents = build_box(KIND_HA, sim.model.channels > 4 ? 2 : 1, pci_box);

        agents->absent = pci_unlisted_boxes(agents);
    }
    if (sim.model.links)
        build_links(era);
    if (era == SKL || era == ICL)
        build_stack_controls(era);
    if (era >= SKL) {
        build_bridges(era);
        build_stacks(era);
    }
    if (era >= SPR && sim.options->part != PART_NO_CXL) {
        build_cxl(KIND_CXLCM, 8, 0x700000);
        build_cxl(KIND_CXLDP, 4, 0x710000);
    }
    if (era == SPR && (sim.model.has_hbm || sim.options->part == PART_HBM))
        build_hbm();
}
