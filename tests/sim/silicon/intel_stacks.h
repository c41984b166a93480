/* Which PCI bus each I/O stack serves, and the registers that say so. */
#ifndef TESTS_SIM_SILICON_INTEL_STACKS_H
#define TESTS_SIM_SILICON_INTEL_STACKS_H

#include "tests/sim/bank.h"

#define MAX_STACKS 32

/* A mask of the stacks that a socket has, and one of their boxes. */
uint64_t stacks_present(void);
uint64_t stack_boxes(void);

uint32_t stack_bus(uint32_t socket, uint32_t stack);

/* Skylake's MSR 0x300. */
uint64_t load_stack_buses(struct place place, unsigned cell);

/* Config space of the device that lists them, from Sapphire Rapids on. */
uint64_t stack_list_dword(uint32_t socket, uint64_t offset);

#endif
