/*
 * The tables in which firmware lists the counter boxes, from Sapphire Rapids on. They are read within checked bounds,
 * but what they say is passed on unchecked. Source: Linux arch/x86/events/intel/uncore_discovery.[ch].
 */
#ifndef PCI_DISCOVERY_H
#define PCI_DISCOVERY_H

#include "pci/iomem.h"

enum {
    DISCOVERY_ENTRY_WORDS = 3
};

enum discovery_access {
    DISCOVERY_MSR,
    DISCOVERY_MMIO,
    DISCOVERY_PCI
};

struct discovered_box {
    uint16_t type, id;
    enum discovery_access access;
    uint64_t function;                      /* where the access is PCI */
    uint64_t address;                       /* of the box control: MSR number, physical address or config offset */
    uint8_t control_offset, counter_offset; /* from `address` */
    uint8_t counters, width;
};

struct discovery_table {
    uint64_t function; /* the device that points at it; 0 where an MSR does */
    uint64_t address, size;
    uint64_t global_control;        /* the MSR that can freeze all its boxes; 0 if the heading names none */
    uint64_t mapped_global_control; /* or its physical address, where it is in memory */
    struct discovered_box *boxes;
    size_t box_count;
};

struct discovery {
    struct discovery_table *tables;
    size_t count;
};

/* Finds the tables without reading them. Fails if there is none. */
bool discovery_find(struct discovery *discovery, struct pci_config *config, struct error *err);

/* Fills in a table's size and boxes, through /dev/mem. Empty slots are left out. */
bool discovery_read(struct discovery_table *table, struct pci_config *config, const struct iomem *map,
                    struct error *err);

/* Adds the box that one slot describes, unless the slot is empty. */
void discovery_add_entry(struct discovery_table *table, const uint64_t words[DISCOVERY_ENTRY_WORDS]);

void discovery_free(struct discovery *discovery);

#endif
