#include "cli/measure/steps/steps.h"

#include "base/host.h"
#include "base/memory.h"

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

/* No process stays behind to poll or to zero a counter. */
static void note_limits(const struct plan *plan, struct notes *notes)
{
    uint32_t shortest = UINT32_MAX;

    for (size_t i = 0; i < plan->counter_count; i++) {
        const struct plan_counter *counter = &plan->counters[i];

        if (counter->overflow == OVERFLOW_WRAPS && counter->poll_seconds && counter->poll_seconds < shortest)
            shortest = counter->poll_seconds;
        if (counter->slots != NO_INDEX)
            notes_add(notes, NOTE_WARNING, "shares-coarse",
                      "top-down shares are in 255ths of all slots since 'msrstat start', so a short stretch long "
                      "after it is coarse");
    }
    if (shortest != UINT32_MAX)
        notes_add(notes, NOTE_INFO, "wrap-limit",
                  "take snapshots at most %" PRIu32 " s apart, or a counter may wrap unseen", shortest);
}

static bool leave_counting(struct meter *meter, const struct plan *plan, struct error *err)
{
    struct claim *claim = &meter->claim;
    struct result *result = meter->result;

    result_record_plan(result, 0, plan);
    for (size_t i = 0; i < plan->tally_count; i++)
        *ARRAY_APPEND(result->counts, result->count_count) = meter_blank_count(meter, &plan->tallies[i]);
    note_limits(plan, &result->notes);

    struct setup borrowed = { .id = claim->id, .plan = *plan, .result = *result };

    memcpy(borrowed.boot, claim->journal.boot, sizeof borrowed.boot);
    steps_snapshot(&borrowed, claim->access, &borrowed.beginning);
    *result = borrowed.result;
    json_t *json = setup_to_json(&borrowed);
    const bool ok = state_store(&claim->state, SETUP_NAME, json, err) && claim_leave_standing(claim, err);

    json_decref(json);
    moment_free(&borrowed.beginning);
    return ok;
}

bool steps_start(const struct subject *subject, struct settings settings, struct result *result, struct error *err)
{
    struct plan plan = { 0 };
    struct meter meter;

    if (!meter_open(&meter, subject, &(struct meter_options){ .settings = settings }, result, err))
        return false;
    const bool ok = (!find_started(&meter.claim.others) ||
                     error_set(err, REMEDY("end it with 'msrstat stop', or count beside it with 'msrstat run'"),
                               "a set-up has been started already")) &&
                    meter_program(&meter, 0, &plan, err) && leave_counting(&meter, &plan, err);

    meter_free_plan(&meter, &plan);
    return meter_close(&meter, err) && ok;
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

static struct crew *crew_for(struct access *access, const struct plan *plan)
{
    struct cpuset cpus = { 0 };

    sampler_add_cpus(&cpus, plan);
    return crew_is_worthwhile(access, &cpus) ? crew_start(access, &cpus) : NULL;
}

void steps_snapshot(struct setup *setup, struct access *access, struct moment *moment)
{
    struct crew *crew = crew_for(access, &setup->plan);
    struct sampler *sampler = sampler_new(access, crew, &setup->plan, &setup->result.notes);

    sampler_capture(sampler, moment);
    sampler_free(sampler);
    crew_stop(crew);
}

/* The process that knew the machine and the events has gone, but the result has enough of both. */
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

void steps_count(struct setup *setup, struct access *access, const struct moment *since)
{
    struct result *result = &setup->result;
    struct crew *crew = crew_for(access, &setup->plan);
    struct sampler *sampler = sampler_new(access, crew, &setup->plan, &result->notes);

    sampler_resume(sampler, since);
    sampler_end(sampler);
    ARRAY_APPEND(result->executions, result->execution_count)->elapsed_ns =
        setup->plan.counter_count ? host_now_ns() - since->readings[0].time_ns : 0;
    for (size_t i = 0; i < setup->plan.tally_count; i++) {
        if (setup->plan.tallies[i].counter == NO_INDEX)
            continue;
        const struct total total = sampler_total(sampler, &setup->plan.tallies[i]);

        result->counts[i].value = total.value;
        result->counts[i].span_ns = result->counts[i].counted_ns = total.counted_ns;
        if (total.fault)
            fault_mark(&result->counts[i], total.fault);
    }
    result_end(result);
    check_bounds(result);
    sampler_free(sampler);
    crew_stop(crew);
}

static bool undo_started(struct claim *claim, struct error *err)
{
    struct surveyed *started = find_started(&claim->others);

    if (!started)
        return nothing_started(err);
    const bool undone = claim_undo_other(claim, started, err);

    return state_remove(&claim->state, SETUP_NAME, err) && undone;
}

bool steps_stop(struct access *access, struct notes *notes, struct error *err)
{
    struct claim claim;

    if (!claim_open(&claim, access, notes, err))
        return false;
    const bool ok = claim_take_turn(&claim, PATIENCE_UNTIL_SIGNAL, err) && undo_started(&claim, err);

    return claim_close(&claim, err) && ok;
}
