#include "cli/measure/run/execute.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/launch/occupancy.h"
#include "cli/measure/run/region_counts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Absolute times, or NO_DEADLINE. */
struct deadlines {
    uint64_t delay, interval, rotation, end;
};

struct executor {
    const struct measure_options *options;
    struct result *result;
    struct counting counting;
    struct workload workload;
    struct regions *regions;
    struct occupancy *occupancy;
    struct deadlines due;
    struct frame whole;
    bool is_unheard; /* nobody takes its intervals any more */
};

/* The first multiple of the period that is still to come, so that lateness neither adds up nor brings a burst. */
static uint64_t next_tick(uint64_t begin_ns, uint64_t period_ns, uint64_t now_ns)
{
    return period_ns ? now_ns + period_ns - (now_ns - begin_ns) % period_ns : NO_DEADLINE;
}

static void set_deadlines(struct executor *executor)
{
    const struct measure_options *options = executor->options;
    const uint64_t begin_ns = executor->counting.begin_ns;

    executor->due = (struct deadlines){
        .delay = NO_DEADLINE,
        .interval = next_tick(begin_ns, options->interval_ns, begin_ns),
        .rotation = next_tick(begin_ns, executor->counting.set_count > 1 ? options->rotation_ns : 0, begin_ns),
        .end = next_tick(begin_ns, options->duration_ns, begin_ns),
    };
}

static uint64_t poll_due(const struct counting *counting)
{
    return counting->sampler ? sampler_poll_due(counting->sampler) : NO_DEADLINE;
}

static uint64_t next_deadline(const struct executor *executor)
{
    const struct deadlines *due = &executor->due;
    const uint64_t poll = poll_due(&executor->counting),
                   planned = MIN(MIN(due->delay, due->interval), MIN(due->rotation, due->end));

    return MIN(planned, poll);
}

static bool is_empty(const struct frame *frame)
{
    for (size_t i = 0; i < frame->count; i++)
        if (frame->counts[i].value || frame->counts[i].counted_ns)
            return false;
    return true;
}

static void end_interval(struct executor *executor, bool is_last)
{
    struct sink *sink = executor->options->sink;

    /* A command that could not start must not replace an earlier result. */
    if (executor->workload.pid && !workload_has_started(&executor->workload))
        return;
    const struct frame frame = counting_take_interval(&executor->counting);

    if (!is_last || !is_empty(&frame))
        executor->is_unheard = !sink->take(sink, executor->result, &frame);
    free(frame.counts);
}

static struct pollfd awaited_by_sink(const struct executor *executor)
{
    const struct sink *sink = executor->options->sink;

    return executor->options->interval_ns ? sink->awaited(sink) : (struct pollfd){ .fd = -1 };
}

static void start_observer(const struct executor *executor)
{
    struct observer *observer = executor->options->observer;

    if (observer)
        observer->start(observer, executor->counting.plan);
}

static void end_delay(struct executor *executor)
{
    workload_reset_time(&executor->workload);
    occupancy_begin_again(executor->occupancy);
    start_observer(executor);
    counting_begin_again(&executor->counting);
    set_deadlines(executor);
    if (regions_have_begun(executor->regions))
        notes_add(&executor->result->notes, NOTE_WARNING, "region-before-delay",
                  "regions began before --delay was over, and keep what they counted then, though the totals do not; "
                  "msrstat_reset() forgets a warm-up");
}

static void do_what_is_due(struct executor *executor, uint64_t now_ns)
{
    struct counting *counting = &executor->counting;
    struct deadlines *due = &executor->due;

    if (now_ns >= due->delay)
        end_delay(executor);
    if (now_ns >= due->interval) {
        counting_sample(counting);
        end_interval(executor, false);
        due->interval = next_tick(counting->begin_ns, executor->options->interval_ns, counting->now_ns);
    }
    if (now_ns >= due->rotation) {
        counting_rotate(counting);
        due->rotation = next_tick(counting->begin_ns, executor->options->rotation_ns, host_now_ns());
    }
    if (now_ns >= poll_due(counting))
        sampler_poll(counting->sampler);
}

static bool wait_for_the_end(struct executor *executor, struct error *err)
{
    for (;;) {
        struct pollfd sources[] = { { .fd = executor->workload.launcher->descriptor, .events = POLLIN },
                                    { .fd = regions_descriptor(executor->regions), .events = POLLIN },
                                    awaited_by_sink(executor) };
        const int ready = host_wait(sources, ARRAY_SIZE(sources), next_deadline(executor));

        if (ready < 0 && ready != -EINTR)
            return error_set(err, REMEDY("allow ppoll in this sandbox"), "cannot wait: %s", strerror(-ready));
        if (sources[0].revents && workload_attend(&executor->workload))
            return true;
        if (sources[1].revents)
            regions_attend(executor->regions);
        if (sources[2].revents)
            executor->is_unheard = !executor->options->sink->attend(executor->options->sink);
        const uint64_t now_ns = host_now_ns();

        if (now_ns >= executor->due.end)
            return true;
        do_what_is_due(executor, now_ns);
        if (!executor->workload.pid && executor->is_unheard)
            return true;
    }
}

static void mark_all_missed(struct executor *executor)
{
    fault_note(&executor->result->notes, FAULT_NEVER_RAN, "the run ended before --delay was over");
    for (size_t i = 0; i < executor->whole.count; i++)
        if (status_has_value(executor->whole.counts[i].status))
            fault_mark(&executor->whole.counts[i], FAULT_NEVER_RAN);
}

/* These are warnings so that every format has them. */
static void note_ending(const struct executor *executor, int exit_status)
{
    const struct workload *workload = &executor->workload;
    const int stop_signal = workload->launcher->stop_signal;
    struct notes *notes = &executor->result->notes;

    if (workload->paused)
        notes_add(notes, NOTE_WARNING, "paused",
                  "msrstat was stopped, as by Ctrl-Z, and the counters ran on: counts, times and rates include the "
                  "pause");
    if (stop_signal) {
        /* With neither a command nor a duration, a signal is the way to end. */
        if (workload->pid || executor->options->duration_ns)
            notes_add(notes, NOTE_WARNING, "interrupted", "counting stopped at a signal (%s)", strsignal(stop_signal));
        return;
    }
    if (workload->outlasted_counting)
        notes_add(notes, NOTE_WARNING, "cut-short", "counting ended at --duration, before the command had finished");
    else if (workload->still_running)
        notes_add(notes, NOTE_WARNING, "left-running",
                  "counting ended with the command's first process, while others that it started ran on; make it wait "
                  "for them");
    if (exit_status)
        notes_add(notes, NOTE_WARNING, "workload-failed",
                  "the command ended with status %d, so it may not have done all of its work", exit_status);
}

static bool count_workload(struct executor *executor, struct error *err)
{
    const struct measure_options *options = executor->options;
    struct counting *counting = &executor->counting;

    if (!options->delay_ns)
        start_observer(executor);
    counting_begin(counting);
    workload_release(&executor->workload);
    if (options->delay_ns)
        executor->due =
            (struct deadlines){ counting->begin_ns + options->delay_ns, NO_DEADLINE, NO_DEADLINE, NO_DEADLINE };
    else
        set_deadlines(executor);
    const bool ok = wait_for_the_end(executor, err);

    regions_end(executor->regions);
    counting_end(counting);
    if (options->observer)
        options->observer->stop(options->observer, counting->plan);
    workload_take_stock(&executor->workload);
    occupancy_end(executor->occupancy, &executor->result->notes);
    executor->whole = counting_take_whole(counting);
    if (executor->due.delay != NO_DEADLINE)
        mark_all_missed(executor);
    else if (options->interval_ns)
        end_interval(executor, true);
    regions_take_counts(executor->regions, executor->result, &executor->whole);
    return ok;
}

static void keep_execution(struct executor *executor, struct progress progress, int exit_status)
{
    struct result *result = executor->result;

    for (size_t i = 0; i < executor->whole.count; i++)
        *ARRAY_APPEND(result->counts, result->count_count) = executor->whole.counts[i];
    *ARRAY_APPEND(result->executions, result->execution_count) = (struct execution){
        .repeat = progress.repeat,
        .pass = progress.pass,
        .elapsed_ns = executor->counting.now_ns - executor->counting.begin_ns,
        .user_ns = executor->workload.time.user_ns,
        .system_ns = executor->workload.time.system_ns,
        .exit_status = exit_status,
        .window = !executor->options->workload.argv || executor->workload.outlasted_counting,
    };
    note_ending(executor, exit_status);
}

static bool prepare_workload(struct executor *executor, struct launcher *launcher, struct error *err)
{
    struct workload_options options = executor->options->workload;

    executor->regions = regions_for(&executor->counting, executor->options);
    options.variable = regions_variable(executor->regions);
    return workload_prepare(&executor->workload, launcher, &options, err);
}

static bool finish_workload(struct executor *executor, struct error *err)
{
    struct origin *origin = &executor->result->origins[0];
    json_t *threads;
    const bool ran = workload_finish(&executor->workload, &threads, err);

    json_decref(origin->threads);
    origin->threads = threads;
    return ran;
}

/* A Ctrl-C during set-up, or between two executions, came before this workload's process was there to get it. */
static bool is_still_wanted(struct workload *workload, struct error *err)
{
    if (!workload_attend(workload))
        return true;
    if (!workload->launcher->stop_signal)
        error_record(err, REMEDY("run it again"), "the workload's process was killed before it could start");
    workload_finish(workload, NULL, err);
    workload->exit_status = 0;
    return false;
}

bool execute(struct pmu_session *session, const struct measure_options *options, struct launcher *launcher,
             struct progress progress, int *exit_status, struct error *err)
{
    struct executor executor = { .options = options, .result = session->result };
    const size_t sets = options->rotation_ns ? session->pass_count : 1;

    if (options->observer)
        options->observer->prepare(options->observer);
    const bool ready = counting_program(&executor.counting, session, progress.repeat, progress.pass, sets, err) &&
                       prepare_workload(&executor, launcher, err) && is_still_wanted(&executor.workload, err);

    if (ready && options->workload.argv)
        executor.occupancy = occupancy_begin(&executor.workload, options->workload.cpus, session->spec.cpus);
    const bool counted = ready && count_workload(&executor, err);

    regions_close(executor.regions);
    const bool restored = counting_close(&executor.counting, err);
    const bool ran = ready && finish_workload(&executor, err);

    if (options->observer)
        options->observer->finish(options->observer);
    *exit_status = executor.workload.cut_short ? 0 : executor.workload.exit_status;
    if (ran)
        keep_execution(&executor, progress, *exit_status);
    free(executor.whole.counts);
    return counted && restored && ran;
}
