#include "pci/discovery.h"

#include "base/bits.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "pci/mmio.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIRMWARE_REMEDY REMEDY("update the firmware; core events do not need the table")

enum {
    USUAL_DEVICE = 0x09a7,
    FIRST_CAPABILITY = 0x100,
    VENDOR_CAPABILITY = 0x23,
    VENDOR_CAPABILITY_BYTES = 16,
    COUNTER_TABLE = 1,
    FIRST_BAR = 0x10,
    LAST_BAR_INDEX = 5,
    BAR_IS_IO = 1,
    BAR_IS_WIDE = 4,
};

/* 0 if the BAR holds no memory address. */
static bool read_bar(struct pci_config *config, uint64_t function, uint64_t index, uint64_t *address, struct error *err)
{
    const uint32_t offset = FIRST_BAR + 4 * (uint32_t)index;
    uint64_t low = 0;
    uint64_t high = 0;

    if (index <= LAST_BAR_INDEX && !pci_config_read(config, function, offset, 4, &low, err))
        return false;
    if ((low & BAR_IS_WIDE) && !pci_config_read(config, function, offset + 4, 4, &high, err))
        return false;
    *address = low & BAR_IS_IO ? 0 : high << 32 | (low & MASK(31, 4));
    return true;
}

static bool add_if_table(struct discovery *discovery, struct pci_config *config, uint64_t function, uint32_t offset,
                         struct error *err)
{
    struct discovery_table table = { .function = function };
    uint64_t kind;
    uint64_t bar;

    if (!pci_config_read(config, function, offset + 8, 4, &kind, err))
        return false;
    if (bits_of(kind, 15, 0) != COUNTER_TABLE)
        return true;
    if (!pci_config_read(config, function, offset + 12, 4, &bar, err) ||
        !read_bar(config, function, bits_of(bar, 2, 0), &table.address, err))
        return false;
    *ARRAY_APPEND(discovery->tables, discovery->count) = table;
    return true;
}

static bool walk_capabilities(struct discovery *discovery, struct pci_config *config, uint64_t function,
                              struct error *err)
{
    bool visited[PCI_CONFIG_BYTES / 4] = { 0 }; /* a chain with a loop must end */
    uint64_t header;

    for (uint32_t offset = FIRST_CAPABILITY; offset >= FIRST_CAPABILITY && !visited[offset / 4];
         offset = (uint32_t)bits_of(header, 31, 22) * 4) {
        visited[offset / 4] = true;
        if (!pci_config_read(config, function, offset, 4, &header, err))
            return false;
        if (bits_of(header, 15, 0) == VENDOR_CAPABILITY && offset <= PCI_CONFIG_BYTES - VENDOR_CAPABILITY_BYTES &&
            !add_if_table(discovery, config, function, offset, err))
            return false;
    }
    return true;
}

/* Other devices that lack extended config space are passed over; the usual one must have it. */
static bool search(struct discovery *discovery, struct pci_config *config, uint32_t id, struct error *err)
{
    const struct pci_functions found = pci_find_intel(config, id);
    struct error ignored = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < found.count; i++)
        if (id != PCI_ANY_ID)
            ok = walk_capabilities(discovery, config, found.items[i], err);
        else if (pci_is_uncore(config, found.items[i]))
            walk_capabilities(discovery, config, found.items[i], &ignored);
    free(found.items);
    return ok;
}

bool discovery_find(struct discovery *discovery, struct pci_config *config, struct error *err)
{
    *discovery = (struct discovery){ 0 };
    if (!search(discovery, config, USUAL_DEVICE, err)) {
        discovery_free(discovery);
        return false;
    }
    if (discovery->count == 0)
        search(discovery, config, PCI_ANY_ID, err);
    return discovery->count ||
           error_set(err, REMEDY("unhide the performance monitor devices in the firmware set-up; a VM has none"),
                     "no PCI device points at an uncore discovery table");
}

/* A failed load gives all ones, as an empty slot does; so that no box goes missing, it is made again. */
static bool read_entry(struct mmio *mmio, uint64_t address, uint64_t words[DISCOVERY_ENTRY_WORDS], struct error *err)
{
    for (uint64_t i = 0; i < DISCOVERY_ENTRY_WORDS; i++)
        if (!mmio_read(mmio, address + 8 * i, 8, &words[i], err) ||
            (words[i] == UINT64_MAX && !mmio_read(mmio, address + 8 * i, 8, &words[i], err)))
            return false;
    return true;
}

static bool is_empty(const uint64_t words[DISCOVERY_ENTRY_WORDS])
{
    return !words[0] || !words[1] || words[0] == UINT64_MAX || words[1] == UINT64_MAX || words[2] == UINT64_MAX;
}

void discovery_add_entry(struct discovery_table *table, const uint64_t words[DISCOVERY_ENTRY_WORDS])
{
    const uint64_t access = bits_of(words[0], 63, 62);
    struct discovered_box box = {
        .type = (uint16_t)bits_of(words[2], 15, 0),
        .id = (uint16_t)bits_of(words[2], 31, 16),
        .address = words[1],
        .counters = (uint8_t)bits_of(words[0], 7, 0),
        .control_offset = (uint8_t)bits_of(words[0], 15, 8),
        .width = (uint8_t)bits_of(words[0], 23, 16),
        .counter_offset = (uint8_t)bits_of(words[0], 31, 24),
    };

    if (is_empty(words) || access > DISCOVERY_PCI || !box.control_offset || !box.counter_offset)
        return;
    box.access = (enum discovery_access)access;
    if (box.access == DISCOVERY_PCI) {
        box.function = bits_of(words[1], 30, 12); /* domain, bus, slot and function, as in PCI_FUNCTION */
        box.address = bits_of(words[1], 11, 0);
    }
    *ARRAY_APPEND(table->boxes, table->box_count) = box;
}

/* The size of the device's region that starts at the table, as the kernel measured it; 0 if it lists none. */
static uint64_t region_size(const struct discovery_table *table)
{
    char text[1024];

    if (sysfs_read_text(text, sizeof text, PCI_DEVICES "/%s/resource", pci_name(table->function).text) < 0)
        return 0;
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        uint64_t first;
        uint64_t last;

        if (text_to_number(strsep(&line, " "), &first) && line && text_to_number(strsep(&line, " "), &last) &&
            first == table->address)
            return last - first + 1;
    }
    return 0;
}

static bool check_size(const struct discovery_table *table, struct error *err)
{
    const uint64_t room = region_size(table);

    return !room || table->size <= room ||
           error_set(err, FIRMWARE_REMEDY,
                     "the uncore discovery table claims %" PRIu64 " bytes, but PCI device %s has only %" PRIu64,
                     table->size, pci_name(table->function).text, room);
}

static bool check_place(const struct discovery_table *table, struct pci_config *config, const struct iomem *map,
                        struct error *err)
{
    const char *obstacle = iomem_obstacle(map, config, table->address, table->size);

    return !obstacle ||
           error_set(err, FIRMWARE_REMEDY, "%s puts the uncore discovery table at 0x%" PRIx64 ", in %s",
                     table->function ? label_of("PCI device %s", pci_name(table->function).text).text : "an MSR",
                     table->address, obstacle);
}

static bool read_table(struct discovery_table *table, struct pci_config *config, const struct iomem *map,
                       struct mmio *mmio, struct error *err)
{
    uint64_t words[DISCOVERY_ENTRY_WORDS];

    table->size = sizeof words;
    if (!check_place(table, config, map, err) || !read_entry(mmio, table->address, words, err))
        return false;
    const uint64_t stride = 8 * bits_of(words[0], 15, 8);
    const uint64_t slots = bits_of(words[0], 25, 16);

    if (is_empty(words) || stride < sizeof words)
        return error_set(err, FIRMWARE_REMEDY, "the uncore discovery table at 0x%" PRIx64 " has no valid heading",
                         table->address);
    table->size = (slots + 1) * stride;
    table->global_control = bits_of(words[0], 63, 62) == DISCOVERY_MSR ? words[1] : 0;
    table->mapped_global_control = bits_of(words[0], 63, 62) == DISCOVERY_MMIO ? words[1] : 0;
    if (!check_size(table, err) || !check_place(table, config, map, err))
        return false;
    for (uint64_t slot = 1; slot <= slots; slot++) {
        if (!read_entry(mmio, table->address + slot * stride, words, err))
            return false;
        discovery_add_entry(table, words);
    }
    return true;
}

bool discovery_read(struct discovery_table *table, struct pci_config *config, const struct iomem *map,
                    struct error *err)
{
    struct mmio *mmio = mmio_new();
    const bool ok = read_table(table, config, map, mmio, err);

    mmio_free(mmio);
    return ok;
}

void discovery_free(struct discovery *discovery)
{
    for (size_t i = 0; i < discovery->count; i++)
        free(discovery->tables[i].boxes);
    free(discovery->tables);
    *discovery = (struct discovery){ 0 };
}
