/* PCI configuration space, through /sys/bus/pci/devices. */
#ifndef PCI_CONFIG_H
#define PCI_CONFIG_H

#include "base/error.h"
#include "base/label.h"

#include <stddef.h>
#include <stdint.h>

#define PCI_DEVICES "/sys/bus/pci/devices"

enum {
    PCI_CONFIG_BYTES = 4096,
    PCI_VENDOR_INTEL = 0x8086,
    PCI_ANY_ID = 0x10000
};

/* A function's address as one number, which sorts as lspci does. */
#define PCI_FUNCTION(domain, bus, slot, function)                                                                      \
    ((uint64_t)(domain) << 16 | (uint64_t)(bus) << 8 | (uint64_t)(slot) << 3 | (uint64_t)(function))

static inline uint32_t pci_domain(uint64_t function)
{
    return (uint32_t)(function >> 16);
}

static inline uint32_t pci_bus(uint64_t function)
{
    return function >> 8 & 0xff;
}

struct label pci_name(uint64_t function); /* "0000:3a:0a.2" */

/* The domain may be left out. */
bool pci_parse_name(const char *text, uint64_t *function);

/* Keeps config files open between accesses. */
struct pci_config;

struct pci_config *pci_config_new(void);
void pci_config_free(struct pci_config *config);

/* 1, 2 or 4 aligned bytes; or 8, as two dwords that are read so that a running counter cannot tear. A short transfer is
 * an error. */
bool pci_config_read(struct pci_config *config, uint64_t function, uint32_t offset, unsigned bytes, uint64_t *value,
                     struct error *err);
bool pci_config_write(struct pci_config *config, uint64_t function, uint32_t offset, unsigned bytes, uint64_t value,
                      struct error *err);

/* In rising order. The caller frees `items`. */
struct pci_functions {
    uint64_t *items;
    size_t count;
};

/* Intel's functions with this device id, or with PCI_ANY_ID all of them. The buses are scanned once. */
struct pci_functions pci_find_intel(struct pci_config *config, uint32_t id);

/* Whether the function exists, is Intel's, and is of a class that the CPU's own devices have. */
bool pci_is_uncore(struct pci_config *config, uint64_t function);

#endif
