#include "cli/measure/run/warmup.h"

#include "base/host.h"

/* Under --duration it lasts as long as a counted run, since the command may never end by itself. */
static bool run_once(const struct measure_options *options, struct launcher *launcher, int *exit_status,
                     struct error *err)
{
    struct workload workload;
    bool waited = true;

    if (!workload_prepare(&workload, launcher, &options->workload, err))
        return false;
    if (!workload_attend(&workload)) {
        workload_release(&workload);
        waited = workload_await(
            &workload, options->duration_ns ? host_now_ns() + options->delay_ns + options->duration_ns : NO_DEADLINE,
            err);
    }
    const bool ran = workload_finish(&workload, NULL, err);

    *exit_status = workload.cut_short ? 0 : workload.exit_status;
    return waited && ran;
}

bool warm_up(const struct measure_options *options, struct launcher *launcher, struct notes *notes,
             struct run_outcome *outcome, struct error *err)
{
    for (uint32_t i = 0; i < options->warmups; i++) {
        int status = 0;
        const bool ran = run_once(options, launcher, &status, err);

        if (launcher->stop_signal || !ran) {
            outcome->interrupted = launcher->stop_signal != 0;
            outcome->workload_status = outcome->interrupted ? 0 : status;
            return false;
        }
        if (status && !outcome->workload_status) {
            outcome->workload_status = status;
            notes_add(notes, NOTE_WARNING, "workload-failed", "the command ended with status %d in a warm-up run",
                      status);
        }
    }
    if (options->warmups)
        notes_add(notes, NOTE_INFO, "warmed-up", "the command ran %u time%s before, uncounted", options->warmups,
                  options->warmups == 1 ? "" : "s");
    return true;
}
