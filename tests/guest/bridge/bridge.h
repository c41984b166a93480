/* The bridge's answers. Each is called with the model's lock held, but for the script's. */
#ifndef TESTS_GUEST_BRIDGE_BRIDGE_H
#define TESTS_GUEST_BRIDGE_BRIDGE_H

#include "tests/guest/bridge/mailbox.h"
#include "tests/sim/bus.h"

/* An access to the model, with a line in the report. */
void bridge_access(struct request *request, enum space space, uint32_t target, uint64_t address, bool write);

void answer_cpuid(struct request *request, uint32_t cpu);
void answer_read_pmc(struct request *request, uint32_t cpu);

/* The APIC IDs, as a mask, of the CPUs where a counter that is to interrupt has overflowed since the last call. */
uint64_t take_interrupts(void);

void answer_pci(struct request *request);
uint32_t last_pci_bus(void);

/* The guest's copy of the model's device memory, which starts at device_memory_address(0). */
uint64_t window_size(void); /* 0 if the machine has none */
void window_open(uint8_t *memory);
void window_take_stores(void);
void window_refresh(void);

void answer_script(struct request *request);
void report_running_counters(uint64_t number);

#endif
