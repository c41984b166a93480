#include "cli/compare/cross_check.h"

#include "arch/events/translate.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/load.h"
#include "cli/launch/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void add_event(struct cross_check *check, const struct event *event)
{
    char *spelling = translate_event(&check->speller, event, TOOL_PERF);

    if (!spelling) {
        notes_add(&check->notes, NOTE_INFO, "beyond-perf", "perf cannot count %s", event->name);
        return;
    }
    for (size_t i = 0; i < check->event_count; i++)
        if (text_equal(check->events[i], spelling)) {
            free(spelling);
            return;
        }
    *ARRAY_APPEND(check->events, check->event_count) = spelling;
}

bool cross_check_prepare(struct cross_check *check, const struct request *request, struct error *err)
{
    char path[PATH_MAX];
    const int errnum = program_find("perf", path);

    if (errnum)
        return error_set(err, REMEDY("install it (the package linux-perf, or perf), or leave the option out"),
                         "--cross-check needs perf on the PATH: %s", strerror(errnum));
    check->speller =
        (struct speller){ .machine = request->machine, .catalogue = request->catalogue, .force = true, .terse = true };
    for (size_t i = 0; i < request_own_event_count(request); i++)
        if (!request->events.items[i].lacking && !error_is_set(&request->events.items[i].pmu->unavailable))
            add_event(check, &request->events.items[i]);
    return check->event_count ||
           error_set(err, REMEDY("leave out --cross-check"), "perf can count none of these events");
}

struct words {
    char **items;
    size_t count;
};

static void add_option(struct words *words, const char *option, char *value)
{
    *ARRAY_APPEND(words->items, words->count) = xstrdup(option);
    if (value)
        *ARRAY_APPEND(words->items, words->count) = value;
}

static struct words perf_command(const struct cross_check *check, const struct request *request,
                                 const struct measure_options *options, const char *output)
{
    char *const *workload = options->workload.argv;
    const uint64_t end_ms = (options->delay_ns + options->duration_ns) / NS_PER_MS;
    struct words words = { 0 };

    add_option(&words, "perf", xstrdup("stat"));
    add_option(&words, "-x", xstrdup(";"));
    add_option(&words, "-o", xstrdup(output));
    add_option(&words, "-A", NULL);
    add_option(&words, "-C", cpuset_format(&request->cpus));
    for (size_t i = 0; i < check->event_count; i++)
        add_option(&words, "-e", xstrdup(check->events[i]));
    if (options->repeats > 1)
        add_option(&words, "-r", xasprintf("%" PRIu32, options->repeats));
    if (options->delay_ns)
        add_option(&words, "-D", xasprintf("%" PRIu64, options->delay_ns / NS_PER_MS));
    if (workload && options->duration_ns)
        add_option(&words, "--timeout", xasprintf("%" PRIu64, options->duration_ns / NS_PER_MS));
    add_option(&words, "--", NULL);
    if (!workload)
        add_option(&words, "sleep", xasprintf("%" PRIu64 ".%03" PRIu64, end_ms / 1000, end_ms % 1000));
    for (size_t i = 0; workload && workload[i]; i++)
        add_option(&words, workload[i], NULL);
    *ARRAY_APPEND(words.items, words.count) = NULL;
    return words;
}

/* perf is pinned as the workload was, which inherits that. */
static bool run_perf(char *const *argv, const struct machine *machine, const struct measure_options *options,
                     struct launcher *launcher, struct error *err)
{
    struct workload_options pinned = { .argv = argv, .cpus = options->workload.cpus };
    struct pollfd signals = { .fd = launcher->descriptor, .events = POLLIN };
    struct workload perf;
    int status;

    if (!workload_check(&pinned, &machine->allowed, &status, err) || !workload_prepare(&perf, launcher, &pinned, err))
        return false;
    workload_release(&perf);
    while (!workload_attend(&perf))
        poll(&signals, 1, -1);
    if (!workload_finish(&perf, NULL, err))
        return false;
    return perf.exit_status == 0 ||
           error_set(err, REMEDY("see what it printed above; the kernel may have no driver for one of the units"),
                     "perf stat exited with status %d", perf.exit_status);
}

/* Given -C, perf reads a shared counter once through each CPU that shares it. */
static void keep_one_reading(struct result *result, const struct machine *machine)
{
    struct cpuset *seen = xcalloc(result->event_count, sizeof *seen);
    size_t kept = 0;

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];
        const struct pmu *pmu = machine_pmu(machine, result->events[count->event].pmu);
        const struct cpu *cpu = machine_cpu(machine, count->place.cpu.id);

        if (pmu && cpu && cpuset_has(&seen[count->event], cpu_domain(cpu, pmu->unit->scope)))
            continue;
        if (pmu && cpu)
            cpuset_add(&seen[count->event], cpu_domain(cpu, pmu->unit->scope));
        result->counts[kept++] = *count;
    }
    result->count_count = kept;
    free(seen);
}

bool cross_check_run(const struct cross_check *check, const struct request *request,
                     const struct measure_options *options, struct launcher *launcher, struct result *result,
                     struct error *err)
{
    const int file = memfd_create("perf-stat", MFD_CLOEXEC); /* so that no kill leaves a file behind */

    if (file < 0)
        return error_set(err, REMEDY("free some memory"), "cannot make a file for perf's counts: %s", strerror(errno));
    char *path = xasprintf("/proc/%d/fd/%d", getpid(), file);
    const struct words command = perf_command(check, request, options, path);
    const bool ok = run_perf(command.items, request->machine, options, launcher, err) &&
                    result_load(result, path, request->machine, err);

    if (ok)
        keep_one_reading(result, request->machine);
    else
        error_context(err, "--cross-check");
    for (size_t i = 0; i < command.count; i++)
        free(command.items[i]);
    free(command.items);
    free(path);
    close(file);
    return ok;
}

void cross_check_free(struct cross_check *check)
{
    for (size_t i = 0; i < check->event_count; i++)
        free(check->events[i]);
    free(check->events);
    notes_free(&check->notes);
}
