/* The discovery table's layout: Linux arch/x86/events/intel/uncore_discovery.h. */
#include "tests/sim/physical.h"

#include "base/bits.h"
#include "base/memory.h"
#include "tests/sim/bus.h"
#include "tests/sim/pci.h"
#include "tests/sim/silicon/intel_client.h"

#include <inttypes.h>

#define RAM_START UINT64_C(0x100000000)
#define RAM_END UINT64_C(0x4080000000)
#define DEVICE_MEMORY UINT64_C(0x200000000000)
#define DEVICE_MEMORY_STEP UINT64_C(0x100000000)
#define CONTROLLERS_SIZE 0x800000
#define TABLES_OFFSET 0x10000000
#define ENTRY_WORDS 4

enum table_access {
    BY_MSR,
    BY_MMIO,
    BY_PCI
};

struct entry {
    uint64_t words[ENTRY_WORDS];
};

uint64_t device_memory_address(uint32_t socket)
{
    return DEVICE_MEMORY + socket * DEVICE_MEMORY_STEP;
}

uint64_t controller_offset(uint32_t controller)
{
    return (controller + 1) * UINT64_C(0x80000);
}

/* A socket's tables are those of functions 1 and up. */
uint64_t discovery_address(const struct pci_function *function)
{
    return device_memory_address(function->socket) + TABLES_OFFSET +
           (function->devfn - UINT64_C(1)) * DISCOVERY_BAR_SIZE;
}

static uint64_t table_count(void)
{
    return sim.options->discovery == DISCOVERY_SPLIT ? 2 : 1;
}

static uint64_t socket_at(uint64_t address)
{
    return (address - DEVICE_MEMORY) / DEVICE_MEMORY_STEP;
}

static bool in_controllers(uint64_t address)
{
    return client_has_address(address) || (sim.model.uncore >= ICL && socket_at(address) < sim.options->sockets &&
                                           address % DEVICE_MEMORY_STEP < CONTROLLERS_SIZE);
}

static bool in_discovery_table(uint64_t address)
{
    return sim.model.uncore >= SPR && socket_at(address) < sim.options->sockets &&
           address % DEVICE_MEMORY_STEP - TABLES_OFFSET < table_count() * DISCOVERY_BAR_SIZE;
}

/* Finds the registers of channels that are not there, too. */
static bool locate_in_any_channel(uint64_t address, struct location *location)
{
    const uint32_t socket = client_has_address(address) ? 0 : (uint32_t)socket_at(address);
    const struct bank *bank;

    for (size_t i = 0; in_controllers(address) && (bank = bank_at(i)); i++)
        for (struct place place = { bank, socket, 0 }; bank->space == SPACE_MEMORY && place.box < bank->boxes;
             place.box++)
            if (locate_in_box(place, address % DEVICE_MEMORY_STEP - bank->base[place.box], location))
                return true;
    return false;
}

bool locate_in_memory(uint64_t address, struct location *location)
{
    return locate_in_any_channel(address, location) && place_exists(location->place);
}

static uint64_t control_address(struct place box, uint64_t control)
{
    const bool wild = sim.options->discovery == DISCOVERY_WILD;

    if (box.bank->space == SPACE_MEMORY)
        return (wild ? RAM_START : device_memory_address(box.owner)) + box.bank->base[box.box];
    if (box.bank->space == SPACE_MSR)
        return (wild && box.bank->kind == KIND_CHA ? 0x184 : control) + box.bank->base[box.box];
    const struct pci_function function = pci_function_of(box);
    const uint32_t devfn = box.bank->era == SPR && box.bank->kind == KIND_UPI
                               ? 0xf8
                               : function.devfn; /* its link entries are known to be wrong */

    return control | devfn << 12 | function.bus << 20 | function.domain << 28;
}

static struct entry entry_of(struct place box)
{
    static const uint64_t types[] = {
        [KIND_CHA] = 0, [KIND_PCU] = 4, [KIND_UBOX] = 5,   [KIND_IMC] = 6,    [KIND_UPI] = 8,
        [KIND_IIO] = 1, [KIND_M2M] = 7, [KIND_CXLCM] = 12, [KIND_CXLDP] = 13, [KIND_HBM] = 14
    };
    const uint64_t type = box.bank->kind == KIND_M2M && box.bank->era == GNR ? 16 : types[box.bank->kind];
    static const uint64_t accesses[] = { [SPACE_MSR] = BY_MSR, [SPACE_MEMORY] = BY_MMIO, [SPACE_PCI] = BY_PCI };
    const struct reg *select = bank_reg(box.bank, CELL_SELECT);
    const struct reg *counter = bank_reg(box.bank, CELL_COUNTER);
    const uint64_t control = bank_reg(box.bank, CELL_BOX_CONTROL)->address;

    return (struct entry){ { counter->count | (select->address - control) << 8 | counter->width << 16 |
                                 (counter->address - control) << 24 | accesses[box.bank->space] << 62,
                             control_address(box, control), type | box.box << 16 } };
}

/* The slots of a socket's table are its boxes, bank after bank. Returns how many there are. */
static uint64_t find_slot(uint32_t socket, uint64_t slot, struct entry *entry)
{
    const bool gaps = sim.options->discovery == DISCOVERY_GAPS;
    const struct bank *bank;
    uint64_t slots = 0;

    for (size_t i = 0; (bank = bank_at(i)); i++) {
        if (!bank_reg(bank, CELL_BOX_CONTROL) || (bank->kind == KIND_UBOX && bank->era == SPR))
            continue;
        const struct place box = { bank, socket, (uint32_t)(slot - slots) };

        if (slot - slots < bank->boxes && place_exists(box))
            *entry = entry_of(box);
        else if (slot - slots == bank->boxes && gaps)
            *entry = (struct entry){ { UINT64_MAX, UINT64_MAX, UINT64_MAX } };
        slots += bank->boxes + gaps;
    }
    return slots;
}

/* Several tables take the slots in turn. */
static uint64_t table_word(uint32_t socket, uint64_t table, uint64_t word)
{
    struct entry entry = { 0 };
    const uint64_t slots = find_slot(socket, word / ENTRY_WORDS - 1, &entry);

    if (word < ENTRY_WORDS) {
        const uint64_t size = sim.options->discovery == DISCOVERY_HUGE ? 0x3ffff : ENTRY_WORDS | slots << 8;
        const uint64_t global = sim.options->discovery == DISCOVERY_NO_GLOBAL
                                    ? 0x10 /* the TSC */
                                    : bank_reg(bank_of_kind(KIND_UBOX), CELL_GLOBAL)->address;

        entry = (struct entry){ { size << 8, global, 0x102 } };
    }
    return word < ENTRY_WORDS || word / ENTRY_WORDS % table_count() == table ? entry.words[word % ENTRY_WORDS] : 0;
}

uint64_t physical_load(uint64_t address, unsigned bytes)
{
    const uint64_t ones = low_bits(8 * bytes);
    struct location location;
    uint64_t word;

    if (client_table_word(address, &word))
        return word >> address % 8 * 8 & ones;
    if (in_discovery_table(address))
        return table_word((uint32_t)socket_at(address), address / DISCOVERY_BAR_SIZE % table_count(),
                          address % DISCOVERY_BAR_SIZE / 8) >>
                   address % 8 * 8 &
               ones;
    if (locate_in_memory(address, &location))
        return location_read_part(location, bytes);
    if (!in_controllers(address))
        violation("a stray load from physical address %#" PRIx64, address);
    return address < RAM_END && !client_has_address(address) ? 0 : ones;
}

void physical_store(uint64_t address, unsigned bytes, uint64_t value)
{
    struct location location;

    if (!locate_in_any_channel(address, &location))
        violation("a stray store of %#" PRIx64 " to physical address %#" PRIx64, value, address);
    else if (location.byte + bytes > location.reg->bytes)
        violation("a store of %u bytes to the narrower register at %#" PRIx64, bytes, address);
    else if (place_exists(location.place))
        location_write_part(location, bytes, value);
}

static void print_range(FILE *out, int depth, uint64_t start, uint64_t end)
{
    const bool hidden = sim.options->permission == PERMISSION_NONE;

    fprintf(out, "%*s%08" PRIx64 "-%08" PRIx64 " : ", 2 * depth, "", hidden ? 0 : start, hidden ? 0 : end - 1);
}

static void print_socket_window(FILE *out, uint32_t socket)
{
    char name[PCI_NAME_SIZE];

    print_range(out, 0, device_memory_address(socket), device_memory_address(socket + 1));
    fprintf(out, "PCI Bus %04x:%02x\n", sim.options->pci == PCI_DOMAINS ? socket : 0, pci_first_bus(socket));
    for (uint32_t i = 0; i < pci_count(); i++) {
        if (pci_at(i)->role == PCI_DISCOVERY && pci_at(i)->socket == socket) {
            pci_function_name(i, name);
            print_range(out, 1, discovery_address(pci_at(i)), discovery_address(pci_at(i)) + DISCOVERY_BAR_SIZE);
            fprintf(out, "%s\n", name);
        }
    }
}

void physical_print_iomem(FILE *out)
{
    static const struct {
        int depth;
        uint64_t start, end;
        const char *name;
    } ranges[] = {
        { 0, 0, 0x1000, "Reserved" },
        { 0, 0x1000, 0xa0000, "System RAM" },
        { 0, 0x100000, 0x80000000, "System RAM" },
        { 1, 0x1000000, 0x2000000, "Kernel code" },
        { 0, 0x80000000, 0x90000000, "PCI ECAM 0000 [bus 00-ff]" },
        { 0, 0xfee00000, 0xfee01000, "Local APIC" },
        { 0, RAM_START, RAM_END, "System RAM" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
        print_range(out, ranges[i].depth, ranges[i].start, ranges[i].end);
        fprintf(out, "%s\n", ranges[i].name);
    }
    for (uint32_t socket = 0; socket < sim.options->sockets; socket++)
        print_socket_window(out, socket);
}
