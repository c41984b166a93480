/*
 * Loads and stores pass no hook, so the guest has plain memory where the model has its memory controllers and discovery
 * tables. At each request the model is given what has changed there, and the memory is brought up to date.
 * Of several stores to one register between two requests, the model sees only the last.
 */
#include "base/memory.h"
#include "tests/guest/bridge/bridge.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"

#define DWORD 4
#define BOX_SIZE 0x90

/* A dword of a register, and what the guest last had in it. */
struct mirror {
    uint64_t address;
    struct location location;
    uint32_t *shared;
    uint32_t known;
};

static struct mirror *mirrors;
static size_t mirror_count;

uint64_t window_size(void)
{
    const struct bank *imc = bank_of_kind(KIND_IMC);

    if (!imc || imc->space != SPACE_MEMORY)
        return 0;
    return device_memory_address(scope_count(PER_SOCKET)) - device_memory_address(0);
}

static void *in_window(uint8_t *memory, uint64_t address)
{
    return memory + (address - device_memory_address(0));
}

static void copy_table(uint8_t *memory, uint64_t start)
{
    for (uint64_t address = start; address < start + DISCOVERY_BAR_SIZE; address += sizeof(uint64_t))
        *(uint64_t *)in_window(memory, address) = physical_load(address, sizeof(uint64_t));
}

static void mirror_box(uint8_t *memory, struct place box)
{
    const uint64_t start = device_memory_address(box.owner) + box.bank->base[box.box];
    struct location location;

    for (uint64_t address = start; address < start + BOX_SIZE; address += DWORD)
        if (locate_in_memory(address, &location))
            mirrors[mirror_count++] = (struct mirror){ address, location, in_window(memory, address), 0 };
}

void window_open(uint8_t *memory)
{
    mirrors = xcalloc((size_t)MAX_SOCKETS * MAX_BANK_BOXES * BOX_SIZE / DWORD, sizeof *mirrors);
    sim_lock();
    for (uint32_t i = 0; i < pci_count(); i++)
        if (pci_at(i)->role == PCI_DISCOVERY)
            copy_table(memory, discovery_address(pci_at(i)));
    for (struct place box = { 0 }; place_next(&box);)
        if (box.bank->space == SPACE_MEMORY && !place_is_dead(box)) /* plain memory cannot ignore a store */
            mirror_box(memory, box);
    sim_unlock();
}

void window_take_stores(void)
{
    for (struct mirror *mirror = mirrors; mirror < mirrors + mirror_count; mirror++) {
        struct request store = { .value = __atomic_load_n(mirror->shared, __ATOMIC_RELAXED) };

        if (store.value == mirror->known)
            continue;
        mirror->known = (uint32_t)store.value;
        bridge_access(&store, SPACE_MEMORY, DWORD, mirror->address, true);
    }
}

/* Another of the guest's CPUs may store meanwhile. That store then stands, and is taken at the next request. */
void window_refresh(void)
{
    for (struct mirror *mirror = mirrors; mirror < mirrors + mirror_count; mirror++) {
        const uint32_t value = (uint32_t)location_read_part(mirror->location, DWORD);
        uint32_t expected = mirror->known;

        if (__atomic_compare_exchange_n(mirror->shared, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            mirror->known = value;
    }
}
