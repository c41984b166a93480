/* The files of /dev, /sys and /proc. Functions that return a number return a negated errno on failure. */
#ifndef TESTS_SIM_FILES_H
#define TESTS_SIM_FILES_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct file;

/* A file, with the CPU, NUMA node or PCI function that its path names. */
struct node {
    const struct file *file;
    uint32_t index;
    bool privileged; /* at the time of opening */
};

struct device {
    int (*open)(struct node node, bool writing);
    ssize_t (*read)(struct node node, void *buffer, size_t size, uint64_t offset);
    ssize_t (*write)(struct node node, const void *buffer, size_t size, uint64_t offset);
    int (*ioctl)(unsigned long request, void *argument);
};

struct file {
    /*
     * May hold one of %c (a CPU), %n (a NUMA node), %p (a PCI function as sysfs names it) and %b (as /proc/bus/pci
     * does); and after %c, %N for that CPU's NUMA node. Or it holds %s and %h: the PCI slot of an AMD node, and the
     * number of its hwmon device.
     */
    const char *pattern;
    void (*print)(FILE *out, uint32_t index, unsigned argument); /* NULL, without a device: prints `text` */
    unsigned argument;
    bool root_only;
    const char *text;
    bool (*exists)(uint32_t index); /* NULL: always */
    int (*store)(uint64_t number);
    const struct device *device;
};

/* Each list ends with a NULL pattern. */
extern const struct file device_files[], topology_files[], system_files[], hwmon_files[];

/* -EISDIR for a directory. */
int files_find(const char *path, struct node *node);

/* Names, of which the caller frees each and the array. */
int files_list(const char *path, char ***names, size_t *count);

int node_open(struct node *node, bool writing);
ssize_t node_read(struct node node, void *buffer, size_t size, uint64_t offset);
ssize_t node_write(struct node node, const void *buffer, size_t size, uint64_t offset);

/* Loads msr-safe's list. */
bool allowlist_load(const char *path, struct error *err);

#endif
