#include "base/host.h"
#include "base/memory.h"
#include "cli/marker/ledger.h"

#include <unistd.h>

/* A thread can keep a count that is its CPU's alone, and that is a plain difference of two readings. */
static bool suits_threads(const struct count_source *source, const struct plan_counter *counter)
{
    return source->scope == SCOPE_CPU && counter->reg.space == SPACE_MSR && counter->overflow == OVERFLOW_WRAPS &&
           !counter->is_zeroed && counter->readout.kind == COUNTER_CUMULATIVE && !counter->readout.shift &&
           !counter_has_base(counter);
}

static void choose_reader(struct regions *regions, const struct count_source *source, struct reader *reader)
{
    const struct region_options *options = &regions->options;
    struct msrstat_shared *shared = regions->channel.shared;
    const struct cpu *cpu = machine_cpu(options->machine, source->cpu);

    reader->domain = cpu ? cpu_domain(cpu, source->scope) : UINT32_MAX;
    if (source->counter == NO_INDEX || options->rotating)
        return;
    const struct plan_counter *counter = &options->plan->counters[source->counter];
    const bool by_rdpmc = options->rdpmc && counter->has_rdpmc;
    const uint32_t index = shared->cpu_index[source->cpu];
    struct msrstat_cpu *own = index ? &msrstat_cpus(shared)[index - 1] : NULL;

    if (own && own->counter_count < MSRSTAT_MAX_COUNTERS && (by_rdpmc || options->device) &&
        suits_threads(source, counter)) {
        reader->kind = READ_BY_THREADS;
        reader->sum = own->counter_count++;
        own->counters[reader->sum].msr = (uint32_t)counter->reg.address;
        own->counters[reader->sum].rdpmc = by_rdpmc ? counter->rdpmc_index : MSRSTAT_NO_RDPMC;
    } else {
        reader->kind = READ_BY_LAUNCHER;
        shared->tell_launcher = true;
    }
}

struct regions *regions_open(const struct region_options *options, struct notes *notes)
{
    struct error err = { 0 };
    struct channel channel;
    const bool simulated = host_simulation() != NULL;

    if (!channel_open(&channel, cpuset_count(options->cpus), options->workload_uid, &err)) {
        notes_add(notes, NOTE_INFO, "regions-unavailable", "code regions cannot be counted (%s): %s", err.cause,
                  err.remedy);
        return NULL;
    }
    struct regions *regions = xcalloc(1, sizeof *regions);

    regions->options = *options;
    regions->options.rdpmc &= !simulated; /* the workload itself runs on the real machine */
    regions->options.device &= !simulated && options->workload_uid == 0;
    regions->channel = channel;
    regions->opened_ns = msrstat_now();
    channel.shared->ask_where = simulated;
    CPUSET_FOR_EACH (cpu, options->cpus) {
        *ARRAY_APPEND(regions->cpus, regions->cpu_count) = machine_cpu(options->machine, cpu);
        channel.shared->cpu_index[cpu] = (uint16_t)regions->cpu_count;
    }
    regions->readers = xcalloc(options->plan->source_count, sizeof *regions->readers);
    for (size_t i = 0; i < options->plan->source_count; i++)
        choose_reader(regions, &options->plan->sources[i], &regions->readers[i]);
    return regions;
}

const char *regions_variable(const struct regions *regions)
{
    return regions ? regions->channel.variable : NULL;
}

int regions_descriptor(const struct regions *regions)
{
    return regions ? regions->channel.doorbell : -1;
}

static void book(const struct regions *regions, uint32_t kind, size_t source, struct account *account)
{
    uint64_t total = 0, now = 0;

    if (kind == MSRSTAT_RESET) {
        /* Another thread's open call would keep what went before. */
        *account = (struct account){ .inside = account->inside, .unread = account->inside > 0 };
        return;
    }
    if (kind == MSRSTAT_END && account->inside == 0) {
        account->unread = true;
        return;
    }
    if (kind == MSRSTAT_BEGIN ? account->inside++ > 0 : --account->inside > 0)
        return;
    account->unread |= !regions->options.read_total(regions->options.context, source, &total, &now);
    account->value += kind == MSRSTAT_BEGIN ? -total : total;
    account->ns += kind == MSRSTAT_BEGIN ? -now : now;
}

static uint32_t simulated_cpu(struct regions *regions, uint32_t thread)
{
    struct cpuset allowed = { 0 };

    host_get_affinity((pid_t)thread, &allowed);
    regions->unpinned |= cpuset_count(&allowed) > 1;
    return cpuset_next(&allowed, 0);
}

/* Positions follow the report's events, less those of another core type. Returns false beyond the last. */
static bool answer_count(struct regions *regions, const struct cpu *cpu, struct msrstat_request *request)
{
    const struct result *result = regions->options.result;
    uint32_t position = request->kind - MSRSTAT_COUNT;

    for (size_t i = 0; i < result->event_count; i++) {
        const struct result_event *event = &result->events[i];

        if (event->hidden || (event->core_type != CORE_ANY && event->core_type != cpu->type) || position-- > 0)
            continue;
        const double count = region_so_far(regions, request->region, cpu, i);
        uint32_t halves[2];

        memcpy(halves, &count, sizeof halves);
        request->kind = halves[0];
        request->region = halves[1];
        return true;
    }
    return false;
}

static uint32_t answer(struct msrstat_request *request, void *context)
{
    struct regions *regions = context;
    const size_t source_count = regions->options.plan->source_count;

    if (request->kind == MSRSTAT_WHERE && host_simulation())
        return simulated_cpu(regions, request->subject);
    if ((request->kind > MSRSTAT_RESET && request->kind < MSRSTAT_COUNT) || request->region >= MSRSTAT_MAX_REGIONS ||
        request->subject >= MAX_CPUS || !cpuset_has(regions->options.cpus, request->subject))
        return UINT32_MAX;
    const struct cpu *cpu = machine_cpu(regions->options.machine, request->subject);
    struct account **accounts = &regions->accounts[request->region];

    if (!*accounts)
        *accounts = xcalloc(source_count, sizeof **accounts);
    if (request->kind >= MSRSTAT_COUNT)
        return answer_count(regions, cpu, request) ? request->subject : UINT32_MAX;
    for (size_t i = 0; i < source_count; i++)
        if (regions->readers[i].kind == READ_BY_LAUNCHER && source_covers(regions, i, cpu))
            book(regions, request->kind, i, &(*accounts)[i]);
    return request->subject;
}

void regions_attend(struct regions *regions)
{
    if (regions)
        channel_serve(&regions->channel, answer, regions);
}

bool regions_have_begun(const struct regions *regions)
{
    return regions && MSRSTAT_LOAD(regions->channel.shared->region_count) > 0;
}

void regions_end(struct regions *regions)
{
    if (!regions)
        return;
    const struct region_options *options = &regions->options;

    channel_shut(&regions->channel);
    for (size_t i = 0; regions_have_begun(regions) && i < options->plan->source_count; i++) {
        struct reader *reader = &regions->readers[i];

        if (reader->kind == READ_BY_THREADS && may_wrap_in(&options->plan->counters[options->plan->sources[i].counter],
                                                           msrstat_now() - regions->opened_ns))
            reader->has_total = options->read_total(options->context, i, &reader->total, &(uint64_t){ 0 });
    }
}

void regions_close(struct regions *regions)
{
    if (!regions)
        return;
    channel_close(&regions->channel);
    for (size_t i = 0; i < MSRSTAT_MAX_REGIONS; i++)
        free(regions->accounts[i]);
    free(regions->readers);
    free((void *)regions->cpus);
    free(regions);
}
