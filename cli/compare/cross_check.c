#include "cli/compare/cross_check.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/compare/cross_check/amend.h"
#include "cli/compare/cross_check/bits.h"
#include "cli/compare/cross_check/perf_counts.h"
#include "cli/compare/cross_check/second_run.h"
#include "cli/compare/hidden_rows.h"
#include "cli/launch/program.h"

#include <stdlib.h>
#include <string.h>

struct cross_check {
    struct observer observer; /* first, so that a pointer to it is one to the whole */
    struct lineup lineup;
    char *obstacle;
    struct perf_stat *perf; /* of the present execution; NULL if it has none */
    bool is_counting;
    struct outer_window window;
    struct result counted; /* by perf */
    uint32_t repeats;      /* in `counted` */
    struct error failure;  /* of perf, during the measurement */
};

static struct cross_check *check_of(struct observer *observer)
{
    return (struct cross_check *)observer;
}

/* Leaves the last pass's plan in `plan`. */
static bool plan_passes(struct lineup *lineup, struct pmu_session *session, struct plan *plan, struct error *err)
{
    for (size_t pass = 0; pass < session->pass_count; pass++) {
        plan_free(plan);
        if (!session_plan(session, pass, plan, err))
            return false;
        lineup_place(lineup, plan);
    }
    return true;
}

static bool try_what_perf_takes(struct lineup *lineup, struct running_counters *running, struct error *err)
{
    struct error why = { 0 };

    if (trial_run(lineup, NULL, running, &why))
        return true;
    if (!lineup_drop_refused(lineup))
        return error_set(err, why.remedy, "%s", why.cause);
    free(running->items);
    return trial_run(lineup, NULL, running, err);
}

static bool arrange(struct observer *observer, struct pmu_session *session, struct error *err)
{
    struct cross_check *check = check_of(observer);
    struct running_counters running = { 0 };
    struct plan plan = { 0 };
    const bool ok = plan_passes(&check->lineup, session, &plan, err) &&
                    try_what_perf_takes(&check->lineup, &running, err) && bits_check(&check->lineup, &running, err);

    if (ok)
        check->obstacle = session->pass_count > 1 ? xstrdup("msrstat's events alone need more counters than there are")
                                                  : trial_find_clash(&running, check->lineup.spec, &plan);
    free(running.items);
    plan_free(&plan);
    return ok;
}

static void prepare(struct observer *observer)
{
    struct cross_check *check = check_of(observer);

    if (!check->obstacle && !error_is_set(&check->failure))
        check->perf = lineup_start_perf(&check->lineup, NULL, &check->failure);
}

static void start(struct observer *observer, const struct plan *plan)
{
    struct cross_check *check = check_of(observer);

    if (!check->perf)
        return;
    outer_window_open(&check->window, check->lineup.spec, plan);
    check->is_counting = perf_stat_enable(check->perf, &check->failure);
}

static void stop(struct observer *observer, const struct plan *plan)
{
    struct cross_check *check = check_of(observer);

    if (check->is_counting && perf_stat_disable(check->perf, &check->failure))
        outer_window_close(&check->window, check->lineup.spec, plan);
    check->is_counting = false;
}

static void finish(struct observer *observer)
{
    struct cross_check *check = check_of(observer);

    if (check->perf && !error_is_set(&check->failure))
        perf_counts_collect(&check->counted, check->repeats++, check->perf, &check->lineup, &check->failure);
    perf_stat_close(check->perf);
    check->perf = NULL;
}

static bool check_perf(struct error *err)
{
    char path[PATH_MAX];
    const int errnum = program_find("perf", path);

    if (errnum)
        return error_set(err, REMEDY("install it (the package linux-perf, or perf)"),
                         "a cross-check needs perf on the PATH: %s", strerror(errnum));
    return !host_simulation() || getenv("MSRSTAT_SIM_PERF") ||
           error_set(err, REMEDY("run msrstat on a machine with counters; --like and 'compare' work with perf's files"),
                     "perf counts the real machine, and this one is simulated");
}

struct cross_check *cross_check_new(const struct measurement_spec *spec, struct text_list perf_events,
                                    struct error *err)
{
    if (!check_perf(err))
        return NULL;
    struct cross_check *check = xcalloc(1, sizeof *check);

    check->observer = (struct observer){ arrange, prepare, start, stop, finish };
    if (lineup_choose(&check->lineup, spec, perf_events, err))
        return check;
    cross_check_free(check);
    return NULL;
}

struct observer *cross_check_observer(struct cross_check *check)
{
    return &check->observer;
}

const char *cross_check_obstacle(const struct cross_check *check)
{
    return check->obstacle;
}

static void run_again(struct cross_check *check, const struct measure_options *options, struct launcher *launcher)
{
    for (uint32_t repeat = 0; repeat < options->repeats && !error_is_set(&check->failure); repeat++) {
        check->perf = lineup_start_perf(&check->lineup, NULL, &check->failure);
        if (check->perf)
            second_run(check->perf, options, launcher, &check->failure);
        finish(&check->observer);
    }
}

bool cross_check_compare(struct cross_check *check, const struct result *measured,
                         const struct measure_options *options, struct launcher *launcher, long double tolerance,
                         struct comparison *comparison, struct error *err)
{
    const struct speller *speller = &check->lineup.speller;
    const struct compare_options sides = {
        .sides = { { "msrstat", measured, speller, true },
                   { check->obstacle ? "perf stat, in a second run" : "perf stat, in the same run", &check->counted,
                     speller, true } },
        .tolerance = tolerance,
        .basis = BASIS_COUNT,
    };

    if (check->obstacle)
        run_again(check, options, launcher);
    if (error_is_set(&check->failure))
        return error_set(err, check->failure.remedy, "--cross-check: %s", check->failure.cause);
    comparison_make(comparison, &sides);
    amend_for_other_bits(comparison, &check->lineup);
    comparison_drop_hidden(comparison, SIDE_A, measured);
    amend_for_margins(comparison, &check->lineup, &check->window, measured);
    if (check->obstacle)
        notes_add(&comparison->notes, NOTE_WARNING, "two-runs",
                  "each tool counted a run of its own, since %s; what varies between runs shows as a difference",
                  check->obstacle);
    notes_add_all(&comparison->notes, &check->lineup.notes);
    return true;
}

void cross_check_free(struct cross_check *check)
{
    if (!check)
        return;
    result_free(&check->counted);
    outer_window_free(&check->window);
    lineup_free(&check->lineup);
    free(check->obstacle);
    free(check);
}
