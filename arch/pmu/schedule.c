#include "arch/pmu/schedule.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/schedule/fit.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BORROWED_NOTES = 4
};

/* The chosen events of one PMU, and where they are to go. */
struct task {
    const struct schedule_request *request;
    const struct pmu *pmu;
    struct demand *demands;
    size_t count;
    struct counter_pools pools;
};

bool schedule_request_counts(const struct schedule_request *request, size_t event)
{
    return event_is_countable(&request->events->items[event]) && !(request->ceded && request->ceded[event]);
}

static struct task task_of(const struct schedule_request *request, const struct event_set *chosen,
                           const struct pmu *pmu)
{
    struct task task = { .request = request, .pmu = pmu };

    for (size_t i = 0; i < (chosen ? chosen->count : request->events->count); i++) {
        const size_t index = chosen ? chosen->items[i] : i;
        const struct event *event = &request->events->items[index];

        if (event->pmu == pmu && schedule_request_counts(request, index))
            *ARRAY_APPEND(task.demands, task.count) =
                pmu->unit->free_counter_count ? (struct demand){ .event = event } : demand_of(event);
    }
    if (task.count)
        task.pools = pools_of(request, pmu);
    return task;
}

static bool check_box(const struct task *task, const struct event *event, struct error *err)
{
    const struct pmu *pmu = task->pmu;
    struct cpuset boxes = { 0 };

    if (event->box == ALL_BOXES || event->hidden)
        return true;
    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct instance *instance = &pmu->instances[i];

        if (!instance_cpu(task->request->machine, pmu, instance, task->request->cpus))
            continue;
        if (event_names_instance(event, instance))
            return true;
        cpuset_add(&boxes, instance->box % MAX_CPUS);
    }
    char *list = cpuset_format(&boxes);

    error_record(err, REMEDY("name one of those, or leave the number out for all of them"),
                 "%.200s names box %d of %s, but the boxes that these CPUs reach are: %.200s", event->name, event->box,
                 pmu->unit->perf_name, *list ? list : "none");
    free(list);
    return false;
}

static bool check_each(const struct task *task, struct error *err)
{
    const struct unit *unit = task->pmu->unit;

    for (size_t i = 0; i < task->count; i++) {
        const struct event *event = task->demands[i].event;

        if (unit->free_counter_count && !unit_free_counter(unit, event->encoding.control))
            return error_set(err, REMEDY("'msrstat list events' shows those that it has"),
                             "%.200s cannot be counted: %s has no counter 0x%" PRIx64, event->name, unit->perf_name,
                             event->encoding.control);
        if (!check_box(task, event, err))
            return false;
    }
    for (size_t i = 0; !unit->free_counter_count && i < task->pools.count; i++)
        if (!fit_check_each(&task->pools.items[i], task->demands, task->count, err))
            return false;
    return true;
}

static struct placement *add_placement(struct schedule *schedule, const struct task *task, const struct event *event,
                                       struct hw_thread thread, unsigned counter)
{
    struct placement *placement = ARRAY_APPEND(schedule->placements, schedule->count);

    *placement = (struct placement){ .event = (size_t)(event - task->request->events->items),
                                     .instance = thread.instance,
                                     .cpu = thread.cpu,
                                     .counter = (uint8_t)counter,
                                     .encoding = event->encoding };
    return placement;
}

static void place_free_running(struct schedule *schedule, const struct task *task, const struct counter_pool *pool)
{
    const struct unit *unit = task->pmu->unit;

    for (size_t i = 0; i < task->count; i++) {
        const struct event *event = task->demands[i].event;
        const unsigned index = (unsigned)(unit_free_counter(unit, event->encoding.control) - unit->free_counters);

        if (pool_takes(pool, &task->demands[i]) && pool->threads[0].instance->counters & BIT(index))
            add_placement(schedule, task, event, pool->threads[0], index);
    }
}

static void place_thread(struct schedule *schedule, const struct task *task, const struct counter_pool *pool,
                         const struct fit *fit, unsigned thread)
{
    ARRAY_FOR_EACH (const struct demand, demand, task->demands, task->count) {
        if (!pool_takes(pool, demand))
            continue;
        const struct assignment *assignment = fit_assignment_of(fit, pool, demand);
        struct placement *placement = add_placement(schedule, task, demand->event, pool->threads[thread],
                                                    demand->shares ? SHARES_COUNTER : assignment->counters[thread]);

        if (!demand->shares)
            placement->encoding = assignment->encoding;
        if (demand->flags & CONSTRAINT_CORRUPTS_SIBLING && pool->thread_count > 1)
            placement->sibling = pool->threads[thread ^ 1].instance;
        placement->second_is_set = thread > 0 && demand->second && demand->second->shared_by_threads;
    }
}

static bool place_pool(struct schedule *schedule, const struct task *task, const struct counter_pool *pool)
{
    struct fit fit;

    if (task->pmu->unit->free_counter_count) {
        place_free_running(schedule, task, pool);
        return true;
    }
    if (fit_demands(&fit, pool, task->demands, task->count, task->request->force) != FIT_DONE)
        return false;
    for (unsigned thread = 0; thread < pool->counting_threads; thread++)
        place_thread(schedule, task, pool, &fit, thread);
    for (size_t i = 0; i < pool->foreign_count; i++)
        if (fit_displaces(&fit, pool, &pool->foreign_counters[i]))
            *ARRAY_APPEND(schedule->borrowed, schedule->borrowed_count) = pool->foreign_counters[i].holder;
    return true;
}

static enum schedule_outcome place_task(struct schedule *schedule, const struct task *task, struct error *err)
{
    if (!check_each(task, err))
        return SCHEDULE_IMPOSSIBLE;
    for (size_t i = 0; i < task->pools.count; i++)
        if (!place_pool(schedule, task, &task->pools.items[i]))
            return fit_explain(&task->pools.items[i], task->demands, task->count, err);
    return SCHEDULE_DONE;
}

static void note_borrowed(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->borrowed_count && i < BORROWED_NOTES; i++) {
        char *holder = holder_describe(&schedule->borrowed[i]);

        notes_add(&schedule->notes, NOTE_WARNING, "counter-borrowed", "borrowed %s; its owner misses these counts",
                  holder);
        free(holder);
    }
    if (schedule->borrowed_count > BORROWED_NOTES)
        notes_add(&schedule->notes, NOTE_WARNING, "counter-borrowed", "borrowed %zu more busy counters",
                  schedule->borrowed_count - BORROWED_NOTES);
}

enum schedule_outcome schedule_events(const struct schedule_request *request, const struct event_set *chosen,
                                      struct schedule *schedule, struct error *err)
{
    enum schedule_outcome worst = SCHEDULE_DONE;
    struct error refusal = { 0 };

    *schedule = (struct schedule){ 0 };
    for (size_t i = 0; i < request->machine->pmu_count; i++) {
        struct task task = task_of(request, chosen, &request->machine->pmus[i]);
        struct error why = { 0 };
        const enum schedule_outcome outcome = place_task(schedule, &task, &why);

        if (outcome > worst) {
            worst = outcome;
            refusal = why;
        }
        pools_free(&task.pools);
        free(task.demands);
    }
    if (worst == SCHEDULE_DONE) {
        note_borrowed(schedule);
    } else {
        error_record(err, refusal.remedy, "%s", refusal.cause);
        schedule_free(schedule);
    }
    return worst;
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->placements);
    free(schedule->borrowed);
    notes_free(&schedule->notes);
    *schedule = (struct schedule){ 0 };
}
