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
    struct sites sites;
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
        task.sites = sites_of(request, pmu);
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
    for (size_t i = 0; !unit->free_counter_count && i < task->sites.count; i++)
        if (!fit_check_each(&task->sites.items[i], task->demands, task->count, err))
            return false;
    return true;
}

static struct placement *add_placement(struct schedule *schedule, const struct task *task, const struct event *event,
                                       struct seat seat, unsigned counter)
{
    struct placement *placement = ARRAY_APPEND(schedule->placements, schedule->count);

    *placement = (struct placement){ .event = (size_t)(event - task->request->events->items),
                                     .instance = seat.instance,
                                     .cpu = seat.cpu,
                                     .counter = (uint8_t)counter,
                                     .encoding = event->encoding };
    return placement;
}

static void place_free_running(struct schedule *schedule, const struct task *task, const struct site *site)
{
    const struct unit *unit = task->pmu->unit;

    for (size_t i = 0; i < task->count; i++) {
        const struct event *event = task->demands[i].event;
        const unsigned index = (unsigned)(unit_free_counter(unit, event->encoding.control) - unit->free_counters);

        if (site_takes(site, &task->demands[i]) && site->seats[0].instance->counters & BIT(index))
            add_placement(schedule, task, event, site->seats[0], index);
    }
}

static void place_seat(struct schedule *schedule, const struct task *task, const struct site *site,
                       const struct fit *fit, unsigned seat)
{
    for (const struct demand *demand = task->demands; demand < task->demands + task->count; demand++) {
        if (!site_takes(site, demand))
            continue;
        const struct lot *lot = fit_lot_of(fit, site, demand);
        struct placement *placement = add_placement(schedule, task, demand->event, site->seats[seat],
                                                    demand->shares ? SHARES_COUNTER : lot->counters[seat]);

        if (!demand->shares)
            placement->encoding = lot->encoding;
        if (demand->flags & CONSTRAINT_CORRUPTS_SIBLING && site->seat_count > 1)
            placement->sibling = site->seats[seat ^ 1].instance;
        placement->second_is_set = seat > 0 && demand->second && demand->second->shared_by_threads;
    }
}

static bool place_site(struct schedule *schedule, const struct task *task, const struct site *site)
{
    struct fit fit;

    if (task->pmu->unit->free_counter_count) {
        place_free_running(schedule, task, site);
        return true;
    }
    if (fit_demands(&fit, site, task->demands, task->count, task->request->force) != FIT_DONE)
        return false;
    for (unsigned seat = 0; seat < site->counting_seats; seat++)
        place_seat(schedule, task, site, &fit, seat);
    for (size_t i = 0; i < site->rival_count; i++)
        if (fit_displaces(&fit, site, &site->rivals[i]))
            *ARRAY_APPEND(schedule->borrowed, schedule->borrowed_count) = site->rivals[i].holder;
    return true;
}

static enum schedule_outcome place_task(struct schedule *schedule, const struct task *task, struct error *err)
{
    if (!check_each(task, err))
        return SCHEDULE_IMPOSSIBLE;
    for (size_t i = 0; i < task->sites.count; i++)
        if (!place_site(schedule, task, &task->sites.items[i]))
            return fit_explain(&task->sites.items[i], task->demands, task->count, err);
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
        sites_free(&task.sites);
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
