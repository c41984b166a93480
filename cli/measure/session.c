#include "cli/measure/session.h"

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

static bool look_for_busy(struct pmu_session *session, struct error *err)
{
    const struct measurement_spec *spec = &session->spec;

    if (!claim_take_turn(&session->claim, PATIENCE_UNTIL_SIGNAL, err))
        return false;
    if (!session->busy_known)
        session->busy_known = spec_probe_busy(spec, spec->selection->force, err);
    return session->busy_known;
}

static bool is_in_our_units(const struct measurement_spec *spec, const struct journal_entry *entry)
{
    struct unit_register found;
    struct reg reg;

    CPUSET_FOR_EACH (cpu, spec->cpus) {
        if (canonical_reg_reached(entry->canonical_reg, machine_cpu(spec->machine, cpu), &reg))
            return register_identify(spec->machine, reg, &found) && found.instance->busy;
    }
    return false;
}

/* The watchdog holds one counter of every CPU, so where no more are busy it is the watchdog that is in the way. */
static bool only_watchdog_counts(const struct measurement_spec *spec)
{
    const struct machine *machine = spec->machine;
    bool any = false;

    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        for (size_t i = 0; i < pmu->instance_count; i++) {
            if (bit_count(pmu->instances[i].busy) > pmu_is_core(pmu) || pmu->instances[i].unreadable)
                return false;
            any = any || pmu->instances[i].busy;
        }
    return any && watchdog_is_on(spec->access);
}

/* The scheduler knows that a counter is busy, but not who has it. */
static void name_holder(const struct pmu_session *session, struct error *err)
{
    const struct survey *others = &session->claim.others;

    for (size_t i = 0; i < others->count; i++) {
        const struct surveyed *run = &others->runs[i];

        for (size_t j = 0; run_stands(run) && j < run->journal.entry_count; j++)
            if (is_in_our_units(&session->spec, &run->journal.entries[j])) {
                error_context(err, "%s holds counters here", run_label(run).text);
                return;
            }
    }
    if (only_watchdog_counts(&session->spec))
        error_context(err, "the NMI watchdog holds a counter here");
}

static bool divide_into_passes(struct pmu_session *session, struct error *err)
{
    if (!look_for_busy(session, err))
        return false;
    const bool ok = spec_passes(&session->spec, &session->passes, err);

    session->pass_count = session->passes.count;
    if (!ok)
        name_holder(session, err);
    return ok;
}

static void narrow_zones(struct pmu_session *session)
{
    if (!session->spec.recipe)
        session->claim.journal.zones = zones_of_selection(session->spec.selection);
}

static bool prepare(struct pmu_session *session, const struct session_options *options, struct error *err)
{
    narrow_zones(session);
    if (!claim_guard(&session->claim, options->launcher, err) ||
        !claim_take_turn(&session->claim, PATIENCE_UNTIL_SIGNAL, err) ||
        !settings_apply(options->settings, &session->claim, session->spec.machine, err) ||
        !prefetchers_apply(&session->spec, &session->claim, err))
        return false;
    session->lasting_entries = session->claim.journal.entry_count;
    if (options->as_rank && !session->spec.recipe)
        ranks_divide(&session->ranks, session->spec.selection, &session->claim);
    narrow_zones(session);
    return divide_into_passes(session, err);
}

/* What a twin (elsewhere.h) programs is left unsaid, or a later metric or comparison could take it for its original. */
static void record_request(struct result *result, const struct event_selection *selection)
{
    notes_add_all(&result->notes, &selection->notes);
    for (size_t i = selection_own_event_count(selection); i < result->event_count; i++) {
        free(result->events[i].perf);
        result->events[i].perf = NULL;
    }
}

bool session_open(struct pmu_session *session, const struct measurement_spec *spec,
                  const struct session_options *options, struct result *result, struct error *err)
{
    struct notes early = { 0 };

    *session = (struct pmu_session){ .spec = *spec, .result = result };
    if (!claim_open(&session->claim, spec->access, &early, err))
        return false;
    const bool ok = prepare(session, options, err);

    if (ok) {
        result_begin(result, spec->machine, spec->cpus, spec->events, spec->metrics, options->command);
        numa_map_read(&session->numa, spec->selection->shows_no_numa ? &(struct cpuset){ 0 } : spec->cpus,
                      spec->events);
        record_request(result, spec->selection);
        notes_add_all(&result->notes, &early);
    }
    session->claim.notes = &result->notes;
    notes_free(&early);
    if (!ok)
        session_close(session, err);
    return ok;
}

bool session_add_passes(struct pmu_session *session, const bool *chosen, struct error *err)
{
    struct passes more = { 0 };

    if (!look_for_busy(session, err))
        return false;
    if (!split_metrics(session->spec.selection, &session->result->metrics, chosen, &more, err)) {
        name_holder(session, err);
        return false;
    }
    struct passes all = { 0 };

    for (size_t i = 0; i < session->pass_count + more.count; i++)
        event_set_add(ARRAY_APPEND(all.sets, all.count),
                      i < session->pass_count ? session->passes.sets[i] : more.sets[i - session->pass_count]);
    passes_free(&more);
    passes_free(&session->passes);
    session->passes = all;
    session->pass_count = all.count;
    return true;
}

bool session_plan(struct pmu_session *session, size_t pass, struct plan *plan, struct error *err)
{
    *plan = (struct plan){ 0 };
    if (!look_for_busy(session, err))
        return false;
    const enum schedule_outcome outcome = spec_plan(&session->spec, &session->passes.sets[pass], plan, err);

    if (outcome == SCHEDULE_BUSY)
        name_holder(session, err);
    return outcome == SCHEDULE_DONE;
}

/* Some Xeons show devices for memory channels that they lack, which read 0 whatever is written. If every box of a
 * socket does that, the cause is another. One lost write makes a box only the suspect. */
static bool mark_phantom_box(const struct pmu_session *session, struct reg *suspect)
{
    const struct reg reads_zero = session->claim.reads_zero;
    struct unit_register found;
    size_t present = 0;

    if (!reads_zero.bytes || reads_zero.space == SPACE_MSR ||
        !register_identify(session->spec.machine, reads_zero, &found) ||
        (session->spec.recipe && !found.instance->spare_among))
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
static bool rule_out_read_only_counter(const struct pmu_session *session)
{
    const struct guard refused = session->claim.refused;
    struct unit_register at;

    if (session->spec.recipe || !refused.mask || refused.reg.space != SPACE_MSR ||
        !access_uses_msr_safe(session->spec.access) || !register_identify(session->spec.machine, refused.reg, &at))
        return false;
    const uint64_t counters = counters_behind(&at, refused.mask) & at.instance->counters;

    ARRAY_FOR_EACH (struct instance, each, at.pmu->instances, at.pmu->instance_count)
        if (each->base == at.instance->base) {
            each->counters &= ~counters;
            each->busy &= ~counters;
        }
    return counters != 0;
}

bool session_program(struct pmu_session *session, size_t pass, struct plan *plan, struct error *err)
{
    struct reg suspect = { 0 };
    struct error read_only = { 0 }; /* if the other counters do not do, this is why */

    *plan = (struct plan){ 0 };
    while (session_unprogram(session, err)) {
        struct error why = { 0 };

        if (!session_plan(session, pass, plan, error_is_set(&read_only) ? &why : err))
            return error_is_set(&read_only) && error_set(err, read_only.remedy, "%s", read_only.cause);
        plan_excuse_spares(plan, session->spec.machine);
        if (claim_apply(&session->claim, session->spec.machine, plan, &why)) {
            session->planned_entries = session->claim.journal.entry_count;
            return true;
        }
        if (rule_out_read_only_counter(session))
            read_only = why;
        else if (!mark_phantom_box(session, &suspect))
            return error_set(err, why.remedy, "%s", why.cause);
        plan_free(plan);
    }
    return false;
}

bool session_amend(struct pmu_session *session, const struct plan *plan)
{
    struct claim *claim = &session->claim;
    const size_t before = claim->journal.entry_count;
    const bool was_applied = claim->journal.applied;
    struct error ignored = { 0 };

    if (!claim_apply(claim, session->spec.machine, plan, &ignored)) {
        claim_undo(claim, before, &ignored);
        claim->journal.applied = was_applied;
        return false;
    }
    journal_fold(&claim->journal, session->planned_entries, before);
    claim->stale = true;
    notes_add_all(claim->notes, &plan->notes);
    return true;
}

bool session_unprogram(struct pmu_session *session, struct error *err)
{
    return claim_undo(&session->claim, session->lasting_entries + session->stranded_entries, err);
}

bool session_try_turn(struct pmu_session *session)
{
    return claim_take_turn(&session->claim, PATIENCE_BRIEF, &(struct error){ 0 });
}

bool session_end_turn(struct pmu_session *session, struct error *err)
{
    session->busy_known = false;
    return claim_end_turn(&session->claim, err);
}

static struct cpuset offline_among(struct cpuset cpus)
{
    struct cpuset online = { 0 };

    if (sysfs_read_cpus(&online, "/sys/devices/system/cpu/online") != 0)
        return (struct cpuset){ 0 };
    cpuset_subtract(&cpus, &online);
    return cpus;
}

bool session_set_aside_offline(struct pmu_session *session)
{
    struct cpuset *cpus = &session->spec.selection->cpus;
    const struct cpuset gone = offline_among(*cpus);

    if (cpuset_count(&gone) == 0 || cpuset_count(&gone) == cpuset_count(cpus))
        return false;
    session_unprogram(session, &(struct error){ 0 });
    session->stranded_entries = session->claim.journal.entry_count - session->lasting_entries;
    session->busy_known = false;
    cpuset_subtract(cpus, &gone);
    cpuset_unite(&session->set_aside, &gone);
    return true;
}

bool session_has_cpus_back(const struct pmu_session *session)
{
    if (cpuset_count(&session->set_aside) == 0)
        return false;
    const struct cpuset gone = offline_among(session->set_aside);

    return cpuset_count(&gone) < cpuset_count(&session->set_aside);
}

void session_take_cpus_back(struct pmu_session *session)
{
    cpuset_unite(&session->spec.selection->cpus, &session->set_aside);
    session->set_aside = (struct cpuset){ 0 };
    session->stranded_entries = 0;
}

struct count session_blank_count(const struct pmu_session *session, const struct count_source *source)
{
    const struct measurement_spec *spec = &session->spec;
    struct count count = count_for_source(spec->machine, spec->events, source);

    count.place.numa = numa_node_of(&session->numa, spec->machine, spec->events->items[source->event].pmu, source,
                                    &count.place.numa_inferred);
    if (session->result->events[source->event].gauge)
        count.scale /= GAUGE_STEPS;
    if (source->instance && !source->instance->absent &&
        ranks_other_counts(&session->ranks, &spec->events->items[source->event],
                           machine_cpu(spec->machine, source->cpu)))
        fault_mark(&count, FAULT_OTHER_RANK);
    return count;
}

bool session_close(struct pmu_session *session, struct error *err)
{
    result_end(session->result);
    passes_free(&session->passes);
    session->spec.selection->ceded = NULL;
    numa_map_free(&session->numa);
    ranks_free(&session->ranks);
    return claim_close(&session->claim, err);
}
