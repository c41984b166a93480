#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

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
        notes_add(notes, NOTE_WARNING, "more-traps", "%s has more traps of the same kinds", draft->recipe->name);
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

bool step_reads_counter(const struct draft *draft, size_t step)
{
    const struct unit_register *at = &draft->places[step];

    return at->pmu && draft->script.steps[step].kind != STEP_WRITE &&
           (at->role == REGISTER_COUNTER || at->role == REGISTER_FREE_COUNTER);
}

/* Without a sleep, the workload runs before the first counter is read that is not just being saved. */
static void find_wait(struct draft *draft)
{
    const struct script *script = &draft->script;

    for (draft->wait = 0; draft->wait < script->step_count; draft->wait++) {
        const struct step *step = &script->steps[draft->wait];

        if (script->wait_line ? step->kind == STEP_WAIT
                              : step->kind == STEP_READ && step_reads_counter(draft, draft->wait))
            break;
    }
    if (script->wait_line)
        return;
    const bool at_end = draft->wait == script->step_count;

    notes_add(&draft->recipe->plan.notes, NOTE_INFO, "no-sleep",
              "%s has no sleep, so the workload runs %s line %" PRIu32, draft->recipe->name,
              at_end ? "after" : "before", script->steps[draft->wait - at_end].line);
}

static void take_workload(struct draft *draft)
{
    struct recipe *recipe = draft->recipe;

    recipe->workload = draft->script.workload;
    draft->script.workload = NULL;
    recipe->sleep_ns = draft->script.sleep_ns;
    recipe->wait_line = draft->script.wait_line;
    cpuset_unite(&recipe->pinned, &draft->script.pinned);
    if (recipe->workload && !strstr(recipe->workload, "$@")) /* which asks for the user's command anyway */
        notes_add(&recipe->plan.notes, NOTE_INFO, "workload-line",
                  "%s:%" PRIu32 ": '%.200s' marks where the workload runs, and is not itself run", recipe->name,
                  recipe->wait_line, recipe->workload);
}

static bool make_plan(struct draft *draft)
{
    struct plan *plan = &draft->recipe->plan;

    if (draft->script.step_count == (draft->script.wait_line ? 1 : 0))
        return error_set(draft->err,
                         REMEDY("give it lines of wrmsr, rdmsr, setpci or devmem; after a # they are comments"),
                         "%s touches no register", draft->recipe->name);
    notes_add_all(&plan->notes, &draft->script.notes);
    if (!draft_locate(draft))
        return false;
    find_wait(draft);
    take_workload(draft);
    return draft_add_ops(draft, 0, draft->wait, &plan->setup) && draft_add_counts(draft) &&
           draft_add_ops(draft, draft->wait, draft->script.step_count, &plan->closing);
}

static bool read_recipe(struct recipe *recipe, struct lines *lines, struct machine *machine, struct access *access,
                        struct catalogue *catalogue, const struct recipe_options *options, struct error *err)
{
    struct draft draft = { .recipe = recipe,
                           .machine = machine,
                           .access = access,
                           .catalogue = catalogue,
                           .any_register = options->any_register,
                           .err = err };

    *recipe = (struct recipe){ .name = xstrdup(lines->name) };
    const bool ok = script_read(&draft.script, lines, machine, access, err) && make_plan(&draft);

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
    plan_free(&recipe->plan);
    event_list_free(&recipe->events);
    *recipe = (struct recipe){ 0 };
}
