/* The model's uncore functions, dressed with what Linux needs to find them and to reach all of their space. */
#include "tests/sim/pci.h"

#include "base/bits.h"
#include "tests/guest/bridge/bridge.h"
#include "tests/sim/physical.h"

#define HEADER_END 0x40
#define STATUS_OFFSET 0x04
#define HAS_CAPABILITIES BIT(20)
#define HEADER_TYPE_OFFSET 0x0c
#define SEVERAL_FUNCTIONS BIT(23)
#define TABLE_BAR 0x18
#define CAPABILITIES_OFFSET 0x34
#define EXPRESS_START 0x60 /* no box has a register from here to EXPRESS_END */
#define EXPRESS_END 0x9c
#define EXPRESS_ENDPOINT 0x00920010 /* version 2, inside the root complex */
#define FILLER_ID 0xffff8086

/* The stacks' roots stay out, as the first would hide QEMU's host bridge. */
static bool is_uncore(const struct pci_function *function)
{
    return function->role != PCI_OTHER && function->role != PCI_STACK && function->domain == 0;
}

/* The first whose bus and devfn agree under `mask`, or pci_count(). */
static uint32_t find_function(uint32_t address, uint32_t mask)
{
    uint32_t index = 0;

    while (index < pci_count() &&
           (!is_uncore(pci_at(index)) || (((pci_at(index)->bus << 8 | pci_at(index)->devfn) ^ address) & mask)))
        index++;
    return index;
}

uint32_t last_pci_bus(void)
{
    uint32_t last = 0;

    for (uint32_t i = 0; i < pci_count(); i++)
        if (is_uncore(pci_at(i)) && pci_at(i)->bus > last)
            last = pci_at(i)->bus;
    return last;
}

static bool is_dressing(uint32_t offset)
{
    return offset < HEADER_END || (offset >= EXPRESS_START && offset < EXPRESS_END);
}

static uint64_t dressing(uint32_t index, uint32_t offset)
{
    if (offset == CAPABILITIES_OFFSET)
        return EXPRESS_START;
    if (offset == EXPRESS_START)
        return EXPRESS_ENDPOINT;
    return pci_peek(index, offset) | (offset == STATUS_OFFSET ? HAS_CAPABILITIES : 0);
}

/* What a BAR reads as after a write of ones. Only a discovery table has one, of 64 bits. */
static uint64_t size_mask(uint32_t index, uint32_t offset)
{
    const uint32_t address = pci_peek(index, offset);

    if (!address)
        return 0;
    return offset == TABLE_BAR ? address | ~(DISCOVERY_BAR_SIZE - 1U) : UINT32_MAX;
}

/* Linux looks at a device's other functions only if it has a function 0. */
static uint64_t filler(uint32_t offset)
{
    return offset == 0 ? FILLER_ID : offset == HEADER_TYPE_OFFSET ? SEVERAL_FUNCTIONS : 0;
}

void answer_pci(struct request *request)
{
    static bool sizing; /* Linux has written ones to a BAR. Its next write puts the address back */
    const uint32_t index = find_function(request->detail, UINT32_MAX);
    const uint32_t offset = request->address & ~3U;
    const bool write = request->question == ASK_WRITE_PCI;
    const bool exists = index < pci_count();

    if (!exists && ((request->detail & 7) || find_function(request->detail, ~7U) == pci_count())) {
        request->outcome = OUTCOME_LEFT_TO_QEMU;
        return;
    }
    if (exists && !is_dressing(offset))
        bridge_access(request, SPACE_PCI, index, offset, write);
    else if (write)
        sizing = request->value == UINT32_MAX;
    else if (!exists)
        request->value = filler(offset);
    else
        request->value = sizing ? size_mask(index, offset) : dressing(index, offset);
    request->value = request->value >> 8 * (request->address - offset) & low_bits(8U * request->bytes);
}
