#include "base/host.h"
#include "base/memory.h"
#include "cli/commands/options/counting.h"
#include "cli/commands/plan/formats.h"
#include "cli/recipe/recipe.h"

#include <stdlib.h>

/* Numbered after those of enum table_format, in the order of the names in plan_main. */
enum plan_format {
    FORMAT_SH = TABLE_JSON + 1,
    FORMAT_ALLOWLIST,
    FORMAT_BRIEF
};

struct job {
    const struct arguments *arguments;
    struct opened_machine opened;
    size_t format;
    struct output *output;
    struct printed_plans printed;
};

static void note_event(struct notes *notes, const struct event *event, const struct notes *of_plans)
{
    for (size_t i = 0; i < event->notes.count; i++) {
        const struct note *note = &event->notes.items[i];

        /* A recipe's traps are among its plan's notes already, with their lines, and its labels are in the table. */
        if (!notes_have(of_plans, note->code) && note != recipe_label_of(event))
            notes_add(notes, note->level, note->code, "%s: %s", event->name, note->text);
    }
}

static void gather_notes(struct printed_plans *printed)
{
    const struct machine *machine = printed->machine;
    struct notes of_plans = { 0 };

    if (machine->origin == MACHINE_PROBED && host_simulation())
        notes_add(&printed->notes, NOTE_WARNING, "simulated", "this plan is for a simulated machine");
    notes_add_all(&printed->notes, &machine->notes);
    for (size_t i = 0; i < printed->count; i++)
        notes_add_all(&of_plans, &printed->plans[i].notes);
    notes_add_all(&printed->notes, &of_plans);
    ARRAY_FOR_EACH (const struct event, event, printed->events->items, printed->events->count) {
        notes_add_all(&printed->notes, &event->pmu->notes);
        if (error_is_set(&event->pmu->unavailable))
            notes_add(&printed->notes, NOTE_WARNING, "unit-unavailable", "%s is unavailable: %s",
                      event->pmu->unit->perf_name, event->pmu->unavailable.cause);
        note_event(&printed->notes, event, &of_plans);
    }
    notes_free(&of_plans);
}

static bool pick_pass(struct job *job, struct error *err)
{
    struct printed_plans *printed = &job->printed;
    uint64_t only = 0;

    printed->passes = printed->count;
    printed->first_number = 1;
    if (!arguments_number(job->arguments, OPT_ONLY_PASS, 1, printed->passes, &only, err))
        return false;
    if (only) {
        printed->plans += only - 1;
        printed->first_number = only;
        printed->count = 1;
    }
    return job->format != FORMAT_SH || printed->count == 1 ||
           error_set(err, REMEDY("make one script for each, with --only-pass N"),
                     "these events take %zu passes, and a script makes one", printed->passes);
}

static bool print(struct job *job, struct error *err)
{
    FILE *out = pick_pass(job, err) ? output_stream(job->output, err) : NULL;

    if (!out)
        return false;
    gather_notes(&job->printed);
    if (job->format == FORMAT_SH)
        plan_print_script(&job->printed, out);
    else if (job->format == FORMAT_ALLOWLIST)
        plan_print_allowlist(&job->printed, out);
    else if (job->format == FORMAT_BRIEF)
        plan_print_brief(&job->printed, out);
    else
        plan_print_listing(&job->printed, (enum table_format)job->format, out);
    return output_commit(job->output, err);
}

static void describe_spec(struct job *job, const struct measurement_spec *spec)
{
    struct printed_plans *printed = &job->printed;

    printed->events = spec->events;
    if (spec->recipe) {
        printed->pinned = spec->recipe->pinned;
        printed->workload = spec->recipe->workload;
        printed->wait_line = spec->recipe->wait_line;
    }
    if (arguments_have(job->arguments, OPT_CPUS))
        printed->pinned = spec->selection->cpus;
    notes_add_all(&printed->notes, &spec->selection->notes);
}

/* Where a recipe would disturb others, that is one more warning to show, and no reason to show nothing. */
static bool plan_and_print(struct job *job, struct error *err)
{
    struct measurement_spec spec;
    struct passes passes = { 0 };
    bool ok = spec_from_arguments(&spec, &job->opened, job->arguments, err) &&
              (job->format == FORMAT_ALLOWLIST || spec_probe_busy(&spec, true, err)) &&
              spec_passes(&spec, &passes, err);
    struct plan *plans = xcalloc(passes.count, sizeof *plans);

    for (size_t i = 0; ok && i < passes.count; i++)
        ok = spec_plan(&spec, &passes.sets[i], &plans[i], err) == SCHEDULE_DONE;
    job->printed.plans = plans;
    job->printed.count = passes.count;
    if (ok)
        describe_spec(job, &spec);
    ok = ok && print(job, err);
    for (size_t i = 0; i < passes.count; i++)
        plan_free(&plans[i]);
    free(plans);
    passes_free(&passes);
    spec_free(&spec);
    return ok;
}

static int plan_main(const struct arguments *arguments, struct error *err)
{
    static const char *const formats[] = { "text", "csv", "json", "sh", "allowlist", "brief", NULL };
    struct job job = { .arguments = arguments, .printed.machine = &job.opened.machine };

    if (check_cpus_apply(arguments, err) && format_from_arguments(arguments, formats, &job.format, err))
        job.output = output_from_arguments(arguments, err);
    const bool ok = job.output && machine_open(&job.opened, arguments, err) && plan_and_print(&job, err);

    if (!ok && job.opened.access && job.opened.machine.pmu_count && error_is_set(&job.opened.machine.pmus->unavailable))
        error_remedy(err, "%.380s; 'msrstat plan --model NAME' needs no counters",
                     job.opened.machine.pmus->unavailable.remedy);
    notes_free(&job.printed.notes);
    machine_close(&job.opened);
    output_close(job.output);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    OPTIONS_SELECTION, OPTION_TOPDOWN, OPTION_PASSES,   { OPT_ONLY_PASS, 0, "N", "print only that pass", false },
    OPTION_PREFETCH,   OPTIONS_RECIPE, OPTIONS_MACHINE, OPTION_FORMAT("text, brief, csv, json, sh or allowlist"),
    OPTION_OUTPUT,     { 0 },
};

const struct command plan_command = {
    .name = "plan",
    .summary = "show the register operations that run would do",
    .operands = "[-- COMMAND...]",
    .details = "Nothing is written, and COMMAND is not run. With --model or --machine it needs\n"
               "no privilege and no counters. With --recipe it says what each write means, and\n"
               "warns of traps.\n"
               "\n"
               "--format brief gives a line for each counter, not for each write. --format sh\n"
               "gives a script for wrmsr, rdmsr and setpci that measures a command, and is\n"
               "itself a recipe. --format allowlist gives the list for msr-safe.",
    .examples = "msrstat plan --model genoa -C 2 -g mem\n"
                "msrstat plan -C 2 -e cycles,instructions -o count.sh\n"
                "msrstat plan --model skylake-sp --recipe from-the-forum.sh\n"
                "msrstat plan -a -g ipc -g energy --format allowlist",
    .options = options,
    .ignores_workload = true,
    .run = plan_main,
};
