#include "cli/measure/elsewhere.h"

#include "arch/metrics/expression.h"
#include "base/memory.h"
#include "base/rank.h"
#include "base/text.h"
#include "msr/topology.h"

#include <stdlib.h>

#define HOME_METRIC "mem_bandwidth"

static const struct metric *home_metric(const struct event_selection *selection)
{
    for (size_t i = 0; i < selection->metrics.count; i++)
        if (text_equal(selection->metrics.items[i].name, HOME_METRIC "_elsewhere"))
            return NULL;
    for (size_t i = 0; i < selection->metrics.count; i++)
        if (text_equal(selection->metrics.items[i].name, HOME_METRIC) && selection->metrics.items[i].operands.count)
            return &selection->metrics.items[i];
    return NULL;
}

/* A user's own metric of that name may be anything. */
static bool is_of_memory_units(const struct event_selection *selection, const struct metric *metric)
{
    for (size_t i = 0; i < metric->operands.count; i++)
        if (event_scope(&selection->events.items[metric->operands.items[i]]) < SCOPE_NODE)
            return false;
    return true;
}

/* CPUs that share an L3 share their node and socket too, so only one of them has to be placed. */
static struct cpuset cpus_alike(const struct machine *machine, uint32_t cpu)
{
    struct cpuset alike = machine->origin == MACHINE_PROBED ? topology_l3_cpus(cpu) : (struct cpuset){ 0 };

    cpuset_add(&alike, cpu);
    return alike;
}

void elsewhere_find_cpus(struct event_selection *selection)
{
    const struct metric *metric = home_metric(selection);
    struct machine *machine = selection->machine;
    struct cpuset rest = machine->online, reached = { 0 }, found = { 0 };
    struct error ignored = { 0 };
    struct cpu cpu;

    /* The ranks of a job count the sockets between them. */
    if (!metric || !is_of_memory_units(selection, metric) || launch_rank() >= 0)
        return;
    const enum scope scope = event_scope(&selection->events.items[metric->operands.items[0]]);

    CPUSET_FOR_EACH (id, &selection->cpus)
        cpuset_add(&reached, cpu_domain(machine_cpu(machine, id), scope));
    cpuset_subtract(&rest, &selection->cpus);
    CPUSET_FOR_EACH (id, &rest) {
        const struct cpuset alike = cpus_alike(machine, id);

        cpuset_subtract(&rest, &alike);
        if (!machine_place_cpu(machine, selection->access, id, &cpu, &ignored))
            return;
        if (!cpuset_has(&reached, cpu_domain(&cpu, scope)))
            cpuset_add(&found, id);
        cpuset_add(&reached, cpu_domain(&cpu, scope));
    }
    if (machine_probe_cpus(machine, selection->access, &found, &ignored))
        selection->elsewhere.cpus = found;
}

static struct metric twin_of_metric(const struct metric *metric)
{
    char *postfix = expression_to_postfix(metric->expression);
    const struct metric twin = { .name = xstrdup(HOME_METRIC "_elsewhere"),
                                 .unit = xstrdup(metric->unit),
                                 .text = xasprintf("%s, on the other sockets", metric->text),
                                 .uses_tsc = metric->uses_tsc,
                                 .expression = expression_from_postfix(postfix, metric->operands.count) };

    free(postfix);
    return twin;
}

void elsewhere_add_twins(struct event_selection *selection)
{
    struct elsewhere *elsewhere = &selection->elsewhere;
    struct event_list *events = &selection->events;
    struct metric_list *metrics = &selection->metrics;

    if (cpuset_count(&elsewhere->cpus) == 0)
        return;
    const struct metric *home = home_metric(selection);
    struct metric twin = twin_of_metric(home);

    elsewhere->metric = (size_t)(home - metrics->items) + 1;
    for (size_t i = 0; i < home->operands.count; i++) {
        const struct event original = events->items[home->operands.items[i]];

        *ARRAY_APPEND(elsewhere->originals.items, elsewhere->originals.count) = home->operands.items[i];
        *ARRAY_APPEND(twin.operands.items, twin.operands.count) = events->count;
        *ARRAY_APPEND(events->items, events->count) = (struct event){ .name = xasprintf("%s elsewhere", original.name),
                                                                      .pmu = original.pmu,
                                                                      .box = original.box,
                                                                      .encoding = original.encoding,
                                                                      .counters = original.counters,
                                                                      .hidden = true };
        notes_add_all(&events->items[events->count - 1].notes, &original.notes);
    }
    ARRAY_APPEND(metrics->items, metrics->count);
    for (size_t i = metrics->count - 1; i > elsewhere->metric; i--)
        metrics->items[i] = metrics->items[i - 1];
    metrics->items[elsewhere->metric] = twin;
}

void elsewhere_probe_busy(struct event_selection *selection)
{
    struct elsewhere *elsewhere = &selection->elsewhere;
    const struct pmu *probed = NULL;

    elsewhere->unreachable = false;
    for (size_t i = selection_own_event_count(selection); i < selection->events.count; i++) {
        struct pmu *pmu = selection->events.items[i].pmu;

        elsewhere->unreachable |= error_is_set(&pmu->unavailable) ||
                                  (pmu != probed && !machine_probe_busy(selection->machine, selection->access, pmu,
                                                                        &elsewhere->cpus, &(struct error){ 0 }));
        probed = pmu;
    }
}

static struct event_set twins_in(const struct event_selection *selection, const struct event_set *set)
{
    const struct event_set *originals = &selection->elsewhere.originals;
    struct event_set twins = { 0 };

    for (size_t i = 0; i < originals->count; i++)
        for (size_t j = 0; j < set->count; j++)
            if (set->items[j] == originals->items[i])
                *ARRAY_APPEND(twins.items, twins.count) = selection_own_event_count(selection) + i;
    return twins;
}

/* Not even --force borrows a counter for them. Where they do not fit, their count sources have none. */
static bool plan_twins(const struct event_selection *selection, const struct event_set *set, struct plan *plan)
{
    struct schedule_request scheduling = { .machine = selection->machine,
                                           .cpus = &selection->elsewhere.cpus,
                                           .events = &selection->events };
    const struct event_set twins = twins_in(selection, set);
    bool *ceded = xcalloc(selection->events.count, sizeof *ceded);
    struct schedule schedule = { 0 };
    const bool fits = !selection->elsewhere.unreachable &&
                      schedule_events(&scheduling, &twins, &schedule, &(struct error){ 0 }) == SCHEDULE_DONE;

    for (size_t i = 0; i < twins.count; i++)
        ceded[twins.items[i]] = !fits;
    scheduling.ceded = ceded;
    if (plan)
        plan_build(plan, &scheduling, &twins, fits ? &schedule : &(struct schedule){ 0 });
    schedule_free(&schedule);
    free(ceded);
    free(twins.items);
    return fits;
}

static void drop_twins(struct event_selection *selection)
{
    struct elsewhere *elsewhere = &selection->elsewhere;
    struct metric_list *metrics = &selection->metrics;

    for (; elsewhere->originals.count; elsewhere->originals.count--)
        event_free(&selection->events.items[--selection->events.count]);
    metric_free(&metrics->items[elsewhere->metric]);
    metrics->count--;
    for (size_t i = elsewhere->metric; i < metrics->count; i++)
        metrics->items[i] = metrics->items[i + 1];
    elsewhere->cpus = (struct cpuset){ 0 };
}

void elsewhere_check_fit(struct event_selection *selection, const struct passes *passes)
{
    for (size_t i = 0; selection->elsewhere.originals.count && i < passes->count; i++)
        if (!plan_twins(selection, &passes->sets[i], NULL)) {
            drop_twins(selection);
            notes_add(&selection->notes, NOTE_INFO, "elsewhere-not-counted",
                      "the other sockets' memory counters are taken or out of reach, so there is no " HOME_METRIC
                      "_elsewhere");
        }
}

void elsewhere_plan(const struct event_selection *selection, const struct event_set *set, struct plan *plan)
{
    if (selection->elsewhere.originals.count)
        plan_twins(selection, set, plan);
}
