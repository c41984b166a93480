#include "cli/measure/sampling/sampler.h"

#include "arch/access/answer.h"
#include "arch/access/regmap.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "cli/measure/apply.h"
#include "cli/measure/sampling/track.h"

#include <inttypes.h>
#include <stdlib.h>

#define SHORTEST_SUSPEND_NS (5 * NS_PER_MS)
#define SHORTEST_HOTPLUG_NS (10 * NS_PER_MS)

struct sampler {
    struct access *access;
    struct crew *crew;
    const struct plan *plan;
    struct notes *notes;
    struct track *tracks;     /* by counter */
    struct reading *readings; /* the counters; then, once each, the registers that guards name */
    size_t reading_count;
    uint64_t *guard_readings; /* by guard: an index into `readings` */
    uint64_t suspended_ns;
    uint64_t *cpu_epochs; /* by counter */
    uint64_t hotplug_checked_ns;
    uint64_t poll_due;
    struct error failure; /* of the latest access that failed */
};

void sampler_add_cpus(struct cpuset *cpus, const struct plan *plan)
{
    for (size_t i = 0; i < plan->counter_count; i++)
        if (plan->counters[i].reg.space == SPACE_MSR)
            cpuset_add(cpus, (uint32_t)plan->counters[i].reg.device);
}

struct sampler *sampler_new(struct access *access, struct crew *crew, const struct plan *plan, struct notes *notes)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    struct regmap listed = { 0 };

    *sampler = (struct sampler){
        .access = access,
        .crew = crew,
        .plan = plan,
        .notes = notes,
        .tracks = xcalloc(plan->counter_count, sizeof *sampler->tracks),
        .readings = xcalloc(plan->counter_count + plan->guard_count, sizeof *sampler->readings),
        .guard_readings = xcalloc(plan->guard_count, sizeof *sampler->guard_readings),
        .cpu_epochs = xcalloc(plan->counter_count, sizeof *sampler->cpu_epochs),
    };
    for (size_t i = 0; i < plan->counter_count; i++) {
        sampler->tracks[i].counter = &plan->counters[i];
        sampler->readings[sampler->reading_count++].reg = plan->counters[i].reg;
    }
    for (size_t i = 0; i < plan->guard_count; i++) {
        if (regmap_get(&listed, plan->guards[i].reg, &sampler->guard_readings[i]))
            continue;
        sampler->guard_readings[i] = sampler->reading_count;
        regmap_put(&listed, plan->guards[i].reg, sampler->reading_count);
        sampler->readings[sampler->reading_count++].reg = plan->guards[i].reg;
    }
    regmap_free(&listed);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    free(sampler->tracks);
    free(sampler->readings);
    free(sampler->guard_readings);
    free(sampler->cpu_epochs);
    free(sampler);
}

/* ---- Reading */

static void read_range(struct sampler *sampler, size_t first, size_t end)
{
    struct reading *readings = &sampler->readings[first];
    const size_t count = end - first;
    struct error why = { 0 };

    if (sampler->crew && count > 1)
        crew_read(sampler->crew, readings, count, &why);
    else if (count > 0)
        access_read_many(sampler->access, readings, count, &why);
    for (size_t i = 0; i < count; i++)
        readings[i].ok = readings[i].ok && check_answer(readings[i].reg, readings[i].value, &why);
    if (error_is_set(&why))
        sampler->failure = why;
}

static void read_counters(struct sampler *sampler)
{
    read_range(sampler, 0, sampler->plan->counter_count);
}

static void read_guards(struct sampler *sampler)
{
    read_range(sampler, sampler->plan->counter_count, sampler->reading_count);
}

/* It is the difference of two clocks, which being preempted between them inflates. */
static uint64_t time_suspended(void)
{
    const uint64_t first = host_suspended_ns();
    const uint64_t second = host_suspended_ns();

    return first < second ? first : second;
}

static void read_cpu_epochs(const struct plan *plan, uint64_t *epochs)
{
    for (size_t i = 0; i < plan->counter_count; i++) {
        const struct reg reg = plan->counters[i].reg;
        const bool same_cpu =
            i > 0 && plan->counters[i - 1].reg.space == SPACE_MSR && plan->counters[i - 1].reg.device == reg.device;

        if (reg.space == SPACE_MSR)
            epochs[i] = same_cpu ? epochs[i - 1] : host_cpu_epoch((uint32_t)reg.device);
    }
}

/* ---- Judging what was read */

static enum fault blame_hotplug(struct sampler *sampler, struct reg reg)
{
    fault_note(sampler->notes, FAULT_CPU_OFFLINE, "CPU %" PRIu64 " went offline", reg.device);
    return FAULT_CPU_OFFLINE;
}

/* A CPU that has come back reads as if nothing had happened, but its work was moved elsewhere. */
static void check_hotplug(struct sampler *sampler)
{
    uint64_t *epochs = xcalloc(sampler->plan->counter_count, sizeof *epochs);

    read_cpu_epochs(sampler->plan, epochs);
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (!sampler->tracks[i].fault && epochs[i] != sampler->cpu_epochs[i])
            sampler->tracks[i].fault = blame_hotplug(sampler, sampler->plan->counters[i].reg);
    sampler->hotplug_checked_ns = host_now_ns();
    free(epochs);
}

static void check_suspend(struct sampler *sampler)
{
    if (time_suspended() < sampler->suspended_ns + SHORTEST_SUSPEND_NS)
        return;
    fault_note(sampler->notes, FAULT_SUSPENDED, "the machine was suspended, and suspend does not keep the counters");
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (!sampler->tracks[i].fault)
            sampler->tracks[i].fault = FAULT_SUSPENDED;
}

static enum fault explain_failure(struct sampler *sampler, struct reg reg)
{
    struct cpuset online = { 0 };

    if (reg.space == SPACE_MSR && sysfs_read_cpus(&online, "/sys/devices/system/cpu/online") == 0 &&
        !cpuset_has(&online, (uint32_t)reg.device))
        return blame_hotplug(sampler, reg);
    fault_note(sampler->notes, FAULT_ACCESS_FAILED, "%s", sampler->failure.cause);
    return FAULT_ACCESS_FAILED;
}

static void check_guards(struct sampler *sampler, struct track *track)
{
    for (size_t i = 0; !track->fault && i < track->counter->guard_count; i++) {
        const struct guard *guard = &sampler->plan->guards[track->counter->guards[i]];
        const struct reading *reading = &sampler->readings[sampler->guard_readings[track->counter->guards[i]]];

        if (!reading->ok) {
            track->fault = explain_failure(sampler, guard->reg);
        } else if ((reading->value ^ guard->value) & guard->mask) {
            track->fault = FAULT_CONTROL_CHANGED;
            fault_note(sampler->notes, track->fault,
                       "someone else changed %s to 0x%" PRIx64 "; 'msrstat status' shows who uses the counters",
                       reg_name(guard->reg).text, reading->value);
        }
    }
}

static void check_all_guards(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        check_guards(sampler, &sampler->tracks[i]);
}

static bool holds_shares(const struct sampler *sampler, size_t counter)
{
    return sampler->plan->counters[counter].slots != NO_INDEX;
}

static struct track *slots_of(const struct sampler *sampler, size_t counter)
{
    return holds_shares(sampler, counter) ? &sampler->tracks[sampler->plan->counters[counter].slots] : NULL;
}

static bool was_read(struct sampler *sampler, size_t counter)
{
    struct track *track = &sampler->tracks[counter];

    if (!track->fault && !sampler->readings[counter].ok)
        track->fault = explain_failure(sampler, track->counter->reg);
    return !track->fault;
}

static void begin_one(struct sampler *sampler, size_t counter)
{
    if (was_read(sampler, counter))
        track_begin(&sampler->tracks[counter], &sampler->readings[counter], slots_of(sampler, counter));
}

static void advance_one(struct sampler *sampler, size_t counter)
{
    if (was_read(sampler, counter))
        track_advance(&sampler->tracks[counter], &sampler->readings[counter], slots_of(sampler, counter),
                      sampler->notes);
}

/* Shares come last, as they are shares of another counter. */
static void for_each_counter(struct sampler *sampler, void (*step)(struct sampler *, size_t))
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (!holds_shares(sampler, i))
            step(sampler, i);
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (holds_shares(sampler, i))
            step(sampler, i);
}

/* ---- Keeping counters in range */

/* Call it with the counter's guards just checked: it may no longer be ours to write. */
static void rearm(struct sampler *sampler, size_t counter)
{
    struct applier applier = { .access = sampler->access, .notes = sampler->notes };
    struct track *track = &sampler->tracks[counter];
    struct track *slots = slots_of(sampler, counter);

    if (!track_wants_rearm(track))
        return;
    sampler->failure = (struct error){ 0 };
    if (!apply_ops(&applier, &track->counter->rearm, &sampler->failure))
        track->fault = explain_failure(sampler, track->counter->reg);
    track_zeroed(track, host_now_ns());
    if (slots) {
        track_zeroed(slots, track->last_ns);
        slots->fault = track->fault;
        slots->note = track->note = "slots-zeroed";
        notes_add(sampler->notes, NOTE_INFO, track->note,
                  "slots and their top-down shares were zeroed after each reading, which takes a few register "
                  "accesses; the slots of those moments are not counted");
    } else {
        notes_add(sampler->notes, NOTE_INFO, "counter-zeroed",
                  "a counter was zeroed so as not to saturate; the instant between read and write is not counted");
    }
}

static void plan_next_poll(struct sampler *sampler)
{
    sampler->poll_due = NO_DEADLINE;
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (track_poll_due(&sampler->tracks[i]) < sampler->poll_due)
            sampler->poll_due = track_poll_due(&sampler->tracks[i]);
}

static void refresh(struct sampler *sampler, size_t counter)
{
    if (holds_shares(sampler, counter))
        refresh(sampler, sampler->plan->counters[counter].slots);
    read_range(sampler, counter, counter + 1);
    advance_one(sampler, counter);
}

/* What it has counted while all the others were read would be lost with the zeroing. */
static void refresh_and_rearm(struct sampler *sampler, size_t counter)
{
    if (!track_wants_rearm(&sampler->tracks[counter]))
        return;
    refresh(sampler, counter);
    rearm(sampler, counter);
}

static void poll_one(struct sampler *sampler, size_t counter)
{
    struct track *track = &sampler->tracks[counter];

    refresh(sampler, counter);
    if (!track_wants_rearm(track))
        return;
    for (size_t i = 0; i < track->counter->guard_count; i++) {
        const size_t reading = sampler->guard_readings[track->counter->guards[i]];

        read_range(sampler, reading, reading + 1);
    }
    check_guards(sampler, track);
    rearm(sampler, counter);
}

void sampler_poll(struct sampler *sampler)
{
    /* What is nearly due is read too, rather than waking again for it. */
    const uint64_t soon = host_now_ns() + NS_PER_SECOND / 4;

    check_suspend(sampler);
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (track_poll_due(&sampler->tracks[i]) <= soon)
            poll_one(sampler, i);
    plan_next_poll(sampler);
}

uint64_t sampler_poll_due(const struct sampler *sampler)
{
    return sampler->poll_due;
}

/* ---- Samples */

void sampler_begin(struct sampler *sampler)
{
    sampler->suspended_ns = time_suspended();
    read_cpu_epochs(sampler->plan, sampler->cpu_epochs);
    read_counters(sampler);
    for_each_counter(sampler, begin_one);
    plan_next_poll(sampler);
}

static void judge_sample(struct sampler *sampler)
{
    check_suspend(sampler);
    check_all_guards(sampler);
    for_each_counter(sampler, advance_one);
}

void sampler_sample(struct sampler *sampler)
{
    read_range(sampler, 0, sampler->reading_count);
    if (host_now_ns() >= sampler->hotplug_checked_ns + SHORTEST_HOTPLUG_NS)
        check_hotplug(sampler);
    judge_sample(sampler);
    for_each_counter(sampler, refresh_and_rearm);
    plan_next_poll(sampler);
}

void sampler_end(struct sampler *sampler)
{
    read_counters(sampler);
    read_guards(sampler);
    check_hotplug(sampler);
    judge_sample(sampler);
}

/* Shares are 255ths of all slots since they were zeroed: unless that is done here, what follows drowns in what went
 * before. */
void sampler_refresh(struct sampler *sampler, const struct tally *tally)
{
    (holds_shares(sampler, tally->counter) ? poll_one : refresh)(sampler, tally->counter);
}

struct total sampler_total(const struct sampler *sampler, const struct tally *tally)
{
    const struct track *track = &sampler->tracks[tally->counter];

    return (struct total){
        .value = holds_shares(sampler, tally->counter) ? track->shares[tally->share].total : track->total,
        .counted_ns = track->counted_ns,
        .fault = track->fault,
        .note = track->note,
    };
}

void sampler_capture(struct sampler *sampler, struct moment *moment)
{
    sampler_begin(sampler);
    read_guards(sampler);
    check_all_guards(sampler);
    moment->suspended_ns = sampler->suspended_ns;
    moment_allocate(moment, sampler->plan);
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        moment->cpu_epochs[i] = sampler->cpu_epochs[i];
        moment->readings[i] = sampler->readings[i];
        moment->readings[i].ok = !sampler->tracks[i].fault;
    }
}

void sampler_resume(struct sampler *sampler, const struct moment *moment)
{
    sampler->suspended_ns = moment->suspended_ns;
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        sampler->cpu_epochs[i] = moment->cpu_epochs[i];
        sampler->readings[i].value = moment->readings[i].value;
        sampler->readings[i].time_ns = moment->readings[i].time_ns;
        sampler->readings[i].ok = true;
        if (!moment->readings[i].ok) {
            sampler->tracks[i].fault = FAULT_BAD_SNAPSHOT;
            fault_note(sampler->notes, FAULT_BAD_SNAPSHOT, "%s was disturbed or unreadable when the snapshot was taken",
                       reg_name(sampler->readings[i].reg).text);
        }
    }
    for_each_counter(sampler, begin_one);
}

void sampler_advance_to(struct sampler *sampler, const struct moment *moment)
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        sampler->readings[i] = moment->readings[i];
    check_hotplug(sampler);
    check_suspend(sampler);
    for_each_counter(sampler, advance_one);
}

void sampler_mark(const struct sampler *sampler, struct moment *moment)
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        moment->readings[i].value = sampler->tracks[i].last;
        moment->readings[i].time_ns = sampler->tracks[i].last_ns;
    }
}

void moment_allocate(struct moment *moment, const struct plan *plan)
{
    moment->readings = xcalloc(plan->counter_count, sizeof *moment->readings);
    moment->cpu_epochs = xcalloc(plan->counter_count, sizeof *moment->cpu_epochs);
}

void moment_free(struct moment *moment)
{
    free(moment->cpu_epochs);
    free(moment->readings);
    *moment = (struct moment){ 0 };
}
