#include "arch/access/access.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "msr/cpuid.h"
#include "msr/device.h"
#include "msr/obstacle.h"
#include "pci/config.h"
#include "pci/mmio.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct access {
    struct msr_devices *msr;
    struct cpuid_reader *cpuid;
    struct pci_config *pci;
    struct mmio *mmio;
};

static const char *const setting_paths[] = {
    [SETTING_NMI_WATCHDOG] = "/proc/sys/kernel/nmi_watchdog",
    [SETTING_RDPMC] = "/sys/bus/event_source/devices/cpu/rdpmc",
    [SETTING_RDPMC_CORE] = "/sys/bus/event_source/devices/cpu_core/rdpmc",
    [SETTING_RDPMC_ATOM] = "/sys/bus/event_source/devices/cpu_atom/rdpmc",
};

struct access *access_new(void)
{
    struct access *access = xcalloc(1, sizeof *access);

    *access = (struct access){ msr_devices_new(), cpuid_reader_new(), pci_config_new(), mmio_new() };
    return access;
}

void access_free(struct access *access)
{
    mmio_free(access->mmio);
    pci_config_free(access->pci);
    cpuid_reader_free(access->cpuid);
    msr_devices_free(access->msr);
    free(access);
}

/* NULL for a number that is no enum setting. */
static const char *setting_path(uint64_t setting)
{
    return setting < ARRAY_SIZE(setting_paths) ? setting_paths[setting] : NULL;
}

bool kernel_drives_pmu(void)
{
    char ignored[8];

    return sysfs_read_text(ignored, sizeof ignored, "%s", setting_path(SETTING_RDPMC)) != -ENOENT ||
           sysfs_read_text(ignored, sizeof ignored, "%s", setting_path(SETTING_RDPMC_CORE)) != -ENOENT;
}

/* Registers also come from files. */
static bool check_exists(struct reg reg, struct error *err)
{
    const bool exists = reg.space == SPACE_MSR       ? reg.device < MAX_CPUS && reg.address <= UINT32_MAX
                        : reg.space == SPACE_PCI     ? reg.address < PCI_CONFIG_BYTES
                        : reg.space == SPACE_SETTING ? setting_path(reg.address) != NULL
                                                     : reg.space == SPACE_MMIO || reg.space == SPACE_HWMON;

    return exists || error_set(err, REMEDY("check the file that names it"), "there can be no such thing as %s",
                               reg_name(reg).text);
}

static bool setting_done(int result, const char *verb, struct reg reg, struct error *err)
{
    return result == 0 || error_set(err, REMEDY("it takes root, and a kernel whose own PMU driver is running"),
                                    "cannot %s %s: %s", verb, setting_path(reg.address), strerror(-result));
}

static bool read_hwmon(struct reg reg, uint64_t *value, struct error *err)
{
    const int result = sysfs_read_number(value, "%s", reg_name(reg).text);

    return result == 0 || error_set(err, REMEDY("see whether 'sensors' shows it"), "cannot read %s: %s",
                                    reg_name(reg).text, strerror(-result));
}

bool access_read(struct access *access, struct reg reg, uint64_t *value, struct error *err)
{
    if (!check_exists(reg, err))
        return false;
    switch (reg.space) {
    case SPACE_MSR:
        return msr_read(access->msr, (uint32_t)reg.device, (uint32_t)reg.address, value, err);
    case SPACE_PCI:
        return pci_config_read(access->pci, reg.device, (uint32_t)reg.address, reg.bytes, value, err);
    case SPACE_MMIO:
        return mmio_read(access->mmio, reg.address, reg.bytes, value, err);
    case SPACE_HWMON:
        return read_hwmon(reg, value, err);
    default:
        return setting_done(sysfs_read_number(value, "%s", setting_paths[reg.address]), "read", reg, err);
    }
}

static bool pci_write(struct access *access, struct reg reg, uint64_t value, struct error *err)
{
    struct error why = { 0 };

    return pci_config_write(access->pci, reg.device, (uint32_t)reg.address, reg.bytes, value, &why) ||
           (check_lockdown(err) && error_set(err, why.remedy, "%s", why.cause));
}

bool access_write(struct access *access, struct reg reg, uint64_t value, struct error *err)
{
    if (!check_exists(reg, err))
        return false;
    switch (reg.space) {
    case SPACE_MSR:
        return msr_write(access->msr, (uint32_t)reg.device, (uint32_t)reg.address, value, err);
    case SPACE_PCI:
        return pci_write(access, reg, value, err);
    case SPACE_MMIO:
        return mmio_write(access->mmio, reg.address, reg.bytes, value, err);
    case SPACE_HWMON:
        return error_set(err, REMEDY("check the file that names it"), "%s is only read", reg_name(reg).text);
    default:
        return setting_done(sysfs_write_number(setting_path(reg.address), value), "write", reg, err);
    }
}

bool access_batches(struct access *access)
{
    return msr_can_batch(access->msr);
}

bool access_check_open(struct access *access, uint32_t cpu, struct error *err)
{
    return msr_check_open(access->msr, cpu, err);
}

bool access_check_writes(struct access *access, uint32_t cpu, struct error *err)
{
    return msr_check_writes(access->msr, cpu, err);
}

bool access_uses_msr_safe(const struct access *access)
{
    return msr_uses_safe(access->msr);
}

bool access_blame_dropped_write(const struct access *access, struct reg reg, uint64_t wrote, uint64_t found,
                                struct error *err)
{
    const bool masked = reg.space == SPACE_MSR && access_uses_msr_safe(access);

    return error_set(err,
                     masked ? REMEDY("msr-safe's write mask drops bits; 'msrstat plan --format allowlist' prints what "
                                     "an administrator must allow")
                            : REMEDY("a hypervisor or firmware may hold the counters, or another tool may be writing "
                                     "them; see 'msrstat doctor' and 'msrstat status'"),
                     "a write does not stick: %s was given 0x%" PRIx64 " and reads back 0x%" PRIx64, reg_name(reg).text,
                     wrote, found);
}

static bool is_batchable(struct reg reg)
{
    return reg.space == SPACE_MSR && reg.device < MAX_CPUS && reg.address <= UINT32_MAX;
}

/* Marks those that it could read; what is wrong with the others shows when they are read alone. */
static void read_in_batch(struct access *access, struct reading *readings, size_t count)
{
    struct batch_operation *operations = xcalloc(count, sizeof *operations);
    uint32_t used = 0;

    for (size_t i = 0; i < count; i++)
        if (is_batchable(readings[i].reg))
            operations[used++] = (struct batch_operation){ .cpu = (uint16_t)readings[i].reg.device,
                                                           .address = (uint32_t)readings[i].reg.address };
    if (used > 1 && msr_read_batch(access->msr, operations, used)) {
        const uint64_t now = host_now_ns();
        const struct batch_operation *next = operations;

        for (size_t i = 0; i < count; i++)
            if (is_batchable(readings[i].reg)) {
                readings[i] = (struct reading){ readings[i].reg, next->value, now, next->error == 0 };
                next++;
            }
    }
    free(operations);
}

bool access_read_many(struct access *access, struct reading *readings, size_t count, struct error *err)
{
    bool all = true;

    for (size_t i = 0; i < count; i++)
        readings[i].ok = false;
    if (count > 1 && msr_can_batch(access->msr))
        read_in_batch(access, readings, count);
    for (size_t i = 0; i < count; i++) {
        struct reading *reading = &readings[i];

        if (reading->ok)
            continue;
        reading->ok = access_read(access, reading->reg, &reading->value, all ? err : &(struct error){ 0 });
        reading->time_ns = host_now_ns();
        all = all && reading->ok;
    }
    return all;
}

bool access_cpuid(struct access *access, uint32_t cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4],
                  struct error *err)
{
    return cpuid_read(access->cpuid, cpu, leaf, subleaf, registers, err);
}

struct pci_config *access_pci(struct access *access)
{
    return access->pci;
}

struct label reg_name(struct reg reg)
{
    if (reg.space == SPACE_MSR)
        return label_of("MSR 0x%" PRIx64 " on CPU %" PRIu64, reg.address, reg.device);
    if (reg.space == SPACE_PCI)
        return label_of("offset 0x%" PRIx64 " of PCI %s", reg.address, pci_name(reg.device).text);
    if (reg.space == SPACE_MMIO)
        return label_of("physical address 0x%" PRIx64, reg.address);
    if (reg.space == SPACE_HWMON)
        return label_of("/sys/class/hwmon/hwmon%" PRIu64 "/temp%" PRIu64 "_input", reg.device, reg.address);
    return label_of("%s", setting_path(reg.address) ? setting_path(reg.address) : "an unknown kernel setting");
}
