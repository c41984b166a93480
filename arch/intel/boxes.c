/* Helpers that all the ways of finding boxes share. */
#include "arch/intel/boxes.h"

#include "arch/access/access.h"
#include "base/memory.h"

#include <stdlib.h>

static int by_socket_and_box(const void *left, const void *right)
{
    const struct instance *a = left;
    const struct instance *b = right;

    if (a->domain != b->domain)
        return a->domain < b->domain ? -1 : 1;
    return ORDER(a->box, b->box);
}

bool intel_each_socket(const struct machine *machine, struct access *access, struct pmu *pmu,
                       const struct ubox_layout *ubox, add_boxes *add, void *context, struct error *why)
{
    const struct cpuset cpus = pmu_first_cpus(machine, pmu);
    struct socket_map map = { 0 };
    struct socket_probe probe = { .machine = machine, .access = access, .pmu = pmu, .map = &map, .context = context };
    bool ok = intel_require_one_die(machine, access, why) &&
              (!access || socket_map_load(&map, access_pci(access), ubox, why));

    for (probe.cpu = cpuset_next(&cpus, 0); ok && probe.cpu < MAX_CPUS; probe.cpu = cpuset_next(&cpus, probe.cpu + 1)) {
        probe.socket = machine_cpu(machine, probe.cpu)->socket;
        ok = add(&probe, why);
    }
    socket_map_free(&map);
    if (pmu->instance_count)
        qsort(pmu->instances, pmu->instance_count, sizeof *pmu->instances, by_socket_and_box);
    return ok;
}

bool intel_socket_functions(const struct socket_probe *probe, uint16_t id, struct pci_functions *found,
                            struct error *why)
{
    size_t kept = 0;

    *found = pci_find_intel(access_pci(probe->access), id);
    for (size_t i = 0; i < found->count; i++) {
        uint32_t socket;

        if (!socket_map_find(probe->map, found->items[i], &socket, why))
            return false;
        if (socket == probe->socket)
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
    return true;
}

bool intel_check_presence(const struct socket_probe *probe, struct instance *instance, struct error *why)
{
    uint64_t control;

    /* A failed read also gives all ones, so a box is absent only if two reads give that. */
    instance->absent = true;
    for (unsigned reads = 0; instance->absent && reads < 2; reads++) {
        if (!access_read(probe->access, instance_reg(instance, probe->cpu, instance->control.base, 4), &control, why))
            return false;
        instance->absent = (uint32_t)control == UINT32_MAX;
    }
    return true;
}

void intel_add_missing(const struct socket_probe *probe, uint64_t expected)
{
    struct pmu *pmu = probe->pmu;
    uint64_t missing = expected;

    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].domain == probe->socket && pmu->instances[i].box < 64)
            missing &= ~BIT(pmu->instances[i].box);
    for (; missing; missing &= missing - 1)
        pmu_add_instance(pmu, probe->socket, lowest_bit(missing))->absent = true;
}

bool intel_require_boxes(const struct socket_probe *probe, struct error *why)
{
    const struct pmu *pmu = probe->pmu;

    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].domain == probe->socket && !pmu->instances[i].absent)
            return true;
    return error_set(why,
                     REMEDY("unhide the uncore's performance monitor devices in the firmware set-up; a VM has none, "
                            "and a one-socket machine may have no links"),
                     "socket %u shows no %s device", probe->socket, pmu->unit->perf_name);
}

uint32_t intel_nominal_slices(const struct socket_probe *probe, uint32_t most)
{
    const struct machine *machine = probe->machine;
    uint32_t threads = 0;

    for (size_t i = 0; i < machine->cpu_count; i++)
        threads += machine->cpus[i].socket == probe->socket;
    return threads / machine->threads_per_core < most ? threads / machine->threads_per_core : most;
}

void intel_note_nominal(const struct socket_probe *probe)
{
    notes_add(&probe->pmu->notes, NOTE_WARNING, "nominal-address",
              "firmware decides where the %s boxes are, so these addresses are examples; use --machine for real ones",
              probe->pmu->unit->perf_name);
}

uint64_t intel_nominal_function(const struct socket_probe *probe, uint8_t place)
{
    intel_note_nominal(probe);
    return PCI_FUNCTION(probe->socket / 4, 0x3f + 0x40 * (probe->socket % 4), 0, place);
}

uint64_t intel_nominal_address(const struct socket_probe *probe, uint32_t box)
{
    intel_note_nominal(probe);
    return BIT(52) | (uint64_t)probe->socket << 24 | (uint64_t)box << 16;
}
