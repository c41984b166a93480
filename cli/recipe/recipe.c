#include "arch/pmu/canonical_reg.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define RECIPE_LIMITS ((struct line_limits){ .line_bytes = 64 << 10, .file_bytes = 16 << 20 })

enum {
    MAX_NOTES = 50
};

bool draft_blame(const struct draft *draft, uint32_t line)
{
    error_context(draft->err, "%s:%" PRIu32, draft->recipe->name, line);
    return false;
}

void draft_trap(const struct draft *draft, uint32_t line, const char *code, const char *format, ...)
{
    struct notes *notes = &draft->recipe->plan.notes;
    char text[600];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (notes->count < MAX_NOTES || !notes_have(notes, code))
        notes_add(notes, NOTE_WARNING, code, "%s:%" PRIu32 ": %s", draft->recipe->name, line, text);
    else
        notes_add(notes, NOTE_WARNING, "more-traps", "%s has more warnings of the same kinds, which are not shown",
                  draft->recipe->name);
}

uint32_t draft_cpu(struct draft *draft, size_t step)
{
    const struct unit_register *at = &draft->places[step];
    const struct reg reg = draft->script.steps[step].reg;

    if (reg.space == SPACE_MSR)
        return (uint32_t)reg.device;
    const struct cpu *cpu = instance_cpu(draft->machine, at->pmu, at->instance, &draft->recipe->cpus);

    if (!cpu)
        cpu = instance_cpu(draft->machine, at->pmu, at->instance, &draft->machine->online);
    const uint32_t id = cpu ? cpu->id : cpuset_next(&draft->machine->online, 0);

    cpuset_add(&draft->recipe->cpus, id);
    return id;
}

struct reg draft_identity(struct draft *draft, struct unit_register at, uint32_t cpu)
{
    return canonical_reg_of(draft->machine, &draft->identities, unit_register_reg(&at, cpu));
}

bool step_reads_counter(const struct draft *draft, size_t step)
{
    const struct unit_register *at = &draft->places[step];

    return at->pmu && draft->script.steps[step].kind != STEP_WRITE &&
           (at->role == REGISTER_COUNTER || at->role == REGISTER_FREE_COUNTER);
}

uint64_t step_started_counters(const struct draft *draft, size_t step)
{
    const struct unit_register *at = &draft->places[step];
    uint64_t started = 0;

    if (!at->pmu || draft->script.steps[step].kind != STEP_WRITE)
        return 0;
    for (uint64_t rest = controlled_counters(at); rest; rest &= rest - 1)
        if (draft->script.steps[step].value << at->shift & control_run_bits(at->pmu->unit, lowest_bit(rest)))
            started |= BIT(lowest_bit(rest));
    return started;
}

static bool make_plan(struct draft *draft)
{
    struct plan *plan = &draft->recipe->plan;

    if (draft->script.step_count == draft->script.pause_count)
        return error_set(draft->err,
                         REMEDY("give it lines of wrmsr, rdmsr, setpci or devmem; a # makes a line a comment, so "
                                "remove it if it was a prompt, and a function counts only where it is called"),
                         "%s touches no register", draft->recipe->name);
    notes_add_all(&plan->notes, &draft->script.notes);
    if (!draft_locate(draft) || !draft_place_workload(draft) || !draft_add_ops(draft, 0, draft->wait, &plan->setup) ||
        !draft_add_counts(draft) || !draft_add_ops(draft, draft->wait, draft->script.step_count, &plan->closing))
        return false;
    if (plan->counter_count == 0 && !draft->options->with_events)
        notes_add(&plan->notes, NOTE_WARNING, "counts-nothing",
                  "%s counts nothing: it has no counter that runs while the workload does; -e and -g add events to it",
                  draft->recipe->name);
    return true;
}

static bool read_recipe(struct recipe *recipe, struct lines *lines, struct machine *machine, struct access *access,
                        struct catalogue *catalogue, const struct recipe_options *options, struct error *err)
{
    struct draft draft = {
        .recipe = recipe, .machine = machine, .access = access, .catalogue = catalogue, .options = options, .err = err
    };

    *recipe = (struct recipe){ .name = xstrdup(lines->name) };
    const bool ok = script_read(&draft.script, lines, machine, access, err) && make_plan(&draft);

    if (draft.largest)
        machine_free(draft.largest);
    free(draft.largest);
    regmap_free(&draft.comments);
    regmap_free(&draft.codes);
    regmap_free(&draft.saved);
    regmap_free(&draft.values);
    regmap_free(&draft.known_bits);
    regmap_free(&draft.identities);
    free(draft.places);
    script_free(&draft.script);
    return ok;
}

bool recipe_load(struct recipe *recipe, struct machine *machine, struct access *access, struct catalogue *catalogue,
                 const struct recipe_options *options, struct error *err)
{
    struct lines lines;

    *recipe = (struct recipe){ 0 };
    if (!lines_open(&lines, options->path, RECIPE_LIMITS, err))
        return false;
    const bool ok = read_recipe(recipe, &lines, machine, access, catalogue, options, err);

    lines_close(&lines);
    return ok;
}

void recipe_free(struct recipe *recipe)
{
    free(recipe->name);
    free(recipe->workload);
    free(recipe->running);
    plan_free(&recipe->plan);
    event_list_free(&recipe->events);
    *recipe = (struct recipe){ 0 };
}
