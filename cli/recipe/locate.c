/* Finds the unit of each register that a recipe touches, and probes no more than that takes. */
#include "arch/access/access.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_FIT_NOTES = 64
};

bool draft_check_online(const struct draft *draft, uint32_t cpu, uint32_t line)
{
    if (cpuset_has(&draft->machine->online, cpu))
        return true;
    char *online = cpuset_format(&draft->machine->online);

    error_record(
        draft->err,
        draft->machine->origin == MACHINE_NOMINAL
            ? REMEDY("give the model its size, as in --model genoa:sockets=2,cores=96; or --fit leaves such CPUs out")
            : REMEDY("change the recipe to name one of those; or --fit leaves such CPUs out"),
        "CPU %" PRIu32 " is offline or does not exist; the online CPUs are %.200s", cpu, online);
    free(online);
    return draft_blame(draft, line);
}

/* Which socket a device belongs to is known only once every socket has been probed. */
static bool probe_cpus(struct draft *draft)
{
    const struct script *script = &draft->script;
    struct cpuset wanted = { 0 };

    ARRAY_FOR_EACH (const struct step, step, script->steps, script->step_count) {
        if (step->kind == STEP_PAUSE)
            cpuset_unite(&wanted, &script->pauses[step->value].pinned);
        else if (step->reg.space != SPACE_MSR)
            wanted = draft->machine->online;
        else if (draft_check_online(draft, (uint32_t)step->reg.device, step->line))
            cpuset_add(&draft->recipe->cpus, (uint32_t)step->reg.device);
        else
            return false;
    }
    cpuset_intersect(&wanted, &draft->machine->online);
    cpuset_unite(&wanted, &draft->recipe->cpus);
    return machine_probe_cpus(draft->machine, draft->access, &wanted, draft->err);
}

static bool identify_probing(const struct draft *draft, struct reg reg, struct unit_register *found)
{
    struct machine *machine = draft->machine;

    if (register_identify(machine, reg, found))
        return true;
    for (int any_space = 0; any_space <= 1; any_space++)
        ARRAY_FOR_EACH (struct pmu, pmu, machine->pmus, machine->pmu_count)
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

/* Firmware chooses the buses, so a nominal machine moves its box to the bus that the recipe names. */
static bool adopt_bus(const struct draft *draft, struct reg reg, struct unit_register *found)
{
    const struct machine *machine = draft->machine;

    if (machine->origin != MACHINE_NOMINAL || reg.space != SPACE_PCI)
        return false;
    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        ARRAY_FOR_EACH (struct instance, instance, pmu->instances, pmu->instance_count) {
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

/* A recipe is often from a machine whose firmware chose other buses. */
static const struct instance *same_box_on_another_bus(const struct draft *draft, struct reg reg,
                                                      struct unit_register *found)
{
    const struct machine *machine = draft->machine;

    for (const struct pmu *pmu = machine->pmus; reg.space == SPACE_PCI && pmu < machine->pmus + machine->pmu_count;
         pmu++)
        for (size_t i = 0; i < pmu->instance_count; i++) {
            const struct instance *instance = &pmu->instances[i];
            struct reg moved = reg;

            moved.device = instance->device;
            if (instance->space == SPACE_PCI && !instance->absent && !bits_of(instance->device ^ reg.device, 7, 0) &&
                register_identify(machine, moved, found))
                return instance;
        }
    return NULL;
}

static bool has_uncore(const struct machine *machine)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!pmu_is_core(&machine->pmus[i]) && machine->pmus[i].unit->max_counters)
            return true;
    return false;
}

static const struct pmu *first_unavailable(const struct machine *machine, enum space space)
{
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i].unit->space == space && error_is_set(&machine->pmus[i].unavailable))
            return &machine->pmus[i];
    return NULL;
}

static bool refuse_unknown_register(const struct draft *draft, const struct step *step)
{
    const struct machine *machine = draft->machine;
    const struct pmu *missing = first_unavailable(machine, step->reg.space);

    if (missing == machine->pmus)
        error_record(draft->err, missing->unavailable.remedy, "%s", missing->unavailable.cause);
    else if (!has_uncore(machine))
        error_record(draft->err,
                     REMEDY("--allow-any-register lets the recipe touch any register, and shows what it reads"),
                     "%s is not a register of the core's counters, and msrstat lacks support for this CPU's uncore",
                     reg_name(step->reg).text);
    else
        error_record(draft->err,
                     REMEDY("check that the recipe is meant for this CPU; --allow-any-register lets it touch any "
                            "register, and shows what it reads"),
                     "%s is in none of the counter units that msrstat supports on this machine%s%s%s%.400s",
                     reg_name(step->reg).text, missing ? ", unless in " : "", missing ? missing->unit->perf_name : "",
                     missing ? ", which is unavailable: " : "", missing ? missing->unavailable.cause : "");
    return draft_blame(draft, step->line);
}

enum location {
    LOCATED,
    LEFT_OUT,
    REFUSED
};

/* For a register that would be in a counter unit on the machine that the recipe was written for. */
static enum location fit_or_refuse(struct draft *draft, const struct step *step, const char *difference,
                                   const char *detail)
{
    struct notes *notes = &draft->recipe->plan.notes;

    if (draft->options->fit) {
        if (notes->count < MAX_FIT_NOTES || !notes_have(notes, "recipe-fitted"))
            notes_add(notes, NOTE_WARNING, "recipe-fitted",
                      "%s: the accesses to %s are left out, since this machine lacks it", draft->recipe->name,
                      step->reg.space == SPACE_PCI ? pci_name(step->reg.device).text : detail);
        return LEFT_OUT;
    }
    error_record(draft->err,
                 REMEDY("--fit moves the recipe to this machine's buses, and leaves out the boxes that it lacks"),
                 "the recipe seems to be written for a machine with %s: %s would be in %s", difference,
                 reg_name(step->reg).text, detail);
    draft_blame(draft, step->line);
    return REFUSED;
}

static enum location locate(struct draft *draft, const struct step *step, struct unit_register *place)
{
    struct unit_register found;
    struct label box;

    if (step->kind == STEP_PAUSE)
        return LOCATED;
    if (step->on_missing_socket)
        return fit_or_refuse(draft, step, "more sockets", "");
    if (identify_probing(draft, step->reg, &found) || adopt_bus(draft, step->reg, &found)) {
        *place = found;
        return LOCATED;
    }
    if (draft->options->any_register && !draft->options->fit)
        return LOCATED;
    if (same_box_on_another_bus(draft, step->reg, &found))
        return fit_or_refuse(draft, step, "other bus numbers or more sockets",
                             label_of("%s, which is at %s here", box_label(found.pmu->unit, found.instance).text,
                                      pci_name(found.instance->device).text)
                                 .text);
    if (draft_name_missing_box(draft, step->reg, &box))
        return fit_or_refuse(draft, step, "more boxes", box.text);
    return draft->options->any_register || refuse_unknown_register(draft, step) ? LOCATED : REFUSED;
}

bool draft_locate(struct draft *draft)
{
    struct script *script = &draft->script;
    size_t kept = 0;

    draft_fit_cpus(draft);
    if (!probe_cpus(draft))
        return false;
    draft_fit_buses(draft);
    draft->places = xcalloc(script->step_count, sizeof *draft->places);
    for (size_t i = 0; i < script->step_count; i++) {
        const enum location location = locate(draft, &script->steps[i], &draft->places[kept]);

        if (location == REFUSED)
            return false;
        if (location == LOCATED)
            script->steps[kept++] = script->steps[i];
    }
    script->step_count = kept;
    return kept > script->pause_count ||
           error_set(draft->err,
                     REMEDY("change the CPUs and boxes that it names; without --fit, the first is reported"),
                     "this machine has none of the registers that %s touches", draft->recipe->name);
}
