/* Sources: Linux drivers/edac/ghes_edac.c; dmidecode. */
#include "base/smbios.h"

#include "base/host.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_PATH "/sys/firmware/dmi/tables/DMI"
#define DMIDECODE_REMEDY REMEDY("see what 'dmidecode -t 17' shows")

enum {
    LARGEST_TABLE = 1 << 20,
    HEADER_BYTES = 4,
    MEMORY_DEVICE = 17,
    END_OF_TABLE = 127,
    SIZE_OFFSET = 0x0c, /* 0 in an empty slot */
    KIND_OFFSET = 0x12,
    CONFIGURED_SPEED_OFFSET = 0x20, /* 0 if not known, and UINT16_MAX if it does not fit */
    DDR3 = 0x18,
    DDR4 = 0x1a,
    DDR5 = 0x22
};

static uint32_t word_at(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

/* The table also lists flash chips, persistent memory, and soldered memory whose channels are narrower. */
static bool is_dimm(const uint8_t *entry)
{
    return entry[0] == MEMORY_DEVICE && entry[1] > KIND_OFFSET && word_at(entry + SIZE_OFFSET) &&
           (entry[KIND_OFFSET] == DDR3 || entry[KIND_OFFSET] == DDR4 || entry[KIND_OFFSET] == DDR5);
}

/* An entry is a header, fields, and strings that end with two zeros. Returns 0 if it is cut off. */
static size_t entry_size(const uint8_t *entry, size_t rest)
{
    if (rest < HEADER_BYTES || entry[1] < HEADER_BYTES)
        return 0;
    for (size_t end = entry[1]; end + 2 <= rest; end++)
        if (!entry[end] && !entry[end + 1])
            return end + 2;
    return 0;
}

bool smbios_parse_memory_speed(const uint8_t *table, size_t size, uint32_t *speed, struct error *why)
{
    *speed = 0;
    for (size_t at = 0, length; at < size && table[at] != END_OF_TABLE; at += length) {
        const uint8_t *entry = table + at;

        length = entry_size(entry, size - at);
        if (!length)
            return error_set(why, DMIDECODE_REMEDY, "the firmware's SMBIOS table is damaged");
        if (!is_dimm(entry))
            continue;
        const uint32_t own = entry[1] >= CONFIGURED_SPEED_OFFSET + 2 ? word_at(entry + CONFIGURED_SPEED_OFFSET) : 0;

        if (own == 0 || own == UINT16_MAX)
            return error_set(why, DMIDECODE_REMEDY, "the firmware does not say at what speed a DIMM runs");
        if (*speed && own != *speed)
            return error_set(why, DMIDECODE_REMEDY, "the firmware has one DIMM at %u MT/s and another at %u", *speed,
                             own);
        *speed = own;
    }
    return *speed || error_set(why, DMIDECODE_REMEDY, "the firmware lists no DDR3, DDR4 or DDR5 DIMM");
}

bool smbios_memory_speed(uint32_t *speed, struct error *why)
{
    const int descriptor = host_open(TABLE_PATH, O_RDONLY);
    uint8_t *table = xcalloc(LARGEST_TABLE, 1);
    ssize_t got = descriptor;
    size_t size = 0;

    if (descriptor >= 0) {
        while ((got = host_pread(descriptor, table + size, LARGEST_TABLE - size, size)) > 0)
            size += (size_t)got;
        host_close(descriptor);
    }
    const bool ok = got < 0 ? error_set(why, DMIDECODE_REMEDY, "%s cannot be read: %s", TABLE_PATH, strerror((int)-got))
                            : smbios_parse_memory_speed(table, size, speed, why);

    free(table);
    return ok;
}
