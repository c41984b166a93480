/* Boxes at known MSRs. */
#include "arch/intel/boxes.h"

#include "arch/access/access.h"
#include "arch/intel/features.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    FUSE_OFFSET = 0x9c,
    SLICE_BYTES = 2560 * 1024, /* at most, up to Broadwell */
};

/* A hypervisor that gives its guest core counters still faults on the uncore's. */
static bool last_box_answers(const struct socket_probe *probe, struct error *why)
{
    return !probe->access || intel_check_presence(probe, &probe->pmu->instances[probe->pmu->instance_count - 1], why);
}

static bool add_single_box(const struct socket_probe *probe, struct error *why)
{
    pmu_add_instance(probe->pmu, probe->socket, 0);
    return last_box_answers(probe, why);
}

bool intel_probe_single_box(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    return intel_each_socket(machine, access, pmu, NULL, add_single_box, NULL, why);
}

/* Some parts keep the slices of cores that are switched off. Linux and PCM leave those out too. */
static bool note_uncounted_slices(const struct socket_probe *probe, uint32_t count, struct error *why)
{
    uint32_t cache[4];

    if (!access_cpuid(probe->access, probe->cpu, LEAF_CACHES, 3, cache, why))
        return false;
    const uint64_t bytes = (bits_of(cache[EBX], 31, 22) + 1) * (bits_of(cache[EBX], 21, 12) + 1) *
                           (bits_of(cache[EBX], 11, 0) + 1) * ((uint64_t)cache[ECX] + 1);

    if (bits_of(cache[EAX], 7, 5) == 3 && bytes > (uint64_t)count * SLICE_BYTES)
        notes_add(&probe->pmu->notes, NOTE_WARNING, "uncounted-slices",
                  "the L3 is larger than the %u slices that are counted, one for each core, so totals may be too low",
                  count);
    return true;
}

/* CPUID counts offline cores too, which the kernel's lists do not. */
static bool count_cores(const struct socket_probe *probe, uint32_t *count, struct error *why)
{
    uint32_t core[4];
    uint32_t package[4];

    if (!access_cpuid(probe->access, probe->cpu, LEAF_TOPOLOGY, 0, core, why) ||
        !access_cpuid(probe->access, probe->cpu, LEAF_TOPOLOGY, 1, package, why))
        return false;
    *count = (uint16_t)core[EBX] ? (uint32_t)(uint16_t)package[EBX] / (uint16_t)core[EBX] : 0;
    return note_uncounted_slices(probe, *count, why);
}

/* Linux reads the fuses. PCM reads the MSR, which still answers where firmware hides the device. */
static bool count_fuses(const struct socket_probe *probe, const struct slices *slices, uint32_t *count,
                        struct error *why)
{
    struct pci_functions found;
    uint64_t value = 0;
    bool ok = intel_socket_functions(probe, slices->fuse_device, &found, why);

    if (ok && found.count) {
        ok = pci_config_read(access_pci(probe->access), found.items[0], FUSE_OFFSET, 8, &value, why);
        *count = bit_count(value & slices->fuse_bits);
    } else if (ok) {
        ok = access_read(probe->access, reg_msr(probe->cpu, SLICE_COUNT_MSR), &value, why);
        *count = (uint32_t)bits_of(value, 5, 0);
    }
    free(found.items);
    return ok;
}

static uint32_t slice_base(const struct slices *slices, uint32_t box)
{
    const struct slice_run *run = slices->runs;

    while (run + 1 < slices->runs + ARRAY_SIZE(slices->runs) && run[1].first && box >= run[1].first)
        run++;
    return run->base + run->step * (box - run->first);
}

static bool add_slices(const struct socket_probe *probe, struct error *why)
{
    const struct slices *slices = probe->pmu->source->data;
    uint32_t count = 0;

    if (!probe->access)
        count = intel_nominal_slices(probe, slices->most);
    else if (!(slices->fuse_device ? count_fuses(probe, slices, &count, why) : count_cores(probe, &count, why)))
        return false;
    if (count == 0 || count > slices->most)
        return error_set(why, REMEDY("measure on bare metal; a VM has no uncore"),
                         "socket %u claims %u cache slices, where this model has 1 to %u", probe->socket, count,
                         slices->most);
    for (uint32_t box = 0; box < count; box++)
        pmu_add_instance(probe->pmu, probe->socket, box)->base = slice_base(slices, box);
    return last_box_answers(probe, why);
}

bool intel_probe_slices(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct slices *slices = pmu->source->data;

    return intel_each_socket(machine, access, pmu, slices->ubox, add_slices, NULL, why);
}
