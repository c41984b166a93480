#include "tests/sim/outsider.h"

#include "tests/sim/bus.h"
#include "tests/sim/counting.h"
#include "tests/sim/notation.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"
#include "tests/sim/silicon.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Any CPU that reaches an MSR box. */
static uint32_t cpu_of(struct place place)
{
    return scope_first_cpu(place.bank->scope, place.owner);
}

static bool parse_joules(const char *text, unsigned shift, uint64_t *counts, struct error *err)
{
    char *end;
    const long double exact = ldexpl(strtold(text, &end), (int)shift);

    if (!isdigit((unsigned char)*text) || *end || exact >= 9e18L)
        return error_set(err, SEE_SIMCTL, "'%s' is not an amount of energy", text);
    *counts = (uint64_t)llroundl(exact);
    return true;
}

/* What one place that was named comes to. */
struct delivery {
    struct place source;
    struct happening happening;
    uint64_t amount;
};

static bool route(struct place named, const struct what *what, const char *amount, struct delivery *delivery,
                  struct error *err)
{
    struct event *event = &delivery->happening.event;
    const struct bank *bank = named.bank;
    struct location location;

    *delivery = (struct delivery){ named, what->happening, 0 };
    if (what->msr) {
        if (!locate_msr(cpu_of(named), what->msr, &location) || location.cell < FIRST_FREE_CELL ||
            location.cell >= COUNTING_CELLS || (what->in_joules && location.cell < CELL_PACKAGE_ENERGY))
            return error_set(err, SEE_SIMCTL, "MSR %#" PRIx64 " is no such counter on this machine", what->msr);
        delivery->source = location.place;
        event->free_cell = location.cell;
        if (what->in_joules)
            return parse_joules(amount, location.reg->energy_shift, &delivery->amount, err);
    } else if (bank->kind == KIND_CPU && is_fam10h_northbridge_event(event->code)) {
        delivery->source = place_near_cpu(bank_of_kind(KIND_NB), named.owner);
    } else if (bank->kind == KIND_CPU && !era_is_amd(bank->era)) {
        intel_fold_offcore(bank->era, event);
    }
    return parse_number(amount, &delivery->amount, err);
}

static bool deliver(struct call call, bool flowing)
{
    struct where where;
    struct what what;
    struct delivery delivery;
    bool ok = parse_where(call.arguments[0], &where, call.err) && parse_what(call.arguments[1], &what, call.err) &&
              (where.count || error_set(call.err, SEE_SIMCTL, "nothing can happen in %s", call.arguments[0]));

    if (flowing)
        settle_all();
    for (size_t i = 0; ok && i < where.count; i++) {
        ok = route(where.places[i], &what, call.arguments[2], &delivery, call.err);
        if (ok && flowing)
            ok = flow_set(delivery.source, where.places[i].owner, &delivery.happening, delivery.amount) ||
                 error_set(call.err, REMEDY("inject instead"), "the machine has no room for another flow");
        else if (ok)
            inject(delivery.source, &delivery.happening, delivery.amount);
    }
    free(where.places);
    return ok;
}

bool outsider_inject(struct call call)
{
    return deliver(call, false);
}

bool outsider_flow(struct call call)
{
    return deliver(call, true);
}

static bool locate(const struct where *where, size_t index, uint64_t address, struct location *location)
{
    if (where->count == 0 && where->space == SPACE_MEMORY)
        return locate_in_memory(address, location);
    if (where->count == 0)
        return pci_at(where->target)->role == PCI_BOX && locate_in_box(pci_at(where->target)->box, address, location);
    const struct place place = where->places[index];

    return place.bank->space == SPACE_MSR ? locate_msr(cpu_of(place), address, location)
                                          : locate_in_box(place, address, location);
}

static bool no_register(struct call call)
{
    return error_set(call.err, SEE_SIMCTL, "%s has no register %s", call.arguments[0], call.arguments[1]);
}

static bool peek_one(const struct where *where, size_t index, uint64_t address, uint64_t *value)
{
    struct location location;

    if (where->count == 0 && where->space == SPACE_MEMORY)
        *value = physical_load(address, where->target);
    else if (locate(where, index, address, &location))
        *value = location_read(location) >> 8 * location.byte;
    else if (where->count == 0)
        *value = pci_peek(where->target, address);
    else
        return false;
    return true;
}

bool outsider_peek(struct call call)
{
    struct where where;
    uint64_t address;
    uint64_t value;
    bool ok = parse_where(call.arguments[0], &where, call.err) && parse_number(call.arguments[1], &address, call.err);

    for (size_t i = 0; ok && (i == 0 || i < where.count); i++) {
        ok = peek_one(&where, i, address, &value) || no_register(call);
        if (ok)
            fprintf(call.out, "0x%" PRIx64 "\n", value);
    }
    free(where.places);
    return ok;
}

static void poke_one(const struct where *where, struct location location, uint64_t value)
{
    if (location.byte || (where->space == SPACE_MEMORY && where->target == 4)) {
        location_write_part(location, 4, value);
    } else if (location.cell < COUNTING_CELLS) {
        settle(location.place);
        place_cells(location.place)[location.cell] = value & counter_mask(location.place.bank, location.cell);
    } else {
        location_write(location, value);
    }
}

bool outsider_poke(struct call call)
{
    struct where where;
    struct location location;
    uint64_t address;
    uint64_t value;
    bool ok = parse_where(call.arguments[0], &where, call.err) && parse_number(call.arguments[1], &address, call.err) &&
              parse_number(call.arguments[2], &value, call.err);

    for (size_t i = 0; ok && (i == 0 || i < where.count); i++) {
        ok = (locate(&where, i, address, &location) && (location.cell != CELL_NONE || location.reg->valid)) ||
             no_register(call);
        if (ok)
            poke_one(&where, location, value);
    }
    free(where.places);
    return ok;
}

static const char *kind_of_cell(struct place place, unsigned cell)
{
    if (cell == CELL_STATUS)
        return "running";
    if (cell == CELL_METRICS)
        cell = CELL_METRIC_SLOTS;
    if (cell >= COUNTING_CELLS)
        return "control";
    return counter_is_running(place, cell) ? "running" : "counter";
}

static void dump_box(FILE *out, struct place place)
{
    const struct bank *bank = place.bank;
    uint64_t boot[MAX_CELLS];

    place_boot_cells(place, boot);
    for (const struct reg *reg = bank->regs; reg < bank->regs + bank->reg_count; reg++) {
        if (reg->alias || reg->cell == CELL_NONE || bank->kind == KIND_MC_TOTALS ||
            (reg->cell >= FIRST_FREE_CELL && reg->cell < COUNTING_CELLS))
            continue;
        for (unsigned i = 0; i < reg->count; i++) {
            const uint64_t value = location_read((struct location){ place, reg, reg->cell + i, 0 });
            const uint64_t base = bank->space == SPACE_MSR ? bank->base[place.box] : 0;

            if (value == boot[reg->cell + i])
                continue;
            fprintf(out, "%s ", kind_of_cell(place, reg->cell + i));
            print_place(out, place);
            fprintf(out, " 0x%" PRIx64 " 0x%" PRIx64 "\n", base + reg->address + (uint64_t)i * reg->step, value);
        }
    }
}

bool outsider_dump(struct call call)
{
    for (struct place place = { 0 }; place_next(&place);)
        if (place_state(place)->awake && !place_is_dead(place))
            dump_box(call.out, place);
    if (sim.state->watchdog != sim.options->watchdog)
        fprintf(call.out, "setting watchdog 0x0 0x%x\n", sim.state->watchdog);
    if (sim.state->rdpmc != sim.options->rdpmc)
        fprintf(call.out, "setting rdpmc 0x0 0x%" PRIx64 "\n", sim.state->rdpmc);
    return true;
}
