/* The first step of probing: which CPU the running machine has, and whether it is a guest. */
#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "msr/cpuid.h"
#include "msr/topology.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define LEAF_VENDOR 0x0U
#define LEAF_SIGNATURE 0x1U
#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_BRAND 0x80000002U
#define HAS_HYPERVISOR BIT(31)

/* CPUID's bytes as printable text, without the blanks around it. */
static void take_text(char *text, const uint32_t *words, size_t word_count)
{
    memcpy(text, words, word_count * sizeof *words);
    text[word_count * sizeof *words] = '\0';
    for (char *next = text; *next; next++)
        if (!isprint((unsigned char)*next))
            *next = '?';
    const char *trimmed = text_trim(text);

    memmove(text, trimmed, strlen(trimmed) + 1);
}

static void take_signature(struct cpu_signature *signature, uint32_t eax)
{
    const uint32_t family = (uint32_t)bits_of(eax, 11, 8);

    signature->family = family + (family == 0xf ? (uint32_t)bits_of(eax, 27, 20) : 0);
    signature->model = (uint32_t)(bits_of(eax, 7, 4) | (family >= 6 ? bits_of(eax, 19, 16) << 4 : 0));
    signature->stepping = (uint32_t)bits_of(eax, 3, 0);
}

static bool read_signature(struct cpu_signature *signature, struct access *access, uint32_t cpu, struct error *err)
{
    uint32_t leaf[4];
    uint32_t brand[12];

    if (!access_cpuid(access, cpu, LEAF_VENDOR, 0, leaf, err))
        return false;
    take_text(signature->vendor, (const uint32_t[]){ leaf[EBX], leaf[EDX], leaf[ECX] }, 3);
    for (size_t i = 0; i < 3; i++)
        if (!access_cpuid(access, cpu, LEAF_BRAND + (uint32_t)i, 0, &brand[4 * i], err))
            return false;
    take_text(signature->brand, brand, ARRAY_SIZE(brand));
    if (!access_cpuid(access, cpu, LEAF_SIGNATURE, 0, leaf, err))
        return false;
    take_signature(signature, leaf[EAX]);
    if (!(leaf[ECX] & HAS_HYPERVISOR))
        return true;
    if (!access_cpuid(access, cpu, LEAF_HYPERVISOR, 0, leaf, err))
        return false;
    take_text(signature->hypervisor, &leaf[EBX], 3);
    if (!signature->hypervisor[0])
        snprintf(signature->hypervisor, sizeof signature->hypervisor, "unnamed");
    return true;
}

bool machine_identify(struct machine *machine, struct access *access, struct error *err)
{
    *machine = (struct machine){ .origin = MACHINE_PROBED, .threads_per_core = 1 };
    if (!topology_online(&machine->online, &machine->allowed, err) ||
        !read_signature(&machine->signature, access, machine_home_cpu(machine), err))
        return false;
    const struct vendor *vendor = vendor_find(machine->signature.vendor);

    if (!vendor)
        return error_set(err, REMEDY("use perf here; with --model, 'explain', 'plan' and 'list' still work"),
                         "this CPU is made by '%s', and msrstat knows only AMD's, Hygon's and Intel's",
                         machine->signature.vendor);
    machine_classify(machine, vendor);
    return true;
}

uint32_t machine_home_cpu(const struct machine *machine)
{
    return cpuset_next(&machine->allowed, 0);
}

bool machine_check_guest(const struct machine *machine, struct access *access, struct error *err)
{
    const struct vendor *vendor = vendor_find(machine->signature.vendor);

    if (!machine->signature.hypervisor[0] || !vendor->has_pmu || vendor->has_pmu(machine, access))
        return true;
    return error_set(err,
                     REMEDY("give the guest a virtual PMU (KVM: -cpu host,pmu=on) or use bare metal; 'explain', "
                            "'plan --model', 'report' and msrstat-sim work without one"),
                     "this is a virtual machine with no PMU: its hypervisor (%s) exposes no performance counters",
                     machine->signature.hypervisor);
}
