#include "arch/pmu/schedule/fit.h"

#include "arch/pmu/codec.h"
#include "base/memory.h"

#include <string.h>

uint64_t fit_candidates(const struct counter_pool *pool, const struct demand *demand)
{
    uint64_t present = UINT64_MAX;

    for (unsigned thread = 0; thread < pool->counting_threads; thread++)
        present &= pool->threads[thread].instance->counters & ~pool->unreadable;
    if (pool->extras_in_doubt && (demand->second || demand->filter_mask))
        return 0;
    if (demand->shares && !(present & BIT(SHARES_COUNTER)))
        return 0;
    return demand->counters & present & (demand->flags & CONSTRAINT_MERGED ? present >> 1 : UINT64_MAX);
}

/* ---- Lots */

/* Two demands with one encoding share a counter if the counters that one allows are all allowed by the other. */
static bool add_to_assignments(struct fit *fit, const struct counter_pool *pool, const struct demand *demand)
{
    const uint64_t candidates = fit_candidates(pool, demand);

    for (size_t i = 0; i < fit->count; i++) {
        struct demand *joint = &fit->assignments[i].demand;
        const uint64_t common = joint->counters & candidates;

        if (encoding_equal(joint->encoding, demand->encoding) && (common == candidates || common == joint->counters)) {
            joint->counters = common;
            joint->shares = joint->shares || demand->shares;
            joint->wished = joint->wished ? joint->wished : demand->wished;
            return true;
        }
    }
    if (fit->count == MAX_ASSIGNMENTS)
        return false;
    fit->assignments[fit->count] = (struct assignment){ .demand = *demand, .encoding = demand->encoding };
    fit->assignments[fit->count++].demand.counters = candidates;
    return true;
}

const struct assignment *fit_assignment_of(const struct fit *fit, const struct counter_pool *pool,
                                           const struct demand *demand)
{
    const uint64_t candidates = fit_candidates(pool, demand);
    const struct assignment *assignment = fit->assignments;

    while (!encoding_equal(assignment->demand.encoding, demand->encoding) || assignment->demand.counters & ~candidates)
        assignment++;
    return assignment;
}

static bool filters_agree(const struct fit *fit)
{
    uint64_t mask = 0;
    uint64_t value = 0;

    for (size_t i = 0; i < fit->count; i++) {
        const struct demand *demand = &fit->assignments[i].demand;

        if ((value ^ demand->encoding.extra) & mask & demand->filter_mask)
            return false;
        mask |= demand->filter_mask;
        value |= demand->encoding.extra & demand->filter_mask;
    }
    return true;
}

/* ---- Second registers */

static bool holds_second(const struct foreign_counter *foreign, unsigned thread, const struct second_register *second,
                         uint32_t address)
{
    return foreign->second_address == address &&
           (foreign->thread == thread || (foreign->thread != ANOTHER_CORE && second->shared_by_threads));
}

/* From worst to best. */
enum slot_state {
    SLOT_UNUSABLE,
    SLOT_OF_A_RIVAL,
    SLOT_FREE,
    SLOT_HAS_OUR_VALUE
};

static enum slot_state slot_state(const struct fit *fit, const struct counter_pool *pool,
                                  const struct assignment *assignment, unsigned slot)
{
    const uint32_t address = assignment->demand.second->slots[slot].address;

    if (!address)
        return SLOT_UNUSABLE;
    for (const struct assignment *earlier = fit->assignments; earlier < assignment; earlier++)
        if (earlier->second_address == address)
            return earlier->encoding.extra == assignment->encoding.extra ? SLOT_HAS_OUR_VALUE : SLOT_UNUSABLE;
    for (size_t i = 0; i < pool->foreign_count; i++)
        for (unsigned thread = 0; thread < pool->counting_threads; thread++)
            if (holds_second(&pool->foreign_counters[i], thread, assignment->demand.second, address))
                return SLOT_OF_A_RIVAL;
    return SLOT_FREE;
}

static bool assign_second_registers(struct fit *fit, const struct counter_pool *pool)
{
    ARRAY_FOR_EACH (struct assignment, assignment, fit->assignments, fit->count) {
        const struct second_register *second = assignment->demand.second;

        if (!second)
            continue;
        unsigned slot = second_register_slot(second, assignment->encoding.control);

        if (slot_state(fit, pool, assignment, slot ^ 1) > slot_state(fit, pool, assignment, slot))
            slot ^= 1;
        if (slot_state(fit, pool, assignment, slot) == SLOT_UNUSABLE)
            return false;
        assignment->second_address = second->slots[slot].address;
        assignment->encoding.control = (assignment->encoding.control & ~second->mask) | second->slots[slot].select;
    }
    return true;
}

/* ---- Counters */

/* The counters on which this assignment, on this hardware thread, would conflict with the busy counter. */
static uint64_t clashes(const struct foreign_counter *foreign, unsigned thread, const struct assignment *assignment)
{
    const struct demand *demand = &assignment->demand;

    if (demand->second && holds_second(foreign, thread, demand->second, assignment->second_address))
        return UINT64_MAX;
    if (foreign->thread == ANOTHER_CORE)
        return demand->flags & CONSTRAINT_NODE_WIDE ? foreign->counters : 0;
    if (foreign->thread != thread)
        return (demand->flags | foreign->flags) & CONSTRAINT_CORRUPTS_SIBLING ? foreign->counters & GENERAL_COUNTERS
                                                                              : 0;
    if ((foreign->filter ^ demand->encoding.extra) & foreign->filter_mask & demand->filter_mask ||
        (demand->shares && foreign->counters & BIT(SHARES_COUNTER)))
        return UINT64_MAX;
    return foreign->counters | (demand->flags & CONSTRAINT_MERGED ? foreign->counters >> 1 : 0);
}

bool fit_displaces(const struct fit *fit, const struct counter_pool *pool, const struct foreign_counter *foreign)
{
    for (size_t i = 0; i < fit->count; i++)
        for (unsigned thread = 0; thread < pool->counting_threads; thread++)
            if (clashes(foreign, thread, &fit->assignments[i]) & BIT(fit->assignments[i].counters[thread]))
                return true;
    return false;
}

/*
 * A wide assignment takes two counters: a merged pair, or the same counter on both threads. There are few of these,
 * so every placement is tried. The others are then placed by bipartite matching on each thread.
 */
struct search {
    const struct counter_pool *pool;
    struct fit *fit;
    bool force;
    uint64_t unheld[MAX_ASSIGNMENTS][MAX_POOL_THREADS];
    size_t fewest_displaced; /* SIZE_MAX until something fits */
    uint8_t best[MAX_ASSIGNMENTS][MAX_POOL_THREADS];
};

struct taken {
    uint64_t on[MAX_POOL_THREADS];
};

static bool is_wide(const struct search *search, size_t assignment)
{
    const unsigned flags = search->fit->assignments[assignment].demand.flags;

    return flags & CONSTRAINT_MERGED || (flags & CONSTRAINT_CORRUPTS_SIBLING && search->pool->counting_threads > 1);
}

/*
 * Linux does not know which counters we hold. It hands out a fixed counter if it can, else the lowest general one
 * (arch/x86/events/core.c, and amd/uncore.c), so we go the other way. A fixed counter is the worst of all: Linux
 * rewrites the control that they share whenever it starts or stops any one of them.
 */
static unsigned preferred(const struct counter_pool *pool, uint64_t counters)
{
    if (counters & ~pool->threads[0].instance->costly)
        counters &= ~pool->threads[0].instance->costly;
    const uint64_t general = counters & GENERAL_COUNTERS, fixed = counters & ~GENERAL_COUNTERS;

    return fixed && (!general || pool->fixed_first) ? lowest_bit(fixed) : highest_bit(general);
}

struct matching {
    uint64_t allowed[MAX_ASSIGNMENTS];
    uint64_t unplaced; /* assignments */
    uint64_t used, visited;
    uint8_t assignment_on[64];
};

/* Finds an augmenting path: moves other assignments until one of them can take the counter `spare`. */
static bool augment(struct matching *matching, size_t assignment, unsigned spare)
{
    if (matching->allowed[assignment] & BIT(spare)) {
        matching->assignment_on[spare] = (uint8_t)assignment;
        return true;
    }
    for (uint64_t rest; (rest = matching->allowed[assignment] & matching->used & ~matching->visited);) {
        const unsigned counter = highest_bit(rest);

        matching->visited |= BIT(counter);
        if (augment(matching, matching->assignment_on[counter], spare)) {
            matching->assignment_on[counter] = (uint8_t)assignment;
            return true;
        }
    }
    return false;
}

static void offer(struct matching *matching, unsigned spare)
{
    matching->visited = 0;
    for (uint64_t rest = matching->unplaced; rest; rest &= rest - 1)
        if (augment(matching, lowest_bit(rest), spare)) {
            matching->unplaced &= ~BIT(lowest_bit(rest));
            matching->used |= BIT(spare);
            return;
        }
}

/* Each round allows more counters. A counter that is in use stays in use, and each assignment that is left for the
 * last round borrows just one busy counter. */
enum round {
    WISHED_COUNTERS,
    FREE_COUNTERS,
    BUSY_COUNTERS
};

static uint64_t allowed_in(const struct search *search, size_t assignment, unsigned thread, enum round round)
{
    const struct demand *demand = &search->fit->assignments[assignment].demand;
    const uint64_t unheld = search->unheld[assignment][thread];

    if (round == BUSY_COUNTERS)
        return demand->counters;
    return round == WISHED_COUNTERS && unheld & demand->wished ? unheld & demand->wished : unheld;
}

/* Counters are offered one at a time in order of preference, so that a worse one is used only if it must be. */
static void match(struct matching *matching, const struct counter_pool *pool, uint64_t counters)
{
    for (uint64_t rest = counters & ~matching->used; rest && matching->unplaced; rest &= ~BIT(preferred(pool, rest)))
        offer(matching, preferred(pool, rest));
}

static bool place_narrow(struct search *search, unsigned thread, uint64_t taken)
{
    const enum round last = search->force ? BUSY_COUNTERS : FREE_COUNTERS;
    struct fit *fit = search->fit;
    struct matching matching = { 0 };
    uint64_t wished = 0;

    for (size_t i = 0; i < fit->count; i++) {
        matching.unplaced |= is_wide(search, i) ? 0 : BIT(i);
        wished |= fit->assignments[i].demand.wished;
    }
    for (enum round round = wished ? WISHED_COUNTERS : FREE_COUNTERS; matching.unplaced && round <= last; round++) {
        uint64_t wanted = 0;

        for (size_t i = 0; i < fit->count; i++) {
            matching.allowed[i] = allowed_in(search, i, thread, round) & ~taken;
            wanted |= matching.allowed[i];
        }
        if (round == WISHED_COUNTERS) /* a named counter is not taken at the cost of a safeguard */
            wanted &= ~search->pool->threads[thread].instance->costly;
        match(&matching, search->pool, wanted);
    }
    for (uint64_t used = matching.used; used; used &= used - 1)
        fit->assignments[matching.assignment_on[lowest_bit(used)]].counters[thread] = (uint8_t)lowest_bit(used);
    return !matching.unplaced;
}

static void complete(struct search *search, struct taken taken)
{
    const struct counter_pool *pool = search->pool;
    size_t displaced = 0;

    for (unsigned thread = 0; thread < pool->counting_threads; thread++)
        if (!place_narrow(search, thread, taken.on[thread]))
            return;
    for (size_t i = 0; search->force && i < pool->foreign_count; i++)
        displaced += fit_displaces(search->fit, pool, &pool->foreign_counters[i]);
    if (displaced >= search->fewest_displaced)
        return;
    search->fewest_displaced = displaced;
    for (size_t i = 0; i < search->fit->count; i++)
        memcpy(search->best[i], search->fit->assignments[i].counters, sizeof search->best[i]);
}

static void place_wide(struct search *search, size_t index, unsigned thread, struct taken taken)
{
    while (index < search->fit->count && !is_wide(search, index))
        index++;
    if (index == search->fit->count) {
        complete(search, taken);
        return;
    }
    struct assignment *assignment = &search->fit->assignments[index];
    const bool last_thread = thread + 1 == search->pool->counting_threads;
    uint64_t rest = search->force ? assignment->demand.counters : search->unheld[index][thread];

    while (rest && search->fewest_displaced) {
        const uint64_t counter =
            BIT(preferred(search->pool, rest & assignment->demand.wished ? rest & assignment->demand.wished : rest));
        const uint64_t here = assignment->demand.flags & CONSTRAINT_MERGED ? counter | counter << 1 : counter;
        const uint64_t beside = assignment->demand.flags & CONSTRAINT_CORRUPTS_SIBLING ? counter : 0;
        struct taken more = taken;

        rest &= ~counter;
        if (taken.on[thread] & here || taken.on[thread ^ 1] & beside)
            continue;
        more.on[thread] |= here;
        more.on[thread ^ 1] |= beside;
        assignment->counters[thread] = (uint8_t)lowest_bit(counter);
        place_wide(search, last_thread ? index + 1 : index, last_thread ? 0 : thread + 1, more);
    }
}

static bool assign_counters(struct fit *fit, const struct counter_pool *pool, bool force)
{
    struct search search = { .pool = pool, .fit = fit, .force = force, .fewest_displaced = SIZE_MAX };

    for (size_t i = 0; i < fit->count; i++)
        for (unsigned thread = 0; thread < pool->counting_threads; thread++) {
            search.unheld[i][thread] = fit->assignments[i].demand.counters;
            for (size_t foreign = 0; foreign < pool->foreign_count; foreign++)
                search.unheld[i][thread] &= ~clashes(&pool->foreign_counters[foreign], thread, &fit->assignments[i]);
        }
    place_wide(&search, 0, 0, (struct taken){ 0 });
    for (size_t i = 0; i < fit->count; i++)
        memcpy(fit->assignments[i].counters, search.best[i], sizeof search.best[i]);
    return search.fewest_displaced != SIZE_MAX;
}

enum fit_outcome fit_demands(struct fit *fit, const struct counter_pool *pool, const struct demand *demands,
                             size_t count, bool force)
{
    fit->count = 0;
    for (size_t i = 0; i < count; i++)
        if (pool_takes(pool, &demands[i]) && !add_to_assignments(fit, pool, &demands[i]))
            return FIT_NO_COUNTER;
    if (!filters_agree(fit))
        return FIT_FILTERS_DIFFER;
    if (!assign_second_registers(fit, pool))
        return FIT_NO_SECOND_REGISTER;
    return assign_counters(fit, pool, force) ? FIT_DONE : FIT_NO_COUNTER;
}
