#include "base/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *allocation)
{
    if (!allocation) {
        fputs("msrstat: out of memory\n", stderr);
        abort();
    }
    return allocation;
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return allocated(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return allocated(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

FILE *xmemstream(char **text, size_t *length)
{
    return allocated(open_memstream(text, length));
}

void *array_grow(void *items, size_t count, size_t size)
{
    /* The capacity is always the count rounded up to a power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = allocated(reallocarray(items, count ? 2 * count : 1, size));
    memset((char *)items + count * size, 0, size);
    return items;
}
