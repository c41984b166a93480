#include "cli/health/diagnosis.h"

#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/identify.h"
#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/journal/settings.h"
#include "cli/measure/journal/survey.h"
#include "msr/obstacle.h"

#include <stdlib.h>

struct examination {
    struct diagnosis *diagnosis;
    struct machine *machine;
    struct access *access;
    struct error no_pmu, no_device, no_writes, no_topology, no_journal;
};

/* Takes `text` over. */
static void add(struct diagnosis *diagnosis, const char *check, enum finding_verdict verdict, char *text,
                const char *remedy)
{
    struct finding *finding = ARRAY_APPEND(diagnosis->findings, diagnosis->count);

    finding->check = check;
    finding->verdict = verdict;
    finding->text = text;
    finding->remedy = xstrdup(remedy);
}

static void add_outcome(struct diagnosis *diagnosis, const char *check, const struct error *why, const char *if_fine)
{
    const bool failed = error_is_set(why);

    add(diagnosis, check, failed ? FINDING_FAILED : FINDING_OK, xstrdup(failed ? why->cause : if_fine), why->remedy);
}

static void check_cpu(struct examination *exam)
{
    const struct machine *machine = exam->machine;
    const struct cpu_signature *signature = &machine->signature;

    add(exam->diagnosis, "model", machine->generation->model_count ? FINDING_OK : FINDING_WARNING,
        xasprintf("%s%s%s (%s-%u-%X-%X, --model %s)", signature->brand, signature->brand[0] ? ": " : "",
                  machine->generation->title, signature->vendor, signature->family, signature->model,
                  signature->stepping, machine->generation->name),
        machine->generation->model_count
            ? ""
            : "raw events and --events-json work; send in 'msrstat doctor --dump' to have the model added");
}

static void check_pmu(struct examination *exam)
{
    const char *hypervisor = exam->machine->signature.hypervisor;

    if (machine_check_guest(exam->machine, exam->access, &exam->no_pmu) && hypervisor[0])
        add(exam->diagnosis, "pmu", FINDING_WARNING,
            xasprintf("this is a virtual machine (%s), whose counters are the hypervisor's making", hypervisor),
            "'msrstat selftest' shows whether they count right");
    else if (!hypervisor[0] && !kernel_drives_pmu())
        add(exam->diagnosis, "pmu", FINDING_WARNING,
            xstrdup("the kernel has no driver for the core counters: they failed its test at boot, as under a hidden "
                    "hypervisor, or it does not know this CPU"),
            "see 'Performance Events' in dmesg; 'msrstat selftest' shows whether they count");
    else
        add_outcome(exam->diagnosis, "pmu", &exam->no_pmu, "no hypervisor is in the way");
}

static void check_access(struct examination *exam)
{
    const uint32_t cpu = machine_home_cpu(exam->machine);
    const bool opens = access_check_open(exam->access, cpu, &exam->no_device);
    const bool safe = access_uses_msr_safe(exam->access);

    add_outcome(exam->diagnosis, "driver", &exam->no_device,
                !safe                          ? "/dev/cpu/*/msr opens"
                : access_batches(exam->access) ? "msr-safe's devices open, and its batch call is used"
                                               : "msr-safe's devices open, but not its batch device");
    /* Lockdown shows without the driver too, and is better learnt now than after mending that. */
    const bool writable =
        opens ? access_check_writes(exam->access, cpu, &exam->no_writes) : check_lockdown(&exam->no_writes);

    if (opens || !writable)
        add_outcome(exam->diagnosis, "writes", &exam->no_writes,
                    safe ? "msr-safe's allowlist decides" : "the kernel allows MSR writes");
}

static void check_journal(struct examination *exam)
{
    struct survey survey = { 0 };
    struct state state;
    bool leftovers = false;

    if (error_is_set(&exam->no_device))
        return;
    if (state_open(&state, true, &exam->no_journal)) {
        state_has_room(&state, &exam->no_journal);
        state_close(&state);
    }
    survey_runs(&survey);
    for (size_t i = 0; i < survey.count; i++)
        leftovers |= survey.runs[i].state == RUN_DEAD || survey.runs[i].state == RUN_DOUBTFUL;
    if (leftovers)
        add(exam->diagnosis, "journal", FINDING_WARNING, xstrdup("a run died, and may have left registers changed"),
            "run 'msrstat restore'");
    else
        add_outcome(exam->diagnosis, "journal", &exam->no_journal,
                    "journals can be kept, and no dead run has left one");
    survey_free(&survey);
}

static uint32_t count_domains(const struct machine *machine, enum scope scope)
{
    struct cpuset domains = { 0 };

    for (size_t i = 0; i < machine->cpu_count; i++)
        cpuset_add(&domains, cpu_domain(&machine->cpus[i], scope));
    return cpuset_count(&domains);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void check_topology(struct examination *exam)
{
    struct machine *machine = exam->machine;
    const uint32_t online = cpuset_count(&machine->online);

    machine_probe_cpus(machine, exam->access, &machine->online, &exam->no_topology);
    const uint32_t cores = count_domains(machine, SCOPE_CORE);
    const uint32_t sockets = count_domains(machine, SCOPE_SOCKET);
    char *list = cpuset_format(&machine->online);
    char *text = xasprintf("%u CPU%s online (%s), in %u core%s and %u socket%s", online, plural(online), list, cores,
                           plural(cores), sockets, plural(sockets));

    add_outcome(exam->diagnosis, "topology", &exam->no_topology, text);
    free(text);
    free(list);
    /* A run inside the cpuset may not need what failed. */
    if (error_is_set(&exam->no_topology) &&
        machine_probe_cpus(machine, exam->access, &machine->allowed, &(struct error){ 0 }))
        exam->no_topology = (struct error){ 0 };
}

static void check_cpuset(struct examination *exam)
{
    const uint32_t online = cpuset_count(&exam->machine->online);
    const uint32_t allowed = cpuset_count(&exam->machine->allowed);
    char *list = cpuset_format(&exam->machine->allowed);

    if (allowed == online)
        add(exam->diagnosis, "cpuset", FINDING_OK, xstrdup("this process may run on every online CPU"), "");
    else
        add(exam->diagnosis, "cpuset", FINDING_WARNING,
            xasprintf("a cpuset or taskset allows this process %u of the %u online CPUs: %s", allowed, online, list),
            "name those with -C, by these numbers; or start msrstat outside the job or container");
    free(list);
}

static bool free_counters_read(const struct examination *exam, const struct pmu *pmu, struct error *why)
{
    const struct instance *instance = pmu->instances;
    const struct cpu *cpu = instance_cpu(exam->machine, pmu, instance, &exam->machine->online);
    uint64_t value;

    for (unsigned i = 0; cpu && i < pmu->unit->free_counter_count; i++)
        if (instance->counters & BIT(i))
            return access_read(exam->access, register_of(pmu->unit, instance, cpu->id, REGISTER_FREE_COUNTER, i),
                               &value, why);
    return true;
}

/* Copies `cause` to `why`, if there is one. */
static bool fails_with(const struct error *cause, struct error *why)
{
    if (error_is_set(cause))
        *why = *cause;
    return error_is_set(cause);
}

/* The obstacles, in the order in which a run meets them. */
static bool unit_can_count(const struct examination *exam, struct pmu *pmu, struct error *why)
{
    if (!error_is_set(&exam->no_pmu) && fails_with(&exam->no_topology, why))
        return false;
    if (!machine_probe_pmu(exam->machine, exam->access, pmu))
        return !fails_with(&pmu->unavailable, why);
    if (pmu->instance_count == 0)
        return error_set(why, REMEDY("'msrstat list cpus' shows the online CPUs"), "no online CPU has this unit");
    if (fails_with(&exam->no_journal, why))
        return false;
    if (pmu->unit->free_counter_count)
        return free_counters_read(exam, pmu, why);
    if (!machine_probe_busy(exam->machine, exam->access, pmu, &exam->machine->online, why))
        return false;
    return pmu->instances[0].space == SPACE_MSR ? !fails_with(&exam->no_writes, why) : check_lockdown(why);
}

static void describe_counters(FILE *out, const struct unit *unit, uint64_t counters)
{
    const unsigned general = bit_count(counters & GENERAL_COUNTERS);
    const unsigned fixed = bit_count(counters & FIXED_COUNTERS);

    for (size_t i = 0; i < unit->free_counter_count; i++)
        if (counters & BIT(i))
            fprintf(out, "%s %s", counters & low_bits((unsigned)i) ? "," : "", unit->free_counters[i].name);
    if (!unit->free_counter_count)
        fprintf(out, " %u counter%s", general, plural(general));
    if (fixed)
        fprintf(out, " and %u fixed", fixed);
}

static size_t count_alike(const struct pmu *pmu, size_t end, uint64_t counters)
{
    size_t count = 0;

    for (size_t i = 0; i < end; i++)
        count += !pmu->instances[i].absent && pmu->instances[i].counters == counters;
    return count;
}

/* Sockets and core types can differ in what they have, so each kind of instance is described. */
static void describe_instances(FILE *out, const struct pmu *pmu)
{
    const char *separator = "";

    for (size_t i = 0; i < pmu->instance_count; i++) {
        const uint64_t counters = pmu->instances[i].counters;

        if (pmu->instances[i].absent || count_alike(pmu, i, counters))
            continue;
        const size_t count = count_alike(pmu, pmu->instance_count, counters);

        fprintf(out, "%s %zu instance%s with", separator, count, plural(count));
        describe_counters(out, pmu->unit, counters);
        separator = ";";
    }
}

static void add_working_unit(struct diagnosis *diagnosis, const struct pmu *pmu)
{
    size_t absent = 0;
    size_t busy = 0;
    bool warned = error_is_set(&pmu->unread);
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < pmu->instance_count; i++) {
        absent += pmu->instances[i].absent;
        busy += (pmu->instances[i].busy & ~pmu->instances[i].unreadable) != 0;
    }
    fprintf(out, "%s:", pmu->unit->title);
    describe_instances(out, pmu);
    if (absent)
        fprintf(out, "; %zu more absent", absent);
    if (busy)
        fprintf(out, "; others count in %zu", busy);
    if (error_is_set(&pmu->unread))
        fprintf(out, "; not all can be used, since %s", pmu->unread.cause);
    for (size_t i = 0; i < pmu->notes.count; i++) {
        fprintf(out, "; %s", pmu->notes.items[i].text);
        warned |= pmu->notes.items[i].level == NOTE_WARNING;
    }
    fclose(out);
    add(diagnosis, pmu->unit->perf_name, busy || warned ? FINDING_WARNING : FINDING_OK, text,
        busy ? "'msrstat status' shows who; msrstat uses the free counters" : "");
}

static bool cores_are_known_free(const struct examination *exam)
{
    struct pmu *core = exam->machine->pmus;
    bool is_free = exam->machine->pmu_count && unit_can_count(exam, core, &(struct error){ 0 });

    for (size_t i = 0; is_free && i < core->instance_count; i++)
        is_free = !core->instances[i].busy;
    return is_free;
}

/* The switch does not say which detector the kernel has, and the buddy detector needs no counter. */
static void check_watchdog(const struct examination *exam)
{
    if (!watchdog_is_on(exam->access))
        add(exam->diagnosis, "watchdog", FINDING_OK, xstrdup("the NMI watchdog is off"), "");
    else if (cores_are_known_free(exam))
        add(exam->diagnosis, "watchdog", FINDING_OK, xstrdup("the watchdog is on, but holds no counter"), "");
    else
        add(exam->diagnosis, "watchdog", FINDING_WARNING,
            xstrdup("the NMI watchdog holds one core counter of each CPU, and msrstat uses the others"),
            "'run --pause-watchdog' frees it for the length of a run");
}

static void check_units(const struct examination *exam)
{
    struct error obstacle = { 0 };
    bool cores_count = false;

    for (size_t i = 0; i < exam->machine->pmu_count; i++) {
        struct pmu *pmu = &exam->machine->pmus[i];
        struct error why = { 0 };

        if (unit_can_count(exam, pmu, &why)) {
            add_working_unit(exam->diagnosis, pmu);
            cores_count |= pmu->unit->scope == SCOPE_CPU && pmu->unit->max_counters;
        } else {
            add(exam->diagnosis, pmu->unit->perf_name, FINDING_UNAVAILABLE, xstrdup(why.cause), why.remedy);
        }
        if (i == 0)
            obstacle = why;
    }
    if (!cores_count)
        exam->diagnosis->obstacle = obstacle;
}

void diagnose(struct diagnosis *diagnosis, struct machine *machine, struct access *access)
{
    struct examination exam = { .diagnosis = diagnosis, .machine = machine, .access = access };

    if (host_simulation()) {
        notes_add(&machine->notes, NOTE_INFO, "simulated", "this is the simulated machine %s", host_simulation());
        add(diagnosis, "simulated", FINDING_WARNING, xasprintf("this is the simulated machine %s", host_simulation()),
            "run msrstat, not msrstat-sim, to examine the real one");
    }
    check_cpu(&exam);
    check_topology(&exam);
    check_pmu(&exam);
    check_access(&exam);
    check_journal(&exam);
    check_watchdog(&exam);
    check_cpuset(&exam);
    check_units(&exam);
    machine_probe_tsc(machine, access, &(struct error){ 0 }); /* for a dump; a run says so where it is missed */
}

const char *finding_verdict_name(enum finding_verdict verdict)
{
    static const char *const names[] = {
        [FINDING_OK] = "ok",
        [FINDING_WARNING] = "warning",
        [FINDING_FAILED] = "failed",
        [FINDING_UNAVAILABLE] = "unavailable",
    };

    return names[verdict];
}

struct table diagnosis_table(const struct diagnosis *diagnosis)
{
    static const struct column columns[] = {
        { "check", COLUMN_TEXT },
        { "verdict", COLUMN_TEXT },
        { "finding", COLUMN_TEXT },
        { "remedy", COLUMN_TEXT },
    };
    struct table table = { LIST(columns, column_count, columns) };

    for (size_t i = 0; i < diagnosis->count; i++) {
        const struct finding *finding = &diagnosis->findings[i];

        table_add_text(&table, finding->check);
        table_add_text(&table, finding_verdict_name(finding->verdict));
        table_add_text(&table, finding->text);
        table_add_text(&table, finding->remedy);
    }
    return table;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->count; i++) {
        free(diagnosis->findings[i].text);
        free(diagnosis->findings[i].remedy);
    }
    free(diagnosis->findings);
}
