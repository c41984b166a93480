/* The part of result.h that fills a result from a measurement in progress. */
#include "cli/results/result.h"

#include "arch/events/caveats.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/host.h"
#include "base/job.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/rank.h"
#include "base/text.h"
#include "cli/print/number.h"
#include "msr/topology.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

static char *command_line(char *const *command)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; command[i]; i++) {
        fputs(i ? " " : "", out);
        text_print_shell_word(out, command[i]);
    }
    fclose(out);
    return text;
}

static char *time_now(void)
{
    struct timespec now = { 0 };

    clock_gettime(CLOCK_REALTIME, &now);
    return xstrdup(number_as_date((uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec).text);
}

static bool counts_at(const struct event_list *events, enum scope scope)
{
    for (size_t i = 0; i < events->count; i++) {
        const enum scope own = event_scope(&events->items[i]);

        if ((own == SCOPE_NODE ? SCOPE_SOCKET : own) == scope)
            return true;
    }
    return false;
}

static struct cpuset cpus_around(uint32_t cpu, enum scope scope)
{
    struct cpuset cpus = { 0 };

    if (scope == SCOPE_L3)
        return topology_l3_cpus(cpu);
    (scope == SCOPE_CORE ? topology_thread_siblings : topology_socket_cpus)(cpu, &cpus, &(struct error){ 0 });
    return cpus;
}

/* The machine has only the CPUs that were asked for, so the kernel is asked for the rest. */
static char *list_sharers(const struct machine *machine, const struct cpuset *cpus, const struct event_list *events,
                          enum scope scope)
{
    struct cpuset sharers = { 0 };

    if (!counts_at(events, scope))
        return NULL;
    if (cpuset_count(cpus) == cpuset_count(&machine->online))
        return cpuset_format(cpus);
    CPUSET_FOR_EACH (cpu, cpus) {
        if (cpuset_has(&sharers, cpu))
            continue;
        const struct cpuset around = cpus_around(cpu, scope);

        if (!cpuset_has(&around, cpu))
            return NULL;
        cpuset_unite(&sharers, &around);
    }
    return cpuset_format(&sharers);
}

static void add_event(struct result *result, const struct event *event)
{
    struct result_event *added = ARRAY_APPEND(result->events, result->event_count);
    const struct pmu *pmu = event->pmu;
    const struct free_counter *free_counter = unit_free_counter(pmu->unit, event->encoding.control);

    *added = (struct result_event){
        .name = xstrdup(event->name),
        .pmu = xstrdup(pmu->unit->perf_name),
        .perf = event->lacking ? NULL : codec_perf_string(pmu->unit, event->box, event->encoding),
        .box = event->box,
        .core_type = pmu->source->core_type,
        .encoding = event->encoding,
        .unit = xstrdup(free_counter && free_counter->unit_name ? free_counter->unit_name : ""),
        .hidden = event->hidden,
        .gauge = free_counter && free_counter->readout.kind == COUNTER_GAUGE,
    };
    if (added->gauge)
        notes_add(&added->notes, NOTE_INFO, "gauge",
                  "it is a level, not a count: its value is the mean over time and over places");
    notes_add_all(&added->notes, &event->notes);
    notes_add_all(&added->notes, &pmu->notes);
    if (error_is_set(&pmu->unavailable))
        notes_add(&added->notes, NOTE_WARNING, "unit-unavailable", "%s; %s", pmu->unavailable.cause,
                  pmu->unavailable.remedy);
}

void result_begin(struct result *result, const struct machine *machine, const struct cpuset *cpus,
                  const struct event_list *events, struct metric_list *metrics, char *const *command)
{
    struct utsname system = { 0 };

    uname(&system);
    *result = (struct result){ .simulation = host_simulation() ? xstrdup(host_simulation()) : NULL };
    *ARRAY_APPEND(result->origins, result->origin_count) = (struct origin){
        .host = xstrdup(system.nodename),
        .rank = launch_rank(),
        .job = job_name(),
        .job_size = job_size(),
        .command = command && command[0] ? command_line(command) : NULL,
        .cpus = cpuset_format(cpus),
        .processor = xstrdup(machine->signature.brand[0] ? machine->signature.brand : machine->generation->title),
        .core_cpus = list_sharers(machine, cpus, events, SCOPE_CORE),
        .l3_cpus = list_sharers(machine, cpus, events, SCOPE_L3),
        .socket_cpus = list_sharers(machine, cpus, events, SCOPE_SOCKET),
        .started = time_now(),
        .tsc_hz = machine->tsc_hz,
        .machine = machine_to_json(machine),
        .setup = json_array(),
    };
    for (size_t i = 0; i < events->count; i++)
        add_event(result, &events->items[i]);
    result->metrics = *metrics;
    *metrics = (struct metric_list){ 0 };
    notes_add_all(&result->notes, &machine->notes);
}

void result_end(struct result *result)
{
    if (result->origin_count == 0)
        return;
    free(result->origins->ended);
    result->origins->ended = time_now();
}

/* Arrays rather than objects: a large machine has tens of thousands. */
static void record_writes(json_t *writes, const struct ops *ops)
{
    for (size_t i = 0; i < ops->count; i++) {
        const struct op *op = &ops->items[i];

        if (op->kind == OP_CONTROL || op->kind == OP_STROBE)
            json_array_append_new(writes,
                                  json_pack("[sIooo]", space_name(op->reg.space), (json_int_t)op->reg.device,
                                            json_hex(op->reg.address), json_hex(op->mask), json_hex(op->value)));
    }
}

void result_record_plan(struct result *result, uint32_t pass, const struct plan *plan)
{
    json_t *setup = result->origins[0].setup;

    while (json_array_size(setup) <= pass)
        json_array_append_new(setup, json_array());
    json_t *writes = json_array_get(setup, pass);

    if (json_array_size(writes) == 0) {
        record_writes(writes, &plan->setup);
        record_writes(writes, &plan->closing);
    }
    for (size_t i = 0; i < plan->source_count; i++) {
        const struct count_source *source = &plan->sources[i];
        struct result_event *event = &result->events[source->event];

        if (source->unit_name && !text_equal(source->unit_name, event->unit)) {
            free(event->unit);
            event->unit = xstrdup(source->unit_name);
        }
    }
    notes_add_all(&result->notes, &plan->notes);
}

struct count count_for_source(const struct machine *machine, const struct event_list *events,
                              const struct count_source *source)
{
    const struct event *event = &events->items[source->event];
    const struct cpu *cpu = machine_cpu(machine, source->cpu);
    struct count count = { .event = (uint32_t)source->event,
                           .place = place_known_as(SCOPE_CPU, UNKNOWN_ID),
                           .scale = source->unit_name ? source->scale : 1 };

    count.place.scope = source->scope;
    if (cpu)
        count.place.cpu = *cpu;
    if (source->instance && event->pmu->unit->numbered)
        count.place.box = (int32_t)source->instance->box;
    if (source->counter == NO_INDEX) {
        count.status = COUNT_UNAVAILABLE;
        count.left_out = source->instance && source->instance->absent;
        count.note = count.left_out ? "absent" : event->lacking ? "not-on-this-core-type" : NULL;
    }
    return count;
}

/* An event that has an invalid count anywhere is left out, as its sum would break bounds that the silicon did not. */
static void check_pass(struct result *result, const struct machine *machine, const struct event_list *events,
                       const struct count *first, const struct count *end)
{
    struct event_total *totals = xcalloc(events->count, sizeof *totals);
    bool *invalid = xcalloc(events->count, sizeof *invalid);
    uint64_t duration_ns = 0;
    size_t kept = 0;

    for (const struct count *count = first; count < end; count++) {
        if (count->region || count->left_out)
            continue;
        totals[count->event].event = &events->items[count->event];
        totals[count->event].notes = &result->events[count->event].notes;
        totals[count->event].value += count->value;
        invalid[count->event] |= !status_has_value(count->status);
        duration_ns = MAX(count->counted_ns, duration_ns);
    }
    for (size_t i = 0; i < events->count; i++)
        if (totals[i].event && !invalid[i])
            totals[kept++] = totals[i];
    caveats_check_bounds(machine, totals, kept, duration_ns);
    free(invalid);
    free(totals);
}

void result_check_bounds(struct result *result, const struct machine *machine, const struct event_list *events)
{
    const struct count *counts = result->counts;

    for (size_t first = 0, end = 0; first < result->count_count; first = end) {
        while (end < result->count_count && counts[end].repeat == counts[first].repeat &&
               counts[end].pass == counts[first].pass)
            end++;
        check_pass(result, machine, events, &counts[first], &counts[end]);
    }
}
