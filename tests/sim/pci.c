/* IDs, places and the bus-to-socket rules: Linux arch/x86/events/intel/uncore_snbep.c; Intel PCM; LIKWID. */
#include "tests/sim/pci.h"

#include "tests/sim/bus.h"
#include "tests/sim/counting.h"
#include "tests/sim/physical.h"
#include "tests/sim/silicon.h"
#include "tests/sim/silicon/intel_client.h"
#include "tests/sim/silicon/intel_stacks.h"

#include <inttypes.h>
#include <stdio.h>

#define INTEL 0x8086
#define SYSTEM_PERIPHERAL 0x088000
#define DISCOVERY_ID 0x09a7
#define AT(device, function) ((device) << 3 | (function))

struct slot {
    uint16_t id;
    uint8_t devfn;
};

struct generation {
    struct slot ubox, imc[8], ha[2], links[6];
    struct slot cha_mask, other;
};

static const struct generation generations[] = {
    [SNB] = { .ubox = { 0x3ce0, AT(0x0b, 0) },
              .imc = { { 0x3cb0, AT(0x10, 0) },
                       { 0x3cb1, AT(0x10, 1) },
                       { 0x3cb4, AT(0x10, 4) },
                       { 0x3cb5, AT(0x10, 5) } },
              .ha = { { 0x3c46, AT(0x0e, 1) } },
              .links = { { 0x3c41, AT(0x08, 2) }, { 0x3c42, AT(0x09, 2) } },
              .other = { 0x3c44, AT(0x13, 5) } }, /* LIKWID finds the uncore's bus by it */
    [IVB] = { .ubox = { 0x0e1e, AT(0x0b, 0) },
              .imc = { { 0x0eb4, AT(0x10, 4) },
                       { 0x0eb5, AT(0x10, 5) },
                       { 0x0eb0, AT(0x10, 0) },
                       { 0x0eb1, AT(0x10, 1) },
                       { 0x0ef4, AT(0x1e, 4) },
                       { 0x0ef5, AT(0x1e, 5) },
                       { 0x0ef0, AT(0x1e, 0) },
                       { 0x0ef1, AT(0x1e, 1) } },
              .ha = { { 0x0e30, AT(0x0e, 1) }, { 0x0e38, AT(0x1c, 1) } },
              .links = { { 0x0e32, AT(0x08, 2) }, { 0x0e33, AT(0x09, 2) }, { 0x0e3a, AT(0x18, 2) } } },
    [HSW] = { .ubox = { 0x2f1e, AT(0x10, 5) },
              .imc = { { 0x2fb0, AT(0x14, 0) },
                       { 0x2fb1, AT(0x14, 1) },
                       { 0x2fb4, AT(0x15, 0) },
                       { 0x2fb5, AT(0x15, 1) },
                       { 0x2fd0, AT(0x17, 0) },
                       { 0x2fd1, AT(0x17, 1) },
                       { 0x2fd4, AT(0x18, 0) },
                       { 0x2fd5, AT(0x18, 1) } },
              .ha = { { 0x2f30, AT(0x12, 1) }, { 0x2f38, AT(0x12, 5) } },
              .links = { { 0x2f32, AT(0x08, 2) }, { 0x2f33, AT(0x09, 2) }, { 0x2f3a, AT(0x0a, 2) } } },
    [BDW] = { .ubox = { 0x6f1e, AT(0x10, 5) },
              .imc = { { 0x6fb0, AT(0x14, 0) },
                       { 0x6fb1, AT(0x14, 1) },
                       { 0x6fb4, AT(0x15, 0) },
                       { 0x6fb5, AT(0x15, 1) },
                       { 0x6fd0, AT(0x17, 0) },
                       { 0x6fd1, AT(0x17, 1) },
                       { 0x6fd4, AT(0x18, 0) },
                       { 0x6fd5, AT(0x18, 1) } },
              .ha = { { 0x6f30, AT(0x12, 1) }, { 0x6f38, AT(0x12, 5) } },
              .links = { { 0x6f32, AT(0x08, 2) }, { 0x6f33, AT(0x09, 2) }, { 0x6f3a, AT(0x0a, 2) } } },
    [SKL] = { .ubox = { 0x2014, AT(0x08, 0) },
              .imc = { { 0x2042, AT(0x0a, 2) },
                       { 0x2046, AT(0x0a, 6) },
                       { 0x204a, AT(0x0b, 2) },
                       { 0x2042, AT(0x0c, 2) },
                       { 0x2046, AT(0x0c, 6) },
                       { 0x204a, AT(0x0d, 2) } },
              .links = { { 0x2058, AT(0x0e, 0) },
                         { 0x2058, AT(0x0f, 0) },
                         { 0x2058, AT(0x10, 0) },
                         /* Cooper Lake's; their ID is not known. */
                         { 0x2059, AT(0x0e, 4) },
                         { 0x2059, AT(0x0f, 4) },
                         { 0x2059, AT(0x10, 4) } },
              .cha_mask = { 0x2083, AT(0x1e, 3) } },
    [ICL] = { .ubox = { 0x3450, AT(0, 0) },
              .links = { { 0x3441, AT(2, 1) }, { 0x3441, AT(3, 1) }, { 0x3441, AT(4, 1) } },
              .cha_mask = { 0x345b, AT(0x1e, 3) } },
    [SPR] = { .ubox = { 0x3250, AT(0, 0) },
              .links = { { 0x3241, AT(1, 1) }, { 0x3241, AT(2, 1) }, { 0x3241, AT(3, 1) }, { 0x3241, AT(4, 1) } },
              .cha_mask = { 0x325b, AT(0x1e, 3) } },
    /* These are found through the discovery table, so their IDs and places are arbitrary. */
    [GNR] = { .links = { { 0x3241, AT(5, 1) }, { 0x3241, AT(6, 1) }, { 0x3241, AT(7, 1) }, { 0x3241, AT(8, 1) } } },
};

static const struct slot imc_bases = { 0x3451, AT(0, 1) }; /* Ice Lake's */

static struct pci_function functions[2 + MAX_SOCKETS * 48 + MAX_DUMP_FUNCTIONS];
static uint32_t function_count;

static uint32_t bus_order(uint32_t socket)
{
    return sim.options->pci == PCI_REVERSED ? scope_count(PER_SOCKET) - 1 - socket : socket;
}

static uint32_t buses_per_socket(void)
{
    return scope_count(PER_SOCKET) > 4 ? 0x20 : 0x40;
}

uint32_t pci_first_bus(uint32_t socket)
{
    return sim.options->pci == PCI_DOMAINS ? 0 : bus_order(socket) * buses_per_socket();
}

/* Among the socket's own buses. Skylake has its UBox on the first, the others at the end. Published boot logs show
 * these places up to Ice Lake; Sapphire Rapids is taken to be like it. */
static uint32_t bus_of(enum pci_role role, enum kind kind)
{
    const enum era era = sim.model.uncore;

    if (era == SKL)
        return role == PCI_UBOX                       ? 0
               : role == PCI_CHA_MASK                 ? 0x07
               : kind == KIND_IMC || kind == KIND_M2M ? buses_per_socket() - 6
                                                      : 0x1b;
    if (role == PCI_DISCOVERY)
        return 0x0a;
    return buses_per_socket() - (era <= BDW || role == PCI_CHA_MASK ? 1 : 2);
}

static int socket_numa_node(uint32_t socket)
{
    return (int)scope_of(PER_NUMA_NODE, scope_first_cpu(PER_SOCKET, socket));
}

static struct pci_function function_at(uint32_t socket, struct slot slot, enum pci_role role, enum kind kind)
{
    return (struct pci_function){ .domain = sim.options->pci == PCI_DOMAINS ? socket : 0,
                                  .bus = pci_first_bus(socket) + bus_of(role, kind),
                                  .devfn = slot.devfn,
                                  .vendor = INTEL,
                                  .device = slot.id,
                                  .class = SYSTEM_PERIPHERAL,
                                  .socket = socket,
                                  .numa = socket_numa_node(socket),
                                  .role = role };
}

static struct slot slot_of(enum kind kind, uint32_t box)
{
    const enum era era = sim.model.uncore;
    const struct generation *generation = &generations[era];

    if (kind == KIND_M2M)
        return (struct slot){ era == SKL   ? 0x2066
                              : era == ICL ? 0x344a
                                           : 0x324a,
                              (uint8_t)AT((era == SKL ? 0x08 : 0x0c) + box, 0) };
    return (kind == KIND_IMC ? generation->imc : kind == KIND_HA ? generation->ha : generation->links)[box];
}

struct pci_function pci_function_of(struct place box)
{
    const enum kind kind = box.bank->kind;
    struct pci_function function = function_at(box.owner, slot_of(kind, box.box), PCI_BOX, kind);

    function.box = box;
    return function;
}

static void add_function(uint32_t socket, struct slot slot, enum pci_role role)
{
    if (slot.id)
        functions[function_count++] = function_at(socket, slot, role, KIND_SHARED);
}

/* The first socket's first is the host bridge. */
static void add_stack_roots(uint32_t socket)
{
    for (uint64_t rest = stacks_present(); rest; rest &= rest - 1) {
        struct pci_function root = function_at(socket, (struct slot){ 0x09a2, AT(0, 0) }, PCI_STACK, KIND_SHARED);

        root.box.box = lowest_bit(rest);
        root.bus = stack_bus(socket, root.box.box);
        functions[root.domain || root.bus ? function_count++ : 0] = root;
    }
}

static void add_socket(uint32_t socket)
{
    const enum era era = sim.model.uncore;
    const struct bank *bank;

    add_function(socket, generations[era].ubox, PCI_UBOX);
    add_function(socket, generations[era].cha_mask, PCI_CHA_MASK);
    add_function(socket, generations[era].other, PCI_OTHER);
    if (era == ICL)
        add_function(socket, imc_bases, PCI_IMC_BASES);
    if (era >= ICL)
        add_stack_roots(socket);
    if (era >= SPR)
        add_function(socket, (struct slot){ 0x09a6, AT(3, 0) }, PCI_STACK_LIST);
    if (era >= SPR && sim.options->discovery != DISCOVERY_NONE)
        add_function(socket, (struct slot){ DISCOVERY_ID, AT(0, 1) }, PCI_DISCOVERY);
    if (era >= SPR && sim.options->discovery == DISCOVERY_SPLIT)
        add_function(socket, (struct slot){ DISCOVERY_ID, AT(0, 2) }, PCI_DISCOVERY);
    for (size_t i = 0; (bank = bank_at(i)); i++) {
        if (bank->space != SPACE_PCI || (bank->kind == KIND_UPI && sim.options->pci == PCI_NO_LINKS))
            continue;
        for (struct place box = { bank, socket, 0 }; box.box < bank->boxes; box.box++)
            if (place_exists(box))
                functions[function_count++] = pci_function_of(box);
    }
}

static uint64_t node_id_offset(void)
{
    return sim.model.uncore <= BDW ? 0x40 : 0xc0;
}

static bool has_listed_uncore(void)
{
    return sim.dump && sim.dump->function_count && sim.model.uncore >= SNB && sim.model.uncore <= GNR;
}

static bool has_id(const struct dump_function *listed, struct slot slot)
{
    return listed->vendor == INTEL && listed->device == slot.id && slot.id;
}

/* From Skylake on several boxes have one ID, and differ in their place. */
static bool fills_slot(const struct dump_function *listed, struct slot slot)
{
    return has_id(listed, slot) && (sim.model.uncore <= BDW || (listed->address & 0xff) == slot.devfn);
}

static bool is_listed(struct slot slot)
{
    for (uint32_t i = 0; i < sim.dump->function_count; i++)
        if (fills_slot(&sim.dump->functions[i], slot))
            return true;
    return false;
}

uint64_t pci_unlisted_boxes(const struct bank *bank)
{
    if (!has_listed_uncore() || bank->space != SPACE_PCI)
        return 0;
    const struct generation *generation = &generations[sim.model.uncore];
    /* Without its home agent there is no second controller, whatever functions show. */
    uint64_t unlisted =
        bank->kind == KIND_IMC && is_listed(generation->ha[0]) && !is_listed(generation->ha[1]) ? MASK(7, 4) : 0;

    for (uint32_t box = 0; box < bank->boxes; box++)
        if (!is_listed(slot_of(bank->kind, box)))
            unlisted |= BIT(box);
    return unlisted;
}

/* A function goes with the last UBox on its bus or below. That names its socket, or else sockets go in bus order. */
static uint32_t listed_socket(const struct dump_function *listed)
{
    uint32_t below = 0, ubox = 0;

    for (const struct dump_function *other = sim.dump->functions;
         other < sim.dump->functions + sim.dump->function_count; other++) {
        if (has_id(other, generations[sim.model.uncore].ubox) && other->address >> 8 <= listed->address >> 8) {
            below++;
            ubox = other->address > ubox ? other->address : ubox;
        }
    }
    const struct fact *node = dump_fact(sim.dump, FACT_CONFIG, ubox, node_id_offset());
    const struct fact *map = dump_fact(sim.dump, FACT_CONFIG, ubox, node_id_offset() + 0x14);

    for (uint32_t socket = 0; node && map && socket < scope_count(PER_SOCKET) && socket < MAX_SOCKETS; socket++)
        if ((map->values[0] >> 3 * socket & 7) == (node->values[0] & 7))
            return socket;
    return below ? (below - 1) % scope_count(PER_SOCKET) : 0;
}

static void find_listed_role(const struct dump_function *listed, struct pci_function *function)
{
    const enum era era = sim.model.uncore;
    const struct bank *bank;

    if (has_id(listed, generations[era].ubox))
        function->role = PCI_UBOX;
    else if (has_id(listed, generations[era].cha_mask))
        function->role = PCI_CHA_MASK;
    else if (era == ICL && has_id(listed, imc_bases))
        function->role = PCI_IMC_BASES;
    else if (era >= SPR && fills_slot(listed, (struct slot){ DISCOVERY_ID, AT(0, 1) }))
        function->role = PCI_DISCOVERY;
    for (size_t i = 0; (bank = bank_at(i)); i++) {
        for (uint32_t box = 0; bank->space == SPACE_PCI && box < bank->boxes; box++) {
            if (fills_slot(listed, slot_of(bank->kind, box))) {
                function->role = PCI_BOX;
                function->box = (struct place){ bank, 0, box };
            }
        }
    }
    if (function->role != PCI_OTHER)
        function->socket = function->box.owner = listed_socket(listed);
}

static void add_listed(const struct dump_function *listed)
{
    struct pci_function *function = &functions[function_count++];

    *function = (struct pci_function){ listed->address >> 16,
                                       listed->address >> 8 & 0xff,
                                       listed->address & 0xff,
                                       listed->vendor,
                                       listed->device,
                                       listed->class << 8,
                                       .numa = listed->numa == NOT_STATED ? -1 : (int)listed->numa };
    if (has_listed_uncore())
        find_listed_role(listed, function);
}

void pci_build(void)
{
    const uint32_t vendor = era_is_amd(sim.model.core) ? 0x1022 : INTEL;
    const uint32_t socket = bus_order(0);
    const int numa = socket_numa_node(socket);

    function_count = 0;
    if (sim.dump && sim.dump->function_count) {
        for (uint32_t i = 0; i < sim.dump->function_count; i++)
            add_listed(&sim.dump->functions[i]);
        return;
    }
    functions[0] = (struct pci_function){ .vendor = vendor, .device = 0x0001, .class = 0x060000, socket, numa };
    functions[1] = (struct pci_function){ 0, 1, 0, 0x1af4, 0x1041, 0x020000, .socket = socket, numa };
    function_count = 2;
    if (sim.model.uncore >= SNB && sim.options->pci != PCI_HIDDEN)
        for (uint32_t i = 0; i < scope_count(PER_SOCKET); i++)
            add_socket(i);
}

uint32_t pci_count(void)
{
    return function_count;
}

const struct pci_function *pci_at(uint32_t index)
{
    return &functions[index];
}

void pci_function_name(uint32_t index, char name[PCI_NAME_SIZE])
{
    const struct pci_function *function = &functions[index];

    snprintf(name, PCI_NAME_SIZE, "%04x:%02x:%02x.%x", function->domain & 0xffff, function->bus & 0xff,
             function->devfn >> 3 & 0x1f, function->devfn & 7);
}

uint32_t pci_config_size(uint32_t index)
{
    return functions[index].role == PCI_OTHER && !(sim.dump && sim.dump->function_count) ? 256 : 4096;
}

/* Node IDs go by bus order; field s of the map holds socket s's. */
static uint64_t ubox_dword(const struct pci_function *function, uint64_t offset)
{
    const uint64_t node_id = node_id_offset();
    uint64_t map = 0;

    for (uint32_t socket = 0; socket < MAX_SOCKETS; socket++)
        map |= (socket < scope_count(PER_SOCKET) ? bus_order(socket) : socket) << 3 * socket;
    return offset == node_id ? bus_order(function->socket) : offset == node_id + 0x14 ? map : 0;
}

/* Another vendor-specific capability comes before the one that names BAR 2. */
static uint64_t discovery_dword(const struct pci_function *function, uint64_t offset)
{
    switch (offset) {
    case 0x18:
        return (discovery_address(function) & low_bits(32)) | 4; /* Linux refuses one that is prefetchable */
    case 0x1c:
        return discovery_address(function) >> 32;
    case 0x100:
        return 0x18010023;
    case 0x180:
        return 0x00010023;
    case 0x104:
    case 0x184:
        return 0x01010000 | INTEL;
    case 0x188:
        return 1;
    case 0x108:
    case 0x18c:
        return 2;
    default:
        return 0;
    }
}

static uint64_t role_dword(const struct pci_function *function, uint64_t offset)
{
    struct location location;

    switch (function->role) {
    case PCI_BOX:
        return locate_in_box(function->box, offset, &location) ? location_read_part(location, 4) : 0;
    case PCI_UBOX:
        return ubox_dword(function, offset);
    case PCI_STACK:
        return offset == 0x3f4 ? function->socket | (function->box.box & 7) << 4 : 0;
    case PCI_STACK_LIST:
        return stack_list_dword(function->socket, offset);
    case PCI_CHA_MASK:
        if (offset == 0x94 && sim.model.uncore == SPR) /* which die it is */
            return sim.options->part == PART_MEDIUM_DIE ? 0x40 : 0xc0;
        return offset == 0x9c || offset == 0xa0 ? low_bits(intel_cha_count()) >> 8 * (offset - 0x9c) : 0;
    case PCI_IMC_BASES:
        if (offset == 0xd0)
            return device_memory_address(function->socket) >> 23;
        return offset >= 0xd8 && offset < 0xe8 ? controller_offset((uint32_t)(offset - 0xd8) / 4) >> 12 : 0;
    case PCI_DISCOVERY:
        return discovery_dword(function, offset);
    default:
        return 0;
    }
}

uint32_t pci_peek(uint32_t index, uint64_t offset)
{
    const struct pci_function *function = &functions[index];
    const uint32_t address = function->domain << 16 | function->bus << 8 | function->devfn;
    const struct fact *recorded = sim.dump ? dump_fact(sim.dump, FACT_CONFIG, address, offset) : NULL;

    if (recorded && function->role != PCI_BOX)
        return (uint32_t)recorded->values[0];
    if (address == 0 && offset == 0x48 && client_window()) /* bit 0 enables it */
        return (uint32_t)client_window() | (sim.options->pci != PCI_HIDDEN);
    switch (offset) {
    case 0x00:
        return function->vendor | function->device << 16;
    case 0x04:
        return function->role == PCI_DISCOVERY ? 2 : 0; /* memory decoding */
    case 0x08:
        return function->class << 8;
    case 0x0c:
        return 0x800000; /* several functions */
    default:
        return (uint32_t)role_dword(function, offset);
    }
}

uint32_t pci_read(uint32_t index, uint64_t offset)
{
    const uint32_t value = pci_peek(index, offset);
    struct location at;

    if (sim.options->torn && functions[index].role == PCI_BOX && locate_in_box(functions[index].box, offset, &at) &&
        at.byte == 0 && at.cell < COUNTING_CELLS && counter_is_running(at.place, at.cell)) {
        location_write(at, (location_read(at) | low_bits(32)) + 1);
        sim.options->torn = false;
    }
    return value;
}

void pci_write(uint32_t index, uint64_t offset, uint32_t value)
{
    struct location location;
    char name[PCI_NAME_SIZE];

    if (functions[index].role == PCI_BOX && locate_in_box(functions[index].box, offset, &location)) {
        location_write_part(location, 4, value);
        return;
    }
    pci_function_name(index, name);
    violation("%#x was written to %s at %#" PRIx64 ", which is no counter register", value, name, offset);
}
