#include "cli/measure/run/counting.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/measure/sampling/energy.h"

#include <stdlib.h>

/* A tally's totals since its set was first programmed. */
struct line {
    struct count blank;
    const struct tally *counted; /* in the plan of its set's latest slice; NULL if nothing counts it there */
    struct total earlier_slices, at_beginning, at_interval;
};

struct counting_set {
    uint32_t pass;
    struct plan plan; /* as first planned; a later plan may use other counters, and lack some tallies */
    struct line *lines;
};

static bool try_set(struct counting *counting, struct counting_set *set, struct error *err)
{
    struct meter *meter = counting->meter;

    if (!meter_program(meter, set->pass, &set->plan, err))
        return false;
    set->lines = xcalloc(set->plan.tally_count, sizeof *set->lines);
    for (size_t i = 0; i < set->plan.tally_count; i++) {
        set->lines[i].blank = meter_blank_count(meter, &set->plan.tallies[i]);
        set->lines[i].blank.repeat = counting->repeat;
        set->lines[i].blank.pass = set->pass;
    }
    return true;
}

bool counting_program(struct counting *counting, struct meter *meter, uint32_t repeat, uint32_t first_pass,
                      size_t pass_count, struct error *err)
{
    *counting = (struct counting){
        .meter = meter, .repeat = repeat, .sets = xcalloc(pass_count, sizeof *counting->sets), .set_count = pass_count
    };
    counting->plan = &counting->sets[0].plan;
    for (size_t i = pass_count; i > 0; i--) {
        counting->sets[i - 1].pass = first_pass + (uint32_t)i - 1;
        if (!try_set(counting, &counting->sets[i - 1], err))
            return false;
    }
    for (size_t i = 0; repeat == 0 && i < pass_count; i++)
        result_record_plan(meter->result, counting->sets[i].pass, &counting->sets[i].plan);
    return meter_end_turn(meter, err);
}

/* ---- Sampling */

static struct total total_now(const struct counting *counting, size_t set, size_t tally)
{
    const struct line *line = &counting->sets[set].lines[tally];
    const struct total total = line->earlier_slices;

    if (set != counting->active || !counting->sampler || !line->counted)
        return total;
    const struct total slice = sampler_total(counting->sampler, line->counted);

    return (struct total){ .value = total.value + slice.value,
                           .counted_ns = total.counted_ns + slice.counted_ns,
                           .fault = total.fault ? total.fault : slice.fault,
                           .note = total.note ? total.note : slice.note };
}

static bool comes_before(const struct tally *a, const struct tally *b)
{
    return a->event != b->event ? a->event < b->event : (uintptr_t)a->instance < (uintptr_t)b->instance;
}

static void blame_hotplug(struct counting_set *set, size_t tally, struct notes *notes)
{
    if (set->lines[tally].earlier_slices.fault)
        return;
    set->lines[tally].earlier_slices.fault = FAULT_CPU_OFFLINE;
    fault_note(notes, FAULT_CPU_OFFLINE, "CPU %u went offline", set->plan.tallies[tally].cpu);
}

/* Both plans have their tallies in the same order. */
static void match_tallies(struct counting_set *set, const struct plan *plan, struct notes *notes)
{
    size_t next = 0;

    for (size_t i = 0; i < set->plan.tally_count; i++) {
        const struct tally *first = &set->plan.tallies[i];
        struct line *line = &set->lines[i];

        while (next < plan->tally_count && comes_before(&plan->tallies[next], first))
            next++;
        const bool found = next < plan->tally_count && !comes_before(first, &plan->tallies[next]);

        line->counted = found && plan->tallies[next].counter != NO_INDEX ? &plan->tallies[next] : NULL;
        next += found;
        if (!found)
            blame_hotplug(set, i, notes);
    }
}

static void begin_slice(struct counting *counting)
{
    struct meter *meter = counting->meter;

    match_tallies(&counting->sets[counting->active], counting->plan, &meter->result->notes);
    counting->sampler = sampler_new(meter->spec.access, counting->crew, counting->plan, &meter->result->notes);
    sampler_begin(counting->sampler);
}

static void note_cpu_epochs(struct counting *counting)
{
    size_t count = 0;

    CPUSET_FOR_EACH (cpu, &counting->cpus)
        *ARRAY_APPEND(counting->cpu_epochs, count) = host_cpu_epoch(cpu);
}

/* A set is scaled up over the others' turns, so it must not miss that its CPU was offline in one of them. */
static void check_cpu_epochs(struct counting *counting)
{
    const uint64_t *epoch = counting->cpu_epochs;
    struct cpuset changed = { 0 };

    CPUSET_FOR_EACH (cpu, &counting->cpus)
        if (host_cpu_epoch(cpu) != *epoch++)
            cpuset_add(&changed, cpu);
    for (struct counting_set *set = counting->sets; set < counting->sets + counting->set_count; set++)
        for (size_t i = 0; i < set->plan.tally_count; i++)
            if (set->plan.tallies[i].scope == SCOPE_CPU && cpuset_has(&changed, set->plan.tallies[i].cpu))
                blame_hotplug(set, i, &counting->meter->result->notes);
}

void counting_begin(struct counting *counting)
{
    for (size_t i = 0; i < counting->set_count; i++)
        sampler_add_cpus(&counting->cpus, &counting->sets[i].plan);
    if (crew_is_worthwhile(counting->meter->spec.access, &counting->cpus))
        counting->crew = crew_start(counting->meter->spec.access, &counting->cpus);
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
}

void counting_begin_again(struct counting *counting)
{
    struct counting_set *set = &counting->sets[counting->active];

    counting_sample(counting);
    for (size_t i = 0; i < set->plan.tally_count; i++)
        set->lines[i].at_beginning = set->lines[i].at_interval = total_now(counting, counting->active, i);
    counting->begin_ns = counting->interval_ns = counting->now_ns;
}

void counting_end(struct counting *counting)
{
    struct counting_set *set = &counting->sets[counting->active];

    counting->now_ns = host_now_ns();
    if (counting->sampler)
        sampler_end(counting->sampler);
    for (size_t i = 0; i < set->plan.tally_count; i++)
        set->lines[i].earlier_slices = total_now(counting, counting->active, i);
    sampler_free(counting->sampler);
    counting->sampler = NULL;
    if (counting->cpu_epochs)
        check_cpu_epochs(counting);
}

static bool program_active_set(struct counting *counting, struct error *err)
{
    struct meter *meter = counting->meter;

    counting->plan = &counting->replanned;
    do {
        *err = (struct error){ 0 };
        plan_free(&counting->replanned);
        if (meter_program(meter, counting->sets[counting->active].pass, &counting->replanned, err))
            return true;
    } while (meter_set_aside_offline(meter));
    return false;
}

void counting_rotate(struct counting *counting)
{
    struct meter *meter = counting->meter;
    struct error why;

    if (!meter_try_turn(meter))
        return;
    counting_end(counting);
    counting->active = (counting->active + 1) % counting->set_count;
    const bool programmed = program_active_set(counting, &why);

    if (meter_end_turn(meter, &why) && programmed)
        begin_slice(counting);
    else if (!notes_have(&meter->result->notes, "slice-lost"))
        notes_add(&meter->result->notes, NOTE_WARNING, "slice-lost", "a set of events missed its turn: %s", why.cause);
}

/* ---- Counts */

/* A set that had under a tenth of its share of the time has seen too little of the workload to stand for it. */
static bool is_starved(const struct counting *counting, const struct count *count)
{
    return count->status == COUNT_SCALED && count->counted_ns < count->span_ns / (10 * counting->set_count);
}

static struct count count_between(const struct counting *counting, struct count count, struct total from,
                                  struct total to, uint64_t from_ns)
{
    const uint64_t span_ns = counting->now_ns - from_ns;

    if (count.status != COUNT_OK)
        return count;
    count.value = to.value - from.value;
    count.note = to.note;
    count.span_ns = count.counted_ns = to.counted_ns - from.counted_ns;
    if (counting->set_count > 1 && span_ns > count.counted_ns) {
        count.span_ns = span_ns;
        count.status = COUNT_SCALED;
    }
    if (to.fault)
        fault_mark(&count, to.fault);
    else if (counting->set_count > 1 && count.counted_ns == 0 && (span_ns || count.value == 0))
        fault_mark(&count, FAULT_NEVER_RAN);
    else if (is_starved(counting, &count))
        fault_mark(&count, FAULT_LOW_COVERAGE);
    return count;
}

struct frame counting_take_interval(struct counting *counting)
{
    struct frame frame = { .interval = ++counting->intervals, .time_ns = counting->now_ns - counting->begin_ns };

    for (size_t set = 0; set < counting->set_count; set++)
        for (size_t i = 0; i < counting->sets[set].plan.tally_count; i++) {
            struct line *line = &counting->sets[set].lines[i];
            const struct total now = total_now(counting, set, i);

            *ARRAY_APPEND(frame.counts, frame.count) =
                count_between(counting, line->blank, line->at_interval, now, counting->interval_ns);
            line->at_interval = now;
        }
    energy_mark_still(counting->meter->result, frame.counts, frame.count);
    counting->interval_ns = counting->now_ns;
    return frame;
}

struct frame counting_take_whole(const struct counting *counting)
{
    struct frame frame = { 0 };

    for (size_t set = 0; set < counting->set_count; set++)
        for (size_t i = 0; i < counting->sets[set].plan.tally_count; i++) {
            const struct line *line = &counting->sets[set].lines[i];
            struct count *count = ARRAY_APPEND(frame.counts, frame.count);

            *count = count_between(counting, line->blank, line->at_beginning, total_now(counting, set, i),
                                   counting->begin_ns);
            if (count->status == COUNT_NOT_COUNTED && count->counted_ns)
                fault_note(&counting->meter->result->notes, FAULT_LOW_COVERAGE,
                           "a set of events had under a tenth of its share of the time, which is too little for an "
                           "estimate; shorten --rotate, or use --passes to run the workload once for each set");
            else if (count->status == COUNT_NOT_COUNTED)
                fault_note(&counting->meter->result->notes, FAULT_NEVER_RAN,
                           "the run ended before every set of events had had a turn; shorten --rotate, or use "
                           "--passes to run the workload once for each set");
        }
    energy_mark_still(counting->meter->result, frame.counts, frame.count);
    return frame;
}

bool counting_close(struct counting *counting, struct error *err)
{
    struct meter *meter = counting->meter;

    meter_take_cpus_back(meter);
    const bool closed = !counting->has_begun || claim_apply_closing(&meter->claim, counting->plan, err);
    const bool restored = meter_unprogram(meter, err);
    const bool ended = meter_end_turn(meter, err);

    sampler_free(counting->sampler);
    crew_stop(counting->crew);
    plan_free(&counting->replanned);
    for (size_t i = 0; i < counting->set_count; i++) {
        plan_free(&counting->sets[i].plan);
        free(counting->sets[i].lines);
    }
    free(counting->sets);
    free(counting->cpu_epochs);
    return closed && restored && ended;
}
