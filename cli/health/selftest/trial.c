#include "cli/health/selftest/trial.h"

#include "arch/events/cpu_key.h"
#include "arch/metrics/expression.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/run/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ATTEMPTS = 3 /* noise from other processes passes; a counter that is wrong stays wrong */
};

struct attempt {
    const struct check *check;
    const struct bench *bench;
    long double *totals; /* by event */
    unsigned *counted;   /* by event: in how many instances */
    long double seconds;
    bool unavailable; /* with the error: it says nothing against the counters */
};

static bool load_group(struct group *group, const struct check *check, const struct machine *machine, struct error *why)
{
    const char *included = text_after(check->group, "include ");
    char *text = xasprintf("%s\nevent cycles\n", check->group); /* a group with nothing for this CPU is no fault */
    const bool ok = group_load_memory(group, machine, included ? included : check->name, text, strlen(text), why);

    free(text);
    return ok;
}

/* As --metric takes it, or NULL. */
static char *find_formula(const struct check *check, const struct group *group, enum core_type type)
{
    for (size_t i = 0; i < ARRAY_SIZE(check->formulas) && check->formulas[i]; i++)
        ARRAY_FOR_EACH (const struct formula, formula, group->formulas, group->formula_count)
            if (text_equal(formula->name, check->formulas[i]) &&
                (formula->core_type == CORE_ANY || formula->core_type == type))
                return xasprintf("value=%s", formula->value->text);
    return NULL;
}

/* A hybrid CPU has one for each core type. */
static const struct metric *find_metric(const struct event_selection *selection, enum core_type type)
{
    for (size_t i = 0; i < selection->metrics.count; i++) {
        const struct metric *metric = &selection->metrics.items[i];

        if (metric->core_type == CORE_ANY || metric->core_type == type)
            return metric;
    }
    return NULL;
}

static void run_kernel(void *context)
{
    const struct attempt *attempt = context;

    attempt->check->kernel->run(&attempt->bench->arena);
    host_did_work(&attempt->check->kernel->work);
}

static bool add_counts(struct attempt *attempt, const struct event_selection *part, const size_t *numbers,
                       const struct result *result, struct error *err)
{
    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count) {
        const struct event *event = &part->events.items[count->event];
        const bool has_unit = result->events[count->event].unit[0] != '\0';

        if (count->status == COUNT_UNAVAILABLE)
            continue; /* an absent channel */
        if (count->status != COUNT_OK)
            return error_set(err, "", "%s has no valid count (%s)", event->name, count->note ? count->note : "");
        attempt->totals[numbers[count->event]] += (long double)count->value * (has_unit ? count->scale : 1);
        attempt->counted[numbers[count->event]]++;
        attempt->seconds = (long double)count->counted_ns / NS_PER_SECOND;
    }
    return true;
}

/* Every pass does the same work, so here, unlike elsewhere, counts of different passes may be added. */
static bool count_pass(struct attempt *attempt, const struct event_selection *selection, const struct event_set *set,
                       struct error *err)
{
    struct event_selection part = { .machine = selection->machine,
                                    .access = selection->access,
                                    .catalogue = selection->catalogue,
                                    .cpus = selection->cpus };
    struct event_set taken = { 0 };
    struct result result = { 0 };

    for (size_t i = 0; i < set->count; i++)
        if (!attempt->counted[set->items[i]]) {
            *ARRAY_APPEND(taken.items, taken.count) = set->items[i];
            *ARRAY_APPEND(part.events.items, part.events.count) = selection->events.items[set->items[i]];
        }
    if (taken.count == 0)
        return true;
    if (attempt->check->kernel->uses_arena)
        arena_flush(&attempt->bench->arena);
    const bool ok = measure_call(&part, NULL, run_kernel, attempt, &result, err) &&
                    add_counts(attempt, &part, taken.items, &result, err);

    result_free(&result);
    notes_free(&part.notes);
    free(part.events.items);
    free(taken.items);
    return ok;
}

static bool all_were_counted(struct attempt *attempt, const struct event_selection *selection,
                             const struct event_set *events, struct error *err)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &selection->events.items[events->items[i]];
        const struct error *why = &event->pmu->unavailable;

        attempt->unavailable = !attempt->counted[events->items[i]];
        if (attempt->unavailable)
            return error_is_set(why) ? error_set(err, "", "%s", why->cause)
                                     : error_set(err, "", "this CPU lacks %s", event->name);
    }
    return true;
}

static bool evaluate(const struct attempt *attempt, const struct metric *metric, double *measured, struct error *err)
{
    long double *operands = xcalloc(metric->operands.count, sizeof *operands);
    const struct expression_inputs inputs = { .operands = operands,
                                              .seconds = attempt->check->per_second ? attempt->seconds : 1 };
    long double value;

    for (size_t i = 0; i < metric->operands.count; i++) {
        const size_t event = metric->operands.items[i];

        operands[i] = attempt->totals[event] / (attempt->check->answer == ANSWER_UNKNOWN ? attempt->counted[event] : 1);
    }
    const bool ok = expression_evaluate(metric->expression, &inputs, &value);

    if (ok)
        *measured = (double)value * attempt->check->factor;
    free(operands);
    return ok || error_set(err, "", "a clock stood still");
}

static void attempt_once(struct trial *trial, const struct check *check, const struct bench *bench,
                         struct event_selection *selection, const struct metric *metric, struct error *err)
{
    struct attempt attempt = { .check = check,
                               .bench = bench,
                               .totals = xcalloc(selection->events.count, sizeof *attempt.totals),
                               .counted = xcalloc(selection->events.count, sizeof *attempt.counted) };
    struct passes passes = { 0 };
    bool ok = selection_probe_busy(selection, err) && selection_passes(selection, &passes, err);

    attempt.unavailable = !ok;
    for (size_t i = 0; ok && i < passes.count; i++)
        ok = count_pass(&attempt, selection, &passes.sets[i], err);
    trial->measured = NAN;
    if (ok && all_were_counted(&attempt, selection, &metric->operands, err) &&
        evaluate(&attempt, metric, &trial->measured, err))
        trial->verdict =
            trial->measured >= trial->least && trial->measured <= trial->most ? TRIAL_PASSED : TRIAL_FAILED;
    else
        trial->verdict = attempt.unavailable ? TRIAL_SKIPPED : TRIAL_FAILED;
    passes_free(&passes);
    free(attempt.counted);
    free(attempt.totals);
}

static bool expect(struct trial *trial, const struct check *check, const struct bench *bench, struct error *err)
{
    if (check->answer == ANSWER_TSC_HZ && !machine_probe_tsc(bench->machine, bench->access, err))
        return false;
    const struct host_work *work = &check->kernel->work;
    const uint64_t answers[] = {
        [ANSWER_INSTRUCTIONS] = work->instructions,
        [ANSWER_BRANCHES] = work->branches,
        [ANSWER_FLOPS] = work->double_flops,
        [ANSWER_MISSES] = work->cache_misses,
        [ANSWER_BYTES] = work->dram_read_bytes + work->dram_write_bytes,
        [ANSWER_ONE] = 1,
        [ANSWER_TSC_HZ] = bench->machine->tsc_hz,
        [ANSWER_UNKNOWN] = 1,
    };

    trial->expected = check->answer == ANSWER_UNKNOWN ? NAN : (double)answers[check->answer];
    trial->least = check->least * (double)answers[check->answer];
    trial->most = check->most * (double)answers[check->answer];
    return true;
}

static void try_formula(struct trial *trial, const struct check *check, const struct bench *bench, const char *formula,
                        struct error *err)
{
    char *cpu = xasprintf("%u", bench->cpu.id);
    const struct selection_options options = { .cpus = cpu, .metrics = { &formula, 1 }, .split = true };
    struct event_selection selection;
    const bool resolved = selection_resolve(&selection, bench->machine, bench->access, &options, err);
    const struct metric *metric = resolved ? find_metric(&selection, bench->cpu.type) : NULL;

    if (resolved && !metric)
        error_record(err, "", "this type of core lacks its events");
    if (metric && expect(trial, check, bench, err)) {
        trial->pmu = selection.events.items[metric->operands.items[0]].pmu->unit->perf_name;
        for (unsigned i = 0; i == 0 || (i < ATTEMPTS && trial->verdict == TRIAL_FAILED); i++) {
            *err = (struct error){ 0 };
            attempt_once(trial, check, bench, &selection, metric, err);
        }
    }
    selection_free(&selection);
    free(cpu);
}

struct trial trial_skipped(const char *name, const char *unit, uint32_t cpu)
{
    return (struct trial){ name, unit, NULL, cpu, TRIAL_SKIPPED, NAN, NAN, NAN, NAN, NULL };
}

static bool applies(const struct check *check, const struct machine *machine)
{
    if (!check->only.pmu)
        return true;
    const struct pmu *pmu = machine_pmu(machine, check->only.pmu);
    bool has_two_sockets = false;

    if (!pmu || error_is_set(&pmu->unavailable))
        return false;
    for (size_t i = 1; i < machine->cpu_count; i++)
        has_two_sockets |= machine->cpus[i].socket != machine->cpus[0].socket;
    return (check->only.need != NEEDS_FIXED_COUNTER || pmu->unit->fixed_count) &&
           (check->only.need != NEEDS_TWO_SOCKETS || has_two_sockets);
}

bool trial_perform(struct trial *trial, const struct check *check, const struct bench *bench)
{
    struct group group = { 0 };
    struct error why = { 0 };
    char *formula = NULL;

    if (!applies(check, bench->machine))
        return false;
    *trial = trial_skipped(check->name, check->unit, bench->cpu.id);
    cpu_key_probe("has-hbm has-imc", bench->machine, bench->access); /* which decide what `mem` sums */
    if (load_group(&group, check, bench->machine, &why)) {
        formula = find_formula(check, &group, bench->cpu.type);
        group_free(&group);
        if (!formula)
            return false;
        try_formula(trial, check, bench, formula, &why);
    }
    trial->detail = xstrdup(error_is_set(&why) || !formula ? why.cause : formula + strlen("value="));
    free(formula);
    return true;
}
