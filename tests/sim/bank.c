#include "tests/sim/bank.h"

#include "base/bits.h"
#include "tests/sim/counting.h"
#include "tests/sim/recorded.h"

#include <assert.h>
#include <string.h>

#define MAX_BANKS 24
#define ENERGY_AT_BOOT 0x100000 /* Linux takes a domain that reads 0 for one that is not wired up */

static struct bank banks[MAX_BANKS];
static size_t bank_count, box_count;

void banks_clear(void)
{
    bank_count = box_count = 0;
}

struct bank *bank_new(enum kind kind, enum scope scope, enum era era, uint32_t boxes)
{
    assert(bank_count < MAX_BANKS && boxes <= MAX_BANK_BOXES);
    struct bank *bank = &banks[bank_count++];

    *bank = (struct bank){ .kind = kind, .scope = scope, .era = era, .boxes = boxes, .first_box = box_count };
    box_count += (size_t)scope_count(scope) * boxes;
    assert(box_count <= MAX_STATE_BOXES);
    return bank;
}

void bank_add(struct bank *bank, struct reg reg)
{
    assert(bank->reg_count < MAX_BANK_REGS);
    reg.count = reg.count ? reg.count : 1;
    reg.step = reg.step ? reg.step : 1;
    reg.bytes = reg.bytes ? reg.bytes : 4;
    if (reg.cell >= CELL_PACKAGE_ENERGY && reg.cell < COUNTING_CELLS)
        reg.boot = ENERGY_AT_BOOT;
    if (reg.width)
        memset(&bank->widths[reg.cell], (int)reg.width, reg.count);
    bank->regs[bank->reg_count++] = reg;
}

const struct reg *bank_reg(const struct bank *bank, unsigned cell)
{
    for (const struct reg *reg = bank->regs; reg < bank->regs + bank->reg_count; reg++)
        if (!reg->alias && cell >= reg->cell && cell < reg->cell + reg->count)
            return reg;
    return NULL;
}

const struct bank *bank_at(size_t index)
{
    return index < bank_count ? &banks[index] : NULL;
}

const struct bank *bank_of_kind(enum kind kind)
{
    for (size_t i = 0; i < bank_count; i++)
        if (banks[i].kind == kind)
            return &banks[i];
    return NULL;
}

static bool in_mask(uint64_t mask, uint32_t box)
{
    return box < 64 && (mask & BIT(box));
}

bool place_exists(struct place place)
{
    const struct bank *bank = place.bank;

    return place.owner < scope_count(bank->scope) && place.box < bank->boxes && !in_mask(bank->absent, place.box) &&
           (bank->kind != KIND_CPU || cpu_position(place.owner).era == bank->era);
}

bool place_is_dead(struct place place)
{
    return in_mask(place.bank->dead | place.bank->inactive, place.box);
}

bool place_next(struct place *place)
{
    do {
        if (!place->bank)
            *place = (struct place){ banks, 0, 0 };
        else if (place->box + 1 < place->bank->boxes)
            place->box++;
        else if (place->owner + 1 < scope_count(place->bank->scope))
            *place = (struct place){ place->bank, place->owner + 1, 0 };
        else if (place->bank + 1 < banks + bank_count)
            *place = (struct place){ place->bank + 1, 0, 0 };
        else
            return false;
    } while (!place_exists(*place));
    return true;
}

/* The cores' banks are made first. */
struct place place_of_cpu(uint32_t cpu)
{
    const enum era era = cpu_position(cpu).era;
    const struct bank *bank = banks;

    while (bank->era != era)
        bank++;
    return (struct place){ bank, cpu, 0 };
}

struct place place_near_cpu(const struct bank *bank, uint32_t cpu)
{
    return (struct place){ bank, scope_of(bank->scope, cpu), 0 };
}

struct box *place_state(struct place place)
{
    return &sim.state->boxes[place.bank->first_box + (size_t)place.owner * place.bank->boxes + place.box];
}

void place_boot_cells(struct place place, uint64_t cells[MAX_CELLS])
{
    const struct bank *bank = place.bank;

    memset(cells, 0, MAX_CELLS * sizeof *cells);
    for (const struct reg *reg = bank->regs; reg < bank->regs + bank->reg_count; reg++)
        cells[reg->cell] |= reg->boot;
    recorded_boot_cells(place, cells);
    if (bank->watchdog && sim.options->watchdog)
        bank->watchdog(cells, bank, true);
}

uint64_t *place_cells(struct place place)
{
    struct box *box = place_state(place);

    if (!box->awake) {
        place_boot_cells(place, box->cells);
        for (unsigned cell = 0; cell < COUNTING_CELLS; cell++)
            box->settled_ns[cell] = sim.state->reset_ns;
        box->awake = true;
    }
    return box->cells;
}

bool locate_in_box(struct place place, uint64_t offset, struct location *location)
{
    const struct bank *bank = place.bank;

    for (const struct reg *reg = bank->regs; reg < bank->regs + bank->reg_count; reg++) {
        const uint64_t size = bank->space == SPACE_MSR ? 1 : reg->bytes;
        const uint64_t step = reg->count > 1 ? reg->step : size;
        const uint64_t distance = offset - reg->address;

        if (distance < step * reg->count && distance % step < size) {
            *location =
                (struct location){ place, reg, reg->cell + (unsigned)(distance / step), (unsigned)(distance % step) };
            return true;
        }
    }
    return false;
}

bool locate_msr(uint32_t cpu, uint64_t address, struct location *location)
{
    for (const struct bank *bank = banks; bank < banks + bank_count; bank++) {
        if (bank->space != SPACE_MSR)
            continue;
        for (struct place place = place_near_cpu(bank, cpu); place.box < bank->boxes; place.box++)
            if (locate_in_box(place, address - bank->base[place.box], location) && place_exists(place))
                return true;
    }
    return false;
}

uint64_t location_read(struct location location)
{
    const struct place place = location.place;

    if (place_is_dead(place))
        return place.box % 2 && in_mask(place.bank->dead, place.box) ? UINT64_MAX : 0;
    settle_for_reading(place, location.cell);
    if (location.reg->load)
        return location.reg->load(place, location.cell);
    return location.cell == CELL_NONE ? recorded_constant(location) : place_cells(place)[location.cell];
}

void location_write(struct location location, uint64_t value)
{
    const struct place place = location.place;
    const unsigned cell = location.cell;

    if (place_is_dead(place))
        return;
    settle(place);
    if (location.reg->store)
        location.reg->store(place, cell, value);
    else
        place_cells(place)[cell] = cell < COUNTING_CELLS ? value & counter_mask(place.bank, cell) : value;
}
