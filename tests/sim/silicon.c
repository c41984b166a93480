#include "tests/sim/silicon.h"

#include "tests/sim/counting.h"

#include <inttypes.h>

#define MHZ UINT64_C(1000000)

struct event event_in_select(uint64_t select)
{
    return (struct event){ .code = bits_of(select, 7, 0),
                           .umask = bits_of(select, 15, 8),
                           .cmask = bits_of(select, 31, 24),
                           .invert = bits_of(select, 23, 23),
                           .edge = bits_of(select, 18, 18) };
}

void clear_status(struct place place, unsigned cell, uint64_t value)
{
    (void)cell;
    place_cells(place)[CELL_STATUS] &= ~value;
}

uint64_t tsc_hz(void)
{
    return sim.model.tsc_hz ? sim.model.tsc_hz : sim.model.mhz * MHZ;
}

uint64_t bus_hz(void)
{
    if (sim.model.core <= WSM)
        return 400 * MHZ / 3;
    if (sim.model.core <= BDW)
        return 100 * MHZ;
    if (sim.model.core <= ICL)
        return (sim.model.uncore ? 25 : 24) * MHZ;
    return tsc_hz();
}

static uint64_t load_tsc(struct place place, unsigned cell)
{
    (void)place;
    (void)cell;
    return times_by(tsc_hz(), sim.now_ns);
}

static void store_clock(struct place place, unsigned cell, uint64_t value)
{
    violation("a clock that the kernel relies on was set to %#" PRIx64 " on CPU %u", value, place.owner);
    place_cells(place)[cell] = value;
}

void add_clocks(struct bank *core)
{
    bank_add(core, (struct reg){ CELL_NONE, 0x10, UINT64_MAX, .load = load_tsc, .store = store_clock });
    if (sim.model.family == 0x10) /* none of the simulated models has the pair */
        return;
    bank_add(core, (struct reg){ CELL_MPERF, 0xe7, UINT64_MAX, .width = 64, .store = store_clock });
    bank_add(core, (struct reg){ CELL_APERF, 0xe8, UINT64_MAX, .width = 64, .store = store_clock });
}
