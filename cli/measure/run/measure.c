#include "cli/measure/run/measure.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/run/counting.h"
#include "cli/measure/run/descent.h"
#include "cli/measure/run/drift.h"
#include "cli/measure/run/execute.h"
#include "cli/measure/run/warmup.h"

#include <stdlib.h>

/* Reading a CPU from elsewhere costs it one interrupt; running on it would cost it all that msrstat does. */
static void move_off_measured_cpus(const struct launcher *launcher, const struct cpuset *counted,
                                   const struct cpuset *pinned)
{
    struct cpuset elsewhere = launcher->inherited_cpus;

    cpuset_subtract(&elsewhere, counted);
    struct cpuset idle = elsewhere;

    if (pinned)
        cpuset_subtract(&idle, pinned);
    if (cpuset_count(&elsewhere))
        host_set_affinity(0, cpuset_count(&idle) ? &idle : &elsewhere);
}

/* An event whose pass never came must still show. */
static void mark_pass_missed(struct pmu_session *session, uint32_t pass)
{
    struct result *result = session->result;
    struct error ignored = { 0 };
    struct plan plan;

    session_plan(session, pass, &plan, &ignored);
    for (size_t i = 0; i < plan.source_count; i++) {
        struct count *count = ARRAY_APPEND(result->counts, result->count_count);

        *count = session_blank_count(session, &plan.sources[i]);
        count->pass = pass;
        if (count->status == COUNT_OK)
            fault_mark(count, FAULT_NEVER_RAN);
    }
    fault_note(&result->notes, FAULT_NEVER_RAN, "the measurement ended before every pass had run");
    plan_free(&plan);
}

/* A part of a repeat would spoil the mean of the whole ones. */
static void drop_repeat(struct result *result, struct progress progress)
{
    while (result->count_count && result->counts[result->count_count - 1].repeat == progress.repeat)
        result->count_count--;
    while (result->execution_count && result->executions[result->execution_count - 1].repeat == progress.repeat)
        result->execution_count--;
    notes_add(&result->notes, NOTE_WARNING, "repeats-missing", "only %u of %u repeats ran to their end",
              progress.repeat, progress.repeats);
}

static void account_for_the_rest(struct pmu_session *session, struct progress stopped)
{
    const struct result *result = session->result;

    if (stopped.repeat > 0) {
        drop_repeat(session->result, stopped);
        return;
    }
    for (uint32_t pass = (uint32_t)result->execution_count; result->count_count && pass < stopped.passes; pass++)
        mark_pass_missed(session, pass);
}

/* Not in the last execution, if its workload decides the status or if a signal is the only way for it to end. */
static bool signal_cuts_short(const struct measure_options *options, struct progress progress)
{
    const bool is_last = progress.repeat + 1 == progress.repeats && progress.pass + 1 == progress.passes;

    return !is_last || (!options->workload.argv && options->duration_ns);
}

/* The first repeat finds the way down, and the others follow it. */
static bool descend(struct descent *descent, struct pmu_session *session, struct progress *progress, struct error *err)
{
    progress->new_level = 0;
    if (!descent || progress->repeat || progress->pass + 1 < progress->passes)
        return true;
    const bool ok = descent_continue(descent, session, err);

    progress->new_level = session->pass_count > progress->passes ? descent->level : 0;
    progress->passes = (uint32_t)session->pass_count;
    return ok;
}

/* `descent` is NULL unless the selection descends. */
static bool execute_all(struct pmu_session *session, const struct measure_options *options, struct descent *descent,
                        struct launcher *launcher, struct run_outcome *outcome, struct error *err)
{
    struct progress progress = { .repeats = options->repeats,
                                 .passes = options->rotation_ns ? 1 : (uint32_t)session->pass_count,
                                 .new_level = descent != NULL };

    if (options->workload.argv && !launcher->input &&
        (progress.repeats > 1 || progress.passes > 1 || options->warmups || descent))
        launcher->input = input_keep(options->workload.argv);
    if (!warm_up(options, launcher, &session->result->notes, outcome, err))
        return !error_is_set(err);
    for (; progress.repeat < progress.repeats; progress.repeat++)
        for (progress.pass = 0; progress.pass < progress.passes; progress.pass++) {
            int status = 0;

            if (options->announce)
                options->announce(progress);
            const bool ok = execute(session, options, launcher, progress, &status, err);

            outcome->interrupted = launcher->stop_signal && (!ok || descent || signal_cuts_short(options, progress));
            if (outcome->workload_status == 0)
                outcome->workload_status = status;
            if (!ok || launcher->stop_signal) {
                account_for_the_rest(session, progress);
                return !error_is_set(err);
            }
            if (!descend(descent, session, &progress, err))
                return false;
        }
    return true;
}

static void note_unlike_endings(struct result *result)
{
    for (size_t i = 1; i < result->execution_count; i++)
        if (result->executions[i].exit_status != result->executions[0].exit_status) {
            notes_add(&result->notes, NOTE_WARNING, "exit-status-varies",
                      "the workload ended with status %d in one run and %d in another, so they may not be alike",
                      result->executions[0].exit_status, result->executions[i].exit_status);
            return;
        }
}

bool measure_workload(const struct measurement_spec *spec, const struct measure_options *options,
                      struct launcher *launcher, struct result *result, struct run_outcome *outcome, struct error *err)
{
    const struct session_options session_options = {
        .settings = options->settings, .launcher = launcher, .command = options->workload.argv, .as_rank = true
    };
    struct pmu_session session;

    *outcome = (struct run_outcome){ 0 };
    move_off_measured_cpus(launcher, spec->cpus, options->workload.cpus);
    if (!session_open(&session, spec, &session_options, result, err))
        return false;
    result->multiplexed = options->rotation_ns && session.pass_count > 1;
    struct descent descent = descent_begin(result);
    const bool executed =
        (!options->observer || options->observer->arrange(options->observer, &session, err)) &&
        execute_all(&session, options, spec->selection->descends ? &descent : NULL, launcher, outcome, err);
    const bool closed = session_close(&session, err);

    note_unlike_endings(result);
    if (!options->rotation_ns)
        drift_note(result, session.pass_count, &spec->selection->fillers);
    result_check_bounds(result, spec->machine, spec->events);
    if (spec->selection->descends)
        descent_prune(&descent, result);
    free(descent.is_reached);
    return executed && closed;
}

bool measure_call(struct event_selection *selection, struct observer *observer, void (*function)(void *), void *context,
                  struct result *result, struct error *err)
{
    const struct measurement_spec spec = spec_of_selection(selection);
    struct counting counting;
    struct pmu_session session;

    if (!session_open(&session, &spec, &(struct session_options){ 0 }, result, err))
        return false;
    if (observer && !observer->arrange(observer, &session, err)) {
        session_close(&session, err);
        return false;
    }
    if (observer)
        observer->prepare(observer);
    const bool programmed = counting_program(&counting, &session, 0, 0, 1, err);

    if (programmed) {
        if (observer)
            observer->start(observer, counting.plan);
        counting_begin(&counting);
        function(context);
        counting_end(&counting);
        if (observer)
            observer->stop(observer, counting.plan);
        const struct frame whole = counting_take_whole(&counting);

        result->counts = whole.counts;
        result->count_count = whole.count;
        ARRAY_APPEND(result->executions, result->execution_count)->elapsed_ns = counting.now_ns - counting.begin_ns;
    }
    const bool restored = counting_close(&counting, err);

    if (observer)
        observer->finish(observer);
    return session_close(&session, err) && programmed && restored;
}
