#include "arch/intel/stacks.h"

#include "arch/access/access.h"
#include "arch/intel/uncore.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    EARLY_STACKS = 6,
    MOST_STACKS = 32,
    MOST_BOXES = 16,
    BUS_NUMBERS_MSR = 0x300,
    ROOT_DEVICE = 0x09a2,
    ROOT_PLACE_OFFSET = 0x3f4, /* the socket in bits 3:0, the stack in 6:4 */
    BUS_LIST_DEVICE = 0x09a6,
    FUSE_DEVICE = 0x325b,
};

/* ---- The units */

/* clang-format off */
#define STACK_FIELDS BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_INVERT, BOX_THRESHOLD(35)
#define WIDE_MASKS FORMAT("ch_mask", BITS(47, 36)), FORMAT("fc_mask", BITS(50, 48))
#define EARLY_IIO IIO_BOX, .control = { 8, 1 }, .counter = { 1, 1 }, LIST(gates, gate_count, early_gates)
/* clang-format on */

/* The events of requests count only on the ports and in the classes that their masks name, so they read 0 without. */
static void open_masks(struct encoding *encoding, uint64_t port_field, uint64_t ports, uint64_t classes)
{
    const uint64_t event = bits_of(encoding->control, 7, 0);

    if (event != 0x83 && event != 0x84 && event != 0xc0 && event != 0xc1)
        return;
    encoding->control |= (encoding->control & port_field ? 0 : ports) | (encoding->control & classes ? 0 : classes);
}

static void open_skylake_ports(struct encoding *encoding)
{
    open_masks(encoding, MASK(43, 36), MASK(39, 36), MASK(46, 44));
}

void intel_open_all_ports(struct encoding *encoding)
{
    open_masks(encoding, MASK(47, 36), MASK(43, 36), MASK(50, 48));
}

static const struct gate early_gates[] = { BOX_CONTROL(0), SKYLAKE_SOCKET_CONTROL };
static const struct field skylake_fields[] = { STACK_FIELDS, BOX_ENABLE, FORMAT("ch_mask", BITS(43, 36)),
                                               FORMAT("fc_mask", BITS(46, 44)) };
static const struct field icelake_fields[] = { STACK_FIELDS, BOX_ENABLE, WIDE_MASKS };
const struct field intel_listed_iio_fields[] = { STACK_FIELDS, WIDE_MASKS };

static const struct constraint skylake_constraints[] = {
    EVENT_ON(0x83, 0x3), EVENT_ON(0x88, 0xc), EVENT_ON(0x95, 0xc),
    EVENT_ON(0xc0, 0xc), EVENT_ON(0xc5, 0xc), EVENTS_ON(0xd4, 0xd5, 0xc),
};
const struct constraint intel_iio_constraints[] = {
    EVENTS_ON(0x02, 0x03, 0x3), EVENT_ON(0x83, 0x3), EVENT_ON(0x88, 0xc),
    EVENT_ON(0xc0, 0xc),        EVENT_ON(0xc5, 0xc), EVENT_ON(0xd5, 0xc),
};

const struct unit intel_skylake_iio = {
    EARLY_IIO,
    LIST(fields, field_count, skylake_fields),
    LIST(constraints, constraint_count, skylake_constraints),
    .probed_msrs = { BUS_NUMBERS_MSR },
    .complete = open_skylake_ports,
};

const struct unit intel_icelake_iio = {
    EARLY_IIO,
    LIST(fields, field_count, icelake_fields),
    LIST(constraints, constraint_count, intel_iio_constraints),
    .complete = intel_open_all_ports,
};

/* ---- Their buses. Counting does not need them, so a box whose bus cannot be found merely goes without. */

/* For each stack, a bit for each box that can serve it. Boxes go by the order of their MSRs. */
struct stack_map {
    uint16_t boxes[MOST_STACKS];
};

/* Sources: Linux and Intel PCM for Ice Lake-SP; PCM alone for the others. */
static const struct stack_map icelake_sp_map = { { BIT(5), BIT(0), BIT(1), BIT(2), BIT(3), BIT(4) } };
static const struct stack_map icelake_d_map = { { BIT(2), BIT(5), BIT(1), BIT(0), BIT(3), BIT(4) } };
static const struct stack_map sapphire_xcc_map = {
    { BIT(1), BIT(2), BIT(4), BIT(6), BIT(7), BIT(9), [8] = BIT(0), BIT(3), BIT(5), BIT(8) },
};
static const struct stack_map sapphire_mcc_map = { { BIT(0), BIT(1), BIT(2), BIT(10), BIT(4), BIT(5), [8] = BIT(3) } };
static const struct stack_map emerald_map = {
    { BIT(7), BIT(1), BIT(2), BIT(3), BIT(8), BIT(6), [8] = BIT(0), BIT(4), BIT(5), BIT(9) },
};
static const struct stack_map granite_map = {
    { BIT(0), BIT(2), BIT(3), BIT(4), BIT(5), BIT(7), [8] = BIT(1), [12] = BIT(6), [16] = BIT(14), [20] = BIT(9),
      [26] = BIT(10) | BIT(12), [28] = BIT(8), [29] = BIT(11) | BIT(13) },
};

static bool read_dword(const struct socket_probe *probe, uint64_t function, uint32_t offset, uint64_t *value)
{
    return pci_config_read(access_pci(probe->access), function, offset, 4, value, &(struct error){ 0 }) &&
           *value != UINT32_MAX;
}

/* A table's numbers for its boxes need not be in the order of their MSRs. */
static uint64_t position_of(const struct socket_probe *probe, const struct instance *box)
{
    const struct listed_boxes *listed = probe->pmu->source->data;

    return probe->pmu->source->probe == intel_probe_listed_stacks ? (box->base - listed->first_msr) / STACK_MSR_STEP
                                                                  : box->box;
}

static void set_bus(const struct socket_probe *probe, uint64_t boxes, uint32_t domain, uint64_t bus)
{
    ARRAY_FOR_EACH (struct instance, box, probe->pmu->instances, probe->pmu->instance_count)
        if (box->domain == probe->socket && (boxes & BIT(position_of(probe, box) % MOST_BOXES)))
            snprintf(box->root_bus, sizeof box->root_bus, "%04x:%02x", domain, (uint8_t)bus);
}

static void find_skylake_buses(const struct socket_probe *probe)
{
    uint32_t domain = 0;
    uint64_t buses;

    if (!access_read(probe->access, reg_msr(probe->cpu, BUS_NUMBERS_MSR), &buses, &(struct error){ 0 }) ||
        !(buses & BIT(63)))
        return;
    for (size_t i = 0; i < probe->map->count; i++)
        if (probe->map->uboxes[i].socket == probe->socket)
            domain = pci_domain(probe->map->uboxes[i].function);
    for (unsigned box = 0; box < EARLY_STACKS; box++)
        if (box == 0 || bits_of(buses, 8 * box + 7, 8 * box)) /* only the first stack can be on bus 0 */
            set_bus(probe, BIT(box), domain, bits_of(buses, 8 * box + 7, 8 * box));
}

static void find_icelake_buses(const struct socket_probe *probe)
{
    const struct stack_map *map = probe->machine->generation == &intel_icelake_d ? &icelake_d_map : &icelake_sp_map;
    const struct pci_functions roots = pci_find_intel(access_pci(probe->access), ROOT_DEVICE);
    uint64_t place;

    for (size_t i = 0; i < roots.count; i++)
        if (read_dword(probe, roots.items[i], ROOT_PLACE_OFFSET, &place) && bits_of(place, 3, 0) == probe->socket)
            set_bus(probe, map->boxes[bits_of(place, 6, 4)], pci_domain(roots.items[i]), pci_bus(roots.items[i]));
    free(roots.items);
}

/* Sapphire Rapids has two dies, which its fuses tell apart. NULL if they do not. */
static const struct stack_map *listed_map(const struct socket_probe *probe)
{
    if (probe->machine->generation != &intel_sapphirerapids)
        return probe->machine->generation == &intel_emeraldrapids ? &emerald_map : &granite_map;
    const struct pci_functions fuses = pci_find_intel(access_pci(probe->access), FUSE_DEVICE);
    uint64_t value;
    const uint64_t die = fuses.count && read_dword(probe, fuses.items[0], 0x94, &value) ? bits_of(value, 7, 6) : 0;

    free(fuses.items);
    return die == 3 ? &sapphire_xcc_map : die == 1 ? &sapphire_mcc_map : NULL;
}

static bool read_listed_bus(const struct socket_probe *probe, uint64_t list, unsigned stack, uint64_t *bus)
{
    const bool ok = read_dword(probe, list, (stack < 16 ? 0x190 : 0x1c0) + stack % 16 / 4 * 4, bus);

    *bus = ok ? *bus >> 8 * (stack % 4) & 0xff : 0;
    return ok;
}

/* The list is of the socket that its first root bus names. */
static void read_bus_list(const struct socket_probe *probe, const struct stack_map *map, uint64_t list)
{
    uint64_t stacks, bus, place;

    if (!read_dword(probe, list, 0x1a0, &stacks) || !stacks ||
        !read_listed_bus(probe, list, lowest_bit(stacks), &bus) ||
        !read_dword(probe, PCI_FUNCTION(pci_domain(list), bus, 0, 0), ROOT_PLACE_OFFSET, &place) ||
        bits_of(place, 3, 0) != probe->socket)
        return;
    for (; stacks; stacks &= stacks - 1)
        if (read_listed_bus(probe, list, lowest_bit(stacks), &bus))
            set_bus(probe, map->boxes[lowest_bit(stacks)], pci_domain(list), bus);
}

static void note_buses(const struct socket_probe *probe, const char *source)
{
    struct pmu *pmu = probe->pmu;
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);
    const char *separator = "";

    ARRAY_FOR_EACH (const struct instance, box, pmu->instances, pmu->instance_count)
        if (box->domain == probe->socket && box->root_bus[0]) {
            fprintf(out, "%s%u is %s", separator, box->box, box->root_bus);
            separator = ", ";
        }
    fclose(out);
    if (length)
        notes_add(&pmu->notes, NOTE_INFO, "pci-buses", "the PCI buses of socket %u's I/O stacks, by %s: %s",
                  probe->socket, source, text);
    else
        notes_add(&pmu->notes, NOTE_INFO, "pci-buses",
                  "firmware does not show which PCI bus each I/O stack of socket %u serves", probe->socket);
    free(text);
}

static bool name_listed_stacks(const struct socket_probe *probe, struct error *why)
{
    const struct stack_map *map = listed_map(probe);
    const struct pci_functions lists = pci_find_intel(access_pci(probe->access), BUS_LIST_DEVICE);

    (void)why;
    for (size_t i = 0; map && i < lists.count; i++)
        read_bus_list(probe, map, lists.items[i]);
    free(lists.items);
    note_buses(probe, map == &sapphire_mcc_map ? "Intel PCM's map alone, which guesses stacks 0 and 4"
                                               : "Intel PCM's map alone");
    return true;
}

/* ---- Finding them */

static bool add_early_stacks(const struct socket_probe *probe, const uint16_t bases[EARLY_STACKS], struct error *why)
{
    struct instance *box = NULL;

    for (uint32_t number = 0; number < EARLY_STACKS; number++) {
        box = pmu_add_instance(probe->pmu, probe->socket, number);
        box->base = bases[number];
    }
    return !probe->access || intel_check_presence(probe, box, why);
}

static bool add_skylake_stacks(const struct socket_probe *probe, struct error *why)
{
    static const uint16_t bases[] = { 0xa40, 0xa60, 0xa80, 0xaa0, 0xac0, 0xae0 };

    if (!add_early_stacks(probe, bases, why))
        return false;
    if (probe->access) {
        find_skylake_buses(probe);
        note_buses(probe, "Linux's map alone");
    }
    return true;
}

static bool add_icelake_stacks(const struct socket_probe *probe, struct error *why)
{
    static const uint16_t bases[] = { 0xa50, 0xa70, 0xa90, 0xae0, 0xb00, 0xb20 };

    if (!add_early_stacks(probe, bases, why))
        return false;
    if (probe->access) {
        find_icelake_buses(probe);
        note_buses(probe,
                   probe->machine->generation == &intel_icelake_d ? "Intel PCM's map alone" : "Linux's and PCM's map");
    }
    return true;
}

bool intel_probe_skylake_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    return intel_each_socket(machine, access, pmu, pmu->source->data, add_skylake_stacks, NULL, why);
}

bool intel_probe_icelake_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    return intel_each_socket(machine, access, pmu, NULL, add_icelake_stacks, NULL, why);
}

bool intel_probe_listed_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    return intel_probe_listed_boxes(machine, access, pmu, why) &&
           (!access || intel_each_socket(machine, access, pmu, NULL, name_listed_stacks, NULL, why));
}
