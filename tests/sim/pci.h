/* The machine's PCI functions and their configuration space. */
#ifndef TESTS_SIM_PCI_H
#define TESTS_SIM_PCI_H

#include "tests/sim/bank.h"

#define PCI_NAME_SIZE 16

enum pci_role {
    PCI_OTHER,
    PCI_BOX,
    PCI_UBOX,
    PCI_CHA_MASK,
    PCI_IMC_BASES,
    PCI_DISCOVERY,
    PCI_STACK, /* on the root bus of the stack in box.box */
    PCI_STACK_LIST
};

struct pci_function {
    uint32_t domain, bus, devfn;
    uint32_t vendor, device, class;
    uint32_t socket;
    int numa; /* -1 if firmware does not say */
    enum pci_role role;
    struct place box;
};

void pci_build(void);
uint32_t pci_count(void);
const struct pci_function *pci_at(uint32_t index);
void pci_function_name(uint32_t index, char name[PCI_NAME_SIZE]); /* 0000:3f:10.0 */
uint32_t pci_config_size(uint32_t index);

/* Where a box would be, even if firmware hides it. */
struct pci_function pci_function_of(struct place box);
uint32_t pci_first_bus(uint32_t socket);

/* A mask of the bank's boxes that a dump's list of devices lacks. */
uint64_t pci_unlisted_boxes(const struct bank *bank);

/* Aligned dwords. */
uint32_t pci_read(uint32_t index, uint64_t offset);
uint32_t pci_peek(uint32_t index, uint64_t offset); /* without side effects */
void pci_write(uint32_t index, uint64_t offset, uint32_t value);

#endif
