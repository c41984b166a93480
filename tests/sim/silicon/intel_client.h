#ifndef TESTS_SIM_SILICON_INTEL_CLIENT_H
#define TESTS_SIM_SILICON_INTEL_CLIENT_H

#include <stdbool.h>
#include <stdint.h>

/* The banks' bases are physical addresses. */
void intel_client_build(void);

/* MCHBAR; 0 if the machine is no such client. */
uint64_t client_window(void);
bool client_has_address(uint64_t address);

/* False unless the aligned word is in a discovery table. */
bool client_table_word(uint64_t address, uint64_t *word);

#endif
