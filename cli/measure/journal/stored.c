#include "cli/measure/journal/stored.h"

#include "base/sysfs.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void boot_id_read(char boot[BOOT_ID_SIZE])
{
    if (sysfs_read_text(boot, BOOT_ID_SIZE, "/proc/sys/kernel/random/boot_id") < 0)
        boot[0] = '\0';
}

bool boot_id_from_json(char boot[BOOT_ID_SIZE], const json_t *object)
{
    const char *text = json_string_value(json_object_get(object, "boot"));

    return text && snprintf(boot, BOOT_ID_SIZE, "%s", text) < BOOT_ID_SIZE;
}

json_t *reg_to_json(struct reg reg)
{
    return json_sprintf("%s %u 0x%" PRIx64 " 0x%" PRIx64, space_name(reg.space), reg.bytes, reg.device, reg.address);
}

static bool next_number(char **rest, uint64_t *number)
{
    const char *word = strsep(rest, " ");

    return word && text_to_number(word, number);
}

static bool is_addressable(struct reg reg)
{
    switch (reg.space) {
    case SPACE_MSR:
        return reg.bytes == 8 && reg.address <= UINT32_MAX;
    case SPACE_PCI:
        return bit_count(reg.bytes) == 1;
    case SPACE_MMIO:
        return (reg.bytes == 4 || reg.bytes == 8) && reg.address % reg.bytes == 0;
    case SPACE_HWMON:
        return true;
    default:
        return reg.address <= SETTING_RDPMC_ATOM;
    }
}

bool reg_from_json(struct reg *reg, const json_t *json)
{
    char words[80];
    char *rest = words;
    enum space space = SPACE_MSR;
    uint64_t bytes;

    if (!json_is_string(json) || snprintf(words, sizeof words, "%s", json_string_value(json)) >= (int)sizeof words)
        return false;
    strsep(&rest, " ");
    while (space < SPACE_HWMON && !text_equal(words, space_name(space)))
        space++;
    if (!text_equal(words, space_name(space)) || !next_number(&rest, &bytes) || bytes > 8 ||
        !next_number(&rest, &reg->device) || !next_number(&rest, &reg->address) || rest)
        return false;
    reg->space = space;
    reg->bytes = (uint8_t)bytes;
    return is_addressable(*reg);
}

bool reached_reg_from_json(struct reg *reg, const json_t *json)
{
    return reg_from_json(reg, json) && (reg->space != SPACE_MSR || reg->device < MAX_CPUS);
}

json_t *guard_to_json(const struct guard *guard)
{
    return json_pack("{sososo}", "register", reg_to_json(guard->reg), "mask", json_hex(guard->mask), "value",
                     json_hex(guard->value));
}

bool guard_from_json(struct guard *guard, const json_t *json)
{
    return reached_reg_from_json(&guard->reg, json_object_get(json, "register")) &&
           member_number(json, "mask", &guard->mask) && member_number(json, "value", &guard->value);
}

bool member_number(const json_t *object, const char *name, uint64_t *number)
{
    return json_to_number(json_object_get(object, name), number);
}
