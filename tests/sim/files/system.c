/* The kernel's switches, its accounts, and what it says of PCI functions. */
#include "base/host.h"
#include "tests/sim/dram.h"
#include "tests/sim/files.h"
#include "tests/sim/kernel.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"

#include <errno.h>
#include <inttypes.h>

#define PCI "/sys/bus/pci/devices/%p/"
#define PMUS "/sys/bus/event_source/devices/"
#define NS_PER_TICK (10 * NS_PER_MS)

enum topic {
    WATCHDOG,
    RDPMC,
    TAINT,
    BOOT_ID,
    LOCKDOWN,
    ALLOW_WRITES,
    IOMEM,
    STAT,
    PCI_LIST
};
enum pci_topic {
    VENDOR,
    DEVICE,
    CLASS,
    NUMA_NODE,
    RESOURCE
};

static void print_times(FILE *out, const uint64_t ns[ACTIVITY_COUNT])
{
    fprintf(out, " %" PRIu64 " 0 %" PRIu64 " %" PRIu64 " 0 0 0 %" PRIu64 " 0 0\n", ns[USER_TIME] / NS_PER_TICK,
            ns[SYSTEM_TIME] / NS_PER_TICK, ns[IDLE_TIME] / NS_PER_TICK, ns[STEAL_TIME] / NS_PER_TICK);
}

static void print_stat(FILE *out)
{
    uint64_t total[ACTIVITY_COUNT] = { 0 };

    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
        for (size_t i = 0; i < ACTIVITY_COUNT; i++)
            total[i] += sim.state->spent_ns[cpu][i];
    fputs("cpu ", out);
    print_times(out, total);
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++) {
        if (cpu_is_online(cpu)) {
            fprintf(out, "cpu%u", cpu);
            print_times(out, sim.state->spent_ns[cpu]);
        }
    }
    fputs("intr 0\nctxt 0\n", out);
}

static void print_pci_list(FILE *out)
{
    for (uint32_t i = 0; i < pci_count(); i++)
        fprintf(out, "%02x%02x\t%04x%04x\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t\n", pci_at(i)->bus,
                pci_at(i)->devfn, pci_at(i)->vendor, pci_at(i)->device);
}

static void print_topic(FILE *out, uint32_t index, unsigned topic)
{
    (void)index;
    switch (topic) {
    case WATCHDOG:
        fprintf(out, "%d\n", (sim.state->watchdog && !sim.options->no_pmu) || sim.options->buddy_detector);
        break;
    case RDPMC:
        fprintf(out, "%" PRIu64 "\n", sim.state->rdpmc);
        break;
    case TAINT:
        fputs(sim.state->tallies[TAINTED] ? "4\n" : "0\n", out);
        break;
    case BOOT_ID:
        fprintf(out, "51a70000-0000-4000-8000-%012" PRIx64 "\n", sim.options->boot);
        break;
    case LOCKDOWN:
        fputs(sim.options->lockdown ? "none [integrity] confidentiality\n" : "[none] integrity confidentiality\n", out);
        break;
    case ALLOW_WRITES:
        fputs(sim.options->writes_off ? "off\n" : "default\n", out);
        break;
    case IOMEM:
        physical_print_iomem(out);
        break;
    case STAT:
        print_stat(out);
        break;
    default:
        print_pci_list(out);
    }
}

static void print_resources(FILE *out, const struct pci_function *function)
{
    for (unsigned bar = 0; bar < 7; bar++) {
        const uint64_t start = function->role == PCI_DISCOVERY && bar == 2 ? discovery_address(function) : 0;

        fprintf(out, "0x%016" PRIx64 " 0x%016" PRIx64 " 0x%016x\n", start, start ? start + DISCOVERY_BAR_SIZE - 1 : 0,
                start ? 0x14220c : 0);
    }
}

static void print_pci(FILE *out, uint32_t index, unsigned topic)
{
    const struct pci_function *function = pci_at(index);

    if (topic == RESOURCE)
        print_resources(out, function);
    else if (topic == NUMA_NODE)
        fprintf(out, "%d\n", function->numa);
    else if (topic == CLASS)
        fprintf(out, "0x%06x\n", function->class);
    else
        fprintf(out, "0x%04x\n", topic == VENDOR ? function->vendor : function->device);
}

static int store_watchdog(uint64_t number)
{
    if (number > 1 || sim.options->no_pmu)
        return -EINVAL;
    kernel_switch_watchdog(number);
    return 0;
}

static int store_rdpmc(uint64_t number)
{
    if (number > 2)
        return -EINVAL;
    sim.state->rdpmc = sim.options->rdpmc_boolean ? number != 0 : number;
    return 0;
}

static bool has_plain_pmu(uint32_t index)
{
    (void)index;
    return !sim.options->no_pmu && !sim.model.small_core;
}

static bool has_hybrid_pmu(uint32_t index)
{
    return !sim.options->no_pmu && !has_plain_pmu(index);
}

static bool has_driver(uint32_t index)
{
    (void)index;
    return !sim.options->no_driver;
}

static bool has_stat(uint32_t index)
{
    (void)index;
    return sim.options->stat;
}

const struct file system_files[] = {
    { "/proc/sys/kernel/nmi_watchdog", print_topic, WATCHDOG, .store = store_watchdog },
    { "/proc/sys/kernel/tainted", print_topic, .argument = TAINT },
    { "/proc/sys/kernel/random/boot_id", print_topic, .argument = BOOT_ID },
    { "/proc/sys/kernel/osrelease", .text = "6.12.0-simulated" },
    { "/proc/sys/kernel/hostname", .text = "simulated" },
    { "/proc/cmdline", .text = "ro quiet" },
    { "/proc/iomem", print_topic, .argument = IOMEM },
    { "/proc/stat", print_topic, STAT, .exists = has_stat },
    { "/proc/bus/pci/devices", print_topic, .argument = PCI_LIST },
    { "/sys/firmware/dmi/tables/DMI", dram_print_firmware_table, .root_only = true },
    { "/sys/kernel/security/lockdown", print_topic, .argument = LOCKDOWN },
    { "/sys/module/msr/parameters/allow_writes", print_topic, ALLOW_WRITES, .exists = has_driver, .root_only = true },
    { PMUS "cpu/rdpmc", print_topic, RDPMC, .exists = has_plain_pmu, .root_only = true, .store = store_rdpmc },
    { PMUS "cpu_core/rdpmc", print_topic, RDPMC, .exists = has_hybrid_pmu, .root_only = true, .store = store_rdpmc },
    { PMUS "cpu_atom/rdpmc", print_topic, RDPMC, .exists = has_hybrid_pmu, .root_only = true, .store = store_rdpmc },
    { PCI "vendor", print_pci, .argument = VENDOR },
    { PCI "device", print_pci, .argument = DEVICE },
    { PCI "class", print_pci, .argument = CLASS },
    { PCI "numa_node", print_pci, .argument = NUMA_NODE },
    { PCI "resource", print_pci, .argument = RESOURCE },
    { PCI "irq", .text = "0" },
    { 0 },
};
