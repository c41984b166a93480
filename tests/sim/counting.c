#include "tests/sim/counting.h"

#include "base/bits.h"
#include "base/host.h"
#include "tests/sim/activity.h"

#include <string.h>

__extension__ typedef unsigned __int128 wide;

uint64_t counter_mask(const struct bank *bank, unsigned cell)
{
    return low_bits(bank->widths[cell] + bank->saturates);
}

bool counter_is_running(struct place place, unsigned cell)
{
    const struct bank *bank = place.bank;

    if (!bank->widths[cell] || place_is_dead(place) || (bank->scope == PER_CPU && !cpu_is_online(place.owner)))
        return false;
    return (cell >= FIRST_FREE_CELL && cell != CELL_IRPERF) || bank->enabled(place, cell);
}

static bool selection_of(struct place place, unsigned cell, struct selection *selection)
{
    if (!counter_is_running(place, cell))
        return false;
    *selection = (struct selection){ .user = true, .kernel = true };
    if (cell < FIRST_FREE_CELL)
        return place.bank->select(place, cell, selection);
    selection->event.free_cell = cell;
    return true;
}

static bool sees(const struct selection *selection, const struct happening *what)
{
    const struct event *set = &selection->event;
    const struct event *real = &what->event;

    if (set->free_cell || real->free_cell)
        return set->free_cell == real->free_cell;
    if (selection->closed_ports & BIT(what->port % 64))
        return false;
    for (unsigned q = 0; q < QUALIFIER_COUNT; q++)
        if ((what->given & BIT(q)) && set->qualifiers[q] != real->qualifiers[q])
            return false;
    return set->code == real->code && ((set->umask ^ real->umask) & ~what->ignored_umask) == 0 &&
           set->cmask == real->cmask && set->invert == real->invert && set->edge == real->edge &&
           set->equal == real->equal && (what->in_kernel ? selection->kernel : selection->user) &&
           (!selection->narrowed || (what->given & BIT(EXTRA)));
}

/* The boxes whose happenings a counter is wired to. */
static size_t sources_of(struct place place, const struct selection *selection, struct place sources[2])
{
    sources[0] = selection->node_wide ? place_near_cpu(bank_of_kind(KIND_NB), place.owner) : place;
    if (!selection->any_thread || cpu_sibling(place.owner) == place.owner)
        return 1;
    sources[1] = place_of_cpu(cpu_sibling(place.owner));
    return 2;
}

static void add(struct place place, unsigned cell, const struct selection *selection, wide amount)
{
    const struct bank *bank = place.bank;
    uint64_t *cells = place_cells(place);

    if (cell < CELL_FIXED)
        amount = amount * sim.options->miscount / 100;
    if (selection->unreliable)
        amount += amount / 2;
    const wide sum = cells[cell] + amount;
    const uint64_t wraps = (uint64_t)(sum >> bank->widths[cell]);

    cells[cell] = (wraps && bank->saturates ? UINT64_MAX : (uint64_t)sum) & counter_mask(bank, cell);
    if (wraps && cell < CELL_METRIC_SLOTS) {
        cells[CELL_STATUS] |= BIT(cell < CELL_FIXED ? cell : 32 + cell - CELL_FIXED);
        if (bank->carry)
            bank->carry(place, cell, wraps);
    }
}

static wide wide_times_by(uint64_t per_second, uint64_t time_ns)
{
    return (wide)per_second * time_ns / NS_PER_SECOND;
}

uint64_t times_by(uint64_t per_second, uint64_t time_ns)
{
    return (uint64_t)wide_times_by(per_second, time_ns);
}

static uint64_t rate_of(struct place place, const struct selection *selection)
{
    struct place sources[2];
    const size_t count = sources_of(place, selection, sources);
    uint64_t rate = activity_rate(sources[0], selection);

    for (size_t i = 0; i < count; i++)
        for (uint32_t at = place_state(sources[i])->first_flow; at; at = sim.state->flows[at].next)
            if (sees(selection, &sim.state->flows[at].what))
                rate += sim.state->flows[at].per_second;
    return rate;
}

static void settle_counter(struct place place, unsigned cell)
{
    uint64_t *settled_ns = &place_state(place)->settled_ns[cell];
    struct selection selection;

    if (*settled_ns >= sim.now_ns)
        return;
    if (selection_of(place, cell, &selection)) {
        /* Both ends are rounded from time zero, so the sum does not depend on how often anyone looks. */
        const uint64_t rate = rate_of(place, &selection);

        add(place, cell, &selection, wide_times_by(rate, sim.now_ns) - wide_times_by(rate, *settled_ns));
    }
    *settled_ns = sim.now_ns;
}

void settle(struct place place)
{
    place_cells(place);
    for (unsigned cell = 0; cell < COUNTING_CELLS; cell++)
        if (place.bank->widths[cell])
            settle_counter(place, cell);
}

void settle_for_reading(struct place place, unsigned cell)
{
    if (cell == CELL_STATUS || cell == CELL_METRICS) {
        settle(place);
    } else if (cell < COUNTING_CELLS) {
        place_cells(place);
        settle_counter(place, cell);
        if (place.bank->carry && cell < CELL_FIXED && cell % 2)
            settle_counter(place, cell - 1);
    }
}

void settle_all(void)
{
    for (struct place place = { 0 }; place_next(&place);)
        if (place_state(place)->awake || place_state(place)->first_flow)
            settle(place);
}

static void offer(struct place listener, struct place source, const struct happening *what, uint64_t times)
{
    struct selection selection;
    struct place sources[2];

    settle(listener);
    for (unsigned cell = 0; cell < COUNTING_CELLS; cell++) {
        if (!selection_of(listener, cell, &selection) || !sees(&selection, what))
            continue;
        for (size_t i = sources_of(listener, &selection, sources); i-- > 0;)
            if (place_state(sources[i]) == place_state(source))
                add(listener, cell, &selection, times);
    }
}

void inject(struct place source, const struct happening *what, uint64_t times)
{
    offer(source, source, what, times);
    if (source.bank->kind == KIND_CPU && cpu_sibling(source.owner) != source.owner)
        offer(place_of_cpu(cpu_sibling(source.owner)), source, what, times);
    if (source.bank->kind == KIND_NB && source.bank->era == FAM10H)
        for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
            if (scope_of(PER_NODE, cpu) == source.owner)
                offer(place_of_cpu(cpu), source, what, times);
}

bool flow_set(struct place source, uint32_t named_cpu, const struct happening *what, uint64_t per_second)
{
    struct box *box = place_state(source);
    struct flow *flows = sim.state->flows;

    settle(source);
    for (uint32_t at = box->first_flow; at; at = flows[at].next) {
        if (flows[at].named_cpu == named_cpu && memcmp(&flows[at].what, what, sizeof *what) == 0) {
            flows[at].per_second = per_second;
            return true;
        }
    }
    if (sim.state->flow_count + 1 == MAX_FLOWS)
        return false;
    flows[++sim.state->flow_count] = (struct flow){ *what, per_second, named_cpu, box->first_flow };
    box->first_flow = sim.state->flow_count;
    return true;
}
