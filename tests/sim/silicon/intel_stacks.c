/* Sources: Linux arch/x86/events/intel/uncore_snbep.c; Intel PCM's pcm-iio-topology.cpp. */
#include "tests/sim/silicon/intel_stacks.h"

#include "base/bits.h"
#include "tests/sim/pci.h"

uint64_t stacks_present(void)
{
    if (sim.model.uncore == GNR)
        return MASK(5, 0) | BIT(8) | BIT(12) | BIT(16) | BIT(20) | BIT(26) | MASK(29, 28);
    if (sim.model.uncore == SPR)
        return MASK(5, 0) | (sim.options->part == PART_MEDIUM_DIE ? BIT(8) : MASK(11, 8));
    return sim.model.uncore >= SKL ? MASK(5, 0) : 0;
}

uint64_t stack_boxes(void)
{
    if (sim.model.uncore == GNR)
        return MASK(9, 0) | MASK(12, 11) | BIT(14);
    if (sim.model.uncore == SPR)
        return sim.options->part == PART_MEDIUM_DIE ? MASK(5, 0) | BIT(10) : MASK(9, 0);
    return MASK(5, 0);
}

/* The first is on its socket's first bus, and the others follow from 0x0c on. */
uint32_t stack_bus(uint32_t socket, uint32_t stack)
{
    return pci_first_bus(socket) + (stack ? 0x0b + bit_count(stacks_present() & low_bits(stack)) : 0);
}

static uint64_t buses_from(uint32_t socket, uint32_t first, uint32_t count)
{
    uint64_t buses = 0;

    for (uint32_t i = 0; i < count; i++)
        if (stacks_present() & BIT(first + i))
            buses |= (uint64_t)stack_bus(socket, first + i) << 8 * i;
    return buses;
}

uint64_t load_stack_buses(struct place place, unsigned cell)
{
    (void)cell;
    return BIT(63) | buses_from(place.owner, 0, 6);
}

uint64_t stack_list_dword(uint32_t socket, uint64_t offset)
{
    if (offset - 0x190 < 16)
        return buses_from(socket, (uint32_t)offset - 0x190, 4);
    if (offset - 0x1c0 < 16)
        return buses_from(socket, (uint32_t)offset - 0x1c0 + 16, 4);
    return offset == 0x1a0 ? stacks_present() : 0;
}
