/* Fits a recipe that was written for another machine of the same kind: more CPUs or boxes, or other PCI buses. */
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_CORES = 144, /* of a socket: enough for the most cache slices that any generation has */
    MAX_BUSES = 64
};

void draft_fit_cpus(struct draft *draft)
{
    struct script *script = &draft->script;
    struct cpuset missing = { 0 };
    size_t kept = 0;

    if (!draft->options->fit)
        return;
    for (size_t i = 0; i < script->step_count; i++) {
        const struct step *step = &script->steps[i];

        if (step->kind != STEP_PAUSE && step->reg.space == SPACE_MSR &&
            !cpuset_has(&draft->machine->online, (uint32_t)step->reg.device))
            cpuset_add(&missing, (uint32_t)step->reg.device);
        else
            script->steps[kept++] = *step;
    }
    script->step_count = kept;
    char *list = cpuset_format(&missing);

    if (*list)
        notes_add(&draft->recipe->plan.notes, NOTE_WARNING, "recipe-fitted",
                  "%s: the accesses to CPU%s %.200s are left out, since this machine has no such CPU online",
                  draft->recipe->name, cpuset_count(&missing) > 1 ? "s" : "", list);
    free(list);
}

/* ---- Boxes */

/* The number of the unit's box that belongs at a device's slot and function; negative if none does. */
static int64_t box_at(const struct pmu *pmu, uint64_t device)
{
    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].space == SPACE_PCI && !pmu->instances[i].absent &&
            (uint8_t)pmu->instances[i].device == (uint8_t)device)
            return pmu->instances[i].box;
    for (uint32_t box = 0; pmu->source->pci_box && pmu->source->pci_box(pmu->source, box); box++)
        if (pmu->source->pci_box(pmu->source, box)->place == (uint8_t)device)
            return box;
    return -1;
}

/* Whether the register is one that the unit's boxes have, if its device is such a box. */
static bool fits_unit(const struct machine *machine, const struct pmu *pmu, struct reg reg)
{
    struct unit_register found;

    if (reg.space != SPACE_PCI || box_at(pmu, reg.device) < 0)
        return false;
    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].space == SPACE_PCI && !pmu->instances[i].absent) {
            reg.device = pmu->instances[i].device;
            return register_identify(machine, reg, &found);
        }
    return false;
}

/* If there is no such model, the machine has no CPU, and so no register. */
static const struct machine *largest_machine(struct draft *draft)
{
    if (!draft->largest) {
        const struct label name = label_of("%s:sockets=1,cores=%d", draft->machine->generation->name, MOST_CORES);

        draft->largest = xcalloc(1, sizeof *draft->largest);
        machine_nominal(draft->largest, name.text, &(struct error){ 0 });
    }
    return draft->largest;
}

bool draft_name_missing_box(struct draft *draft, struct reg reg, struct label *box)
{
    const struct machine *machine = draft->machine;
    struct unit_register found;

    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        if (fits_unit(machine, pmu, reg)) {
            *box = box_label(pmu->unit, &(struct instance){ .box = (uint32_t)box_at(pmu, reg.device) });
            return true;
        }
    if (reg.space != SPACE_MSR || !register_identify(largest_machine(draft), reg_msr(0, (uint32_t)reg.address), &found))
        return false;
    const struct pmu *ours = machine_pmu(machine, found.pmu->unit->perf_name);

    *box = box_label(found.pmu->unit, found.instance);
    return found.pmu->unit->numbered && ours && !error_is_set(&ours->unavailable);
}

/* ---- Buses */

/* Each with its PCI domain, in rising order. */
struct buses {
    uint64_t items[MAX_BUSES];
    size_t count;
};

static size_t bus_rank(const struct buses *buses, uint64_t device)
{
    size_t rank = 0;

    while (rank < buses->count && buses->items[rank] < device >> 8)
        rank++;
    return rank;
}

static bool has_bus(const struct buses *buses, uint64_t device)
{
    const size_t rank = bus_rank(buses, device);

    return rank < buses->count && buses->items[rank] == device >> 8;
}

static void add_bus(struct buses *buses, uint64_t device)
{
    const size_t rank = bus_rank(buses, device);

    if (has_bus(buses, device) || buses->count == MAX_BUSES)
        return;
    for (size_t i = buses->count++; i > rank; i--)
        buses->items[i] = buses->items[i - 1];
    buses->items[rank] = device >> 8;
}

/* Firmware numbers the buses socket by socket, so the recipe's lowest bus is taken for this machine's lowest. */
static void fit_unit(struct draft *draft, const struct pmu *pmu)
{
    struct step *const steps = draft->script.steps, *const end = steps + draft->script.step_count;
    struct buses ours = { 0 }, theirs = { 0 };
    bool differ = false;

    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].space == SPACE_PCI && !pmu->instances[i].absent)
            add_bus(&ours, pmu->instances[i].device);
    for (const struct step *step = steps; step < end; step++)
        if (fits_unit(draft->machine, pmu, step->reg)) {
            add_bus(&theirs, step->reg.device);
            differ = differ || !has_bus(&ours, step->reg.device);
        }
    for (struct step *step = steps; differ && step < end; step++) {
        const uint64_t device = step->reg.device;
        const size_t rank = bus_rank(&theirs, device);

        if (!fits_unit(draft->machine, pmu, step->reg))
            continue;
        if (rank >= ours.count) {
            step->on_missing_socket = true;
            continue;
        }
        step->reg.device = ours.items[rank] << 8 | (uint8_t)device;
        if (step->reg.device != device)
            notes_add(&draft->recipe->plan.notes, NOTE_WARNING, "recipe-fitted",
                      "%s: the %s boxes on bus %02" PRIx32 " are taken for those on this machine's bus %02" PRIx32,
                      draft->recipe->name, pmu->unit->name, pci_bus(device), pci_bus(step->reg.device));
    }
}

void draft_fit_buses(struct draft *draft)
{
    struct machine *machine = draft->machine;
    bool uses_pci = false;

    for (size_t i = 0; i < draft->script.step_count; i++)
        uses_pci = uses_pci || draft->script.steps[i].reg.space == SPACE_PCI;
    if (!draft->options->fit || !uses_pci || machine->origin == MACHINE_NOMINAL)
        return;
    ARRAY_FOR_EACH (struct pmu, pmu, machine->pmus, machine->pmu_count)
        if (pmu->unit->space == SPACE_PCI && machine_probe_pmu(machine, draft->access, pmu))
            fit_unit(draft, pmu);
}
