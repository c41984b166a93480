#include "cli/health/selftest/beside_perf.h"

#include "base/memory.h"
#include "cli/compare/cross_check.h"

#include <math.h>
#include <stdlib.h>

#define CHECK_NAME "perf"
#define TOLERANCE 0.005L

static void run_kernel(void *context)
{
    integer_kernel.run(context);
    host_did_work(&integer_kernel.work);
}

static void add_row(struct trials *trials, const struct bench *bench, const struct compared_row *row)
{
    const struct compared_value *ours = &row->sides[SIDE_A], *perfs = &row->sides[SIDE_B];
    /* Two zeros agree, and show nothing. */
    const bool has_values = (row->verdict == VERDICT_AGREE && ours->value > 0) || row->verdict == VERDICT_DIFFER;
    const bool failed = row->verdict == VERDICT_DIFFER || row->verdict == VERDICT_OTHER_EVENT;
    struct trial *trial = ARRAY_APPEND(trials->items, trials->count);

    *trial = trial_skipped(CHECK_NAME, "", bench->cpu.id);
    trial->verdict = failed ? TRIAL_FAILED : has_values ? TRIAL_PASSED : TRIAL_SKIPPED;
    if (has_values) {
        trial->expected = (double)perfs->value;
        trial->measured = (double)ours->value;
    }
    trial->detail = xasprintf("%s%s%s%s", ours->name,
                              has_values ? ""
                              : failed   ? ": perf programmed another event"
                                         : ": there are no two counts to compare",
                              row->causes && row->causes[0] ? "; " : "", row->causes ? row->causes : "");
}

static void count_and_compare(struct trials *trials, const struct bench *bench, struct event_selection *selection,
                              struct cross_check *check, struct error *why)
{
    struct arena arena = bench->arena;
    struct result result = { 0 };
    struct comparison comparison;
    const bool counted = measure_call(selection, cross_check_observer(check), run_kernel, &arena, &result, why);

    if (counted && cross_check_obstacle(check)) {
        error_record(why, "", "both cannot count at once, since %s", cross_check_obstacle(check));
    } else if (counted && cross_check_compare(check, &result, NULL, NULL, TOLERANCE, &comparison, why)) {
        for (size_t i = 0; i < comparison.count; i++)
            if (comparison.rows[i].sides[SIDE_A].name)
                add_row(trials, bench, &comparison.rows[i]);
        comparison_free(&comparison);
    }
    result_free(&result);
}

static void try_beside_perf(struct trials *trials, const struct bench *bench, struct error *why)
{
    const char *events = "instructions:u,branches:u";
    char *cpu = xasprintf("%u", bench->cpu.id);
    const struct selection_options options = { .cpus = cpu, .events = { &events, 1 } };
    struct event_selection selection;

    if (selection_resolve(&selection, bench->machine, bench->access, &options, why)) {
        const struct measurement_spec spec = spec_of_selection(&selection);
        struct cross_check *check = cross_check_new(&spec, (struct text_list){ 0 }, why);

        if (check)
            count_and_compare(trials, bench, &selection, check, why);
        cross_check_free(check);
    }
    selection_free(&selection);
    free(cpu);
}

void trials_add_beside_perf(struct trials *trials, const struct bench *bench)
{
    struct error why = { 0 };

    try_beside_perf(trials, bench, &why);
    if (error_is_set(&why)) {
        struct trial *trial = ARRAY_APPEND(trials->items, trials->count);

        *trial = trial_skipped(CHECK_NAME, "", bench->cpu.id);
        trial->detail = xstrdup(why.cause);
    }
}
