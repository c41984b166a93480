/* The firmware's SMBIOS table. */
#include "tests/fuzz/support/fuzz.h"

#include "base/smbios.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = { 0 };
    uint32_t speed;

    if (accepted(smbios_parse_memory_speed(data, size, &speed, &err), &err))
        insist(speed > 0 && speed < UINT16_MAX);
    return 0;
}
