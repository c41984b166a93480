#include "cli/measure/journal/ranks.h"

#include "base/job.h"
#include "base/memory.h"
#include "base/rank.h"
#include "cli/measure/sampling/fault.h"

#include <stdlib.h>

/* FNV-1a */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (uint8_t)(number >> shift)) * HASH_PRIME;
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * HASH_PRIME;
    return hash * HASH_PRIME;
}

/* Two jobs on one host each get their own counts. */
static uint64_t job_hash(void)
{
    char *name = job_name();
    const uint64_t hash = hash_text(EMPTY_HASH, name ? name : "");

    free(name);
    return hash;
}

static uint64_t holding_of(const struct ranks *ranks, const struct event *event, const struct cpu *cpu)
{
    const uint64_t what[] = { event->encoding.control, event->encoding.extra, (uint64_t)event->box,
                              cpu_domain(cpu, event_scope(event)) };
    uint64_t hash = hash_text(ranks->job, event->pmu->unit->name);

    for (size_t i = 0; i < ARRAY_SIZE(what); i++)
        hash = hash_number(hash, what[i]);
    return hash;
}

/* A regmap serves as a set of holdings. */
static struct reg as_key(uint64_t holding)
{
    return (struct reg){ .address = holding };
}

/* Returns whether this rank is to count the event on any instance. */
static bool take_share(const struct ranks *ranks, const struct event_selection *selection, const struct event *event,
                       struct regmap *ours, struct claim *claim)
{
    bool any = false;

    CPUSET_FOR_EACH (cpu, &selection->cpus) {
        const uint64_t holding = holding_of(ranks, event, machine_cpu(selection->machine, cpu));

        if (regmap_has(&ranks->taken, as_key(holding))) {
            fault_note(claim->notes, FAULT_OTHER_RANK,
                       "another rank counts the %s unit that this one shares with it; 'msrstat report' merges the "
                       "ranks' results",
                       event->pmu->unit->title);
            continue;
        }
        any = true;
        if (regmap_add(ours, as_key(holding)))
            *ARRAY_APPEND(claim->journal.holdings, claim->journal.holding_count) = holding;
        claim->stale = true;
    }
    return any;
}

void ranks_divide(struct ranks *ranks, struct event_selection *selection, struct claim *claim)
{
    struct regmap ours = { 0 };

    if (launch_rank() < 0)
        return;
    ranks->job = job_hash();
    claim->journal.rank = (uint64_t)launch_rank();
    selection->ceded = ranks->ceded = xcalloc(selection->events.count, sizeof *selection->ceded);
    for (size_t i = 0; i < claim->others.count; i++) {
        const struct surveyed *run = &claim->others.runs[i];
        /* Two runs of one rank, as in a batch script, are two measurements. */
        const bool is_other_rank = run->state == RUN_LIVE && run->journal.rank != claim->journal.rank;

        for (size_t j = 0; is_other_rank && j < run->journal.holding_count; j++)
            regmap_add(&ranks->taken, as_key(run->journal.holdings[j]));
    }
    for (size_t i = 0; i < selection->events.count; i++)
        ranks->ceded[i] = !selection->events.items[i].lacking &&
                          !take_share(ranks, selection, &selection->events.items[i], &ours, claim);
    regmap_free(&ours);
}

bool ranks_other_counts(const struct ranks *ranks, const struct event *event, const struct cpu *cpu)
{
    return ranks->taken.count && regmap_has(&ranks->taken, as_key(holding_of(ranks, event, cpu)));
}

void ranks_free(struct ranks *ranks)
{
    regmap_free(&ranks->taken);
    free(ranks->ceded);
}
