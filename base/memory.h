/* Allocation that never returns NULL: without memory the process aborts, and the guardian restores the registers. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>
#include <stdio.h>
#include <sys/param.h> /* MIN and MAX */

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* What a library call has allocated. */
NEVER_NULL void *allocated(void *allocation);

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* A stream into a growing string, which is the caller's after fclose. */
NEVER_NULL FILE *xmemstream(char **text, size_t *length);

/* Makes room for, and zeroes, item `count` of an array that only this function has sized. */
NEVER_NULL void *array_grow(void *items, size_t count, size_t size);

/* Appends a zeroed item and yields its address. Earlier addresses into the array become invalid. */
#define ARRAY_APPEND(items, count)                                                                                     \
    ((items) = array_grow((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* Points `item` at each in turn. An empty array may be NULL, and C allows no arithmetic on that, not even adding 0. */
#define ARRAY_FOR_EACH(type, item, items, count)                                                                       \
    for (type *item = (items); (count) > 0 && item < (items) + (count); item++) /* NOLINT(*-macro-parentheses) */

#endif
