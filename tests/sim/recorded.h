/* The MSRs of a dump, laid over the model's. On a named machine nothing is recorded. */
#ifndef TESTS_SIM_RECORDED_H
#define TESTS_SIM_RECORDED_H

#include "tests/sim/bank.h"

bool recorded_to_fault(uint32_t cpu, uint64_t address);

/* For an MSR that the model lacks. */
bool recorded_read(uint32_t cpu, uint64_t address, uint64_t *value);

/* The value of a register that has no cell: the dump's, or else the model's. */
uint64_t recorded_constant(struct location location);

void recorded_boot_cells(struct place place, uint64_t cells[MAX_CELLS]);

/* Counts a second of a free-running counter. False where the model's rate holds. */
bool recorded_rate(struct place place, unsigned cell, uint64_t *rate);

#endif
