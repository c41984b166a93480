#include "arch/access/regmap.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 32
};

struct regmap_slot {
    struct reg reg;
    uint64_t value;
    bool used;
};

/* The register's slot, or the free one where it belongs. */
static struct regmap_slot *slot_for(const struct regmap *map, struct reg reg)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    size_t index = (size_t)(((reg.device * golden + reg.address) * golden) >> 32);

    for (;; index++) {
        struct regmap_slot *slot = &map->slots[index & (map->capacity - 1)];

        if (!slot->used || reg_equal(slot->reg, reg))
            return slot;
    }
}

static void grow(struct regmap *map)
{
    const struct regmap old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *slot_for(map, old.slots[i].reg) = old.slots[i];
    free(old.slots);
}

bool regmap_get(const struct regmap *map, struct reg reg, uint64_t *value)
{
    const struct regmap_slot *slot = map->count ? slot_for(map, reg) : NULL;

    if (!slot || !slot->used)
        return false;
    *value = slot->value;
    return true;
}

void regmap_put(struct regmap *map, struct reg reg, uint64_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct regmap_slot *slot = slot_for(map, reg);

    map->count += !slot->used;
    *slot = (struct regmap_slot){ .reg = reg, .value = value, .used = true };
}

bool regmap_has(const struct regmap *map, struct reg reg)
{
    return map->count && slot_for(map, reg)->used;
}

bool regmap_add(struct regmap *map, struct reg reg)
{
    if (regmap_has(map, reg))
        return false;
    regmap_put(map, reg, 0);
    return true;
}

uint64_t regmap_bits(const struct regmap *map, struct reg reg)
{
    uint64_t bits = 0;

    regmap_get(map, reg, &bits);
    return bits;
}

void regmap_add_bits(struct regmap *map, struct reg reg, uint64_t bits)
{
    regmap_put(map, reg, regmap_bits(map, reg) | bits);
}

void regmap_free(struct regmap *map)
{
    free(map->slots);
    *map = (struct regmap){ 0 };
}
