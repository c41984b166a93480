#include "cli/measure/sampling/sampler.h"

#include "arch/access/answer.h"
#include "arch/access/regmap.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "cli/measure/apply.h"
#include "cli/measure/sampling/widened_counter.h"

#include <inttypes.h>
#include <stdlib.h>

#define SHORTEST_SUSPEND_NS (5 * NS_PER_MS)
#define SHORTEST_HOTPLUG_NS (10 * NS_PER_MS)

struct sampler {
    struct access *access;
    struct cpu_readers *readers;
    const struct plan *plan;
    struct notes *notes;
    struct widened_counter *counters;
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

/* A plan's guards change when an event is moved to another counter. */
static void list_readings(struct sampler *sampler)
{
    const struct plan *plan = sampler->plan;
    struct regmap listed = { 0 };

    free(sampler->readings);
    free(sampler->guard_readings);
    sampler->readings = xcalloc(plan->counter_count + plan->guard_count, sizeof *sampler->readings);
    sampler->guard_readings = xcalloc(plan->guard_count, sizeof *sampler->guard_readings);
    for (sampler->reading_count = 0; sampler->reading_count < plan->counter_count; sampler->reading_count++)
        sampler->readings[sampler->reading_count].reg = plan->counters[sampler->reading_count].reg;
    for (size_t i = 0; i < plan->guard_count; i++) {
        if (regmap_get(&listed, plan->guards[i].reg, &sampler->guard_readings[i]))
            continue;
        sampler->guard_readings[i] = sampler->reading_count;
        regmap_put(&listed, plan->guards[i].reg, sampler->reading_count);
        sampler->readings[sampler->reading_count++].reg = plan->guards[i].reg;
    }
    regmap_free(&listed);
}

struct sampler *sampler_new(struct access *access, struct cpu_readers *readers, const struct plan *plan,
                            struct notes *notes)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);

    *sampler = (struct sampler){
        .access = access,
        .readers = readers,
        .plan = plan,
        .notes = notes,
        .counters = xcalloc(plan->counter_count, sizeof *sampler->counters),
        .cpu_epochs = xcalloc(plan->counter_count, sizeof *sampler->cpu_epochs),
    };
    for (size_t i = 0; i < plan->counter_count; i++) {
        sampler->counters[i].counter = &plan->counters[i];
        if (counter_has_base(&plan->counters[i]))
            sampler->counters[i].base = &sampler->counters[plan->counters[i].base];
    }
    list_readings(sampler);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    free(sampler->counters);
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

    if (sampler->readers && count > 1)
        cpu_readers_read(sampler->readers, readings, count, &why);
    else if (count > 0)
        access_read_many(sampler->access, readings, count, &why);
    for (size_t i = 0; i < count; i++)
        readings[i].ok = readings[i].ok && check_answer(readings[i].reg, readings[i].value, &why);
    if (error_is_set(&why))
        sampler->failure = why;
}

static void read_one(struct sampler *sampler, size_t index)
{
    read_range(sampler, index, index + 1);
}

static void read_counters(struct sampler *sampler)
{
    read_range(sampler, 0, sampler->plan->counter_count);
}

static void read_guards(struct sampler *sampler)
{
    read_range(sampler, sampler->plan->counter_count, sampler->reading_count);
}

/* The host subtracts two clocks, and preemption between its reads inflates the result, so take the lesser of two. */
static uint64_t time_suspended(void)
{
    const uint64_t first = host_suspended_ns(), second = host_suspended_ns();

    return MIN(first, second);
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
        if (!sampler->counters[i].fault && epochs[i] != sampler->cpu_epochs[i])
            sampler->counters[i].fault = blame_hotplug(sampler, sampler->plan->counters[i].reg);
    sampler->hotplug_checked_ns = host_now_ns();
    free(sampler->cpu_epochs);
    sampler->cpu_epochs = epochs;
}

static void check_suspend(struct sampler *sampler)
{
    if (time_suspended() < sampler->suspended_ns + SHORTEST_SUSPEND_NS)
        return;
    sampler->suspended_ns = time_suspended();
    fault_note(sampler->notes, FAULT_SUSPENDED, "the machine was suspended, and suspend does not keep the counters");
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (!sampler->counters[i].fault)
            sampler->counters[i].fault = FAULT_SUSPENDED;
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

static void check_guards(struct sampler *sampler, size_t counter)
{
    struct widened_counter *widened = &sampler->counters[counter];

    for (size_t i = 0; !widened->fault && i < widened->counter->guard_count; i++) {
        const struct guard *guard = &sampler->plan->guards[widened->counter->guards[i]];
        const struct reading *reading = &sampler->readings[sampler->guard_readings[widened->counter->guards[i]]];

        if (!reading->ok) {
            widened->fault = explain_failure(sampler, guard->reg);
        } else if ((reading->value ^ guard->value) & guard->mask) {
            widened->fault = FAULT_CONTROL_CHANGED;
            fault_note(sampler->notes, widened->fault,
                       "someone else changed %s to 0x%" PRIx64 "; 'msrstat status' shows who uses the counters",
                       reg_name(guard->reg).text, reading->value);
        }
    }
}

static void read_and_check_guards(struct sampler *sampler, size_t counter)
{
    const struct plan_counter *guarded = &sampler->plan->counters[counter];

    for (size_t i = 0; i < guarded->guard_count; i++)
        read_one(sampler, sampler->guard_readings[guarded->guards[i]]);
    check_guards(sampler, counter);
}

static bool was_read(struct sampler *sampler, size_t counter)
{
    struct widened_counter *widened = &sampler->counters[counter];

    if (!widened->fault && !sampler->readings[counter].ok)
        widened->fault = explain_failure(sampler, widened->counter->reg);
    if (!widened->fault && widened->base)
        widened->fault = widened->base->fault;
    return !widened->fault;
}

static void begin_one(struct sampler *sampler, size_t counter)
{
    if (was_read(sampler, counter))
        widened_begin(&sampler->counters[counter], sampler->readings[counter].value,
                      sampler->readings[counter].time_ns);
}

static void advance_one(struct sampler *sampler, size_t counter)
{
    if (was_read(sampler, counter))
        widened_advance(&sampler->counters[counter], sampler->readings[counter].value,
                        sampler->readings[counter].time_ns, sampler->notes);
}

/* A plan lists each base before the counter that depends on it, so this order serves. */
static void for_each_counter(struct sampler *sampler, void (*step)(struct sampler *, size_t))
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        step(sampler, i);
}

/* ---- Keeping counters in range */

static void refresh(struct sampler *sampler, size_t counter)
{
    if (sampler->counters[counter].base)
        refresh(sampler, sampler->plan->counters[counter].base);
    read_one(sampler, counter);
    advance_one(sampler, counter);
}

/* Call it with the guards just checked, since the counter may no longer be ours to write. */
static void zero(struct sampler *sampler, size_t counter)
{
    struct applier applier = { .access = sampler->access, .notes = sampler->notes };
    struct widened_counter *widened = &sampler->counters[counter];

    sampler->failure = (struct error){ 0 };
    if (!apply_ops(&applier, &widened->counter->rearm, &sampler->failure))
        widened->fault = explain_failure(sampler, widened->counter->reg);
    widened_begin(widened, 0, host_now_ns());
    if (widened->base) {
        widened_begin(widened->base, 0, widened->last_ns);
        widened->base->fault = widened->fault;
        widened->base->note = widened->note = "slots-zeroed";
        notes_add(sampler->notes, NOTE_INFO, widened->note,
                  "slots and their top-down shares were zeroed after each reading, which takes a few register "
                  "accesses; the slots of those moments are not counted");
    } else {
        notes_add(sampler->notes, NOTE_INFO, "counter-zeroed",
                  "a counter was zeroed so as not to saturate; the instant between read and write is not counted");
    }
}

/* It is read once more first, so that little is lost between that reading and the write. */
static void zero_if_needed(struct sampler *sampler, size_t counter)
{
    if (!widened_needs_zeroing(&sampler->counters[counter]))
        return;
    refresh(sampler, counter);
    if (!sampler->counters[counter].fault)
        zero(sampler, counter);
}

static void plan_next_poll(struct sampler *sampler)
{
    sampler->poll_due = NO_DEADLINE;
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        sampler->poll_due = MIN(sampler->poll_due, widened_poll_due(&sampler->counters[i]));
}

static void poll_one(struct sampler *sampler, size_t counter)
{
    if (!widened_needs_zeroing(&sampler->counters[counter]))
        refresh(sampler, counter);
    if (widened_needs_zeroing(&sampler->counters[counter]))
        read_and_check_guards(sampler, counter);
    zero_if_needed(sampler, counter);
}

void sampler_poll(struct sampler *sampler)
{
    /* Counters that are nearly due are read now too, to save waking again. */
    const uint64_t soon = host_now_ns() + NS_PER_SECOND / 4;

    check_suspend(sampler);
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        if (widened_poll_due(&sampler->counters[i]) <= soon)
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
    for_each_counter(sampler, check_guards);
    for_each_counter(sampler, advance_one);
}

void sampler_sample(struct sampler *sampler)
{
    read_range(sampler, 0, sampler->reading_count);
    if (host_now_ns() >= sampler->hotplug_checked_ns + SHORTEST_HOTPLUG_NS)
        check_hotplug(sampler);
    judge_sample(sampler);
    for_each_counter(sampler, zero_if_needed);
    plan_next_poll(sampler);
}

void sampler_end(struct sampler *sampler)
{
    read_counters(sampler);
    read_guards(sampler);
    check_hotplug(sampler);
    judge_sample(sampler);
}

/* Zero a counter that has a base now, or its 8 bits cannot resolve a short region. */
void sampler_refresh(struct sampler *sampler, const struct count_source *source)
{
    (sampler->counters[source->counter].base ? poll_one : refresh)(sampler, source->counter);
}

void sampler_check(struct sampler *sampler, const struct count_source *source)
{
    read_and_check_guards(sampler, source->counter);
}

struct total sampler_total(const struct sampler *sampler, const struct count_source *source)
{
    return widened_total(&sampler->counters[source->counter], source->share);
}

enum fault sampler_fault(const struct sampler *sampler, size_t counter)
{
    return sampler->counters[counter].fault;
}

static void restart_one(struct sampler *sampler, size_t counter)
{
    struct widened_counter *widened = &sampler->counters[counter];

    if (!widened->fault)
        return;
    widened->fault = FAULT_NONE;
    read_and_check_guards(sampler, counter);
    if (widened->base)
        refresh(sampler, widened->counter->base);
    read_one(sampler, counter);
    begin_one(sampler, counter);
    if (!widened->fault && widened->counter->rearm.count)
        zero(sampler, counter);
}

void sampler_restart_faulty(struct sampler *sampler)
{
    list_readings(sampler);
    for_each_counter(sampler, restart_one);
    plan_next_poll(sampler);
}

void sampler_capture(struct sampler *sampler, struct snapshot *snapshot)
{
    sampler_begin(sampler);
    read_guards(sampler);
    for_each_counter(sampler, check_guards);
    snapshot->suspended_ns = sampler->suspended_ns;
    snapshot_allocate(snapshot, sampler->plan);
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        snapshot->cpu_epochs[i] = sampler->cpu_epochs[i];
        snapshot->readings[i] = sampler->readings[i];
        snapshot->readings[i].ok = !sampler->counters[i].fault;
    }
}

void sampler_resume(struct sampler *sampler, const struct snapshot *snapshot)
{
    sampler->suspended_ns = snapshot->suspended_ns;
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        sampler->cpu_epochs[i] = snapshot->cpu_epochs[i];
        sampler->readings[i].value = snapshot->readings[i].value;
        sampler->readings[i].time_ns = snapshot->readings[i].time_ns;
        sampler->readings[i].ok = true;
        if (!snapshot->readings[i].ok) {
            sampler->counters[i].fault = FAULT_BAD_SNAPSHOT;
            fault_note(sampler->notes, FAULT_BAD_SNAPSHOT, "%s was disturbed or unreadable when the snapshot was taken",
                       reg_name(sampler->readings[i].reg).text);
        }
    }
    for_each_counter(sampler, begin_one);
}

void sampler_advance_to(struct sampler *sampler, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++)
        sampler->readings[i] = snapshot->readings[i];
    check_hotplug(sampler);
    check_suspend(sampler);
    for_each_counter(sampler, advance_one);
}

void sampler_mark(const struct sampler *sampler, struct snapshot *snapshot)
{
    for (size_t i = 0; i < sampler->plan->counter_count; i++) {
        snapshot->readings[i].value = sampler->counters[i].last;
        snapshot->readings[i].time_ns = sampler->counters[i].last_ns;
    }
}

void snapshot_allocate(struct snapshot *snapshot, const struct plan *plan)
{
    snapshot->readings = xcalloc(plan->counter_count, sizeof *snapshot->readings);
    snapshot->cpu_epochs = xcalloc(plan->counter_count, sizeof *snapshot->cpu_epochs);
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->cpu_epochs);
    free(snapshot->readings);
    *snapshot = (struct snapshot){ 0 };
}
