/* Bin packing: first fit, then a bounded search for a packing with fewer passes. */
#include "arch/pmu/schedule/fit.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEARCH_STEPS = 100000 /* a tenth of a second or so; after that the best packing found stands */
};

/* Events that go into one pass together. */
struct parcel {
    struct event_set events;
    unsigned freedom; /* the fewest counters that one of them can choose from */
    size_t order;
};

struct packer {
    const struct schedule_request *request;
    struct demand *demands;      /* by event; `event` is NULL where it takes no counter */
    struct counter_pools *pools; /* by PMU: those that differ */
    struct demand *scratch;
    struct parcel *parcels;
    size_t parcel_count;
    size_t steps_left;
};

bool event_set_has(const struct event_set *set, size_t event)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == event)
            return true;
    return false;
}

void event_set_add(struct event_set *set, struct event_set more)
{
    for (size_t i = 0; i < more.count; i++)
        if (!event_set_has(set, more.items[i]))
            *ARRAY_APPEND(set->items, set->count) = more.items[i];
}

static const struct counter_pools *pools_for(const struct packer *packer, const struct pmu *pmu)
{
    return &packer->pools[pmu - packer->request->machine->pmus];
}

static bool fits_in_pmu(const struct packer *packer, const struct event_set *set, const struct pmu *pmu)
{
    const struct counter_pools *pools = pools_for(packer, pmu);
    size_t count = 0;
    struct fit fit;

    for (size_t i = 0; i < set->count; i++) {
        const struct demand *demand = &packer->demands[set->items[i]];

        if (demand->event && demand->event->pmu == pmu)
            packer->scratch[count++] = *demand;
    }
    for (size_t i = 0; i < pools->count; i++)
        if (fit_demands(&fit, &pools->items[i], packer->scratch, count, packer->request->force) != FIT_DONE)
            return false;
    return true;
}

/* Adds all of `more` to a set that fits, if it then still does. */
static bool try_adding(const struct packer *packer, struct event_set *set, struct event_set more)
{
    const size_t before = set->count;
    const struct pmu *checked = NULL;

    event_set_add(set, more);
    for (size_t i = before; i < set->count; i++) {
        const struct event *event = packer->demands[set->items[i]].event;

        if (!event || event->pmu == checked)
            continue;
        checked = event->pmu;
        if (!fits_in_pmu(packer, set, checked)) {
            set->count = before;
            return false;
        }
    }
    return true;
}

/* ---- Parcels */

/* False if they do not fit together even alone. */
static bool add_parcel(struct packer *packer, struct event_set events)
{
    struct parcel parcel = { .freedom = UINT32_MAX, .order = packer->parcel_count };

    if (!try_adding(packer, &parcel.events, events)) {
        free(parcel.events.items);
        return false;
    }
    for (size_t i = 0; i < events.count; i++) {
        const struct demand *demand = &packer->demands[events.items[i]];
        const struct counter_pools *pools = demand->event ? pools_for(packer, demand->event->pmu) : NULL;

        if (pools && pools->count && bit_count(fit_candidates(pools->items, demand)) < parcel.freedom)
            parcel.freedom = bit_count(fit_candidates(pools->items, demand));
    }
    *ARRAY_APPEND(packer->parcels, packer->parcel_count) = parcel;
    return true;
}

static int hardest_first(const void *left, const void *right)
{
    const struct parcel *a = left;
    const struct parcel *b = right;

    if (a->events.count != b->events.count)
        return a->events.count > b->events.count ? -1 : 1;
    if (a->freedom != b->freedom)
        return a->freedom < b->freedom ? -1 : 1;
    return ORDER(a->order, b->order);
}

enum need {
    NEED_PARCEL,
    NEED_NOTHING,
    NEED_MET
};

static bool make_parcels(struct packer *packer, const struct event_set *together, size_t together_count,
                         const struct event_set *fillers, struct error *err)
{
    const struct event_list *events = packer->request->events;
    enum need *needs = xcalloc(events->count, sizeof *needs);
    bool ok = true;

    for (size_t i = 0; fillers && i < fillers->count; i++)
        if (events->items[fillers->items[i]].hidden)
            needs[fillers->items[i]] = NEED_NOTHING;
    ARRAY_FOR_EACH (const struct event_set, set, together, together_count) {
        const bool whole = add_parcel(packer, *set);

        for (size_t i = 0; i < set->count; i++)
            if (needs[set->items[i]] != NEED_MET)
                needs[set->items[i]] = whole ? NEED_MET : NEED_PARCEL;
    }
    for (size_t event = 0; ok && event < events->count; event++) {
        const struct event_set alone = { &event, 1 };
        struct schedule unused;

        if (needs[event] == NEED_PARCEL && !add_parcel(packer, alone)) {
            schedule_events(packer->request, &alone, &unused, err); /* only to get the reason for the refusal */
            ok = false;
        }
    }
    if (packer->parcel_count)
        qsort(packer->parcels, packer->parcel_count, sizeof *packer->parcels, hardest_first);
    free(needs);
    return ok;
}

/* ---- Packing */

static void pack_first_fit(const struct packer *packer, struct passes *passes)
{
    ARRAY_APPEND(passes->sets, passes->count);
    for (size_t i = 0; i < packer->parcel_count; i++) {
        size_t pass = 0;

        while (pass < passes->count && !try_adding(packer, &passes->sets[pass], packer->parcels[i].events))
            pass++;
        if (pass == passes->count)
            event_set_add(ARRAY_APPEND(passes->sets, passes->count), packer->parcels[i].events);
    }
}

/* The demands of a set that the pool takes, one for each encoding. Returns how many are in the scratch array. */
static size_t distinct_demands(const struct packer *packer, const struct counter_pool *pool,
                               const struct event_set *set)
{
    size_t count = 0;

    for (size_t i = 0; i < set->count; i++) {
        const struct demand *demand = &packer->demands[set->items[i]];
        size_t twin = 0;

        if (!demand->event || demand->event->pmu != pool->pmu || !pool_takes(pool, demand))
            continue;
        while (twin < count && !encoding_equal(packer->scratch[twin].encoding, demand->encoding))
            twin++;
        if (twin == count) {
            packer->scratch[count] = *demand;
            packer->scratch[count++].counters = fit_candidates(pool, demand);
        }
    }
    return count;
}

/* A lower bound: the events that are confined to a set of counters need at least as many passes as it takes to fit
 * them into that set. */
static size_t least_passes_at(const struct packer *packer, const struct counter_pool *pool, const struct event_set *all)
{
    const size_t count = distinct_demands(packer, pool, all);
    const uint64_t busy = packer->request->force ? 0 : pool->threads[0].instance->busy;
    size_t least = 1;

    for (size_t i = 0; i < count; i++) {
        const uint64_t counters = packer->scratch[i].counters;
        const size_t room = bit_count(counters & ~busy);
        size_t confined = 0;

        if (!room || (i > 0 && counters == packer->scratch[i - 1].counters))
            continue;
        for (size_t other = 0; other < count; other++)
            confined += !(packer->scratch[other].counters & ~counters);
        if ((confined + room - 1) / room > least)
            least = (confined + room - 1) / room;
    }
    return least;
}

static size_t least_passes(const struct packer *packer)
{
    struct event_set all = { 0 };
    size_t least = 2; /* had all fitted into one, first fit would have found that */

    for (size_t i = 0; i < packer->parcel_count; i++)
        event_set_add(&all, packer->parcels[i].events);
    for (size_t pmu = 0; pmu < packer->request->machine->pmu_count; pmu++)
        for (size_t i = 0; i < packer->pools[pmu].count; i++) {
            const size_t here = least_passes_at(packer, &packer->pools[pmu].items[i], &all);

            least = MAX(here, least);
        }
    free(all.items);
    return least;
}

/* Recurses once for each parcel. */
static bool pack_exactly(struct packer *packer, struct passes *passes, size_t parcel)
{
    if (parcel == packer->parcel_count)
        return true;
    for (struct event_set *set = passes->sets; set < passes->sets + passes->count && packer->steps_left; set++) {
        const size_t before = set->count;

        packer->steps_left--;
        if (try_adding(packer, set, packer->parcels[parcel].events)) {
            if (pack_exactly(packer, passes, parcel + 1))
                return true;
            if (set->count == before) /* it cost nothing here, so no other place is better */
                return false;
            set->count = before;
        }
        if (before == 0) /* empty passes are all alike */
            break;
    }
    return false;
}

static void pack(struct packer *packer, struct passes *passes)
{
    pack_first_fit(packer, passes);
    for (const size_t least = least_passes(packer); passes->count > least;) {
        struct passes fewer = { xcalloc(passes->count - 1, sizeof *fewer.sets), passes->count - 1 };

        if (!pack_exactly(packer, &fewer, 0)) {
            passes_free(&fewer);
            return;
        }
        while (fewer.sets[fewer.count - 1].count == 0)
            free(fewer.sets[--fewer.count].items);
        passes_free(passes);
        *passes = fewer;
    }
}

static int by_index(const void *left, const void *right)
{
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;

    return ORDER(a, b);
}

/* Fillers are optional, so they never borrow a busy counter. */
static void finish_pass(const struct packer *packer, struct event_set *set, const struct event_set *fillers)
{
    struct schedule_request gentle = *packer->request;
    struct packer filling = *packer;

    gentle.force = false;
    filling.request = &gentle;
    for (size_t i = 0; fillers && i < fillers->count; i++)
        try_adding(&filling, set, (struct event_set){ &fillers->items[i], 1 });
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, by_index);
}

static struct packer packer_new(const struct schedule_request *request)
{
    const struct event_list *events = request->events;
    const struct packer packer = { .request = request,
                                   .demands = xcalloc(events->count, sizeof *packer.demands),
                                   .pools = xcalloc(request->machine->pmu_count, sizeof *packer.pools),
                                   .scratch = xcalloc(events->count, sizeof *packer.scratch),
                                   .steps_left = SEARCH_STEPS };

    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        struct counter_pools *pools = &packer.pools[event->pmu - request->machine->pmus];

        if (!schedule_request_counts(request, i) || event->pmu->unit->free_counter_count)
            continue;
        packer.demands[i] = demand_of(event);
        if (!pools->count) {
            *pools = pools_of(request, event->pmu);
            pools_keep_distinct(pools, events);
        }
    }
    return packer;
}

static void packer_free(struct packer *packer)
{
    for (size_t i = 0; i < packer->parcel_count; i++)
        free(packer->parcels[i].events.items);
    for (size_t i = 0; i < packer->request->machine->pmu_count; i++)
        pools_free(&packer->pools[i]);
    free(packer->parcels);
    free(packer->scratch);
    free(packer->pools);
    free(packer->demands);
}

bool schedule_passes(const struct schedule_request *request, const struct event_set *together, size_t together_count,
                     const struct event_set *fillers, struct passes *passes, struct error *err)
{
    struct packer packer = packer_new(request);
    bool ok = make_parcels(&packer, together, together_count, fillers, err);

    *passes = (struct passes){ 0 };
    if (ok)
        pack(&packer, passes);
    for (size_t i = 0; ok && i < passes->count; i++) {
        struct schedule trial;

        finish_pass(&packer, &passes->sets[i], fillers);
        /* An event that is faulty in itself must be refused now, not when its pass comes. */
        ok = schedule_events(request, &passes->sets[i], &trial, err) == SCHEDULE_DONE;
        schedule_free(&trial);
    }
    if (!ok)
        passes_free(passes);
    packer_free(&packer);
    return ok;
}

void passes_free(struct passes *passes)
{
    for (size_t i = 0; i < passes->count; i++)
        free(passes->sets[i].items);
    free(passes->sets);
    *passes = (struct passes){ 0 };
}
