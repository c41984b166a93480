/* A map from registers to numbers, which keeps the work on a 768-CPU plan linear. */
#ifndef ARCH_ACCESS_REGMAP_H
#define ARCH_ACCESS_REGMAP_H

#include "arch/access/reg.h"

#include <stddef.h>

/* Start with { 0 }. */
struct regmap {
    struct regmap_slot *slots;
    size_t capacity, count;
};

/* Leaves *value alone if the register is not there. */
bool regmap_get(const struct regmap *map, struct reg reg, uint64_t *value);
void regmap_put(struct regmap *map, struct reg reg, uint64_t value);

/* As a set. regmap_add returns whether the register is new. */
bool regmap_has(const struct regmap *map, struct reg reg);
bool regmap_add(struct regmap *map, struct reg reg);

/* As a map to masks, which start at 0. */
uint64_t regmap_bits(const struct regmap *map, struct reg reg);
void regmap_add_bits(struct regmap *map, struct reg reg, uint64_t bits);

void regmap_free(struct regmap *map);

#endif
