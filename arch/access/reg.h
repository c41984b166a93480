/* The address of one register, in any space. */
#ifndef ARCH_ACCESS_REG_H
#define ARCH_ACCESS_REG_H

#include <stdbool.h>
#include <stdint.h>

enum space {
    SPACE_MSR,
    SPACE_PCI,
    SPACE_MMIO,
    SPACE_SETTING, /* a kernel switch, so that it is planned, journalled and restored like a register */
    SPACE_HWMON,   /* a temperature that a kernel driver gives, in millidegrees; only read */
};

enum setting {
    SETTING_NMI_WATCHDOG,
    SETTING_RDPMC,
    SETTING_RDPMC_CORE,
    SETTING_RDPMC_ATOM
};

struct reg {
    enum space space;
    uint8_t bytes;    /* MSR: 8. PCI: 4, or 8 for two dwords (1 and 2 in recipes). MMIO: 4 or 8 */
    uint64_t device;  /* MSR: the CPU. PCI: a PCI_FUNCTION(). hwmon: its number. Else 0 */
    uint64_t address; /* MSR number, config offset, physical address, enum setting or sensor number */
};

static inline struct reg reg_msr(uint32_t cpu, uint32_t address)
{
    return (struct reg){ .space = SPACE_MSR, .bytes = 8, .device = cpu, .address = address };
}

static inline struct reg reg_setting(enum setting setting)
{
    return (struct reg){ .space = SPACE_SETTING, .bytes = 8, .address = setting };
}

static inline const char *space_name(enum space space)
{
    static const char *const names[] = { [SPACE_MSR] = "msr",
                                         [SPACE_PCI] = "pci",
                                         [SPACE_MMIO] = "mmio",
                                         [SPACE_SETTING] = "setting",
                                         [SPACE_HWMON] = "hwmon" };

    return names[space];
}

/* All of its bits. */
static inline uint64_t reg_mask(struct reg reg)
{
    return reg.bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * reg.bytes) - 1;
}

static inline bool reg_equal(struct reg a, struct reg b)
{
    return a.space == b.space && a.device == b.device && a.address == b.address;
}

#endif
