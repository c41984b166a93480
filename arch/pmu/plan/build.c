/* Turns a schedule into a plan: stops borrowed counters, sets up each instance, and lists the events that get no
 * counter. */
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/label.h"
#include "arch/pmu/plan/box.h"
#include "arch/pmu/schedule/pool.h"
#include "base/memory.h"
#include "base/text.h"

static void stop_borrowed(struct plan *plan, const struct holder *holder)
{
    const struct unit *unit = holder->pmu->unit;
    const struct reg control = control_of(unit, holder->instance, holder->cpu, holder->counter);

    ops_add(&plan->setup, OP_CONTROL, control, control_run_bits(unit, holder->counter) & reg_mask(control), 0,
            "%s %s: stop it, to borrow it", box_label(unit, holder->instance).text,
            counter_label(holder->counter).text);
}

static bool lacks_free_counter(const struct event *event, const struct instance *instance)
{
    const struct unit *unit = event->pmu->unit;
    const struct free_counter *counter = unit_free_counter(unit, event->encoding.control);

    return counter && !(instance->counters & BIT(counter - unit->free_counters));
}

static bool has_cpu_of_type(const struct schedule_request *request, enum core_type type)
{
    ARRAY_FOR_EACH (const struct cpu, cpu, request->machine->cpus, request->machine->cpu_count)
        if (cpu->type == type && cpuset_has(request->cpus, cpu->id))
            return true;
    return false;
}

static bool is_for_other_cores(const struct schedule_request *request, const struct event *event)
{
    const struct unit_source *source = event->pmu->source;

    return source && source->core_type != CORE_ANY && !has_cpu_of_type(request, source->core_type);
}

/* On a hybrid CPU one name makes an event for each core type, and the user misses nothing if one of them counts. */
static bool has_counted_namesake(const struct schedule_request *request, const struct event *event)
{
    ARRAY_FOR_EACH (const struct event, other, request->events->items, request->events->count)
        if (text_equal(other->name, event->name) && !is_for_other_cores(request, other))
            return true;
    return false;
}

/* Sockets can differ in the domains of energy that they measure. */
static void note_missing_counter(struct plan *plan, const struct event *event, const struct instance *instance)
{
    char where[32] = "this machine";

    if (event->pmu->unit->scope == SCOPE_SOCKET)
        snprintf(where, sizeof where, "socket %u", instance->domain);
    notes_add(&plan->notes, NOTE_WARNING, "counter-missing", "%s: %s does not have that counter", event->name, where);
}

/* Every event shows in the result, also where nothing counts it. */
static void add_empty_sources(struct plan *plan, const struct schedule_request *request, size_t index)
{
    const struct event *event = &request->events->items[index];
    const struct pmu *pmu = event->pmu;
    struct count_source source = {
        .event = index, .cpu = cpuset_next(request->cpus, 0), .scope = pmu->unit->scope, .counter = NO_INDEX
    };

    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct instance *instance = &pmu->instances[i];
        const struct cpu *cpu = instance_cpu(request->machine, pmu, instance, request->cpus);

        if (!cpu || !event_names_instance(event, instance) ||
            (event->box == ALL_BOXES && instance_is_spare(pmu, instance)))
            continue;
        source.instance = instance;
        source.cpu = cpu->id;
        if (!schedule_request_counts(request, index) || instance->absent || lacks_free_counter(event, instance))
            *ARRAY_APPEND(plan->sources, plan->source_count) = source;
        if (lacks_free_counter(event, instance) && !instance->absent && !event->lacking)
            note_missing_counter(plan, event, instance);
    }
    if (source.instance)
        return;
    if (is_for_other_cores(request, event)) {
        if (has_counted_namesake(request, event))
            return;
        notes_add(&plan->notes, NOTE_WARNING, "other-core-type",
                  "%s is for the cores of %s, and none of the chosen CPUs is one", event->name, pmu->unit->perf_name);
    }
    *ARRAY_APPEND(plan->sources, plan->source_count) = source;
}

void plan_build(struct plan *plan, const struct schedule_request *request, const struct event_set *chosen,
                const struct schedule *schedule)
{
    notes_add_all(&plan->notes, &schedule->notes);
    for (size_t i = 0; i < schedule->borrowed_count; i++)
        stop_borrowed(plan, &schedule->borrowed[i]);
    for (size_t first = 0, end = 0; first < schedule->count; first = end) {
        const struct placement *placement = &schedule->placements[first];

        while (end < schedule->count && schedule->placements[end].instance == placement->instance)
            end++;
        plan_add_box(plan, request->events, placement, end - first);
    }
    for (size_t i = 0; i < (chosen ? chosen->count : request->events->count); i++)
        add_empty_sources(plan, request, chosen ? chosen->items[i] : i);
    plan_sort_sources(plan);
}
