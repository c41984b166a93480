#include "tests/sim/dram.h"

#include "tests/sim/state.h"

#define MILLION UINT64_C(1000000)

static uint32_t megatransfers(void)
{
    static const uint32_t by_era[ARCTIC_WOLF + 1] = {
        [FAM10H] = 1333, [FAM15H] = 1600, [ZEN1] = 2666, [ZEN4] = 4800, [ZEN5] = 6000, [NHM] = 1333, [WSM] = 1333,
        [SNB] = 1600,    [IVB] = 1866,    [HSW] = 2133,  [BDW] = 2400,  [SKL] = 2666,  [SPR] = 4800, [GNR] = 6400,
    };
    const uint32_t speed = by_era[sim.model.uncore ? sim.model.uncore : sim.model.core];

    return speed ? speed : 3200;
}

uint64_t dram_transfers_per_second(void)
{
    return megatransfers() * MILLION;
}

uint64_t dram_clock_rate(const struct bank *bank, const struct event *event)
{
    const uint64_t dram_clock = dram_transfers_per_second() / 2;

    if (bank->kind == KIND_UMC)
        return event->code == 0 ? dram_clock : 0;
    if (bank->kind != KIND_IMC || bank->era > GNR)
        return 0;
    if (event->code == 0xff)
        return bank->era < ICL ? dram_clock : dram_clock / 2;
    if (event->code != (bank->era < SPR ? 0 : 1))
        return 0;
    return bank->era == GNR || (bank->era == SPR && !event->umask) ? dram_clock / 2 : dram_clock;
}

static void put_word(uint8_t *bytes, uint32_t value)
{
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

static void print_slot(FILE *out, bool is_filled)
{
    const uint32_t speed = megatransfers();
    uint8_t entry[0x28] = { 17, sizeof entry, [0x10] = 1 };

    if (is_filled) {
        put_word(entry + 0x0c, 16384);
        entry[0x12] = speed > 3200 ? 0x22 : speed > 1866 ? 0x1a : 0x18;
        put_word(entry + 0x15, speed + 400); /* rated above the speed that it runs at */
        put_word(entry + 0x20, speed);
    }
    fwrite(entry, 1, sizeof entry, out);
    fwrite("DIMM\0", 1, sizeof "DIMM\0", out);
}

void dram_print_firmware_table(FILE *out, uint32_t index, unsigned argument)
{
    static const uint8_t end[] = { 127, 4, 0, 0, 0, 0 };

    (void)index;
    (void)argument;
    for (uint32_t slot = 0; slot < 2 * sim.model.channels * scope_count(PER_NODE); slot++)
        print_slot(out, slot % 2);
    fwrite(end, 1, sizeof end, out);
}
