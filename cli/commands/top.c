#include "base/host.h"
#include "cli/commands/options/counting.h"
#include "cli/measure/run/measure.h"
#include "cli/views/live/live_view.h"

#include <signal.h>

#define DEFAULT_ROTATION_NS (100 * NS_PER_MS)

/* The events are chosen anew each time, since others may have taken or left counters during a suspension. */
static bool watch_until_stopped(struct live_view *view, struct opened_machine *opened, struct launcher *launcher,
                                struct measure_options *options, const struct arguments *arguments, bool *suspended,
                                struct error *err)
{
    struct measurement_spec spec;
    struct result result = { 0 };
    struct run_outcome outcome;
    bool ok = spec_with_implied(&spec, opened, arguments, &(struct implied_selection){ .overview = true }, err);

    options->sink = ok ? live_view_open(view, err) : NULL;
    ok = options->sink && measure_workload(&spec, options, launcher, &result, &outcome, err);
    *suspended = options->sink && live_view_close(view) && !launcher->stop_signal;
    result_free(&result);
    spec_free(&spec);
    return ok;
}

static int top_main(const struct arguments *arguments, struct error *err)
{
    struct measure_options options = {
        .settings.pause_watchdog = arguments_have(arguments, OPT_PAUSE_WATCHDOG),
        .repeats = 1,
        .interval_ns = NS_PER_SECOND,
        .rotation_ns = arguments_have(arguments, OPT_MULTIPLEX) ? DEFAULT_ROTATION_NS : 0,
    };
    struct live_view *view = live_view_new();
    struct opened_machine opened = { 0 };
    struct launcher launcher;
    bool ok = arguments_duration(arguments, OPT_INTERVAL, NS_PER_MS, 20 * NS_PER_MS, &options.interval_ns, err) &&
              machine_open(&opened, arguments, err) &&
              launcher_start(&launcher, &opened.machine.allowed, cpuset_count(&opened.machine.online), err);

    for (bool suspended = true; ok && suspended;) {
        ok = watch_until_stopped(view, &opened, &launcher, &options, arguments, &suspended, err);
        if (ok && suspended)
            raise(SIGTSTP);
    }
    live_view_free(view);
    machine_close(&opened);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct option_spec options[] = {
    OPTIONS_SELECTION,
    { OPT_INTERVAL, 'I', "MS", "show new values every MS milliseconds, from 20 up (1000)", false },
    { OPT_MULTIPLEX, 0, NULL, "allow more events than counters, by rotating them and scaling", false },
    OPTION_PAUSE_WATCHDOG,
    { 0 },
};

const struct command top_command = {
    .name = "top",
    .summary = "watch the machine, live",
    .details = "Shows sockets and cores on the terminal, with bars and a short history. With no\n"
               "events it shows what this machine can give in one pass: memory bandwidth, power\n"
               "and temperature by socket; busy share, clock and IPC by core. Press h for its\n"
               "keys. The registers go back when it ends, and while it is suspended.",
    .examples = "sudo msrstat top\n"
                "sudo msrstat top -C S1 -g cache -I 500",
    .options = options,
    .run = top_main,
};
