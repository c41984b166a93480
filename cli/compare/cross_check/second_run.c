#include "cli/compare/cross_check/second_run.h"

#include "base/host.h"

#include <string.h>

static bool count_workload(struct perf_stat *perf, struct workload *workload, const struct measure_options *options,
                           struct error *err)
{
    if (options->delay_ns) {
        workload_release(workload);
        if (!workload_await(workload, host_now_ns() + options->delay_ns, err))
            return false;
        if (workload_attend(workload))
            return true;
    }
    if (!perf_stat_enable(perf, err))
        return false;
    if (!options->delay_ns)
        workload_release(workload);
    return workload_await(workload, options->duration_ns ? host_now_ns() + options->duration_ns : NO_DEADLINE, err) &&
           perf_stat_disable(perf, err);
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
