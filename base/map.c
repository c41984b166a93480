#include "base/map.h"

#include "base/memory.h"

#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct map_entry {
    const void *key;
    size_t size, number;
    char copy[];
};

static int compare_entries(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;

    return a->size != b->size ? ORDER(a->size, b->size) : memcmp(a->key, b->key, a->size);
}

size_t *map_find(const struct map *map, const void *key, size_t size)
{
    struct map_entry *const *found =
        tfind(&(struct map_entry){ .key = key, .size = size }, &map->tree, compare_entries);

    return found ? &(*found)->number : NULL;
}

size_t *map_find_text(const struct map *map, const char *key)
{
    return map_find(map, key, strlen(key));
}

size_t *map_enter(struct map *map, const void *key, size_t size, size_t number)
{
    size_t *known = map_find(map, key, size);

    if (known)
        return known;
    struct map_entry *entry = xcalloc(1, sizeof *entry + size);

    entry->key = memcpy(entry->copy, key, size);
    entry->size = size;
    entry->number = number;
    map->count++;
    return &(*(struct map_entry **)allocated(tsearch(entry, &map->tree, compare_entries)))->number;
}

size_t *map_enter_text(struct map *map, const char *key, size_t number)
{
    return map_enter(map, key, strlen(key), number);
}

size_t *map_enter_printed(struct map *map, size_t number, const char *key_format, ...)
{
    char *key;
    va_list arguments;

    va_start(arguments, key_format);
    const int length = vasprintf(&key, key_format, arguments);
    va_end(arguments);
    size_t *entered = map_enter(map, allocated(length < 0 ? NULL : key), (size_t)length, number);

    free(key);
    return entered;
}

bool map_add(struct map *map, const void *key, size_t size)
{
    const size_t before = map->count;

    map_enter(map, key, size, before);
    return map->count > before;
}

bool map_add_text(struct map *map, const char *key)
{
    return map_add(map, key, strlen(key));
}

void map_free(struct map *map)
{
    tdestroy(map->tree, free);
    *map = (struct map){ 0 };
}
