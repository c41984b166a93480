#include "cli/health/status.h"

#include "arch/events/annotate.h"
#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/inspect.h"
#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/journal/settings.h"
#include "cli/measure/journal/survey.h"

#include <stdlib.h>

struct onlooker {
    struct machine *machine;
    struct access *access;
    struct catalogue *catalogue;
    struct cpuset cpus;
    struct survey runs;
    struct event_list cycles; /* what the NMI watchdog counts; empty while it is off */
    struct error failure;     /* of a read in the PMU at hand */
    struct status_report *report;
};

static uint64_t read_register(void *context, const struct unit_register *at, struct reg reg, uint64_t *value)
{
    struct onlooker *onlooker = context;
    struct error why = { 0 };

    (void)at;
    if (access_read(onlooker->access, reg, value, &why))
        return UINT64_MAX;
    if (!error_is_set(&onlooker->failure))
        onlooker->failure = why;
    return 0;
}

static void find_watchdog(struct onlooker *onlooker)
{
    const struct speller speller = { .machine = onlooker->machine, .catalogue = onlooker->catalogue, .terse = true };
    struct error ignored = { 0 };
    char *formula = NULL;

    if (watchdog_is_on(onlooker->access))
        spelling_resolve(&speller, "cycles", &onlooker->cycles, &formula, &ignored);
    free(formula);
}

static bool interrupts(const struct unit *unit, struct encoding encoding)
{
    return encoding.control & unit_role_mask(unit, FIELD_INTERRUPT);
}

/* It counts cycles in both modes, and interrupts. */
static bool looks_like_watchdog(const struct onlooker *onlooker, const struct status_row *row)
{
    const struct unit *unit = row->at.pmu->unit;
    const uint64_t modes = unit_mode_mask(unit);

    if (!interrupts(unit, row->encoding) || ~row->encoding.control & modes)
        return false;
    ARRAY_FOR_EACH (const struct event, cycles, onlooker->cycles.items, onlooker->cycles.count)
        if (cycles->pmu == row->at.pmu)
            return row->at.index >= FIRST_FIXED_COUNTER
                       ? unit_constraint(unit, cycles->encoding.control).counters & BIT(row->at.index)
                       : !((row->encoding.control ^ cycles->encoding.control) & unit_role_mask(unit, FIELD_FORMAT));
    return false;
}

/* *watchdog_found says whether an earlier counter of the instance was taken for the watchdog's, of which there is one.
 */
static void guess_owner(struct onlooker *onlooker, struct status_row *row, bool *watchdog_found)
{
    const struct unit *unit = row->at.pmu->unit;
    const struct surveyed *run =
        survey_holder(&onlooker->runs, onlooker->machine, control_of(unit, row->at.instance, row->cpu, row->at.index),
                      control_run_bits(unit, row->at.index));

    if (run) {
        row->owner = "msrstat";
        row->detail = run_label(run);
        if (!run_stands(run))
            notes_add(&onlooker->report->notes, NOTE_WARNING, "leftovers",
                      "a dead run has left counters on; 'msrstat restore' puts them back");
    } else if (!*watchdog_found && looks_like_watchdog(onlooker, row)) {
        row->owner = "nmi-watchdog";
        row->detail = label_of("the NMI watchdog");
        *watchdog_found = true;
    } else {
        row->owner = "other";
        row->detail = label_of("someone else%s", interrupts(unit, row->encoding) ? ", probably perf" : "");
    }
}

static enum counter_state state_of(const struct inspection *found)
{
    if (!found->control_known || found->unknown_gate || !found->extra_known)
        return COUNTER_UNREADABLE;
    if (!found->enabled)
        return found->control ? COUNTER_STOPPED : COUNTER_FREE;
    return found->closed_gate ? COUNTER_BLOCKED : COUNTER_COUNTING;
}

static char *perf_spelling(const struct onlooker *onlooker, const struct status_row *row)
{
    const struct speller speller = { .machine = onlooker->machine, .catalogue = onlooker->catalogue };
    const struct unit *unit = row->at.pmu->unit;
    struct event event = { .pmu = row->at.pmu,
                           .box = unit->numbered ? (int32_t)row->at.instance->box : ALL_BOXES,
                           .encoding = row->encoding,
                           .counters = UINT64_MAX };

    event.encoding.control &= ~unit_role_mask(unit, FIELD_INTERRUPT);
    event.encoding.control |= unit_role_mask(unit, FIELD_ENABLE);
    return translate_event(&speller, &event, TOOL_PERF);
}

static void add_counter(struct onlooker *onlooker, struct unit_register at, uint32_t cpu, bool *watchdog_found)
{
    const struct inspection found = counter_inspect(&at, cpu, read_register, onlooker);
    const struct unit *unit = at.pmu->unit;
    struct status_row *row = ARRAY_APPEND(onlooker->report->rows, onlooker->report->count);

    *row = (struct status_row){
        .at = at, .cpu = cpu, .state = state_of(&found), .control = found.control, .encoding = found.encoding
    };
    if (row->state == COUNTER_FREE || row->state == COUNTER_UNREADABLE)
        return;
    row->event = found.is_second_half ? xstrdup("(merged with the counter before)")
                                      : annotate_event(onlooker->catalogue, unit, found.encoding);
    row->perf = perf_spelling(onlooker, row);
    row->blocker = found.closed_gate ? found.closed_gate->name : NULL;
    row->has_value = read_register(onlooker, &at, unit_register_reg(&at, cpu), &row->value);
    row->value &= low_bits(found.merged ? 64 : counter_width(unit, at.instance, at.index));
    if (found.enabled)
        guess_owner(onlooker, row, watchdog_found);
}

/* Fixed counters come first, since the watchdog prefers them. */
static void add_instance(struct onlooker *onlooker, struct pmu *pmu, const struct instance *instance, uint32_t cpu)
{
    const uint64_t kinds[] = { FIXED_COUNTERS, GENERAL_COUNTERS };
    bool watchdog_found = false;

    for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
        for (uint64_t rest = instance->counters & kinds[kind]; rest; rest &= rest - 1)
            add_counter(onlooker, (struct unit_register){ pmu, instance, REGISTER_COUNTER, lowest_bit(rest), 0 }, cpu,
                        &watchdog_found);
}

static void add_pmu(struct onlooker *onlooker, struct pmu *pmu)
{
    struct notes *notes = &onlooker->report->notes;

    onlooker->failure = (struct error){ 0 };
    if (!machine_probe_pmu(onlooker->machine, onlooker->access, pmu)) {
        notes_add(notes, NOTE_WARNING, "unit-unavailable", "%s cannot be shown: %s", pmu->unit->perf_name,
                  pmu->unavailable.cause);
        return;
    }
    ARRAY_FOR_EACH (const struct instance, instance, pmu->instances, pmu->instance_count) {
        const struct cpu *cpu = instance_cpu(onlooker->machine, pmu, instance, &onlooker->cpus);

        if (cpu && !instance->absent)
            add_instance(onlooker, pmu, instance, cpu->id);
    }
    if (error_is_set(&onlooker->failure))
        notes_add(notes, NOTE_WARNING, "read-failed", "%s", onlooker->failure.cause);
}

static bool any_read(const struct status_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        if (report->rows[i].state != COUNTER_UNREADABLE)
            return true;
    return false;
}

static bool look(struct onlooker *onlooker, const char *cpus, struct error *err)
{
    struct machine *machine = onlooker->machine;
    struct error first_obstacle = { 0 };

    onlooker->cpus = machine->online;
    if ((cpus && !machine_parse_cpus(machine, onlooker->access, cpus, &onlooker->cpus, err)) ||
        !machine_probe_cpus(machine, onlooker->access, &onlooker->cpus, err))
        return false;
    if (host_simulation())
        notes_add(&onlooker->report->notes, NOTE_WARNING, "simulated", "these are the counters of a simulated machine");
    notes_add_all(&onlooker->report->notes, &machine->notes);
    survey_runs(&onlooker->runs);
    find_watchdog(onlooker);
    ARRAY_FOR_EACH (struct pmu, pmu, machine->pmus, machine->pmu_count) {
        if (pmu->unit->free_counter_count)
            continue;
        add_pmu(onlooker, pmu);
        if (!error_is_set(&first_obstacle))
            first_obstacle = error_is_set(&pmu->unavailable) ? pmu->unavailable : onlooker->failure;
    }
    if (any_read(onlooker->report))
        return true;
    if (!error_is_set(&first_obstacle))
        return error_set(err, REMEDY("'msrstat doctor' says what this machine has"), "no counters were found");
    return error_set(err, first_obstacle.remedy, "%s", first_obstacle.cause);
}

bool status_take(struct status_report *report, struct machine *machine, struct access *access,
                 struct catalogue *catalogue, const char *cpus, struct error *err)
{
    struct onlooker onlooker = { .machine = machine, .access = access, .catalogue = catalogue, .report = report };

    report->machine = machine;

    const bool ok = look(&onlooker, cpus, err);

    event_list_free(&onlooker.cycles);
    survey_free(&onlooker.runs);
    return ok;
}

void status_report_free(struct status_report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        free(report->rows[i].event);
        free(report->rows[i].perf);
    }
    free(report->rows);
    notes_free(&report->notes);
}
