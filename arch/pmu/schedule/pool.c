#include "arch/pmu/schedule/pool.h"

#include "arch/pmu/codec.h"
#include "base/memory.h"

#include <stdlib.h>

/* The event codes 0x00 and 0xff of a fixed counter are only names: in a general counter they would count nothing. */
static bool is_only_a_name(const struct fixed_counter *fixed)
{
    const uint64_t code = bits_of(fixed->select, 7, 0);

    return code == 0 || code == 0xff;
}

static uint64_t counters_for(const struct unit *unit, uint64_t control, uint64_t constrained)
{
    const int named = unit_fixed_index(unit, control);
    uint64_t counters = constrained;

    if (named >= 0)
        counters = FIXED_COUNTER(named) | (is_only_a_name(&unit->fixed[named]) ? 0 : constrained);
    counters &= GENERAL_COUNTERS | low_bits((unsigned)unit->fixed_count) << FIRST_FIXED_COUNTER;
    for (unsigned i = 0; i < unit->fixed_count; i++)
        if (counters & FIXED_COUNTER(i) && !fixed_can_count(unit, i, control))
            counters &= ~FIXED_COUNTER(i);
    return counters;
}

struct demand demand_of(const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const int share = unit_share_index(unit, event->encoding.control);
    struct demand demand = { .event = event, .encoding = event->encoding, .shares = share >= 0 };

    if (demand.shares) {
        demand.encoding.control ^= unit->shares.first_select + ((uint64_t)share << 8);
        demand.encoding.control |= unit->fixed[unit->shares.fixed_index].select;
    }
    const struct constraint constraint = unit_constraint(unit, demand.encoding.control);

    demand.counters = counters_for(unit, demand.encoding.control, constraint.counters);
    demand.counters &= demand.shares ? FIXED_COUNTER(unit->shares.fixed_index) : event->counters;
    demand.wished = event->named_counter || event->canonical ? event->named_counter : unit->ablest_counters;
    demand.flags = constraint.flags;
    demand.second = unit_second_register(unit, demand.encoding.control);
    demand.filter_mask = demand.counters & GENERAL_COUNTERS ? unit_filter_mask(unit, demand.encoding) : 0;
    return demand;
}

bool event_is_countable(const struct event *event)
{
    return !event->lacking && !error_is_set(&event->pmu->unavailable);
}

bool event_names_instance(const struct event *event, const struct instance *instance)
{
    return event->box == ALL_BOXES || (uint32_t)event->box == instance->box;
}

bool pool_takes(const struct counter_pool *pool, const struct demand *demand)
{
    return event_names_instance(demand->event, pool->threads[0].instance) &&
           (pool->counts_node || !(demand->flags & CONSTRAINT_NODE_WIDE));
}

/* ---- Rivals */

static uint64_t found_control(const struct instance *instance, unsigned counter)
{
    return counter < ARRAY_SIZE(instance->found_controls) && instance->busy & BIT(counter)
               ? instance->found_controls[counter]
               : 0;
}

static uint64_t with_merged_half(const struct unit *unit, const struct instance *instance, unsigned counter)
{
    return BIT(counter) | (control_merges(unit, found_control(instance, counter | 1)) ? BIT(counter ^ 1) : 0);
}

static struct foreign_counter foreign_counter_at(const struct pmu *pmu, struct hw_thread at, unsigned thread,
                                                 unsigned counter)
{
    const struct unit *unit = pmu->unit;
    struct foreign_counter foreign = { .holder = { pmu, at.instance, at.cpu, (uint8_t)counter },
                                       .thread = thread,
                                       .counters = with_merged_half(unit, at.instance, counter) };

    if (counter >= FIRST_FIXED_COUNTER)
        return foreign;
    const uint64_t control = found_control(at.instance, counter);
    const struct second_register *second = unit_second_register(unit, control);

    foreign.flags = unit_constraint(unit, control).flags;
    foreign.second_address = second ? second->slots[second_register_slot(second, control)].address : 0;
    foreign.filter_mask = unit_filter_mask(unit, (struct encoding){ .control = control });
    foreign.filter =
        (bits_of(at.instance->found_extra[0], 31, 0) | at.instance->found_extra[1] << 32) & foreign.filter_mask;
    return foreign;
}

static void add_foreign_counters(struct counter_pool *pool, struct hw_thread at, unsigned thread)
{
    pool->unreadable |= at.instance->unreadable;
    pool->extras_in_doubt |= at.instance->extras_in_doubt;
    for (uint64_t busy = at.instance->busy; busy; busy &= busy - 1) {
        const struct foreign_counter foreign = foreign_counter_at(pool->pmu, at, thread, lowest_bit(busy));

        if (thread != ANOTHER_CORE || foreign.flags & CONSTRAINT_NODE_WIDE)
            *ARRAY_APPEND(pool->foreign_counters, pool->foreign_count) = foreign;
    }
}

/* ---- Neighbours. They matter only on old machines, which are small, so they are simply searched for. */

/* Both instances must be of a unit that each CPU has for itself. */
static bool are_neighbours(const struct machine *machine, const struct instance *a, const struct instance *b,
                           enum scope scope)
{
    const struct cpu *first = machine_cpu(machine, a->domain);
    const struct cpu *second = machine_cpu(machine, b->domain);

    return a != b && first && second && cpu_domain(first, scope) == cpu_domain(second, scope);
}

/* False if this thread is already part of its sibling's pool. */
static bool thread_sibling(struct counter_pool *pool, const struct schedule_request *request)
{
    const struct instance *own = pool->threads[0].instance;

    for (size_t i = 0; i < pool->pmu->instance_count; i++) {
        const struct instance *other = &pool->pmu->instances[i];

        if (!are_neighbours(request->machine, own, other, SCOPE_CORE))
            continue;
        pool->threads[pool->thread_count++] = (struct hw_thread){ other, other->domain };
        pool->counting_threads += cpuset_has(request->cpus, other->domain);
        return pool->counting_threads == 1 || own < other;
    }
    return true;
}

/* The node is counted from whichever of the chosen cores has the fewest busy counters. */
static void meet_node(struct counter_pool *pool, const struct schedule_request *request)
{
    const struct instance *own = pool->threads[0].instance;

    for (size_t i = 0; i < pool->pmu->instance_count; i++) {
        const struct instance *other = &pool->pmu->instances[i];

        if (!are_neighbours(request->machine, own, other, SCOPE_NODE))
            continue;
        add_foreign_counters(pool, (struct hw_thread){ other, other->domain }, ANOTHER_CORE);
        if (cpuset_has(request->cpus, other->domain) &&
            bit_count(other->busy) < bit_count(own->busy) + (other->domain < own->domain))
            pool->counts_node = false;
    }
}

struct counter_pools pools_of(const struct schedule_request *request, const struct pmu *pmu)
{
    const enum scope sharing = pmu->unit->scope == SCOPE_CPU ? unit_sharing_scope(pmu->unit) : SCOPE_CPU;
    const bool by_core = sharing == SCOPE_CORE && request->machine->threads_per_core > 1;
    struct counter_pools pools = { 0 };

    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct instance *instance = &pmu->instances[i];
        const struct cpu *cpu = instance_cpu(request->machine, pmu, instance, request->cpus);

        if (!cpu || instance->absent)
            continue;
        struct counter_pool pool = { .pmu = pmu,
                                     .threads = { { instance, cpu->id } },
                                     .thread_count = 1,
                                     .counting_threads = 1,
                                     .counts_node = true };

        /* Where an erratum requires a flush, Linux's flush overwrites every general counter, and ours needs all
         * four. */
        pool.fixed_first = instance->general_in_doubt || pmu->unit->flush_controls[0];
        if (by_core && !thread_sibling(&pool, request))
            continue;
        for (unsigned thread = 0; thread < pool.thread_count; thread++)
            add_foreign_counters(&pool, pool.threads[thread], thread);
        if (sharing == SCOPE_NODE)
            meet_node(&pool, request);
        *ARRAY_APPEND(pools.items, pools.count) = pool;
    }
    return pools;
}

static bool foreign_counters_alike(const struct foreign_counter *a, const struct foreign_counter *b)
{
    return a->thread == b->thread && a->counters == b->counters && a->flags == b->flags &&
           a->second_address == b->second_address && a->filter_mask == b->filter_mask && a->filter == b->filter;
}

static bool pools_alike(const struct counter_pool *a, const struct counter_pool *b, bool boxes_differ)
{
    if (a->thread_count != b->thread_count || a->counting_threads != b->counting_threads ||
        a->counts_node != b->counts_node || a->unreadable != b->unreadable ||
        a->extras_in_doubt != b->extras_in_doubt || a->foreign_count != b->foreign_count ||
        (boxes_differ && a->threads[0].instance->box != b->threads[0].instance->box))
        return false;
    for (unsigned thread = 0; thread < a->thread_count; thread++)
        if (a->threads[thread].instance->counters != b->threads[thread].instance->counters)
            return false;
    for (size_t i = 0; i < a->foreign_count; i++)
        if (!foreign_counters_alike(&a->foreign_counters[i], &b->foreign_counters[i]))
            return false;
    return true;
}

void pools_keep_distinct(struct counter_pools *pools, const struct event_list *events)
{
    bool boxes_differ = false;
    size_t kept = 0;

    for (size_t i = 0; pools->count && i < events->count; i++)
        boxes_differ =
            boxes_differ || (events->items[i].pmu == pools->items[0].pmu && events->items[i].box != ALL_BOXES);
    for (size_t i = 0; i < pools->count; i++) {
        size_t twin = 0;

        while (twin < kept && !pools_alike(&pools->items[twin], &pools->items[i], boxes_differ))
            twin++;
        if (twin == kept)
            pools->items[kept++] = pools->items[i];
        else
            free(pools->items[i].foreign_counters);
    }
    pools->count = kept;
}

void pools_free(struct counter_pools *pools)
{
    for (size_t i = 0; i < pools->count; i++)
        free(pools->items[i].foreign_counters);
    free(pools->items);
    *pools = (struct counter_pools){ 0 };
}
