#include "cli/measure/meter.h"

#include "arch/access/access.h"
#include "arch/pmu/canonical_reg.h"
#include "arch/pmu/plan/spare.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "cli/measure/journal/prefetchers.h"
#include "cli/measure/journal/zones.h"
#include "cli/measure/sampling/total.h"
#include "cli/measure/split.h"

#include <stdlib.h>

static bool look_for_busy(struct meter *meter, struct error *err)
{
    const struct measurement_spec *spec = &meter->spec;

    if (!claim_take_turn(&meter->claim, PATIENCE_UNTIL_SIGNAL, err))
        return false;
    if (!meter->busy_known)
        meter->busy_known = spec_probe_busy(spec, spec->request->force, err);
    return meter->busy_known;
}

static bool is_in_our_units(const struct measurement_spec *spec, const struct journal_entry *entry)
{
    struct unit_register found;
    struct reg reg;

    CPUSET_FOR_EACH (cpu, spec->cpus) {
        if (identity_reached(entry->identity, machine_cpu(spec->machine, cpu), &reg))
            return register_identify(spec->machine, reg, &found) && found.instance->busy;
    }
    return false;
}

/* The watchdog holds one counter of every CPU, so where no more are busy it is the watchdog that is in the way. */
static bool only_watchdog_counts(const struct measurement_spec *spec)
{
    const struct machine *machine = spec->machine;
    bool any = false;

    for (const struct pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count; pmu++)
        for (size_t i = 0; i < pmu->instance_count; i++) {
            if (bit_count(pmu->instances[i].busy) > pmu_is_core(pmu) || pmu->instances[i].unreadable)
                return false;
            any = any || pmu->instances[i].busy;
        }
    return any && watchdog_is_on(spec->access);
}

/* The scheduler knows that a counter is busy, but not who has it. */
static void name_holder(const struct meter *meter, struct error *err)
{
    const struct survey *others = &meter->claim.others;

    for (size_t i = 0; i < others->count; i++) {
        const struct surveyed *run = &others->runs[i];

        for (size_t j = 0; run_stands(run) && j < run->journal.entry_count; j++)
            if (is_in_our_units(&meter->spec, &run->journal.entries[j])) {
                error_context(err, "%s holds counters here", run_label(run).text);
                return;
            }
    }
    if (only_watchdog_counts(&meter->spec))
        error_context(err, "the NMI watchdog holds a counter here");
}

static bool divide_into_passes(struct meter *meter, struct error *err)
{
    if (!look_for_busy(meter, err))
        return false;
    const bool ok = spec_passes(&meter->spec, &meter->passes, err);

    meter->pass_count = meter->passes.count;
    if (!ok)
        name_holder(meter, err);
    return ok;
}

static void narrow_zones(struct meter *meter)
{
    if (!meter->spec.recipe)
        meter->claim.journal.zones = zones_of_request(meter->spec.request);
}

static bool prepare(struct meter *meter, const struct meter_options *options, struct error *err)
{
    narrow_zones(meter);
    if (!claim_guard(&meter->claim, options->launcher, err) ||
        !claim_take_turn(&meter->claim, PATIENCE_UNTIL_SIGNAL, err) ||
        !settings_apply(options->settings, &meter->claim, meter->spec.machine, err) ||
        !prefetchers_apply(&meter->spec, &meter->claim, err))
        return false;
    meter->lasting_entries = meter->claim.journal.entry_count;
    if (options->as_rank && !meter->spec.recipe)
        ranks_divide(&meter->ranks, meter->spec.request, &meter->claim);
    narrow_zones(meter);
    return divide_into_passes(meter, err);
}

/* What a twin (elsewhere.h) programs is left unsaid, or a later metric or comparison could take it for its original. */
static void record_request(struct result *result, const struct request *request)
{
    notes_add_all(&result->notes, &request->notes);
    for (size_t i = request_own_event_count(request); i < result->event_count; i++) {
        free(result->events[i].perf);
        result->events[i].perf = NULL;
    }
}

bool meter_open(struct meter *meter, const struct measurement_spec *spec, const struct meter_options *options,
                struct result *result, struct error *err)
{
    struct notes early = { 0 };

    *meter = (struct meter){ .spec = *spec, .result = result };
    if (!claim_open(&meter->claim, spec->access, &early, err))
        return false;
    const bool ok = prepare(meter, options, err);

    if (ok) {
        result_begin(result, spec->machine, spec->cpus, spec->events, spec->metrics, options->command);
        numa_map_read(&meter->numa, spec->request->shows_no_numa ? &(struct cpuset){ 0 } : spec->cpus, spec->events);
        record_request(result, spec->request);
        notes_add_all(&result->notes, &early);
    }
    meter->claim.notes = &result->notes;
    notes_free(&early);
    if (!ok)
        meter_close(meter, err);
    return ok;
}

bool meter_add_passes(struct meter *meter, const bool *chosen, struct error *err)
{
    struct passes more = { 0 };

    if (!look_for_busy(meter, err))
        return false;
    if (!split_metrics(meter->spec.request, &meter->result->metrics, chosen, &more, err)) {
        name_holder(meter, err);
        return false;
    }
    struct passes all = { 0 };

    for (size_t i = 0; i < meter->pass_count + more.count; i++)
        event_set_add(ARRAY_APPEND(all.sets, all.count),
                      i < meter->pass_count ? meter->passes.sets[i] : more.sets[i - meter->pass_count]);
    passes_free(&more);
    passes_free(&meter->passes);
    meter->passes = all;
    meter->pass_count = all.count;
    return true;
}

bool meter_plan(struct meter *meter, size_t pass, struct plan *plan, struct error *err)
{
    *plan = (struct plan){ 0 };
    if (!look_for_busy(meter, err))
        return false;
    const enum schedule_outcome outcome = spec_plan(&meter->spec, &meter->passes.sets[pass], plan, err);

    if (outcome == SCHEDULE_BUSY)
        name_holder(meter, err);
    return outcome == SCHEDULE_DONE;
}

/* Some Xeons show devices for memory channels that they lack, which read 0 whatever is written. If every box of a
 * socket does that, the cause is another. One lost write makes a box only the suspect. */
static bool mark_phantom_box(const struct meter *meter, struct reg *suspect)
{
    const struct reg reads_zero = meter->claim.reads_zero;
    struct unit_register found;
    size_t present = 0;

    if (!reads_zero.bytes || reads_zero.space == SPACE_MSR ||
        !register_identify(meter->spec.machine, reads_zero, &found) ||
        (meter->spec.recipe && !found.instance->spare_among))
        return false;
    for (size_t i = 0; i < found.pmu->instance_count; i++)
        present += found.pmu->instances[i].domain == found.instance->domain && !found.pmu->instances[i].absent;
    if (present < 2)
        return false;
    found.pmu->instances[found.instance - found.pmu->instances].absent = reg_equal(reads_zero, *suspect);
    *suspect = reads_zero;
    return true;
}

static uint64_t counters_behind(const struct unit_register *at, uint64_t bits)
{
    uint64_t counters = 0;

    if (at->role == REGISTER_CONTROL || at->role == REGISTER_COUNTER)
        return BIT(at->index);
    if (at->role == REGISTER_GATE && at->pmu->unit->gates[at->index].kind == GATE_COUNTER_BITS)
        return bits;
    for (unsigned i = 0; at->role == REGISTER_FIXED_CONTROL && i < at->pmu->unit->fixed_count; i++)
        counters |= at->pmu->unit->fixed[i].control_mask & bits ? FIXED_COUNTER(i) : 0;
    return counters;
}

/* Only a write shows that msr-safe's list has a counter read-only. The list is the same for every CPU. */
static bool rule_out_read_only_counter(const struct meter *meter)
{
    const struct guard refused = meter->claim.refused;
    struct unit_register at;

    if (meter->spec.recipe || !refused.mask || refused.reg.space != SPACE_MSR ||
        !access_uses_msr_safe(meter->spec.access) || !register_identify(meter->spec.machine, refused.reg, &at))
        return false;
    const uint64_t counters = counters_behind(&at, refused.mask) & at.instance->counters;

    for (struct instance *each = at.pmu->instances; each < at.pmu->instances + at.pmu->instance_count; each++)
        if (each->base == at.instance->base) {
            each->counters &= ~counters;
            each->busy &= ~counters;
        }
    return counters != 0;
}

bool meter_program(struct meter *meter, size_t pass, struct plan *plan, struct error *err)
{
    struct reg suspect = { 0 };
    struct error read_only = { 0 }; /* if the other counters do not do, this is why */

    *plan = (struct plan){ 0 };
    while (meter_unprogram(meter, err)) {
        struct error why = { 0 };

        if (!meter_plan(meter, pass, plan, error_is_set(&read_only) ? &why : err))
            return error_is_set(&read_only) && error_set(err, read_only.remedy, "%s", read_only.cause);
        plan_excuse_spares(plan, meter->spec.machine);
        if (claim_apply(&meter->claim, meter->spec.machine, plan, &why)) {
            meter->planned_entries = meter->claim.journal.entry_count;
            return true;
        }
        if (rule_out_read_only_counter(meter))
            read_only = why;
        else if (!mark_phantom_box(meter, &suspect))
            return error_set(err, why.remedy, "%s", why.cause);
        plan_free(plan);
    }
    return false;
}

bool meter_amend(struct meter *meter, const struct plan *plan)
{
    struct claim *claim = &meter->claim;
    const size_t before = claim->journal.entry_count;
    const bool was_applied = claim->journal.applied;
    struct error ignored = { 0 };

    if (!claim_apply(claim, meter->spec.machine, plan, &ignored)) {
        claim_undo(claim, before, &ignored);
        claim->journal.applied = was_applied;
        return false;
    }
    journal_fold(&claim->journal, meter->planned_entries, before);
    claim->stale = true;
    notes_add_all(claim->notes, &plan->notes);
    return true;
}

bool meter_unprogram(struct meter *meter, struct error *err)
{
    return claim_undo(&meter->claim, meter->lasting_entries + meter->stranded_entries, err);
}

bool meter_try_turn(struct meter *meter)
{
    return claim_take_turn(&meter->claim, PATIENCE_BRIEF, &(struct error){ 0 });
}

bool meter_end_turn(struct meter *meter, struct error *err)
{
    meter->busy_known = false;
    return claim_end_turn(&meter->claim, err);
}

static struct cpuset offline_among(struct cpuset cpus)
{
    struct cpuset online = { 0 };

    if (sysfs_read_cpus(&online, "/sys/devices/system/cpu/online") != 0)
        return (struct cpuset){ 0 };
    cpuset_subtract(&cpus, &online);
    return cpus;
}

bool meter_set_aside_offline(struct meter *meter)
{
    struct cpuset *cpus = &meter->spec.request->cpus;
    const struct cpuset gone = offline_among(*cpus);

    if (cpuset_count(&gone) == 0 || cpuset_count(&gone) == cpuset_count(cpus))
        return false;
    meter_unprogram(meter, &(struct error){ 0 });
    meter->stranded_entries = meter->claim.journal.entry_count - meter->lasting_entries;
    meter->busy_known = false;
    cpuset_subtract(cpus, &gone);
    cpuset_unite(&meter->set_aside, &gone);
    return true;
}

bool meter_has_cpus_back(const struct meter *meter)
{
    if (cpuset_count(&meter->set_aside) == 0)
        return false;
    const struct cpuset gone = offline_among(meter->set_aside);

    return cpuset_count(&gone) < cpuset_count(&meter->set_aside);
}

void meter_take_cpus_back(struct meter *meter)
{
    cpuset_unite(&meter->spec.request->cpus, &meter->set_aside);
    meter->set_aside = (struct cpuset){ 0 };
    meter->stranded_entries = 0;
}

struct count meter_blank_count(const struct meter *meter, const struct tally *tally)
{
    const struct measurement_spec *spec = &meter->spec;
    struct count count = count_for_tally(spec->machine, spec->events, tally);

    count.place.numa = numa_node_of(&meter->numa, spec->machine, spec->events->items[tally->event].pmu, tally,
                                    &count.place.numa_inferred);
    if (meter->result->events[tally->event].gauge)
        count.scale /= GAUGE_STEPS;
    if (tally->instance && !tally->instance->absent &&
        ranks_other_counts(&meter->ranks, &spec->events->items[tally->event], machine_cpu(spec->machine, tally->cpu)))
        fault_mark(&count, FAULT_OTHER_RANK);
    return count;
}

bool meter_close(struct meter *meter, struct error *err)
{
    result_end(meter->result);
    passes_free(&meter->passes);
    meter->spec.request->ceded = NULL;
    numa_map_free(&meter->numa);
    ranks_free(&meter->ranks);
    return claim_close(&meter->claim, err);
}
