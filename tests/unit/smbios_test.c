/* Memory's speed from SMBIOS tables, laid out as dmidecode reads them. */
#include "base/smbios.h"
#include "tests/unit/support/check.h"

#include <string.h>

enum {
    FLASH = 0x09,
    DDR4 = 0x1a,
    LPDDR4 = 0x1e,
    DEVICE_BYTES = 0x28 + 2
};

struct device {
    uint8_t kind, gigabytes;
    uint16_t speed;
};

/* The speed that a table of these two has when `cut` bytes are missing; 0 if it is refused. */
static uint32_t speed_of(struct device first, struct device second, size_t cut, const char *cause)
{
    const struct device devices[] = { first, second };
    uint8_t table[2 * DEVICE_BYTES] = { 0 };
    struct error why = { 0 };
    uint32_t speed;

    for (size_t i = 0; i < 2; i++) {
        uint8_t *entry = table + i * DEVICE_BYTES;

        entry[0] = 17;
        entry[1] = 0x28;
        entry[0x0d] = (uint8_t)(devices[i].gigabytes * 4);
        entry[0x12] = devices[i].kind;
        entry[0x20] = (uint8_t)devices[i].speed;
        entry[0x21] = (uint8_t)(devices[i].speed >> 8);
    }
    const bool ok = smbios_parse_memory_speed(table, sizeof table - cut, &speed, &why);

    assert_non_null(strstr(why.cause, cause));
    return ok ? speed : 0;
}

static const struct device dimm = { DDR4, 16, 2933 };

static void empty_slots_and_other_devices_are_passed_over(void **state)
{
    (void)state;
    assert_int_equal(speed_of((struct device){ DDR4, 0, 3200 }, dimm, 0, ""), 2933);
    assert_int_equal(speed_of(dimm, (struct device){ FLASH, 1, 33 }, 0, ""), 2933);
}

static void a_table_that_leaves_doubt_gives_no_speed(void **state)
{
    const struct device soldered = { LPDDR4, 8, 4266 };

    (void)state;
    assert_int_equal(speed_of(dimm, (struct device){ DDR4, 16, 3200 }, 0, "another at 3200"), 0);
    assert_int_equal(speed_of(dimm, (struct device){ DDR4, 16, 0 }, 0, "does not say"), 0);
    assert_int_equal(speed_of(soldered, soldered, 0, "lists no"), 0);
    for (size_t cut = 1; cut < DEVICE_BYTES; cut++)
        assert_int_equal(speed_of(dimm, dimm, cut, "damaged"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_slots_and_other_devices_are_passed_over),
        cmocka_unit_test(a_table_that_leaves_doubt_gives_no_speed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
