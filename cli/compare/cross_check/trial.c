#include "cli/compare/cross_check/trial.h"

#include "arch/access/access.h"
#include "arch/pmu/label.h"
#include "base/memory.h"

#include <stdlib.h>

static uint64_t read_register(void *access, const struct unit_register *at, struct reg reg, uint64_t *value)
{
    (void)at;
    return access_read(access, reg, value, &(struct error){ 0 }) ? UINT64_MAX : 0;
}

static void add_instance(struct running_counters *running, const struct measurement_spec *spec, struct pmu *pmu,
                         const struct instance *instance)
{
    const struct cpu *cpu = instance_cpu(spec->machine, pmu, instance, spec->cpus);
    const uint64_t counters = cpu && !instance->absent ? instance->counters & CONTROLLED_COUNTERS : 0;

    for (uint64_t rest = counters; rest; rest &= rest - 1) {
        const struct unit_register at = { pmu, instance, REGISTER_COUNTER, lowest_bit(rest), 0 };
        const struct inspection found = counter_inspect(&at, cpu->id, read_register, spec->access);

        if (found.enabled)
            *ARRAY_APPEND(running->items, running->count) = (struct running_counter){ at, cpu->id, found, true };
    }
}

static struct running_counters find_running(const struct measurement_spec *spec)
{
    const struct machine *machine = spec->machine;
    struct running_counters running = { 0 };

    ARRAY_FOR_EACH (struct pmu, pmu, machine->pmus, machine->pmu_count)
        for (size_t i = 0;
             !pmu->unit->free_counter_count && !error_is_set(&pmu->unavailable) && i < pmu->instance_count; i++)
            add_instance(&running, spec, pmu, &pmu->instances[i]);
    return running;
}

/* Linux may move a running event to another counter, to make room. */
static void rule_out(struct running_counters *running, const struct running_counter *earlier)
{
    for (size_t i = 0; i < running->count; i++) {
        struct running_counter *counter = &running->items[i];

        if (counter->is_perfs && counter->at.instance == earlier->at.instance &&
            encoding_equal(counter->found.encoding, earlier->found.encoding)) {
            counter->is_perfs = false;
            return;
        }
    }
}

bool trial_run(const struct lineup *lineup, const struct perf_string *only, struct running_counters *running,
               struct error *err)
{
    struct perf_stat *perf = lineup_start_perf(lineup, only, err);

    *running = (struct running_counters){ 0 };
    if (!perf)
        return false;
    const struct running_counters before = find_running(lineup->spec);
    const bool enabled = perf_stat_enable(perf, err);

    if (enabled)
        *running = find_running(lineup->spec);
    for (size_t i = 0; i < before.count; i++)
        rule_out(running, &before.items[i]);
    const bool ok = enabled && perf_stat_disable(perf, err);

    free(before.items);
    perf_stat_close(perf);
    return ok;
}

static bool share_a_control(const struct running_counter *theirs, const struct unit_register *ours)
{
    const struct unit *unit = ours->pmu->unit;
    const unsigned counter = unit_governing_counter(unit, ours->index);

    return reg_equal(control_of(unit, ours->instance, theirs->cpu, counter),
                     control_of(unit, ours->instance, theirs->cpu, theirs->at.index));
}

static char *clash_of_counters(const struct running_counter *theirs, const struct unit_register *ours)
{
    const struct label box = box_label(ours->pmu->unit, ours->instance);

    if (theirs->at.index == ours->index)
        return xasprintf("both need %s of %s", counter_label(ours->index).text, box.text);
    if (theirs->is_perfs && share_a_control(theirs, ours))
        return xasprintf("both need fixed counters of %s, whose common control Linux overwrites", box.text);
    if (theirs->is_perfs && ours->pmu->unit->flush_controls[0] && ours->index < FIRST_FIXED_COUNTER)
        return xasprintf("Linux overwrites all general counters of %s, for an erratum", box.text);
    return NULL;
}

/* Filters and second registers serve several counters, so both may use one if they want the same in it. */
static char *clash_of_settings(const struct machine *machine, const struct running_counter *theirs,
                               const struct unit_register *ours, const struct guard *wanted)
{
    struct unit_register at;

    ARRAY_FOR_EACH (const struct guard, guard, theirs->found.guards, theirs->found.guard_count)
        if (register_identify(machine, guard->reg, &at) && at.role == ours->role && at.index == ours->index &&
            (guard->value ^ wanted->value) & guard->mask & wanted->mask)
            return xasprintf("they need different values in %s", reg_name(wanted->reg).text);
    return NULL;
}

/* `guard` is NULL where `reg` is a counter. */
static char *clash_at(const struct running_counters *running, const struct machine *machine, struct reg reg,
                      const struct guard *guard)
{
    struct unit_register ours;
    char *clash = NULL;

    if (!register_identify(machine, reg, &ours))
        return NULL;
    for (size_t i = 0; !clash && i < running->count; i++) {
        const struct running_counter *theirs = &running->items[i];

        if (theirs->at.instance != ours.instance)
            continue;
        if (ours.role == REGISTER_COUNTER || ours.role == REGISTER_CONTROL)
            clash = clash_of_counters(theirs, &ours);
        else if (guard && (ours.role == REGISTER_SECOND || ours.role == REGISTER_FILTER))
            clash = clash_of_settings(machine, theirs, &ours, guard);
    }
    return clash;
}

char *trial_find_clash(const struct running_counters *running, const struct measurement_spec *spec,
                       const struct plan *plan)
{
    char *clash = NULL;

    for (size_t i = 0; !clash && i < plan->counter_count; i++)
        clash = clash_at(running, spec->machine, plan->counters[i].reg, NULL);
    for (size_t i = 0; !clash && i < plan->guard_count; i++)
        clash = clash_at(running, spec->machine, plan->guards[i].reg, &plan->guards[i]);
    return clash;
}
