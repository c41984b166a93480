#include "pci/config.h"

#include "base/bits.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 64, /* all that an opener without CAP_SYS_ADMIN sees */
    CONVENTIONAL_BYTES = 256,
    TEAR_TRIES = 4 /* a counter's high half changes once a second at most */
};

struct config_file {
    uint64_t function;
    int descriptor;
    int write_errno; /* why it is open for reading only; else 0 */
};

struct pci_device {
    uint64_t function;
    uint16_t id;
};

struct pci_config {
    struct config_file *files;
    size_t file_count;
    bool scanned;
    struct pci_device *devices;
    size_t device_count;
};

struct label pci_name(uint64_t function)
{
    return label_of("%04x:%02x:%02x.%x", pci_domain(function), pci_bus(function), (unsigned)bits_of(function, 7, 3),
                    (unsigned)bits_of(function, 2, 0));
}

/* Takes hexadecimal digits and the character `end` off the front of `text`. */
static bool take_part(const char **text, char end, uint64_t most, uint64_t *part)
{
    const size_t digits = strspn(*text, "0123456789abcdefABCDEF");

    if (digits == 0 || digits > 8 || (*text)[digits] != end)
        return false;
    *part = strtoull(*text, NULL, 16);
    *text += digits + 1;
    return *part <= most;
}

bool pci_parse_name(const char *text, uint64_t *function)
{
    uint64_t domain = 0;
    uint64_t bus;
    uint64_t slot;
    uint64_t number;

    if (strchr(text, ':') != strrchr(text, ':') && !take_part(&text, ':', UINT32_MAX, &domain))
        return false;
    if (!take_part(&text, ':', 0xff, &bus) || !take_part(&text, '.', 0x1f, &slot) ||
        !take_part(&text, '\0', 7, &number))
        return false;
    *function = PCI_FUNCTION(domain, bus, slot, number);
    return true;
}

struct pci_config *pci_config_new(void)
{
    return xcalloc(1, sizeof(struct pci_config));
}

void pci_config_free(struct pci_config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->file_count; i++)
        host_close(config->files[i].descriptor);
    free(config->files);
    free(config->devices);
    free(config);
}

static const struct config_file *open_file(struct pci_config *config, uint64_t function, struct error *err)
{
    char path[128];
    struct config_file file = { .function = function };

    for (size_t i = 0; i < config->file_count; i++)
        if (config->files[i].function == function)
            return &config->files[i];
    snprintf(path, sizeof path, PCI_DEVICES "/%s/config", pci_name(function).text);
    file.descriptor = host_open(path, O_RDWR);
    if (file.descriptor < 0) {
        file.write_errno = -file.descriptor;
        file.descriptor = host_open(path, O_RDONLY);
    }
    if (file.descriptor < 0) {
        error_record(err, REMEDY("check that 'lspci -D' shows the device; firmware can hide it"), "cannot open %s: %s",
                     path, strerror(-file.descriptor));
        return NULL;
    }
    *ARRAY_APPEND(config->files, config->file_count) = file;
    return &config->files[config->file_count - 1];
}

static bool check_access(uint64_t function, uint32_t offset, unsigned bytes, struct error *err)
{
    const unsigned step = bytes == 8 ? 4 : bytes;

    if ((step == 1 || step == 2 || step == 4) && offset % step == 0 && offset <= PCI_CONFIG_BYTES - bytes)
        return true;
    return error_set(err, REMEDY("use an aligned offset below 0x1000"),
                     "%u bytes at offset 0x%x of PCI device %s are no register", bytes, offset,
                     pci_name(function).text);
}

static bool transfer_failed(const char *verb, uint64_t function, uint32_t offset, ssize_t result, struct error *err)
{
    const char *remedy = "check that 'lspci -D' still shows the device";

    if (result == -EPERM)
        remedy = "run 'msrstat doctor' to check kernel lockdown, which forbids writes to PCI config space";
    else if (result == -EACCES || result == -EROFS)
        remedy = "run as root, with /sys mounted for writing";
    else if (result >= 0 && offset >= CONVENTIONAL_BYTES)
        remedy = "run as root (CAP_SYS_ADMIN), on a kernel that reaches extended config space (no pci=nommconf)";
    else if (result >= 0 && offset >= HEADER_BYTES)
        remedy = "run as root: without CAP_SYS_ADMIN, config space ends after 64 bytes";
    return error_set(err, remedy, "cannot %s offset 0x%x of PCI device %s: %s", verb, offset, pci_name(function).text,
                     result < 0 ? strerror((int)-result) : "the transfer was cut short");
}

static bool read_once(const struct config_file *file, uint32_t offset, unsigned bytes, uint64_t *value,
                      struct error *err)
{
    uint32_t dword = 0;
    const ssize_t result = host_pread(file->descriptor, &dword, bytes, offset);

    if (result != (ssize_t)bytes)
        return transfer_failed("read", file->function, offset, result, err);
    *value = dword;
    return true;
}

/* The low half belongs with the high half if that was the same before and after. */
static bool read_untorn(const struct config_file *file, uint32_t offset, uint64_t *value, struct error *err)
{
    uint64_t high = 0;

    if (!read_once(file, offset + 4, 4, &high, err))
        return false;
    for (unsigned try = 0; try < TEAR_TRIES; try++) {
        const uint64_t high_before = high;
        uint64_t low = 0;

        if (!read_once(file, offset, 4, &low, err) || !read_once(file, offset + 4, 4, &high, err))
            return false;
        if (high == high_before) {
            *value = high << 32 | low;
            return true;
        }
    }
    return error_set(err, REMEDY("run 'msrstat status' to see whether another program is using this unit"),
                     "offset 0x%x of PCI device %s changes too fast to be a counter", offset,
                     pci_name(file->function).text);
}

bool pci_config_read(struct pci_config *config, uint64_t function, uint32_t offset, unsigned bytes, uint64_t *value,
                     struct error *err)
{
    const struct config_file *file =
        check_access(function, offset, bytes, err) ? open_file(config, function, err) : NULL;

    if (!file)
        return false;
    return bytes == 8 ? read_untorn(file, offset, value, err) : read_once(file, offset, bytes, value, err);
}

static bool write_once(const struct config_file *file, uint32_t offset, unsigned bytes, uint32_t value,
                       struct error *err)
{
    const ssize_t result =
        file->write_errno ? -file->write_errno : host_pwrite(file->descriptor, &value, bytes, offset);

    return result == (ssize_t)bytes || transfer_failed("write", file->function, offset, result, err);
}

bool pci_config_write(struct pci_config *config, uint64_t function, uint32_t offset, unsigned bytes, uint64_t value,
                      struct error *err)
{
    const struct config_file *file =
        check_access(function, offset, bytes, err) ? open_file(config, function, err) : NULL;

    if (!file)
        return false;
    if (bytes != 8)
        return write_once(file, offset, bytes, (uint32_t)value, err);
    /* The low half of a control holds the enable, so it goes last. */
    return write_once(file, offset + 4, 4, (uint32_t)(value >> 32), err) &&
           write_once(file, offset, 4, (uint32_t)value, err);
}

/* The id files answer from the kernel's memory, whereas reading config space would wake a sleeping device. */
static void add_device(const char *name, void *context)
{
    struct pci_config *config = context;
    uint64_t function;
    uint64_t id;

    if (pci_parse_name(name, &function) && sysfs_read_number(&id, PCI_DEVICES "/%s/device", name) == 0)
        *ARRAY_APPEND(config->devices, config->device_count) = (struct pci_device){ function, (uint16_t)id };
}

static int by_function(const void *a, const void *b)
{
    const uint64_t first = ((const struct pci_device *)a)->function;
    const uint64_t second = ((const struct pci_device *)b)->function;

    return ORDER(first, second);
}

static bool is_intel(uint64_t function)
{
    uint64_t vendor;

    return sysfs_read_number(&vendor, PCI_DEVICES "/%s/vendor", pci_name(function).text) == 0 &&
           vendor == PCI_VENDOR_INTEL;
}

struct pci_functions pci_find_intel(struct pci_config *config, uint32_t id)
{
    struct pci_functions found = { 0 };

    if (!config->scanned) {
        host_list(PCI_DEVICES, add_device, config); /* a machine without the folder has no devices */
        if (config->device_count)
            qsort(config->devices, config->device_count, sizeof *config->devices, by_function);
        config->scanned = true;
    }
    for (size_t i = 0; i < config->device_count; i++)
        if ((id == PCI_ANY_ID || config->devices[i].id == id) && is_intel(config->devices[i].function))
            *ARRAY_APPEND(found.items, found.count) = config->devices[i].function;
    return found;
}

bool pci_is_uncore(struct pci_config *config, uint64_t function)
{
    enum {
        CLASS_OFFSET = 0x08,
        SYSTEM_PERIPHERAL = 0x08,
        PERFORMANCE_COUNTERS = 0x11
    };
    struct error ignored = { 0 };
    uint64_t class;

    return is_intel(function) && pci_config_read(config, function, CLASS_OFFSET, 4, &class, &ignored) &&
           (class >> 24 == SYSTEM_PERIPHERAL || class >> 24 == PERFORMANCE_COUNTERS);
}
