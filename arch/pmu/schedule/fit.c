#include "arch/pmu/schedule/fit.h"

#include "arch/pmu/codec.h"

#include <string.h>

uint64_t fit_candidates(const struct site *site, const struct demand *demand)
{
    uint64_t present = UINT64_MAX;

    for (unsigned seat = 0; seat < site->counting_seats; seat++)
        present &= site->seats[seat].instance->counters & ~site->unreadable;
    if (site->extras_in_doubt && (demand->second || demand->filter_mask))
        return 0;
    if (demand->shares && !(present & BIT(SHARES_COUNTER)))
        return 0;
    return demand->counters & present & (demand->flags & CONSTRAINT_MERGED ? present >> 1 : UINT64_MAX);
}

/* ---- Lots */

/* Two demands with one encoding share a counter if the counters that one allows are all allowed by the other. */
static bool add_to_lots(struct fit *fit, const struct site *site, const struct demand *demand)
{
    const uint64_t candidates = fit_candidates(site, demand);

    for (size_t i = 0; i < fit->count; i++) {
        struct demand *joint = &fit->lots[i].demand;
        const uint64_t common = joint->counters & candidates;

        if (encoding_equal(joint->encoding, demand->encoding) && (common == candidates || common == joint->counters)) {
            joint->counters = common;
            joint->shares = joint->shares || demand->shares;
            joint->wished = joint->wished ? joint->wished : demand->wished;
            return true;
        }
    }
    if (fit->count == MAX_LOTS)
        return false;
    fit->lots[fit->count] = (struct lot){ .demand = *demand, .encoding = demand->encoding };
    fit->lots[fit->count++].demand.counters = candidates;
    return true;
}

const struct lot *fit_lot_of(const struct fit *fit, const struct site *site, const struct demand *demand)
{
    const uint64_t candidates = fit_candidates(site, demand);
    const struct lot *lot = fit->lots;

    while (!encoding_equal(lot->demand.encoding, demand->encoding) || lot->demand.counters & ~candidates)
        lot++;
    return lot;
}

static bool filters_agree(const struct fit *fit)
{
    uint64_t mask = 0;
    uint64_t value = 0;

    for (size_t i = 0; i < fit->count; i++) {
        const struct demand *demand = &fit->lots[i].demand;

        if ((value ^ demand->encoding.extra) & mask & demand->filter_mask)
            return false;
        mask |= demand->filter_mask;
        value |= demand->encoding.extra & demand->filter_mask;
    }
    return true;
}

/* ---- Second registers */

static bool holds_second(const struct rival *rival, unsigned seat, const struct second_register *second,
                         uint32_t address)
{
    return rival->second_address == address &&
           (rival->seat == seat || (rival->seat != ANOTHER_CORE && second->shared_by_threads));
}

/* From worst to best. */
enum slot_state {
    SLOT_UNUSABLE,
    SLOT_OF_A_RIVAL,
    SLOT_FREE,
    SLOT_HAS_OUR_VALUE
};

static enum slot_state slot_state(const struct fit *fit, const struct site *site, const struct lot *lot, unsigned slot)
{
    const uint32_t address = lot->demand.second->slots[slot].address;

    if (!address)
        return SLOT_UNUSABLE;
    for (const struct lot *earlier = fit->lots; earlier < lot; earlier++)
        if (earlier->second_address == address)
            return earlier->encoding.extra == lot->encoding.extra ? SLOT_HAS_OUR_VALUE : SLOT_UNUSABLE;
    for (size_t i = 0; i < site->rival_count; i++)
        for (unsigned seat = 0; seat < site->counting_seats; seat++)
            if (holds_second(&site->rivals[i], seat, lot->demand.second, address))
                return SLOT_OF_A_RIVAL;
    return SLOT_FREE;
}

static bool assign_second_registers(struct fit *fit, const struct site *site)
{
    for (struct lot *lot = fit->lots; lot < fit->lots + fit->count; lot++) {
        const struct second_register *second = lot->demand.second;

        if (!second)
            continue;
        unsigned slot = second_register_slot(second, lot->encoding.control);

        if (slot_state(fit, site, lot, slot ^ 1) > slot_state(fit, site, lot, slot))
            slot ^= 1;
        if (slot_state(fit, site, lot, slot) == SLOT_UNUSABLE)
            return false;
        lot->second_address = second->slots[slot].address;
        lot->encoding.control = (lot->encoding.control & ~second->mask) | second->slots[slot].select;
    }
    return true;
}

/* ---- Counters */

/* The counters on which this assignment, on this hardware thread, would conflict with the busy counter. */
static uint64_t clashes(const struct rival *rival, unsigned seat, const struct lot *lot)
{
    const struct demand *demand = &lot->demand;

    if (demand->second && holds_second(rival, seat, demand->second, lot->second_address))
        return UINT64_MAX;
    if (rival->seat == ANOTHER_CORE)
        return demand->flags & CONSTRAINT_NODE_WIDE ? rival->counters : 0;
    if (rival->seat != seat)
        return (demand->flags | rival->flags) & CONSTRAINT_CORRUPTS_SIBLING ? rival->counters & GENERAL_COUNTERS : 0;
    if ((rival->filter ^ demand->encoding.extra) & rival->filter_mask & demand->filter_mask ||
        (demand->shares && rival->counters & BIT(SHARES_COUNTER)))
        return UINT64_MAX;
    return rival->counters | (demand->flags & CONSTRAINT_MERGED ? rival->counters >> 1 : 0);
}

bool fit_displaces(const struct fit *fit, const struct site *site, const struct rival *rival)
{
    for (size_t i = 0; i < fit->count; i++)
        for (unsigned seat = 0; seat < site->counting_seats; seat++)
            if (clashes(rival, seat, &fit->lots[i]) & BIT(fit->lots[i].counters[seat]))
                return true;
    return false;
}

/*
 * A wide assignment takes two counters: a merged pair, or the same counter on both threads. There are few of these,
 * so every placement is tried. The others are then placed by bipartite matching on each thread.
 */
struct search {
    const struct site *site;
    struct fit *fit;
    bool force;
    uint64_t unheld[MAX_LOTS][MAX_SEATS];
    size_t fewest_displaced; /* SIZE_MAX until something fits */
    uint8_t best[MAX_LOTS][MAX_SEATS];
};

struct taken {
    uint64_t on[MAX_SEATS];
};

static bool is_wide(const struct search *search, size_t lot)
{
    const unsigned flags = search->fit->lots[lot].demand.flags;

    return flags & CONSTRAINT_MERGED || (flags & CONSTRAINT_CORRUPTS_SIBLING && search->site->counting_seats > 1);
}

/*
 * Linux does not know which counters we hold. It hands out a fixed counter if it can, else the lowest general one
 * (arch/x86/events/core.c, and amd/uncore.c), so we go the other way. A fixed counter is the worst of all: Linux
 * rewrites the control that they share whenever it starts or stops any one of them.
 */
static unsigned preferred(const struct site *site, uint64_t counters)
{
    if (counters & ~site->seats[0].instance->costly)
        counters &= ~site->seats[0].instance->costly;
    const uint64_t general = counters & GENERAL_COUNTERS, fixed = counters & ~GENERAL_COUNTERS;

    return fixed && (!general || site->fixed_first) ? lowest_bit(fixed) : highest_bit(general);
}

struct matching {
    uint64_t allowed[MAX_LOTS];
    uint64_t unplaced; /* lots */
    uint64_t used, visited;
    uint8_t lot_on[64];
};

/* Finds an augmenting path: moves other assignments until one of them can take the counter `spare`. */
static bool augment(struct matching *matching, size_t lot, unsigned spare)
{
    if (matching->allowed[lot] & BIT(spare)) {
        matching->lot_on[spare] = (uint8_t)lot;
        return true;
    }
    for (uint64_t rest; (rest = matching->allowed[lot] & matching->used & ~matching->visited);) {
        const unsigned counter = highest_bit(rest);

        matching->visited |= BIT(counter);
        if (augment(matching, matching->lot_on[counter], spare)) {
            matching->lot_on[counter] = (uint8_t)lot;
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

static uint64_t allowed_in(const struct search *search, size_t lot, unsigned seat, enum round round)
{
    const struct demand *demand = &search->fit->lots[lot].demand;
    const uint64_t unheld = search->unheld[lot][seat];

    if (round == BUSY_COUNTERS)
        return demand->counters;
    return round == WISHED_COUNTERS && unheld & demand->wished ? unheld & demand->wished : unheld;
}

/* Counters are offered one at a time in order of preference, so that a worse one is used only if it must be. */
static void match(struct matching *matching, const struct site *site, uint64_t counters)
{
    for (uint64_t rest = counters & ~matching->used; rest && matching->unplaced; rest &= ~BIT(preferred(site, rest)))
        offer(matching, preferred(site, rest));
}

static bool place_narrow(struct search *search, unsigned seat, uint64_t taken)
{
    const enum round last = search->force ? BUSY_COUNTERS : FREE_COUNTERS;
    struct fit *fit = search->fit;
    struct matching matching = { 0 };
    uint64_t wished = 0;

    for (size_t i = 0; i < fit->count; i++) {
        matching.unplaced |= is_wide(search, i) ? 0 : BIT(i);
        wished |= fit->lots[i].demand.wished;
    }
    for (enum round round = wished ? WISHED_COUNTERS : FREE_COUNTERS; matching.unplaced && round <= last; round++) {
        uint64_t wanted = 0;

        for (size_t i = 0; i < fit->count; i++) {
            matching.allowed[i] = allowed_in(search, i, seat, round) & ~taken;
            wanted |= matching.allowed[i];
        }
        if (round == WISHED_COUNTERS) /* a named counter is not taken at the cost of a safeguard */
            wanted &= ~search->site->seats[seat].instance->costly;
        match(&matching, search->site, wanted);
    }
    for (uint64_t used = matching.used; used; used &= used - 1)
        fit->lots[matching.lot_on[lowest_bit(used)]].counters[seat] = (uint8_t)lowest_bit(used);
    return !matching.unplaced;
}

static void complete(struct search *search, struct taken taken)
{
    const struct site *site = search->site;
    size_t displaced = 0;

    for (unsigned seat = 0; seat < site->counting_seats; seat++)
        if (!place_narrow(search, seat, taken.on[seat]))
            return;
    for (size_t i = 0; search->force && i < site->rival_count; i++)
        displaced += fit_displaces(search->fit, site, &site->rivals[i]);
    if (displaced >= search->fewest_displaced)
        return;
    search->fewest_displaced = displaced;
    for (size_t i = 0; i < search->fit->count; i++)
        memcpy(search->best[i], search->fit->lots[i].counters, sizeof search->best[i]);
}

static void place_wide(struct search *search, size_t index, unsigned seat, struct taken taken)
{
    while (index < search->fit->count && !is_wide(search, index))
        index++;
    if (index == search->fit->count) {
        complete(search, taken);
        return;
    }
    struct lot *lot = &search->fit->lots[index];
    const bool last_seat = seat + 1 == search->site->counting_seats;
    uint64_t rest = search->force ? lot->demand.counters : search->unheld[index][seat];

    while (rest && search->fewest_displaced) {
        const uint64_t counter =
            BIT(preferred(search->site, rest & lot->demand.wished ? rest & lot->demand.wished : rest));
        const uint64_t here = lot->demand.flags & CONSTRAINT_MERGED ? counter | counter << 1 : counter;
        const uint64_t beside = lot->demand.flags & CONSTRAINT_CORRUPTS_SIBLING ? counter : 0;
        struct taken more = taken;

        rest &= ~counter;
        if (taken.on[seat] & here || taken.on[seat ^ 1] & beside)
            continue;
        more.on[seat] |= here;
        more.on[seat ^ 1] |= beside;
        lot->counters[seat] = (uint8_t)lowest_bit(counter);
        place_wide(search, last_seat ? index + 1 : index, last_seat ? 0 : seat + 1, more);
    }
}

static bool assign_counters(struct fit *fit, const struct site *site, bool force)
{
    struct search search = { .site = site, .fit = fit, .force = force, .fewest_displaced = SIZE_MAX };

    for (size_t i = 0; i < fit->count; i++)
        for (unsigned seat = 0; seat < site->counting_seats; seat++) {
            search.unheld[i][seat] = fit->lots[i].demand.counters;
            for (size_t rival = 0; rival < site->rival_count; rival++)
                search.unheld[i][seat] &= ~clashes(&site->rivals[rival], seat, &fit->lots[i]);
        }
    place_wide(&search, 0, 0, (struct taken){ 0 });
    for (size_t i = 0; i < fit->count; i++)
        memcpy(fit->lots[i].counters, search.best[i], sizeof search.best[i]);
    return search.fewest_displaced != SIZE_MAX;
}

enum fit_outcome fit_demands(struct fit *fit, const struct site *site, const struct demand *demands, size_t count,
                             bool force)
{
    fit->count = 0;
    for (size_t i = 0; i < count; i++)
        if (site_takes(site, &demands[i]) && !add_to_lots(fit, site, &demands[i]))
            return FIT_NO_COUNTER;
    if (!filters_agree(fit))
        return FIT_FILTERS_DIFFER;
    if (!assign_second_registers(fit, site))
        return FIT_NO_SECOND_REGISTER;
    return assign_counters(fit, site, force) ? FIT_DONE : FIT_NO_COUNTER;
}
