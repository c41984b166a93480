#include "cli/compare/cross_check/second_run.h"

#include "base/host.h"

#include <string.h>

/* Returns false if the workload ended first, or a signal came. */
static bool lasts(struct workload *workload, uint64_t duration_ns)
{
    const uint64_t deadline_ns = duration_ns ? host_now_ns() + duration_ns : NO_DEADLINE;

    while (host_now_ns() < deadline_ns) {
        struct pollfd signals = { .fd = workload->launcher->descriptor, .events = POLLIN };

        if (host_wait(&signals, 1, deadline_ns) != 0 && workload_attend(workload))
            return false;
    }
    return true;
}

static bool count_workload(struct perf_stat *perf, struct workload *workload, const struct measure_options *options,
                           struct error *err)
{
    if (options->delay_ns) {
        workload_release(workload);
        if (!lasts(workload, options->delay_ns))
            return true;
    }
    if (!perf_stat_enable(perf, err))
        return false;
    if (!options->delay_ns)
        workload_release(workload);
    lasts(workload, options->duration_ns);
    return perf_stat_disable(perf, err);
}

bool second_run(struct perf_stat *perf, const struct measure_options *options, struct launcher *launcher,
                struct error *err)
{
    struct workload workload;

    if (!workload_prepare(&workload, launcher, &options->workload, err))
        return false;
    const bool counted = workload_attend(&workload) || count_workload(perf, &workload, options, err);

    if (!workload_finish(&workload, NULL, err) || !counted)
        return false;
    if (launcher->stop_signal)
        return error_set(err, REMEDY("run it again"), "perf's run stopped at a signal (%s)",
                         strsignal(launcher->stop_signal));
    return workload.cut_short || workload.exit_status == 0 ||
           error_set(err, REMEDY("make the command repeatable, or count fewer events so that one run does"),
                     "the command ended with status %d when it was run again for perf", workload.exit_status);
}
