/*
 * Idle states, throttling, the uncore's clock and the prefetchers' switches. Sources: turbostat's table of platforms,
 * and Linux's cstate.c where that has more; LIKWID for MSRs 0x621, 0x1a4 and 0xc0000108; CoreFreq for their upper bits.
 */
#include "tests/sim/silicon.h"

static void add_residency(struct bank *bank, bool exists, enum cell cell, uint64_t address)
{
    if (exists)
        bank_add(bank, (struct reg){ cell, address, .width = 64 });
}

static bool is_server(void)
{
    return sim.model.uncore || (sim.model.family == 0x13);
}

static bool is_alder_lake_or_later(void)
{
    return !is_server() && sim.model.core >= SPR;
}

static void build_core(enum era era)
{
    struct bank *core = bank_new(KIND_SHARED, PER_CORE, era, 1);

    add_residency(core, era >= (is_server() ? ICL : SPR), CELL_CORE_C1, 0x660);
    add_residency(core, era <= SKL, CELL_CORE_C3, 0x3fc);
    add_residency(core, true, CELL_CORE_C6, 0x3fd);
    add_residency(core, era >= SNB && (era <= SKL || !is_server()), CELL_CORE_C7, 0x3fe);
    /* Bit 11 is an erratum's switch, which firmware has set here, so that a write without a mask shows. */
    bank_add(core,
             (struct reg){ CELL_PREFETCH, 0x1a4, 0xf | BIT(11) | (era >= SPR ? MASK(8, 4) : 0), .boot = BIT(11) });
}

static void add_package_states(struct bank *package, enum era era)
{
    const bool older = era <= SKL, client = !is_server(),
               lunar = client && era >= LION_COVE && !era_is_small(era) && sim.model.model != 0xc5 &&
                       sim.model.model != 0xc6;
    const bool deep = client && (era >= BDW || sim.model.model == 0x45);

    add_residency(package, era >= SNB, CELL_PACKAGE_C2, 0x60d);
    add_residency(package, older || (client && !lunar), CELL_PACKAGE_C3, 0x3f8);
    add_residency(package, true, CELL_PACKAGE_C6, 0x3f9);
    add_residency(package, older || (client && !is_alder_lake_or_later()), CELL_PACKAGE_C7, 0x3fa);
    add_residency(package, deep && !lunar, CELL_PACKAGE_C8, 0x630);
    add_residency(package, deep && !is_alder_lake_or_later(), CELL_PACKAGE_C9, 0x631);
    add_residency(package, deep, CELL_PACKAGE_C10, 0x632);
}

static void build_package(enum era era)
{
    struct bank *package = bank_new(KIND_SHARED, PER_SOCKET, era, 1);

    add_package_states(package, era);
    if (era >= (is_server() ? SNB : SKL))
        bank_add(package, (struct reg){ CELL_PACKAGE_THROTTLED, 0x613, .width = 32 });
    if (era >= SNB && is_server())
        bank_add(package, (struct reg){ CELL_DRAM_THROTTLED, 0x61b, .width = 32 });
    if (!is_server() && (era == HSW || era >= SKL))
        bank_add(package, (struct reg){ CELL_LIMIT_REASONS, era == HSW ? 0x690 : 0x64f, .valid = MASK(31, 16) });
    if (is_server() ? era >= HSW && era <= SPR : era >= SKL)
        bank_add(package, (struct reg){ CELL_UNCORE_RATIO, 0x621, .boot = 24 });
}

bool amd_has_prefetch_control(void)
{
    return sim.model.core >= ZEN4 || (sim.model.core == ZEN3 && sim.model.model < 0x10);
}

void health_build(void)
{
    const enum era era = sim.model.core;

    if (!era_is_amd(era)) {
        build_core(era);
        build_package(era);
    } else if (amd_has_prefetch_control()) {
        /* Sources differ on whether threads share it. Intel's is shared above, so both ways are tested. */
        bank_add(bank_new(KIND_SHARED, PER_CPU, era, 1),
                 (struct reg){ CELL_PREFETCH, 0xc0000108, .valid = era >= ZEN5 ? 0x3ef : 0x2f });
    }
}
