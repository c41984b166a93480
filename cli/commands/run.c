#include "base/host.h"
#include "base/rank.h"
#include "base/text.h"
#include "cli/commands/run/comparing.h"
#include "cli/launch/program.h"

#include <unistd.h>

#define DEFAULT_ROTATION_NS (100 * NS_PER_MS)

enum {
    MOST_REPEATS = 100000
};

struct run {
    struct opened_machine opened;
    struct measurement_spec spec;
    struct measure_options options;
    struct cpu_order pinned;
    struct caller caller;
    struct launcher launcher;
    struct report *report;
    struct result result;
    struct comparing comparing;
};

static void announce_runs(struct progress begun)
{
    const uint32_t runs = begun.new_level ? begun.passes - begun.pass : begun.repeats * begun.passes;

    if (begun.new_level)
        fprintf(stderr, "msrstat: level %u takes %u run%s%s\n", begun.new_level, runs, runs == 1 ? "" : "s",
                begun.new_level == 1 ? "; more follow where a threshold is passed" : "");
    else if (runs > 1 && !begun.repeat && !begun.pass)
        fprintf(stderr, "msrstat: this takes %u runs\n", runs);
}

static void announce(struct progress begun)
{
    announce_runs(begun);
    if (begun.repeats == 1 && begun.passes == 1)
        return;
    fputs("msrstat:", stderr);
    if (begun.repeats > 1)
        fprintf(stderr, " repeat %u of %u%s", begun.repeat + 1, begun.repeats, begun.passes > 1 ? "," : "");
    if (begun.passes > 1)
        fprintf(stderr, " pass %u of %u", begun.pass + 1, begun.passes);
    fputc('\n', stderr);
}

static bool read_options(struct measure_options *options, const struct arguments *arguments, struct error *err)
{
    const bool multiplex = arguments_have(arguments, OPT_MULTIPLEX) ||
                           (arguments_have(arguments, OPT_LIKE) && !arguments_have(arguments, OPT_PASSES));
    const bool has_command = arguments->operand_count > 0;
    uint64_t repeats = 1, warmups = 0;

    *options = (struct measure_options){
        .workload = { .argv = has_command ? arguments->operands : NULL,
                      .pin_threads = arguments_have(arguments, OPT_PIN_THREADS) },
        .settings = { .pause_watchdog = arguments_have(arguments, OPT_PAUSE_WATCHDOG),
                      .rdpmc = arguments_have(arguments, OPT_RDPMC) },
        .rotation_ns = multiplex ? DEFAULT_ROTATION_NS : 0,
    };
    if (!arguments_number(arguments, OPT_REPEAT, 1, MOST_REPEATS, &repeats, err) ||
        !arguments_number(arguments, OPT_WARMUP, 0, MOST_REPEATS, &warmups, err))
        return false;
    options->repeats = (uint32_t)repeats;
    options->warmups = (uint32_t)warmups;
    return arguments_duration(arguments, OPT_INTERVAL, NS_PER_MS, NS_PER_MS, &options->interval_ns, err) &&
           arguments_duration(arguments, OPT_ROTATE, NS_PER_MS, NS_PER_MS, &options->rotation_ns, err) &&
           arguments_duration(arguments, OPT_DELAY, NS_PER_MS, 0, &options->delay_ns, err) &&
           arguments_duration(arguments, OPT_DURATION, NS_PER_SECOND, NS_PER_MS, &options->duration_ns, err) &&
           arguments_need(arguments, OPT_ROTATE, multiplex, "--multiplex", err) &&
           arguments_need(arguments, OPT_WARMUP, has_command, "a command", err) &&
           arguments_need(arguments, OPT_PIN, has_command, "a command", err) &&
           arguments_need(arguments, OPT_PIN_THREADS, has_command, "a command", err) &&
           arguments_need(arguments, OPT_AS_CALLER, has_command, "a command", err) &&
           arguments_need(arguments, OPT_RDPMC, has_command, "a command", err);
}

/* A descent chooses each run by the totals of those before it. Ranks would choose differently, and wait for each other
 * for ever. */
static bool check_descent(const struct arguments *arguments, struct error *err)
{
    static const enum option_id others[] = { OPT_MULTIPLEX, OPT_INTERVAL, OPT_LIKE, OPT_CROSS_CHECK };

    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        if (arguments_have(arguments, others[i]))
            return error_set(err, REMEDY("name a level, as in --topdown 3"), "--topdown auto does not go with --%s",
                             option_name(others[i]));
    return launch_rank() < 0 || error_set(err, REMEDY("name a level, as in --topdown 3"),
                                          "under --topdown auto the ranks of a job might not all run equally often");
}

/* On a terminal; and for the tree, whose runs nobody has asked for by number, wherever it cannot get into a result that
 * a program is to read. */
static bool shows_progress(const struct measure_options *options, const struct arguments *arguments)
{
    if (arguments_have(arguments, OPT_TOPDOWN))
        return arguments_have(arguments, OPT_OUTPUT) || !arguments_have(arguments, OPT_FORMAT) || isatty(STDERR_FILENO);
    return (options->repeats > 1 || arguments_have(arguments, OPT_PASSES)) && isatty(STDERR_FILENO);
}

/* With no command, -I alone counts until a signal; a recipe counts for as long as it sleeps. */
static bool check_ending(const struct measure_options *options, const struct arguments *arguments, struct error *err)
{
    if (options->workload.argv || options->duration_ns)
        return true;
    if (options->interval_ns && options->repeats == 1 && !arguments_have(arguments, OPT_PASSES) &&
        (options->rotation_ns || !arguments_have(arguments, OPT_TOPDOWN)))
        return true;
    return error_set(err, REMEDY("name a command after --, as in 'msrstat run -C 2 -- ./app', or give --duration"),
                     "there is nothing to measure");
}

/* It comes before the events are chosen: a list such as S1:0 probes more CPUs, which starts the units afresh. */
static bool read_pinning(struct run *run, const struct arguments *arguments, struct error *err)
{
    struct opened_machine *opened = &run->opened;
    const char *given = arguments_value(arguments, arguments_have(arguments, OPT_PIN) ? OPT_PIN : OPT_CPUS);
    const char *list = given ? given : run->comparing.implied.cpus;

    if (list)
        run->options.workload.cpus = &run->pinned.set;
    return !list || machine_parse_cpu_order(&opened->machine, opened->access, list, &run->pinned, err);
}

static const struct cpuset *implied_pinning(const struct run *run)
{
    const struct recipe *recipe = run->spec.recipe;

    if (recipe && cpuset_count(&recipe->pinned))
        return &recipe->pinned;
    return run->options.workload.pin_threads || launch_rank() >= 0 ? &run->opened.machine.allowed : NULL;
}

static bool find_caller(struct run *run, const struct arguments *arguments, struct error *err)
{
    if (!arguments_have(arguments, OPT_AS_CALLER))
        return true;
    run->options.workload.caller = &run->caller;
    if (!caller_find(&run->caller, err))
        return false;
    if (!run->caller.name)
        fprintf(stderr,
                "msrstat: warning: getent does not know user %u, so the command gets no HOME and no further groups\n",
                run->caller.uid);
    return true;
}

static bool open_report(struct run *run, const struct arguments *arguments, struct error *err)
{
    struct output *output;

    run->report = report_from_arguments(arguments, true, err);
    if (!run->report)
        return false;
    run->options.sink = report_sink(run->report);
    for (size_t i = 0; (output = report_output(run->report, i)); i++) {
        output_spare_others(output, launch_rank());
        if (run->options.workload.caller)
            output_give_to(output, run->caller.uid, run->caller.gid);
    }
    return true;
}

static bool prepare(struct run *run, const struct arguments *arguments, int *status, struct error *err)
{
    struct measure_options *options = &run->options;
    const struct machine *machine = &run->opened.machine;

    if (!read_options(options, arguments, err) ||
        (!arguments_have(arguments, OPT_RECIPE) && !check_ending(options, arguments, err)) ||
        !machine_open(&run->opened, arguments, err) || !comparing_open(&run->comparing, &run->opened, arguments, err) ||
        !read_pinning(run, arguments, err) ||
        !spec_with_implied(&run->spec, &run->opened, arguments, &run->comparing.implied, err))
        return false;
    if (run->spec.recipe && !options->workload.argv && !options->duration_ns)
        options->duration_ns = run->spec.recipe->sleep_ns;
    if (!options->workload.cpus)
        options->workload.cpus = implied_pinning(run);
    if (options->workload.pin_threads)
        cpu_order_add_all(&run->pinned, options->workload.cpus); /* implied ones go in rising order */
    options->workload.order = &run->pinned;
    if (!check_ending(options, arguments, err) || (run->spec.selection->descends && !check_descent(arguments, err)) ||
        !comparing_attach(&run->comparing, &run->spec, options, arguments, err) || !find_caller(run, arguments, err) ||
        !workload_check(&options->workload, &machine->allowed, status, err))
        return false;
    if (shows_progress(options, arguments))
        options->announce = announce;
    run->spec.selection->shows_no_numa = !arguments_have(arguments, OPT_PER_NUMA) &&
                                         !arguments_have(arguments, OPT_OUTPUT) &&
                                         !arguments_have(arguments, OPT_FORMAT);
    if (!open_report(run, arguments, err) ||
        !launcher_start(&run->launcher, &machine->allowed, cpuset_count(&machine->online), err))
        return false;
    if (run->comparing.cross_check && options->workload.argv)
        run->launcher.input = input_keep(options->workload.argv);
    return true;
}

static void tell_of_other_name(const struct output *output)
{
    const char *path = output_other_name(output);

    if (!path)
        return;
    fputs("msrstat: another process has written to the file of -o, so this result is in ", stderr);
    text_print_safe(stderr, path);
    fputs("\n  put %r in the name, as in -o 'run-%r.json', to give each rank a file\n", stderr);
}

/* The result is out by now, so a batch system that loses patience cannot take it along. */
static int await_lingering(struct run *run, int status)
{
    fputs("msrstat: waiting for the command to end; a second Ctrl-C kills it\n", stderr);
    const int own_status = workload_await_lingering(&run->launcher);

    return status == STATUS_RUN_FAILED || own_status == 0 ? status : own_status;
}

static int measure_and_report(struct run *run, struct error *err)
{
    struct run_outcome outcome;
    const bool measured = measure_workload(&run->spec, &run->options, &run->launcher, &run->result, &outcome, err);
    const int status = outcome.interrupted && !outcome.workload_status ? EXIT_SIGNAL_BASE + run->launcher.stop_signal
                                                                       : outcome.workload_status;

    if (run->result.count_count == 0 && (!measured || run->launcher.stop_signal))
        return measured || status == EXIT_CANNOT_EXECUTE || status == EXIT_NOT_FOUND ? status : STATUS_RUN_FAILED;
    const bool written = report_finish(run->report, &run->result, err);

    for (size_t i = 0; report_output(run->report, i); i++)
        tell_of_other_name(report_output(run->report, i));
    if (!written || !measured)
        return STATUS_RUN_FAILED;
    return check_counts(&run->result, err) ? status : STATUS_RUN_FAILED;
}

static int run_main(const struct arguments *arguments, struct error *err)
{
    struct run run = { 0 };
    int status = STATUS_RUN_FAILED;

    if (prepare(&run, arguments, &status, err))
        status = measure_and_report(&run, err);
    if (status == STATUS_OK && !run.launcher.stop_signal)
        status = comparing_finish(&run.comparing, &run.result, &run.options, &run.launcher, err);
    report_close(run.report);
    if (run.launcher.lingering)
        status = await_lingering(&run, status);
    input_free(run.launcher.input);
    caller_free(&run.caller);
    comparing_close(&run.comparing);
    result_free(&run.result);
    spec_free(&run.spec);
    machine_close(&run.opened);
    return status;
}

static const struct option_spec options[] = {
    OPTIONS_SELECTION,
    OPTIONS_RECIPE,
    OPTION_TOPDOWN,
    OPTION_PASSES,
    { OPT_MULTIPLEX, 0, NULL, "allow more events than counters, by rotating them and scaling", false },
    { OPT_ROTATE, 0, "MS", "how long each set counts under --multiplex (100)", false },
    { OPT_REPEAT, 'r', "N", "measure N times, and show mean and spread", false },
    { OPT_WARMUP, 0, "N", "first run the command N times, uncounted", false },
    { OPT_INTERVAL, 'I', "MS", "also report every MS milliseconds, from 1 up", false },
    { OPT_DELAY, 'D', "MS", "leave the first MS milliseconds out", false },
    { OPT_DURATION, 0, "SECONDS", "count for this long, then end the command, if there is one", false },
    { OPT_PIN, 0, "CPUS", "pin the command here, and not to the CPUs that are counted", false },
    { OPT_PIN_THREADS, 0, NULL, "give each of its threads a CPU of its own, OpenMP's too", false },
    { OPT_AS_CALLER, 0, NULL, "run it as the user who ran sudo", false },
    { OPT_RDPMC, 0, NULL, "let every process use RDPMC meanwhile, for cheaper regions", false },
    OPTION_PAUSE_WATCHDOG,
    OPTION_PREFETCH,
    OPTIONS_COMPARING,
    OPTIONS_REPORT,
    { 0 },
};

const struct command run_command = {
    .name = "run",
    .summary = "pin a workload, count, report",
    .operands = "[--] [COMMAND...]",
    .details = "Programs the counters, runs COMMAND pinned to the CPUs of -C, puts every\n"
               "register back, and reports on standard error. Counts are of those CPUs, not of\n"
               "the process. With no events it measures the group ipc. A time may carry a unit:\n"
               "250ms, 2s, 3m, 1h.\n"
               "\n"
               "It exits with COMMAND's status, or 125 if it fails itself or a count is spoilt.",
    .examples = "sudo msrstat run -C 2 -e cycles,instructions -- ./app\n"
                "sudo msrstat run -C 2 --topdown auto -- ./app\n"
                "sudo msrstat run -C 0-7 -g mem -A -- ./stream\n"
                "sudo msrstat run -a -g energy -I 1000 --duration 60 -o power.csv\n"
                "sudo msrstat run -C 2 -g cache,tlb,branch --passes -r 5 -- ./app",
    .options = options,
    .wraps_workload = true,
    .run = run_main,
};
