#include "tests/sim/files.h"

#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/pci.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NAME_SIZE 24
#define PATH_SIZE 160

static const struct file *const lists[] = { device_files, topology_files, system_files, hwmon_files };

static uint32_t index_count(const char *pattern)
{
    const char *placeholder = strchr(pattern, '%');

    if (!placeholder)
        return 1;
    if (placeholder[1] == 's' || placeholder[1] == 'h')
        return scope_count(PER_NODE);
    return placeholder[1] == 'c' ? cpu_count() : placeholder[1] == 'n' ? scope_count(PER_NUMA_NODE) : pci_count();
}

static void name_of(char placeholder, uint32_t index, char name[NAME_SIZE])
{
    if (placeholder == 's' || placeholder == 'h') { /* hwmon numbers follow no order */
        snprintf(name, NAME_SIZE, placeholder == 's' ? "%x" : "%u", placeholder == 's' ? 0x18 + index : 40 - index);
        return;
    }
    if (placeholder != 'p' && placeholder != 'b') {
        snprintf(name, NAME_SIZE, "%u", placeholder == 'N' ? scope_of(PER_NUMA_NODE, index) : index);
        return;
    }
    pci_function_name(index, name);
    if (placeholder == 'b') {
        name[strlen("0000:00")] = '/';
        if (pci_at(index)->domain == 0)
            memmove(name, name + strlen("0000:"), sizeof "00/00.0");
    }
}

static void expand(const char *pattern, uint32_t index, char path[PATH_SIZE])
{
    while (*pattern) {
        if (*pattern == '%') {
            name_of(pattern[1], index, path);
            path += strlen(path);
            pattern += 2;
        } else {
            *path++ = *pattern++;
        }
    }
    *path = '\0';
}

/* The indexes that could make `pattern` begin with `path`: from *first up to the one returned. */
static uint32_t candidates(const char *pattern, const char *path, uint32_t *first)
{
    const uint32_t count = index_count(pattern);

    *first = 0;
    for (; *path && *pattern != '%'; pattern++, path++)
        if (*pattern != *path)
            return 0;
    if (!*path || strchr("pbsh", pattern[1]))
        return count;
    char *rest;
    const unsigned long number = strtoul(path, &rest, 10);
    const size_t literal = strcspn(pattern + 2, "%");

    if (!isdigit((unsigned char)*path) || number >= count || strncmp(rest, pattern + 2, strnlen(rest, literal)) != 0)
        return 0;
    *first = (uint32_t)number;
    return *first + 1;
}

typedef bool visitor(struct node node, const char *rest, void *context);

static bool search_file(const struct file *file, const char *path, visitor *visit, void *context)
{
    const size_t length = strlen(path);
    char full[PATH_SIZE];
    uint32_t index;

    for (const uint32_t end = candidates(file->pattern, path, &index); index < end; index++) {
        expand(file->pattern, index, full);
        if (strncmp(full, path, length) == 0 && (full[length] == '\0' || full[length] == '/') &&
            (!file->exists || file->exists(index)) &&
            visit((struct node){ .file = file, .index = index }, full + length, context))
            return true;
    }
    return false;
}

/* Calls `visit` for each file at or under `path`, with the rest of its name, until that returns true. */
static bool search(const char *path, visitor *visit, void *context)
{
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (const struct file *file = lists[i]; file->pattern; file++)
            if (search_file(file, path, visit, context))
                return true;
    return false;
}

static bool take_first(struct node node, const char *rest, void *context)
{
    *(struct node *)context = *rest ? (struct node){ 0 } : node;
    return true;
}

int files_find(const char *path, struct node *node)
{
    if (!search(path, take_first, node))
        return -ENOENT;
    return node->file ? 0 : -EISDIR;
}

struct listing {
    char **names;
    size_t count;
};

static bool collect(struct node node, const char *rest, void *context)
{
    struct listing *listing = context;

    (void)node;
    if (*rest)
        *ARRAY_APPEND(listing->names, listing->count) = xstrndup(rest + 1, strcspn(rest + 1, "/"));
    return !*rest;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int files_list(const char *path, char ***names, size_t *count)
{
    struct listing listing = { 0 };

    *names = NULL;
    *count = 0;
    if (search(path, collect, &listing))
        return -ENOTDIR;
    if (!listing.count)
        return -ENOENT;
    qsort(listing.names, listing.count, sizeof *listing.names, compare_names);
    *names = listing.names;
    for (size_t i = 0; i < listing.count; i++) {
        if (*count && text_equal(listing.names[i], listing.names[*count - 1]))
            free(listing.names[i]);
        else
            listing.names[(*count)++] = listing.names[i];
    }
    return 0;
}

int node_open(struct node *node, bool writing)
{
    const struct file *file = node->file;

    node->privileged = sim.options->permission != PERMISSION_NONE;
    if (file->root_only && !node->privileged)
        return -EACCES;
    if (file->device)
        return file->device->open ? file->device->open(*node, writing) : 0;
    return writing && (!file->store || !node->privileged) ? -EACCES : 0;
}

ssize_t node_read(struct node node, void *buffer, size_t size, uint64_t offset)
{
    const struct file *file = node.file;
    char *text;
    size_t length;

    if (file->device)
        return file->device->read ? file->device->read(node, buffer, size, offset) : -EINVAL;
    FILE *out = xmemstream(&text, &length);

    if (file->print)
        file->print(out, node.index, file->argument);
    else
        fprintf(out, "%s\n", file->text);
    fclose(out);
    const size_t start = offset < length ? offset : length;
    const size_t done = size < length - start ? size : length - start;

    memcpy(buffer, text + start, done);
    free(text);
    return (ssize_t)done;
}

ssize_t node_write(struct node node, const void *buffer, size_t size, uint64_t offset)
{
    const struct file *file = node.file;
    uint64_t number;

    if (file->device)
        return file->device->write ? file->device->write(node, buffer, size, offset) : -EINVAL;
    char *text = xstrndup(buffer, size);
    const int result = text_to_number(text_trim(text), &number) ? file->store(number) : -EINVAL;

    free(text);
    return result ? result : (ssize_t)size;
}
