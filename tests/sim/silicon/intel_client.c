/* The memory controllers of Intel's clients. Sources: Linux arch/x86/events/intel/uncore_snb.c, and its later patches
 * for Panther and Nova Lake; Intel PCM. */
#include "tests/sim/silicon/intel_client.h"

#include "tests/sim/counting.h"
#include "tests/sim/silicon.h"

#include <string.h>

#define WINDOW UINT64_C(0xfedc0000)
#define CONTROLLER_STEP 0x10000
#define TABLE_OFFSET 0x20000 /* of the discovery table, and of its global control: firmware's choice */
#define GLOBAL_OFFSET 0x21000
#define WINDOW_SIZE 0x22000
#define LINES_AT_BOOT 0x100000
#define FROZEN BIT(0)

enum design {
    NO_CONTROLLER,
    ONE_NARROW,
    TWO_FREE,
    TWO_PROGRAMMABLE,
    TWO_LISTED
};

static enum design design(void)
{
    const struct model *model = &sim.model;

    if (model->uncore || model->core < SNB || model->family == 0x13 || model->model == 0xfe)
        return NO_CONTROLLER;
    if (model->core <= ICL)
        return model->model == 0x8c || model->model == 0x8d ? TWO_FREE : ONE_NARROW;
    return model->small_core >= DARKMONT ? TWO_LISTED : TWO_PROGRAMMABLE;
}

uint64_t client_window(void)
{
    return design() == NO_CONTROLLER ? 0 : WINDOW;
}

bool client_has_address(uint64_t address)
{
    return client_window() && address - WINDOW < WINDOW_SIZE;
}

static struct bank *new_controllers(enum kind kind, uint64_t offset)
{
    struct bank *bank = bank_new(kind, PER_SOCKET, sim.model.core, design() == ONE_NARROW ? 1 : 2);

    bank->space = SPACE_MEMORY;
    bank->absent = sim.options->missing.words[0] | (sim.model.core == GRACEMONT ? BIT(1) : 0);
    bank->dead = sim.options->phantom.words[0];
    for (uint64_t box = 0; box < bank->boxes; box++)
        bank->base[box] = WINDOW + offset + CONTROLLER_STEP * box;
    return bank;
}

static bool always(struct place place, unsigned cell)
{
    (void)place;
    (void)cell;
    return true;
}

static bool select_total(struct place place, unsigned cell, struct selection *selection)
{
    (void)place;
    selection->event.code = cell - CELL_FIXED + 1;
    return true;
}

/* Reads, writes, and then the requests of graphics, cores and I/O; or else the sum of both directions. */
static void build_totals(void)
{
    static const uint64_t narrow[] = { 0x50, 0x54, 0x40, 0x44, 0x48, 0 }, wide[] = { 0x58, 0xa0, 0x40, 0 };
    const bool is_narrow = design() == ONE_NARROW;
    const uint64_t *offsets = is_narrow ? narrow : wide;
    struct bank *bank = new_controllers(KIND_MC_TOTALS, is_narrow || sim.model.model == 0x8c ? 0x5000 : 0xd800);

    bank->enabled = always;
    bank->select = select_total;
    for (unsigned i = 0; offsets[i]; i++)
        bank_add(bank, (struct reg){ CELL_FIXED + i, offsets[i], .width = is_narrow ? 32 : 64,
                                     .bytes = is_narrow ? 4 : 8, .boot = LINES_AT_BOOT });
}

/* The second controller's global control rules both, unless a table lists them. */
static struct place global_place(struct place place)
{
    return design() == TWO_LISTED ? (struct place){ bank_of_kind(KIND_UBOX), place.owner, 0 }
                                  : (struct place){ place.bank, place.owner, 1 };
}

static bool enabled(struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);

    return cells[CELL_SELECT + cell] &&
           !((cells[CELL_BOX_CONTROL] | place_cells(global_place(place))[CELL_GLOBAL]) & FROZEN);
}

static bool select_event(struct place place, unsigned cell, struct selection *selection)
{
    selection->event = event_in_select(place_cells(place)[CELL_SELECT + cell]);
    return true;
}

static void store_control(struct place place, unsigned cell, uint64_t value)
{
    const unsigned resets = design() == TWO_LISTED ? 8 : 1;
    uint64_t *cells = place_cells(place);

    settle_all();
    if (value & BIT(resets))
        memset(&cells[CELL_SELECT], 0, (CELL_FIXED_CONTROL - CELL_SELECT) * sizeof *cells);
    if (value & BIT(resets + 1))
        memset(&cells[CELL_COUNTER], 0, (CELL_FIXED - CELL_COUNTER) * sizeof *cells);
    cells[cell] = value & FROZEN;
}

static struct bank *build_programmable(uint64_t select, uint64_t fields, uint64_t counter)
{
    struct bank *bank = new_controllers(KIND_MC, 0xd900);

    bank->enabled = enabled;
    bank->select = select_event;
    bank_add(bank, (struct reg){ CELL_SELECT, select, fields, 5, .step = 4 });
    bank_add(bank, (struct reg){ CELL_COUNTER, counter, UINT64_MAX, 5, 8, 64, .bytes = 8 });
    return bank;
}

static void build_alder_lake(void)
{
    struct bank *bank = build_programmable(0xd0, MASK(11, 0) | BIT(18), 0xe8);

    bank_add(bank, (struct reg){ CELL_GLOBAL, 0xc0, MASK(2, 0), .store = store_control });
    bank_add(bank, (struct reg){ CELL_BOX_CONTROL, 0xc4, MASK(2, 0), .store = store_control });
}

/* These are found through the table, so their layout is arbitrary. They boot frozen. */
static void build_listed(void)
{
    struct bank *bank = build_programmable(0x40, MASK(15, 0) | MASK(18, 17) | BIT(20) | MASK(31, 23), 0x08);
    struct bank *global = bank_new(KIND_UBOX, PER_SOCKET, sim.model.core, 1);

    bank_add(bank, (struct reg){ CELL_BOX_CONTROL, 0, FROZEN | MASK(9, 8), .store = store_control });
    global->space = SPACE_MEMORY;
    global->base[0] = WINDOW + GLOBAL_OFFSET;
    bank_add(global, (struct reg){ CELL_GLOBAL, 0, FROZEN, .boot = FROZEN, .store = store_control });
    bank_add(bank_new(KIND_SHARED, PER_SOCKET, sim.model.core, 1),
             (struct reg){ CELL_NONE, sim.model.family == 6 ? 0x201e : 0x711,
                           .boot = sim.options->discovery == DISCOVERY_NONE ? 0 : WINDOW + TABLE_OFFSET });
}

void intel_client_build(void)
{
    if (design() == NO_CONTROLLER)
        return;
    build_totals();
    if (design() == TWO_PROGRAMMABLE)
        build_alder_lake();
    if (design() == TWO_LISTED)
        build_listed();
}

/* A heading and two entries, of four words each. */
bool client_table_word(uint64_t address, uint64_t *word)
{
    const uint64_t index = (address - WINDOW - TABLE_OFFSET) / 8, box = index / 4 - 1;
    const uint64_t by_mmio = BIT(62);

    if (design() != TWO_LISTED || index >= 12)
        return false;
    const uint64_t heading[4] = { 4 << 8 | 2 << 16 | by_mmio, WINDOW + GLOBAL_OFFSET, 0x102 };
    const uint64_t entry[4] = { 5 | 0x40 << 8 | 64 << 16 | 0x08 << 24 | by_mmio,
                                WINDOW + 0xd900 + CONTROLLER_STEP * box, 6 | box << 16 };

    *word = (index < 4 ? heading : entry)[index % 4];
    return true;
}
