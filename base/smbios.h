/* What the firmware's SMBIOS table says about memory. */
#ifndef BASE_SMBIOS_H
#define BASE_SMBIOS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The speed, in millions of transfers a second, at which all DIMMs run. */
bool smbios_memory_speed(uint32_t *speed, struct error *why);

/* The same from the table's bytes. */
bool smbios_parse_memory_speed(const uint8_t *table, size_t size, uint32_t *speed, struct error *why);

#endif
