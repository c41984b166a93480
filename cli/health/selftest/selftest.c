#include "cli/health/selftest/selftest.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/health/selftest/beside_perf.h"

#include <math.h>
#include <stdlib.h>

/* The last of each, since the first CPUs take most interrupts. */
struct cpuset selftest_default_cpus(const struct machine *machine)
{
    struct cpuset sockets_seen[CORE_TYPES] = { 0 };
    struct cpuset cpus = { 0 };

    for (size_t i = machine->cpu_count; i-- > 0;) {
        const struct cpu *cpu = &machine->cpus[i];

        if (cpuset_has(&machine->allowed, cpu->id) && !cpuset_has(&sockets_seen[cpu->type], cpu->socket)) {
            cpuset_add(&sockets_seen[cpu->type], cpu->socket);
            cpuset_add(&cpus, cpu->id);
        }
    }
    return cpus;
}

static bool pin(uint32_t id, struct error *err)
{
    struct cpuset alone = { 0 };

    cpuset_add(&alone, id);
    return host_set_affinity(0, &alone) == 0 ||
           error_set(err, REMEDY("'msrstat doctor' shows the CPUs that this process may use"), "cannot run on CPU %u",
                     id);
}

/* On that CPU, or with MAX_CPUS on any. */
static bool was_tried(const struct trials *trials, const char *pmu, uint32_t cpu)
{
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].pmu && text_equal(trials->items[i].pmu, pmu) &&
            (cpu == MAX_CPUS || trials->items[i].cpu == cpu))
            return true;
    return false;
}

static bool test_cpu(struct trials *trials, struct machine *machine, struct access *access, uint32_t id,
                     struct error *err)
{
    struct bench bench = { .machine = machine, .access = access };

    if (!pin(id, err) || !machine_place_cpu(machine, access, id, &bench.cpu, err) || !arena_open(&bench.arena, err))
        return false;
    for (size_t i = 0; i < check_count; i++) {
        struct trial trial;

        if (checks[i].only.pmu && was_tried(trials, checks[i].only.pmu, id))
            continue;
        if (trial_perform(&trial, &checks[i], &bench))
            *ARRAY_APPEND(trials->items, trials->count) = trial;
    }
    trials_add_beside_perf(trials, &bench);
    arena_close(&bench.arena);
    return true;
}

/* As the third core type is on most Arrow Lakes. */
static bool is_of_absent_core_type(const struct machine *machine, const struct pmu *pmu)
{
    bool absent = pmu->source->core_type != CORE_ANY && machine->cpu_count == cpuset_count(&machine->online);

    for (size_t i = 0; absent && i < machine->cpu_count; i++)
        absent = machine->cpus[i].type != pmu->source->core_type;
    return absent;
}

static void add_unchecked_units(struct trials *trials, const struct machine *machine)
{
    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count) {
        const bool works = !error_is_set(&pmu->unavailable);

        if (!was_tried(trials, pmu->unit->perf_name, MAX_CPUS) && !is_of_absent_core_type(machine, pmu))
            *ARRAY_APPEND(trials->items, trials->count) = (struct trial){
                .name = "",
                .unit = "",
                .pmu = pmu->unit->perf_name,
                .cpu = MAX_CPUS,
                .verdict = works ? TRIAL_UNCHECKED : TRIAL_SKIPPED,
                .expected = NAN,
                .least = NAN,
                .most = NAN,
                .measured = NAN,
                .detail = xstrdup(works ? why_unchecked(pmu->unit->perf_name) : pmu->unavailable.cause),
            };
    }
}

bool selftest_run(struct trials *trials, struct machine *machine, struct access *access, const struct cpuset *cpus,
                  struct error *err)
{
    bool ok = true;

    CPUSET_FOR_EACH (id, cpus) {
        if (!pin(id, err))
            return false;
    }
    host_did_work(&(struct host_work){ 0 });
    for (uint32_t id = cpuset_next(cpus, 0); ok && id < MAX_CPUS; id = cpuset_next(cpus, id + 1))
        ok = test_cpu(trials, machine, access, id, err);
    host_set_affinity(0, &machine->allowed);
    add_unchecked_units(trials, machine);
    return ok;
}

size_t trials_with(const struct trials *trials, enum trial_verdict verdict)
{
    size_t count = 0;

    for (size_t i = 0; i < trials->count; i++)
        count += trials->items[i].verdict == verdict;
    return count;
}

static void add_number(struct table *table, double number)
{
    if (isnan(number))
        table_add_text(table, NULL);
    else
        table_add(table, "%.*f", number > 0 && number < 1000 ? 3 : 0, number);
}

struct table trials_table(const struct trials *trials, enum table_format format)
{
    static const char *const verdicts[] = {
        [TRIAL_PASSED] = "passed",
        [TRIAL_FAILED] = "failed",
        [TRIAL_SKIPPED] = "skipped",
        [TRIAL_UNCHECKED] = "unchecked",
    };
    static const struct column columns[] = {
        { "check", COLUMN_TEXT },      { "cpu", COLUMN_NUMBER },      { "pmu", COLUMN_TEXT },
        { "expected", COLUMN_NUMBER }, { "measured", COLUMN_NUMBER }, { "unit", COLUMN_TEXT },
        { "least", COLUMN_NUMBER },    { "most", COLUMN_NUMBER },     { "verdict", COLUMN_TEXT },
        { "detail", COLUMN_TEXT },     { "notes", COLUMN_TEXT },
    };
    struct table table = { LIST(columns, column_count, columns) };

    ARRAY_FOR_EACH (const struct trial, trial, trials->items, trials->count) {
        table_add_text(&table, trial->name);
        if (trial->cpu < MAX_CPUS)
            table_add(&table, "%u", trial->cpu);
        else
            table_add_text(&table, NULL);
        table_add_text(&table, trial->pmu);
        add_number(&table, trial->expected);
        add_number(&table, trial->measured);
        table_add_text(&table, trial->unit);
        add_number(&table, trial->least);
        add_number(&table, trial->most);
        table_add_text(&table, verdicts[trial->verdict]);
        table_add_text(&table, format == TABLE_TEXT ? NULL : trial->detail);
        table_add_text(&table, format != TABLE_TEXT && host_simulation() ? "simulated" : NULL);
    }
    return table;
}

void trials_free(struct trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        free(trials->items[i].detail);
    free(trials->items);
}
