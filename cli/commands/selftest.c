#include "cli/health/selftest/selftest.h"
#include "arch/access/access.h"
#include "base/memory.h"
#include "cli/commands/options/shared.h"
#include "cli/health/selftest/report.h"
#include "cli/print/prose.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#define DEFAULT_REPORT "msrstat-selftest.json"

struct job {
    enum table_format format;
    const char *report_path;
    struct output *output, *report;
    struct opened_machine opened;
    struct diagnosis diagnosis;
    struct trials trials;
};

static bool write_report(const struct job *job, struct error *err)
{
    FILE *out = output_stream(job->report, err);

    if (!out)
        return false;
    json_print_new(selftest_report(&job->trials, &job->diagnosis, &job->opened.machine, job->opened.access),
                   JSON_INDENT(1), out);
    return output_commit(job->report, err);
}

static void print_summary(const struct job *job, FILE *out)
{
    const struct trials *trials = &job->trials;
    struct notes reasons = { 0 };
    char *summary = xasprintf("%zu passed, %zu failed, %zu skipped. The report to send in is %s.",
                              trials_with(trials, TRIAL_PASSED), trials_with(trials, TRIAL_FAILED),
                              trials_with(trials, TRIAL_SKIPPED), job->report_path);

    ARRAY_FOR_EACH (const struct trial, trial, trials->items, trials->count) {
        const bool failed = trial->verdict == TRIAL_FAILED;

        if (isnan(trial->measured))
            notes_add(&reasons, failed ? NOTE_WARNING : NOTE_INFO, failed ? "check-failed" : "check-skipped", "%s: %s",
                      trial->name[0] ? trial->name : trial->pmu, trial->detail);
    }
    fputc('\n', out);
    notes_print(&reasons, "", out);
    notes_print(&job->opened.machine.notes, "", out);
    paragraph_print(summary, "", "", out);
    notes_free(&reasons);
    free(summary);
}

static bool print_trials(const struct job *job, struct error *err)
{
    FILE *out = output_stream(job->output, err);

    if (!out)
        return false;
    struct table table = trials_table(&job->trials, job->format);

    table_print(&table, job->format, out);
    table_free(&table);
    if (job->format == TABLE_TEXT)
        print_summary(job, out);
    return output_commit(job->output, err);
}

/* Under lockdown, say, the dump is still worth having. One without the driver is not, and neither replaces checks. */
static bool report_obstacle(const struct job *job, struct error *err)
{
    const uint32_t cpu = cpuset_next(&job->opened.machine.online, 0);
    struct stat status;
    const bool replaces = stat(job->report_path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;

    *err = job->diagnosis.obstacle;
    if (!replaces && access_check_open(job->opened.access, cpu, &(struct error){ 0 }) && write_report(job, err))
        fprintf(stderr, "No check could be made. The report %s describes the machine; please send it in.\n",
                job->report_path);
    return false;
}

static bool test(struct job *job, const char *cpu_list, struct error *err)
{
    struct machine *machine = &job->opened.machine;
    struct cpuset cpus;

    if (cpu_list && !machine_parse_cpus(machine, job->opened.access, cpu_list, &cpus, err))
        return false;
    diagnose(&job->diagnosis, machine, job->opened.access);
    if (error_is_set(&job->diagnosis.obstacle))
        return report_obstacle(job, err);
    if (!cpu_list)
        cpus = selftest_default_cpus(machine);
    return selftest_run(&job->trials, machine, job->opened.access, &cpus, err) && write_report(job, err) &&
           print_trials(job, err);
}

static bool open_outputs(struct job *job, const struct arguments *arguments, struct error *err)
{
    job->report_path = arguments_have(arguments, OPT_REPORT) ? arguments_value(arguments, OPT_REPORT) : DEFAULT_REPORT;
    job->output = table_output_from_arguments(arguments, &job->format, err);
    job->report = job->output ? output_open(job->report_path, NULL, err) : NULL;
    return job->report != NULL;
}

static int verdict_status(const struct trials *trials, struct error *err)
{
    if (trials_with(trials, TRIAL_FAILED))
        error_record(err,
                     REMEDY("repeat it on an idle machine; if it still fails, distrust those counts and send in "
                            "the report"),
                     "%zu of the checks failed", trials_with(trials, TRIAL_FAILED));
    else if (trials_with(trials, TRIAL_PASSED) == 0)
        error_record(err, REMEDY("see 'msrstat doctor' and 'msrstat status'"), "no check could be made");
    return error_is_set(err) ? STATUS_FINDING : STATUS_OK;
}

static int selftest_main(const struct arguments *arguments, struct error *err)
{
    struct job job = { 0 };
    const bool tested = open_outputs(&job, arguments, err) && machine_open(&job.opened, arguments, err) &&
                        test(&job, arguments_value(arguments, OPT_CPUS), err);
    const int status = tested ? verdict_status(&job.trials, err) : STATUS_TROUBLE;

    trials_free(&job.trials);
    diagnosis_free(&job.diagnosis);
    machine_close(&job.opened);
    output_close(job.report);
    output_close(job.output);
    return status;
}

static const struct option_spec options[] = {
    { OPT_CPUS, 'C', "CPUS", "test on each of these, instead of one CPU of each socket and core type", false },
    { OPT_REPORT, 0, "FILE", "where the report goes, instead of " DEFAULT_REPORT, false },
    OPTIONS_TABLE,
    { 0 },
};

const struct command selftest_command = {
    .name = "selftest",
    .summary = "count small kernels with known answers, to see whether this machine counts right",
    .details = "Run it on an idle machine. It checks each unit, has perf count the same run if\n"
               "that is installed, and writes one report to send in: the checks, the findings\n"
               "of 'doctor' and a dump of the machine, with no host name or serial number. The\n"
               "exit status is 1 if a check failed, and 2 if the machine cannot count.",
    .examples = "sudo msrstat selftest\n"
                "sudo msrstat selftest -C 2 --report /tmp/selftest.json",
    .options = options,
    .run = selftest_main,
};
