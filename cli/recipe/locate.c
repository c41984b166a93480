/* Finds the unit of each register that a recipe touches, and probes no more than that takes. */
#include "arch/access/access.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>

static bool check_online(const struct draft *draft, uint32_t cpu, uint32_t line)
{
    if (cpuset_has(&draft->machine->online, cpu))
        return true;
    char *online = cpuset_format(&draft->machine->online);

    error_record(draft->err,
                 draft->machine->origin == MACHINE_NOMINAL
                     ? REMEDY("give the model its size, as in --model genoa:sockets=2,cores=96")
                     : REMEDY("change the recipe to name one of those"),
                 "CPU %" PRIu32 " is offline or does not exist; the online CPUs are %.200s", cpu, online);
    free(online);
    return draft_blame(draft, line);
}

/* Which socket a device belongs to is known only once every socket has been probed. */
static bool probe_cpus(struct draft *draft)
{
    const struct script *script = &draft->script;
    struct cpuset wanted = script->pinned;

    for (const struct step *step = script->steps; step && step < script->steps + script->step_count; step++) {
        if (step->kind == STEP_WAIT)
            continue;
        if (step->reg.space != SPACE_MSR)
            wanted = draft->machine->online;
        else if (check_online(draft, (uint32_t)step->reg.device, step->line))
            cpuset_add(&draft->recipe->cpus, (uint32_t)step->reg.device);
        else
            return false;
    }
    CPUSET_FOR_EACH (cpu, &script->pinned) {
        if (!check_online(draft, cpu, script->wait_line))
            return false;
    }
    cpuset_unite(&wanted, &draft->recipe->cpus);
    return machine_probe_cpus(draft->machine, draft->access, &wanted, draft->err);
}

static bool identify_probing(const struct draft *draft, struct reg reg, struct unit_register *found)
{
    struct machine *machine = draft->machine;

    if (register_identify(machine, reg, found))
        return true;
    for (int any_space = 0; any_space <= 1; any_space++)
        for (struct pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count; pmu++)
            if (!pmu->probed && (any_space || pmu->unit->space == reg.space) &&
                machine_probe_pmu(machine, draft->access, pmu) && register_identify(machine, reg, found))
                return true;
    return false;
}

static bool names_device(const struct script *script, uint64_t device)
{
    for (size_t i = 0; i < script->step_count; i++)
        if (script->steps[i].reg.space == SPACE_PCI && script->steps[i].reg.device == device)
            return true;
    return false;
}

/* Firmware chooses the buses, so a nominal machine takes the recipe's word for them. */
static bool adopt_bus(const struct draft *draft, struct reg reg, struct unit_register *found)
{
    const struct machine *machine = draft->machine;

    if (machine->origin != MACHINE_NOMINAL || reg.space != SPACE_PCI)
        return false;
    for (const struct pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count; pmu++)
        for (struct instance *instance = pmu->instances; instance && instance < pmu->instances + pmu->instance_count;
             instance++) {
            const uint64_t nominal = instance->device;

            if (instance->space != SPACE_PCI || bits_of(nominal ^ reg.device, 7, 0) ||
                names_device(&draft->script, nominal))
                continue;
            instance->device = reg.device;
            if (register_identify(machine, reg, found)) {
                notes_add(&draft->recipe->plan.notes, NOTE_INFO, "bus-assumed",
                          "%s is taken for %s by its slot and function alone", pci_name(reg.device).text,
                          instance_label(pmu->unit, instance).text);
                return true;
            }
            instance->device = nominal;
        }
    return false;
}

/* The usual slip: the recipe is from a machine whose firmware chose another bus. */
static void point_to_bus(const struct draft *draft, struct reg reg)
{
    const struct machine *machine = draft->machine;

    for (const struct pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count; pmu++)
        for (size_t i = 0; i < pmu->instance_count; i++) {
            const struct instance *instance = &pmu->instances[i];
            struct reg moved = reg;
            struct unit_register found;

            moved.device = instance->device;
            if (instance->space == SPACE_PCI && !instance->absent && !bits_of(instance->device ^ reg.device, 7, 0) &&
                register_identify(machine, moved, &found)) {
                error_remedy(draft->err, "buses differ between machines: here %s has that slot and function, at %s",
                             instance_label(pmu->unit, instance).text, pci_name(instance->device).text);
                return;
            }
        }
}

static bool refuse_stranger(const struct draft *draft, const struct step *step)
{
    const struct machine *machine = draft->machine;
    const struct pmu *missing = NULL;

    for (size_t i = machine->pmu_count; i-- > 0;)
        if (machine->pmus[i].unit->space == step->reg.space && error_is_set(&machine->pmus[i].unavailable))
            missing = &machine->pmus[i];
    if (missing == machine->pmus)
        error_record(draft->err, missing->unavailable.remedy, "%s", missing->unavailable.cause);
    else
        error_record(draft->err,
                     REMEDY("check that the recipe is meant for this CPU, and its addresses for this machine; "
                            "--allow-any-register lets it touch any register"),
                     "%s is in none of this machine's counter units%s%s%s%.400s", reg_name(step->reg).text,
                     missing ? ", unless in " : "", missing ? missing->unit->perf_name : "",
                     missing ? ", which is unavailable: " : "", missing ? missing->unavailable.cause : "");
    if (!missing && step->reg.space == SPACE_PCI)
        point_to_bus(draft, step->reg);
    return draft_blame(draft, step->line);
}

bool draft_locate(struct draft *draft)
{
    if (!probe_cpus(draft))
        return false;
    draft->places = xcalloc(draft->script.step_count, sizeof *draft->places);
    for (size_t i = 0; i < draft->script.step_count; i++) {
        const struct step *step = &draft->script.steps[i];
        struct unit_register found;

        if (step->kind == STEP_WAIT)
            continue;
        if (identify_probing(draft, step->reg, &found) || adopt_bus(draft, step->reg, &found))
            draft->places[i] = found;
        else if (!draft->any_register)
            return refuse_stranger(draft, step);
    }
    return true;
}
