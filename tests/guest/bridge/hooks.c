/*
 * Runs inside the guest's kernel. Debian builds Linux for Xen too, so every CPUID, RDMSR, WRMSR and RDPMC goes through
 * a table of functions, as PCI accesses do. kernel.py links this file against that kernel's symbols, lays it in the
 * padding of its text, and points the tables here: hook_NAME takes the place of NAME. There is no room for variables.
 */
#include "tests/guest/bridge/mailbox.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#define NMI_VECTOR 2
#define MODULES_START UINT64_C(0xffffffffc0000000)
#define DRIVER_CALL_REACH 0x40 /* from the start of the msr driver's two helpers to their one call */
#define LAST_QEMU_DEVICE 0x1f

#define HOOKED(type, name, parameters)                                                                                 \
    type name parameters;                                                                                              \
    type hook_##name parameters

extern struct slot mailbox[MAILBOX_SLOTS];
extern const char user_read_msr[], user_write_msr[];
void send_interrupt(uint32_t apic_id, int vector, uint32_t mode);

/* Where the manuals put counters and their controls. Not taken from the model, which must answer for all of them. */
static const struct {
    uint32_t first, last;
} counter_msrs[] = {
    { 0x34, 0x34 },             /* SMI count */
    { 0xc1, 0xc8 },             /* Intel's general counters */
    { 0xe7, 0xe8 },             /* MPERF, APERF */
    { 0x186, 0x18f },           /* selects */
    { 0x1a6, 0x1a7 },           /* offcore */
    { 0x309, 0x30f },           /* fixed counters */
    { 0x329, 0x329 },           /* PERF_METRICS */
    { 0x345, 0x345 },           /* capabilities */
    { 0x38d, 0x396 },           /* global controls */
    { 0x3b0, 0x3c7 },           /* Nehalem's uncore */
    { 0x3f1, 0x3f1 },           /* PEBS */
    { 0x3f6, 0x3f7 },           /* load latency, front end */
    { 0x4c1, 0x4c8 },           /* general counters at full width */
    { 0x606, 0x606 },           /* the unit of energy */
    { 0x611, 0x611 },           /* the package's energy */
    { 0x619, 0x619 },           /* memory's */
    { 0x639, 0x639 },           /* the cores' */
    { 0x641, 0x641 },           /* the graphics' */
    { 0x64d, 0x64d },           /* the platform's */
    { 0x700, 0x7ff },           /* Intel's boxes, up to the x2APIC */
    { 0xa00, 0xc7f },           /* up to cache allocation */
    { 0xd00, 0xd9f },           /* up to IA32_XSS */
    { 0xda4, 0xfff },           /* after it */
    { 0x1900, 0x19ff },         /* counters and selects from version 6 on */
    { 0x2000, 0x3fff },         /* from Sapphire Rapids on */
    { 0xc00000e7, 0xc00000e9 }, /* AMD's clocks and IRPERF */
    { 0xc0000300, 0xc0000303 }, /* global controls */
    { 0xc0010000, 0xc0010007 }, /* the four old counters */
    { 0xc0010015, 0xc0010015 }, /* HWCR */
    { 0xc0010200, 0xc001027f }, /* core, L3 and fabric */
    { 0xc0010299, 0xc001029b }, /* energy */
    { 0xc0010800, 0xc00109ff }, /* UMCs */
};

HOOKED(void, native_cpuid, (uint32_t * eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx));
HOOKED(uint64_t, native_read_msr, (uint32_t msr));
HOOKED(uint64_t, native_read_msr_safe, (uint32_t msr, int *error));
HOOKED(void, native_write_msr, (uint32_t msr, uint32_t low, uint32_t high));
HOOKED(int, native_write_msr_safe, (uint32_t msr, uint32_t low, uint32_t high));
HOOKED(uint64_t, native_read_pmc, (uint32_t counter));
HOOKED(int, pci_conf1_read, (uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t *value));
HOOKED(int, pci_mmcfg_read, (uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t *value));
HOOKED(int, pci_conf1_write, (uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t value));
HOOKED(int, pci_mmcfg_write, (uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t value));

static uint32_t own_apic_id(void)
{
    uint32_t eax = 1, ebx, ecx = 0, edx;

    native_cpuid(&eax, &ebx, &ecx, &edx);
    return ebx >> 24;
}

static void ring(uint8_t slot)
{
    __asm__ volatile("outb %%al, %%dx" : : "a"(slot), "d"(DOORBELL_PORT) : "memory");
}

static struct request ask(struct request request)
{
    uint8_t number = 0;

    while (__atomic_exchange_n(&mailbox[number].taken, 1, __ATOMIC_ACQUIRE))
        number = (uint8_t)((number + 1) % MAILBOX_SLOTS);
    struct slot *slot = &mailbox[number];

    request.apic_id = own_apic_id();
    slot->request = request;
    slot->answered = 0;
    ring(number);
    while (!__atomic_load_n(&slot->answered, __ATOMIC_ACQUIRE))
        ring(KNOCK);
    request = slot->request;
    __atomic_store_n(&slot->taken, 0, __ATOMIC_RELEASE);
    for (uint64_t left = request.interrupts; left; left &= left - 1)
        send_interrupt((uint32_t)__builtin_ctzll(left), NMI_VECTOR, 0);
    return request;
}

static bool is_counter_msr(uint32_t msr)
{
    for (size_t i = 0; i < sizeof counter_msrs / sizeof counter_msrs[0]; i++)
        if (msr >= counter_msrs[i].first && msr <= counter_msrs[i].last)
            return true;
    return false;
}

static bool is_inside(const void *caller, const char *function)
{
    return (uintptr_t)caller - (uintptr_t)function < DRIVER_CALL_REACH;
}

static struct request ask_read(uint32_t msr, bool for_user)
{
    return ask((struct request){ .question = ASK_READ_MSR, .address = msr, .for_user = for_user });
}

static struct request ask_write(uint32_t msr, uint32_t low, uint32_t high, bool for_user)
{
    return ask((struct request){ (uint64_t)high << 32 | low, msr, .question = ASK_WRITE_MSR, .for_user = for_user });
}

void hook_native_cpuid(uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    struct request request = { .question = ASK_CPUID, .address = *eax, .detail = *ecx, .registers = { *eax, 0, *ecx } };
    uint32_t *registers = request.registers;

    request.for_user = (uintptr_t)__builtin_return_address(0) >= MODULES_START;
    native_cpuid(&registers[0], &registers[1], &registers[2], &registers[3]);
    const struct request answer = ask(request);

    *eax = answer.registers[0];
    *ebx = answer.registers[1];
    *ecx = answer.registers[2];
    *edx = answer.registers[3];
}

uint64_t hook_native_read_msr(uint32_t msr)
{
    return is_counter_msr(msr) ? ask_read(msr, false).value : native_read_msr(msr);
}

uint64_t hook_native_read_msr_safe(uint32_t msr, int *error)
{
    const bool for_user = is_inside(__builtin_return_address(0), user_read_msr);

    if (!for_user && !is_counter_msr(msr))
        return native_read_msr_safe(msr, error);
    const struct request answer = ask_read(msr, for_user);

    *error = answer.outcome == OUTCOME_DONE ? 0 : -EIO;
    return answer.value;
}

void hook_native_write_msr(uint32_t msr, uint32_t low, uint32_t high)
{
    if (is_counter_msr(msr))
        ask_write(msr, low, high, false);
    else
        native_write_msr(msr, low, high);
}

int hook_native_write_msr_safe(uint32_t msr, uint32_t low, uint32_t high)
{
    const bool for_user = is_inside(__builtin_return_address(0), user_write_msr);

    if (!for_user && !is_counter_msr(msr))
        return native_write_msr_safe(msr, low, high);
    return ask_write(msr, low, high, for_user).outcome == OUTCOME_DONE ? 0 : -EIO;
}

uint64_t hook_native_read_pmc(uint32_t counter)
{
    return ask((struct request){ .question = ASK_READ_PMC, .address = counter }).value;
}

/* False if the function is not the model's. QEMU's chipset has the first and the last device of bus 0. */
static bool ask_pci(enum question question, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t *value)
{
    if (bus == 0 && (devfn >> 3 == 0 || devfn >> 3 == LAST_QEMU_DEVICE))
        return false;
    const struct request answer = ask((struct request){ *value, (uint32_t)offset, bus << 8 | devfn,
                                                        .question = (uint8_t)question, .bytes = (uint8_t)bytes });

    *value = (uint32_t)answer.value;
    return answer.outcome == OUTCOME_DONE;
}

int hook_pci_conf1_read(uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t *value)
{
    return ask_pci(ASK_READ_PCI, bus, devfn, offset, bytes, value)
               ? 0
               : pci_conf1_read(domain, bus, devfn, offset, bytes, value);
}

int hook_pci_mmcfg_read(uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t *value)
{
    return ask_pci(ASK_READ_PCI, bus, devfn, offset, bytes, value)
               ? 0
               : pci_mmcfg_read(domain, bus, devfn, offset, bytes, value);
}

int hook_pci_conf1_write(uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t value)
{
    return ask_pci(ASK_WRITE_PCI, bus, devfn, offset, bytes, &value)
               ? 0
               : pci_conf1_write(domain, bus, devfn, offset, bytes, value);
}

int hook_pci_mmcfg_write(uint32_t domain, uint32_t bus, uint32_t devfn, int offset, int bytes, uint32_t value)
{
    return ask_pci(ASK_WRITE_PCI, bus, devfn, offset, bytes, &value)
               ? 0
               : pci_mmcfg_write(domain, bus, devfn, offset, bytes, value);
}
