/* Only what the tables here list is read, so that no serial number can get in: not CPUID leaf 3, not the PPIN, and not
 * the extended capabilities of a PCI device. */
#include "cli/health/selftest/dump.h"

#include "arch/access/access.h"
#include "base/host.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "msr/cpuid.h"
#include "msr/topology.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RATE_WINDOW_NS (20 * NS_PER_MS)
#define PCI_VENDOR_AMD 0x1022
#define PCI_CLASS_HOST_BRIDGE 0x0600

static const struct leaf {
    uint32_t number, first_subleaf, last_subleaf;
    uint32_t own_bits[4]; /* they number the CPU, and are left out so that CPUs fold into one line */
} leaves[] = {
    { 0x0, 0, 0, { 0 } },
    { 0x1, 0, 0, { [EBX] = 0xff000000 } },
    { 0x4, 3, 3, { 0 } },
    { 0x6, 0, 0, { [EDX] = 0xffff0000 } },
    { 0x7, 0, 1, { 0 } },
    { 0xa, 0, 0, { 0 } },
    { 0xb, 0, 2, { [EDX] = UINT32_MAX } },
    { 0x15, 0, 0, { 0 } },
    { 0x16, 0, 0, { 0 } },
    { 0x1a, 0, 0, { 0 } },
    { 0x1f, 0, 5, { [EDX] = UINT32_MAX } },
    { 0x23, 0, 5, { 0 } },
    { 0x40000000, 0, 0, { 0 } },
    { 0x80000000, 0, 0, { 0 } },
    { 0x80000001, 0, 0, { 0 } },
    { 0x80000002, 0, 0, { 0 } },
    { 0x80000003, 0, 0, { 0 } },
    { 0x80000004, 0, 0, { 0 } },
    { 0x80000007, 0, 0, { 0 } },
    { 0x80000008, 0, 0, { 0 } },
    { 0x8000001d, 3, 3, { 0 } },
    { 0x8000001e, 0, 0, { [EAX] = UINT32_MAX, [EBX] = 0xff } },
    { 0x80000022, 0, 0, { 0 } },
    { 0x80000026, 0, 4, { [EDX] = UINT32_MAX } },
};

/* Core counts, base clocks, features, P-states and the units of energy. A core's energy is left to the model, since
 * its rate when idle would mislead. */
static const uint32_t unrated_msrs[] = { 0x35,       0xce,       0x1a0,      0x606,      0xc0010015,
                                         0xc0010064, 0xc0010065, 0xc0010066, 0xc0010067, 0xc0010299 };
static const uint32_t energy_msrs[] = { 0x611, 0x619, 0x639, 0x641, 0x64d, 0xc001029b };

/* Each UBox's node id and map of sockets, and the boost states of AMD's families 10h and 15h. */
static const struct config_words {
    uint16_t vendor, device, offsets[2];
} config_words[] = {
    { PCI_VENDOR_INTEL, 0x3ce0, { 0x40, 0x54 } }, { PCI_VENDOR_INTEL, 0x0e1e, { 0x40, 0x54 } },
    { PCI_VENDOR_INTEL, 0x2f1e, { 0x40, 0x54 } }, { PCI_VENDOR_INTEL, 0x6f1e, { 0x40, 0x54 } },
    { PCI_VENDOR_INTEL, 0x2014, { 0xc0, 0xd4 } }, { PCI_VENDOR_INTEL, 0x3450, { 0xc0, 0xd4 } },
    { PCI_VENDOR_INTEL, 0x3250, { 0xc0, 0xd4 } }, { PCI_VENDOR_AMD, 0x1204, { 0x15c } },
    { PCI_VENDOR_AMD, 0x1604, { 0x15c } },
};

struct dumping {
    const struct machine *machine;
    struct access *access;
    json_t *lines;
};

/* Zeros where the CPU cannot be asked. */
static void ask(const struct dumping *dumping, uint32_t cpu, uint32_t leaf, uint32_t subleaf, uint32_t answer[4])
{
    if (!access_cpuid(dumping->access, cpu, leaf, subleaf, answer, &(struct error){ 0 }))
        memset(answer, 0, 4 * sizeof *answer);
}

static uint32_t apic_id(const struct dumping *dumping, uint32_t cpu)
{
    uint32_t topology[4], signature[4];

    ask(dumping, cpu, 0xb, 0, topology);
    ask(dumping, cpu, 0x1, 0, signature);
    return topology[EBX] ? topology[EDX] : signature[EBX] >> 24;
}

static struct cpuset sharers(const struct machine *machine, const struct cpu *cpu, enum scope scope)
{
    struct cpuset cpus = { 0 };

    ARRAY_FOR_EACH (const struct cpu, other, machine->cpus, machine->cpu_count)
        if (cpu_domain(other, scope) == cpu_domain(cpu, scope))
            cpuset_add(&cpus, other->id);
    return cpus;
}

static uint32_t lowest_sharer(const struct machine *machine, const struct cpu *cpu, enum scope scope)
{
    const struct cpuset cpus = sharers(machine, cpu, scope);

    return cpuset_next(&cpus, 0);
}

static struct label optional(bool is_known, uint64_t number)
{
    struct label label = { "-" };

    if (is_known)
        snprintf(label.text, sizeof label.text, "%" PRIu64, number);
    return label;
}

/* A CPU that could not be probed is given as offline. */
static void add_cpus(const struct dumping *dumping)
{
    const struct machine *machine = dumping->machine;
    const struct cpuset nodes = topology_numa_nodes();
    uint32_t *node_of = xcalloc(MAX_CPUS, sizeof *node_of); /* from 1 */

    CPUSET_FOR_EACH (node, &nodes) {
        const struct cpuset near = topology_numa_cpus(node);

        CPUSET_FOR_EACH (id, &near)
            node_of[id] = node + 1;
    }
    for (uint32_t id = 0; id <= machine->cpus[machine->cpu_count - 1].id; id++) {
        const struct cpu *cpu = machine_cpu(machine, id);

        if (!cpu) {
            json_array_append_new(dumping->lines, json_sprintf("cpu %u 0 0 0 - -", id));
            json_array_append_new(dumping->lines, json_sprintf("offline %u", id));
            continue;
        }
        json_array_append_new(dumping->lines,
                              json_sprintf("cpu %u %u %u %u %s %s", id, apic_id(dumping, id), cpu->socket,
                                           lowest_sharer(machine, cpu, SCOPE_CORE),
                                           optional(!cpu->lacks_l3, lowest_sharer(machine, cpu, SCOPE_L3)).text,
                                           optional(node_of[id] != 0, node_of[id] - 1).text));
    }
    free(node_of);
}

/* Takes `rest` over. */
static void add_for_cpus(const struct dumping *dumping, const char *keyword, const struct cpuset *cpus, char *rest)
{
    char *list = cpuset_format(cpus);
    const bool is_all = cpuset_count(cpus) == dumping->machine->cpu_count;

    json_array_append_new(dumping->lines, json_sprintf("%s %s %s", keyword, is_all ? "all" : list, rest));
    free(list);
    free(rest);
}

/* A line for each different answer. */
static void add_subleaf(const struct dumping *dumping, const struct leaf *leaf, uint32_t subleaf)
{
    const struct machine *machine = dumping->machine;
    uint32_t(*answers)[4] = xcalloc(machine->cpu_count, sizeof *answers);
    struct cpuset listed = { 0 };

    for (size_t i = 0; i < machine->cpu_count; i++) {
        ask(dumping, machine->cpus[i].id, leaf->number, subleaf, answers[i]);
        for (size_t word = 0; word < ARRAY_SIZE(leaf->own_bits); word++)
            answers[i][word] &= ~leaf->own_bits[word];
    }
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const uint32_t *answer = answers[i];
        struct cpuset alike = { 0 };

        if (cpuset_has(&listed, machine->cpus[i].id))
            continue;
        for (size_t other = i; other < machine->cpu_count; other++)
            if (memcmp(answers[other], answer, sizeof *answers) == 0)
                cpuset_add(&alike, machine->cpus[other].id);
        cpuset_unite(&listed, &alike);
        add_for_cpus(
            dumping, "cpuid", &alike,
            xasprintf("%x %x %x %x %x %x", leaf->number, subleaf, answer[EAX], answer[EBX], answer[ECX], answer[EDX]));
    }
    free(answers);
}

static struct reading read_msr(const struct dumping *dumping, uint32_t cpu, uint32_t address)
{
    struct reading reading = { .reg = reg_msr(cpu, address) };

    access_read_many(dumping->access, &reading, 1, &(struct error){ 0 });
    return reading;
}

/* `before` is an earlier reading of a counter of 32 bits, or NULL. What msr-safe refuses may well exist. */
static void add_msr(const struct dumping *dumping, const struct cpuset *cpus, uint32_t address,
                    const struct reading *before)
{
    const struct reading now = read_msr(dumping, cpuset_next(cpus, 0), address);

    if (now.ok && before && before->ok && now.time_ns > before->time_ns)
        add_for_cpus(
            dumping, "msr", cpus,
            xasprintf("%x %" PRIx64 " %" PRIu64, address, now.value,
                      (uint32_t)(now.value - before->value) * NS_PER_SECOND / (now.time_ns - before->time_ns)));
    else if (now.ok)
        add_for_cpus(dumping, "msr", cpus, xasprintf("%x %" PRIx64, address, now.value));
    else if (!access_uses_msr_safe(dumping->access))
        add_for_cpus(dumping, "msr", cpus, xasprintf("%x fault", address));
}

static void add_socket_msrs(const struct dumping *dumping, const struct cpuset *cpus)
{
    struct reading before[ARRAY_SIZE(energy_msrs)];

    if (!access_check_open(dumping->access, cpuset_next(cpus, 0), &(struct error){ 0 }))
        return;
    if (dumping->machine->tsc_hz) /* its value would tell when the machine was booted */
        add_for_cpus(dumping, "msr", cpus, xasprintf("%x 0 %" PRIu64, MSR_TSC, dumping->machine->tsc_hz));
    for (size_t i = 0; i < ARRAY_SIZE(unrated_msrs); i++)
        add_msr(dumping, cpus, unrated_msrs[i], NULL);
    for (size_t i = 0; i < ARRAY_SIZE(energy_msrs); i++)
        before[i] = read_msr(dumping, cpuset_next(cpus, 0), energy_msrs[i]);
    host_pause(RATE_WINDOW_NS);
    for (size_t i = 0; i < ARRAY_SIZE(energy_msrs); i++)
        add_msr(dumping, cpus, energy_msrs[i], &before[i]);
}

static void add_config(const struct dumping *dumping, uint64_t function, const struct config_words *words)
{
    uint64_t value;

    for (size_t i = 0; i < ARRAY_SIZE(words->offsets) && words->offsets[i]; i++)
        if (pci_config_read(access_pci(dumping->access), function, words->offsets[i], 4, &value, &(struct error){ 0 }))
            json_array_append_new(dumping->lines, json_sprintf("config %s %x %" PRIx64, pci_name(function).text,
                                                               words->offsets[i], value));
}

/* Only the processor's own: the cards in a machine would tell it from others. */
static void add_function(const char *name, void *context)
{
    const struct dumping *dumping = context;
    uint64_t function, vendor, device, class, node = 0;

    if (!pci_parse_name(name, &function) || pci_domain(function) > UINT16_MAX ||
        sysfs_read_number(&vendor, PCI_DEVICES "/%s/vendor", name) < 0 ||
        sysfs_read_number(&device, PCI_DEVICES "/%s/device", name) < 0 ||
        sysfs_read_number(&class, PCI_DEVICES "/%s/class", name) < 0)
        return;
    if (vendor == PCI_VENDOR_AMD ? class >> 8 != PCI_CLASS_HOST_BRIDGE
                                 : !pci_is_uncore(access_pci(dumping->access), function))
        return;
    const bool has_node = sysfs_read_number(&node, PCI_DEVICES "/%s/numa_node", name) == 0;

    json_array_append_new(dumping->lines, json_sprintf("pci %s %04" PRIx64 ":%04" PRIx64 " %04" PRIx64 " %s", name,
                                                       vendor, device, class >> 8, optional(has_node, node).text));
    for (size_t i = 0; i < ARRAY_SIZE(config_words); i++)
        if (config_words[i].vendor == vendor && config_words[i].device == device)
            add_config(dumping, function, &config_words[i]);
}

json_t *machine_dump(const struct machine *machine, struct access *access)
{
    struct dumping dumping = { machine, access, json_array() };

    if (machine->cpu_count == 0)
        return dumping.lines;
    add_cpus(&dumping);
    for (const struct leaf *leaf = leaves; leaf < leaves + ARRAY_SIZE(leaves); leaf++)
        for (uint32_t subleaf = leaf->first_subleaf; subleaf <= leaf->last_subleaf; subleaf++)
            add_subleaf(&dumping, leaf, subleaf);
    ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count) {
        const struct cpuset socket = sharers(machine, cpu, SCOPE_SOCKET);

        if (cpuset_next(&socket, 0) == cpu->id)
            add_socket_msrs(&dumping, &socket);
    }
    host_list(PCI_DEVICES, add_function, &dumping);
    return dumping.lines;
}
