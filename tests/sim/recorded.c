#include "tests/sim/recorded.h"

#include "tests/sim/counting.h"

static const struct fact *msr_of_cpu(uint32_t cpu, uint64_t address)
{
    return sim.dump ? dump_fact(sim.dump, FACT_MSR, cpu, address) : NULL;
}

/* A shared register is what its first CPU saw. */
static const struct fact *msr_of_cell(struct place place, const struct reg *reg, unsigned cell)
{
    const struct bank *bank = place.bank;

    if (!sim.dump || bank->space != SPACE_MSR || !reg)
        return NULL;
    return msr_of_cpu(scope_first_cpu(bank->scope, place.owner),
                      bank->base[place.box] + reg->address + (uint64_t)(cell - reg->cell) * reg->step);
}

bool recorded_to_fault(uint32_t cpu, uint64_t address)
{
    const struct fact *fact = msr_of_cpu(cpu, address);

    return fact && fact->faults;
}

bool recorded_read(uint32_t cpu, uint64_t address, uint64_t *value)
{
    const struct fact *fact = msr_of_cpu(cpu, address);

    if (fact)
        *value = fact->values[0] + times_by(fact->rate, sim.now_ns);
    return fact;
}

uint64_t recorded_constant(struct location location)
{
    const struct fact *fact = msr_of_cell(location.place, location.reg, location.cell);

    return fact ? fact->values[0] : location.reg->boot;
}

void recorded_boot_cells(struct place place, uint64_t cells[MAX_CELLS])
{
    for (unsigned cell = 0; sim.dump && cell < CELL_NONE; cell++) {
        const struct fact *fact = msr_of_cell(place, bank_reg(place.bank, cell), cell);

        if (fact)
            cells[cell] = fact->values[0] & (cell < COUNTING_CELLS ? counter_mask(place.bank, cell) : UINT64_MAX);
    }
}

/* A source that timed one energy counter timed them all, so there a counter without a rate stood still. */
static bool energy_was_timed(uint32_t cpu)
{
    const struct fact *package = msr_of_cpu(cpu, era_is_amd(sim.model.core) ? 0xc001029b : 0x611);

    return package && package->has_rate;
}

bool recorded_rate(struct place place, unsigned cell, uint64_t *rate)
{
    const struct fact *fact = msr_of_cell(place, bank_reg(place.bank, cell), cell);

    if (!fact)
        return false;
    *rate = fact->rate;
    return fact->has_rate || (cell >= CELL_PACKAGE_ENERGY &&
                              (!fact->values[0] || energy_was_timed(scope_first_cpu(place.bank->scope, place.owner))));
}
