#include "cli/measure/run/counting.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/run/repair.h"
#include "cli/measure/sampling/energy.h"

#include <stdlib.h>

/* One count source of a set, and what it has counted in all of the set's slices. */
struct running_count {
    struct count blank;
    const struct count_source *counted; /* in the plan of its set's latest slice; NULL if nothing counts it there */
    bool is_offline;                    /* that plan lacks it, since its CPU was offline */
    struct total collected;             /* the sampler's total, as far as it has been added to the next two */
    struct total interval, whole;
};

struct counting_set {
    uint32_t pass;
    struct plan plan; /* as first planned; a later plan may use other counters, and lack some count sources */
    struct running_count *counts;
};

static bool try_set(struct counting *counting, struct counting_set *set, struct error *err)
{
    struct pmu_session *session = counting->session;

    if (!session_program(session, set->pass, &set->plan, err))
        return false;
    set->counts = xcalloc(set->plan.source_count, sizeof *set->counts);
    for (size_t i = 0; i < set->plan.source_count; i++) {
        set->counts[i].blank = session_blank_count(session, &set->plan.sources[i]);
        set->counts[i].blank.repeat = counting->repeat;
        set->counts[i].blank.pass = set->pass;
    }
    return true;
}

bool counting_program(struct counting *counting, struct pmu_session *session, uint32_t repeat, uint32_t first_pass,
                      size_t pass_count, struct error *err)
{
    *counting = (struct counting){ .session = session,
                                   .repeat = repeat,
                                   .sets = xcalloc(pass_count, sizeof *counting->sets),
                                   .set_count = pass_count };
    counting->plan = &counting->sets[0].plan;
    for (size_t i = pass_count; i > 0; i--) {
        counting->sets[i - 1].pass = first_pass + (uint32_t)i - 1;
        if (!try_set(counting, &counting->sets[i - 1], err))
            return false;
    }
    for (size_t i = 0; repeat == 0 && i < pass_count; i++)
        result_record_plan(session->result, counting->sets[i].pass, &counting->sets[i].plan);
    return session_end_turn(session, err);
}

/* ---- Sampling */

static void add_to_count(struct running_count *running, struct total more)
{
    total_add(&running->interval, more);
    total_add(&running->whole, more);
}

static bool comes_before(const struct count_source *a, const struct count_source *b)
{
    return a->event != b->event ? a->event < b->event : (uintptr_t)a->instance < (uintptr_t)b->instance;
}

static void blame_hotplug(struct counting_set *set, size_t source, struct notes *notes)
{
    if (!set->counts[source].whole.fault)
        fault_note(notes, FAULT_CPU_OFFLINE, "CPU %u went offline", set->plan.sources[source].cpu);
    add_to_count(&set->counts[source], (struct total){ .fault = FAULT_CPU_OFFLINE });
}

/* Both plans have their count sources in the same order. */
static void match_sources(struct counting_set *set, const struct plan *plan)
{
    size_t next = 0;

    for (size_t i = 0; i < set->plan.source_count; i++) {
        const struct count_source *first = &set->plan.sources[i];
        struct running_count *running = &set->counts[i];

        while (next < plan->source_count && comes_before(&plan->sources[next], first))
            next++;
        const bool found = next < plan->source_count && !comes_before(first, &plan->sources[next]);

        running->counted = found && plan->sources[next].counter != NO_INDEX ? &plan->sources[next] : NULL;
        running->is_offline = !found;
        running->collected = (struct total){ 0 };
        next += found;
    }
}

static void begin_slice(struct counting *counting)
{
    struct pmu_session *session = counting->session;

    match_sources(&counting->sets[counting->active], counting->plan);
    counting->sampler = sampler_new(session->spec.access, counting->readers, counting->plan, &session->result->notes);
    sampler_begin(counting->sampler);
}

static void note_cpu_epochs(struct counting *counting)
{
    size_t count = 0;

    CPUSET_FOR_EACH (cpu, &counting->cpus)
        *ARRAY_APPEND(counting->cpu_epochs, count) = host_cpu_epoch(cpu);
}

/* A set's counts are scaled up over the other sets' turns, so a CPU that was offline in any turn spoils them. */
static void check_cpu_epochs(struct counting *counting)
{
    uint64_t *epoch = counting->cpu_epochs;
    struct cpuset changed = { 0 };

    CPUSET_FOR_EACH (cpu, &counting->cpus) {
        const uint64_t now = host_cpu_epoch(cpu);

        if (now != *epoch)
            cpuset_add(&changed, cpu);
        *epoch++ = now;
    }
    cpuset_unite(&changed, &counting->session->set_aside);
    ARRAY_FOR_EACH (struct counting_set, set, counting->sets, counting->set_count)
        for (size_t i = 0; i < set->plan.source_count; i++)
            if ((set == &counting->sets[counting->active] && set->counts[i].is_offline) ||
                (set->plan.sources[i].scope == SCOPE_CPU && cpuset_has(&changed, set->plan.sources[i].cpu)))
                blame_hotplug(set, i, &counting->session->result->notes);
}

/* Adds what the sampler has seen since the last call to the active set's counts. */
static void collect(struct counting *counting)
{
    const struct counting_set *set = &counting->sets[counting->active];

    for (size_t i = 0; counting->sampler && i < set->plan.source_count; i++) {
        struct running_count *running = &set->counts[i];

        if (!running->counted)
            continue;
        const struct total now = sampler_total(counting->sampler, running->counted);

        add_to_count(running, total_between(running->collected, now));
        running->collected = now;
    }
    if (counting->cpu_epochs)
        check_cpu_epochs(counting);
}

void counting_begin(struct counting *counting)
{
    for (size_t i = 0; i < counting->set_count; i++)
        sampler_add_cpus(&counting->cpus, &counting->sets[i].plan);
    if (cpu_readers_are_worthwhile(counting->session->spec.access, &counting->cpus))
        counting->readers = cpu_readers_start(counting->session->spec.access, &counting->cpus);
    if (counting->set_count > 1)
        note_cpu_epochs(counting);
    counting->has_begun = true;
    begin_slice(counting);
    counting->begin_ns = counting->interval_ns = counting->now_ns = host_now_ns();
}

void counting_sample(struct counting *counting)
{
    counting->now_ns = host_now_ns();
    if (counting->sampler)
        sampler_sample(counting->sampler);
    collect(counting);
    if (counting->sampler)
        repair_faulty_counters(counting->session, counting->plan, counting->sampler);
}

void counting_begin_again(struct counting *counting)
{
    counting_sample(counting);
    ARRAY_FOR_EACH (struct counting_set, set, counting->sets, counting->set_count)
        for (size_t i = 0; i < set->plan.source_count; i++)
            set->counts[i].interval = set->counts[i].whole = (struct total){ 0 };
    counting->begin_ns = counting->interval_ns = counting->now_ns;
}

void counting_end(struct counting *counting)
{
    counting->now_ns = host_now_ns();
    if (counting->sampler) {
        sampler_end(counting->sampler);
        spare_faulty_counters(counting->plan, counting->sampler);
    }
    collect(counting);
    sampler_free(counting->sampler);
    counting->sampler = NULL;
}

static bool program_active_set(struct counting *counting, struct error *err)
{
    struct pmu_session *session = counting->session;

    counting->plan = &counting->replanned;
    if (session_has_cpus_back(session))
        session_take_cpus_back(session);
    do {
        *err = (struct error){ 0 };
        plan_free(&counting->replanned);
        if (session_program(session, counting->sets[counting->active].pass, &counting->replanned, err))
            return true;
    } while (session_set_aside_offline(session));
    return false;
}

void counting_rotate(struct counting *counting)
{
    struct pmu_session *session = counting->session;
    struct error why;

    if (!session_try_turn(session))
        return;
    counting_end(counting);
    counting->active = (counting->active + 1) % counting->set_count;
    const bool programmed = program_active_set(counting, &why);

    if (session_end_turn(session, &why) && programmed)
        begin_slice(counting);
    else if (!notes_have(&session->result->notes, "slice-lost"))
        notes_add(&session->result->notes, NOTE_WARNING, "slice-lost", "a set of events missed its turn: %s",
                  why.cause);
}

/* ---- Counts */

/* A set that had under a tenth of its share of the time has seen too little of the workload to stand for it. */
static bool is_starved(const struct counting *counting, const struct count *count)
{
    return count->status == COUNT_SCALED && count->counted_ns < count->span_ns / (10 * counting->set_count);
}

/* A count of a rotating set stands for all the time since `from_ns`. */
static struct count count_since(const struct counting *counting, struct count blank, struct total total,
                                uint64_t from_ns)
{
    const uint64_t span_ns = counting->now_ns - from_ns;
    struct count count = count_of_total(counting->session->result, blank, total);

    if (counting->set_count == 1 || blank.status != COUNT_OK)
        return count;
    count.span_ns = MAX(span_ns, count.counted_ns);
    if (count.status != COUNT_OK)
        return count;
    if (span_ns > count.counted_ns)
        count.status = COUNT_SCALED;
    if (count.counted_ns == 0 && (span_ns || count.value == 0))
        fault_mark(&count, FAULT_NEVER_RAN);
    else if (is_starved(counting, &count))
        fault_mark(&count, FAULT_LOW_COVERAGE);
    return count;
}

static struct frame take_frame(struct counting *counting, bool whole)
{
    struct frame frame = { 0 };

    ARRAY_FOR_EACH (struct counting_set, set, counting->sets, counting->set_count)
        ARRAY_FOR_EACH (struct running_count, each, set->counts, set->plan.source_count) {
            *ARRAY_APPEND(frame.counts, frame.count) =
                whole ? count_since(counting, each->blank, each->whole, counting->begin_ns)
                      : count_since(counting, each->blank, each->interval, counting->interval_ns);
            if (!whole)
                each->interval = (struct total){ 0 };
        }
    energy_mark_still(counting->session->result, frame.counts, frame.count);
    return frame;
}

struct frame counting_take_interval(struct counting *counting)
{
    struct frame frame = take_frame(counting, false);

    frame.interval = ++counting->intervals;
    frame.time_ns = counting->now_ns - counting->begin_ns;
    counting->interval_ns = counting->now_ns;
    return frame;
}

struct frame counting_take_whole(struct counting *counting)
{
    const struct frame frame = take_frame(counting, true);

    ARRAY_FOR_EACH (const struct count, count, frame.counts, frame.count)
        if (count->status == COUNT_NOT_COUNTED && count->counted_ns)
            fault_note(&counting->session->result->notes, FAULT_LOW_COVERAGE,
                       "a set of events had under a tenth of its share of the time, which is too little for an "
                       "estimate; shorten --rotate, or use --passes to run the workload once for each set");
        else if (count->status == COUNT_NOT_COUNTED)
            fault_note(&counting->session->result->notes, FAULT_NEVER_RAN,
                       "the run ended before every set of events had had a turn; shorten --rotate, or use "
                       "--passes to run the workload once for each set");
    return frame;
}

bool counting_close(struct counting *counting, struct error *err)
{
    struct pmu_session *session = counting->session;

    session_take_cpus_back(session);
    const bool closed = !counting->has_begun || claim_apply_closing(&session->claim, counting->plan, err);
    const bool restored = session_unprogram(session, err);
    const bool ended = session_end_turn(session, err);

    sampler_free(counting->sampler);
    cpu_readers_stop(counting->readers);
    plan_free(&counting->replanned);
    for (size_t i = 0; i < counting->set_count; i++) {
        plan_free(&counting->sets[i].plan);
        free(counting->sets[i].counts);
    }
    free(counting->sets);
    free(counting->cpu_epochs);
    return closed && restored && ended;
}
