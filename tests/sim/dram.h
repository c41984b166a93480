/* The DIMMs: one speed for each era, which the controllers' clocks and the firmware's table both show. */
#ifndef TESTS_SIM_DRAM_H
#define TESTS_SIM_DRAM_H

#include "tests/sim/bank.h"

#include <stdio.h>

/* Of each channel. */
uint64_t dram_transfers_per_second(void);

/* Ticks a second if the event is a memory controller's clock, else 0. */
uint64_t dram_clock_rate(const struct bank *bank, const struct event *event);

/* SMBIOS, with an empty slot beside each DIMM. */
void dram_print_firmware_table(FILE *out, uint32_t index, unsigned argument);

#endif
