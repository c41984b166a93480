#include "cli/measure/steps/steps.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/sampling/energy.h"
#include "cli/measure/steps/poller.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SETUP_NAME "setup"

static struct surveyed *find_started(const struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->runs[i].state == RUN_STARTED)
            return &survey->runs[i];
    return NULL;
}

static bool nothing_started(struct error *err)
{
    return error_set(err, REMEDY("run 'msrstat start' first, as the same user"), "nothing has been started");
}

/* The longest that the counters can go unread, or 0 if there is no limit. */
static uint32_t shortest_poll_seconds(const struct plan *plan)
{
    uint32_t shortest = 0;

    for (size_t i = 0; i < plan->counter_count; i++)
        if (plan->counters[i].poll_seconds && (!shortest || plan->counters[i].poll_seconds < shortest))
            shortest = plan->counters[i].poll_seconds;
    return shortest;
}

static void note_coarse_shares(const struct plan *plan, struct notes *notes)
{
    for (size_t i = 0; i < plan->counter_count; i++)
        if (plan->counters[i].readout.method == READ_SHARES)
            notes_add(notes, NOTE_WARNING, "shares-coarse",
                      "top-down shares are in 255ths of all slots since the last poll, which may be minutes ago, so a "
                      "short stretch is coarse");
}

static struct cpu_readers *readers_for(struct access *access, const struct plan *plan)
{
    struct cpuset cpus = { 0 };

    sampler_add_cpus(&cpus, plan);
    return cpu_readers_are_worthwhile(access, &cpus) ? cpu_readers_start(access, &cpus) : NULL;
}

static void capture(const struct plan *plan, struct access *access, struct snapshot *snapshot, struct notes *notes)
{
    struct cpu_readers *readers = readers_for(access, plan);
    struct sampler *sampler = sampler_new(access, readers, plan, notes);

    sampler_capture(sampler, snapshot);
    sampler_free(sampler);
    cpu_readers_stop(readers);
}

/* `setup` has its plan. It borrows the session's result. */
static bool leave_counting(struct pmu_session *session, struct setup *setup, struct error *err)
{
    const struct plan *plan = &setup->plan;
    struct claim *claim = &session->claim;
    struct result *result = session->result;

    result_record_plan(result, 0, plan);
    for (size_t i = 0; i < plan->source_count; i++)
        *ARRAY_APPEND(result->counts, result->count_count) = session_blank_count(session, &plan->sources[i]);
    note_coarse_shares(plan, &result->notes);
    capture(plan, claim->access, &setup->beginning, &result->notes);
    setup->id = claim->id;
    setup->result = *result;
    memcpy(setup->boot, claim->journal.boot, sizeof setup->boot);
    json_t *json = setup_to_json(setup);
    const bool ok = state_store(&claim->state, SETUP_NAME, json, err) && claim_leave_standing(claim, err);

    json_decref(json);
    return ok;
}

bool steps_start(const struct measurement_spec *spec, struct settings settings, struct result *result,
                 struct error *err)
{
    struct setup setup = { 0 };
    struct pmu_session session;

    if (!session_open(&session, spec, &(struct session_options){ .settings = settings }, result, err))
        return false;
    const struct cpuset zones = session.claim.journal.zones;
    const bool standing = (!find_started(&session.claim.others) ||
                           error_set(err, REMEDY("end it with 'msrstat stop', or count beside it with 'msrstat run'"),
                                     "a set-up has been started already")) &&
                          session_program(&session, 0, &setup.plan, err) && leave_counting(&session, &setup, err);
    const bool ok = session_close(&session, err) && standing;
    const uint32_t seconds = shortest_poll_seconds(&setup.plan);

    if (ok && seconds && !poller_start(&setup, spec->access, &zones))
        notes_add(&result->notes, NOTE_WARNING, "wrap-limit",
                  "no process could be left to poll the counters: take snapshots at most %" PRIu32
                  " s apart, or a counter may wrap unseen",
                  seconds);
    snapshot_free(&setup.beginning);
    plan_free(&setup.plan);
    return ok;
}

static bool load_setup(struct setup *setup, uint64_t id, struct error *err)
{
    struct state state;

    if (!state_open(&state, false, err))
        return false;
    json_t *json = state_load(&state, SETUP_NAME, err);
    const bool ok = json && setup_from_json(setup, json, err) &&
                    (setup->id == id || error_set(err, REMEDY(""), "it is of another set-up"));

    if (!ok) {
        error_context(err, "%s/" SETUP_NAME, host_state_directory());
        error_remedy(err, "put the registers back with 'msrstat stop --quiet', and start again");
    }
    json_decref(json);
    state_close(&state);
    return ok;
}

bool steps_find(struct setup *setup, struct error *err)
{
    struct survey survey = { 0 };

    survey_runs(&survey);
    const struct surveyed *started = find_started(&survey);
    const bool ok = started ? load_setup(setup, started->id, err) : nothing_started(err);

    survey_free(&survey);
    return ok;
}

/* Loads the poller's last checkpoint, or else the beginning, and keeps the poller waiting until `state` is closed. */
static void hold_latest(struct checkpoint *latest, const struct setup *setup, struct state *state)
{
    struct error absent = { 0 };
    json_t *json = NULL;

    *latest = (struct checkpoint){ 0 };
    if (state_open(state, false, &absent)) {
        poller_hold(state);
        json = state_load(state, POLLED_NAME, &absent);
    }
    if (!json || !checkpoint_from_json(latest, setup, json, &absent)) {
        checkpoint_free(latest);
        checkpoint_begin(latest, setup);
    }
    json_decref(json);
}

void steps_snapshot(struct setup *setup, struct access *access, struct checkpoint *taken)
{
    struct notes ignored = { 0 }; /* faults before this snapshot do not matter to counts that start from it */
    struct sampler *sampler = sampler_new(access, NULL, &setup->plan, &ignored);
    struct state state;

    hold_latest(taken, setup, &state);
    notes_free(&taken->notes);
    sampler_resume(sampler, &taken->snapshot);
    snapshot_free(&taken->snapshot);
    capture(&setup->plan, access, &taken->snapshot, &setup->result.notes);
    state_close(&state);
    sampler_advance_to(sampler, &taken->snapshot);
    checkpoint_add(taken, sampler, &setup->plan);
    sampler_free(sampler);
    notes_free(&ignored);
}

/* The machine and the events are rebuilt from the stored result, since the process that had them has ended. */
static void check_bounds(struct result *result)
{
    struct machine machine;

    if (!result->origin_count || !machine_from_json(&machine, result->origins->machine, &(struct error){ 0 }))
        return;
    const struct event_list events = { xcalloc(result->event_count, sizeof *events.items), result->event_count };
    bool known = true;

    for (size_t i = 0; i < events.count; i++) {
        const struct result_event *stored = &result->events[i];

        events.items[i] = (struct event){ .name = stored->name,
                                          .pmu = machine_pmu(&machine, stored->pmu),
                                          .box = stored->box,
                                          .encoding = stored->encoding,
                                          .lacking = !stored->perf };
        known = known && events.items[i].pmu;
    }
    if (known)
        result_check_bounds(result, &machine, &events);
    free(events.items);
    machine_free(&machine);
}

static void count_until_now(struct setup *setup, struct access *access, struct checkpoint *since)
{
    struct notes *notes = &setup->result.notes;
    struct cpu_readers *readers = readers_for(access, &setup->plan);
    struct sampler *sampler = sampler_new(access, readers, &setup->plan, notes);
    struct checkpoint latest;
    struct state state;

    hold_latest(&latest, setup, &state);
    checkpoint_catch_up(since, &latest, &setup->plan, notes);
    sampler_resume(sampler, &since->snapshot);
    sampler_end(sampler);
    state_close(&state);
    checkpoint_add(since, sampler, &setup->plan);
    checkpoint_free(&latest);
    sampler_free(sampler);
    cpu_readers_stop(readers);
}

void steps_count(struct setup *setup, struct access *access, struct checkpoint *since)
{
    struct result *result = &setup->result;
    const uint64_t since_ns = setup->plan.counter_count ? since->snapshot.readings[0].time_ns : host_now_ns();

    count_until_now(setup, access, since);
    ARRAY_APPEND(result->executions, result->execution_count)->elapsed_ns = host_now_ns() - since_ns;
    for (size_t i = 0; i < setup->plan.source_count; i++)
        result->counts[i] = count_of_total(result, result->counts[i], since->totals[i]);
    energy_mark_still(result, result->counts, result->count_count);
    result_end(result);
    check_bounds(result);
}

static bool undo_started(struct claim *claim, struct error *err)
{
    struct surveyed *started = find_started(&claim->others);

    if (!started)
        return nothing_started(err);
    const bool undone = claim_undo_other(claim, started, err);

    return state_remove(&claim->state, SETUP_NAME, err) && state_remove(&claim->state, POLLED_NAME, err) && undone;
}

bool steps_stop(struct access *access, struct notes *notes, struct error *err)
{
    struct claim claim;

    if (!claim_open(&claim, access, notes, err))
        return false;
    poller_hold(&claim.state);
    const bool ok = claim_take_turn(&claim, PATIENCE_UNTIL_SIGNAL, err) && undo_started(&claim, err);

    return claim_close(&claim, err) && ok;
}
