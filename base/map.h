/* A map from keys of any bytes to numbers, such as indices into an array. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/error.h"

#include <stddef.h>

/* Start with { 0 }. It keeps its own copy of each key. */
struct map {
    void *tree;
    size_t count;
};

/* The number under the key, which may be changed. A new key gets `number`. */
size_t *map_enter(struct map *map, const void *key, size_t size, size_t number);
size_t *map_enter_text(struct map *map, const char *key, size_t number);
size_t *map_enter_printed(struct map *map, size_t number, const char *key_format, ...) PRINTF_LIKE(3, 4);

/* NULL if the key is not there. */
size_t *map_find(const struct map *map, const void *key, size_t size);
size_t *map_find_text(const struct map *map, const char *key);

/* For a map that serves as a set: enters the key, and says whether it is new. */
bool map_add(struct map *map, const void *key, size_t size);
bool map_add_text(struct map *map, const char *key);

/* Leaves it empty. */
void map_free(struct map *map);

#endif
