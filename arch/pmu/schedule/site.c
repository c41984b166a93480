#include "arch/pmu/schedule/site.h"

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

bool site_takes(const struct site *site, const struct demand *demand)
{
    return event_names_instance(demand->event, site->seats[0].instance) &&
           (site->counts_node || !(demand->flags & CONSTRAINT_NODE_WIDE));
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

static struct rival rival_at(const struct pmu *pmu, struct seat at, unsigned seat, unsigned counter)
{
    const struct unit *unit = pmu->unit;
    struct rival rival = { .holder = { pmu, at.instance, at.cpu, (uint8_t)counter },
                           .seat = seat,
                           .counters = with_merged_half(unit, at.instance, counter) };

    if (counter >= FIRST_FIXED_COUNTER)
        return rival;
    const uint64_t control = found_control(at.instance, counter);
    const struct second_register *second = unit_second_register(unit, control);

    rival.flags = unit_constraint(unit, control).flags;
    rival.second_address = second ? second->slots[second_register_slot(second, control)].address : 0;
    rival.filter_mask = unit_filter_mask(unit, (struct encoding){ .control = control });
    rival.filter =
        (bits_of(at.instance->found_extra[0], 31, 0) | at.instance->found_extra[1] << 32) & rival.filter_mask;
    return rival;
}

static void add_rivals(struct site *site, struct seat at, unsigned seat)
{
    site->unreadable |= at.instance->unreadable;
    site->extras_in_doubt |= at.instance->extras_in_doubt;
    for (uint64_t busy = at.instance->busy; busy; busy &= busy - 1) {
        const struct rival rival = rival_at(site->pmu, at, seat, lowest_bit(busy));

        if (seat != ANOTHER_CORE || rival.flags & CONSTRAINT_NODE_WIDE)
            *ARRAY_APPEND(site->rivals, site->rival_count) = rival;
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

/* False if this thread is already part of its sibling's site. */
static bool seat_sibling(struct site *site, const struct schedule_request *request)
{
    const struct instance *own = site->seats[0].instance;

    for (size_t i = 0; i < site->pmu->instance_count; i++) {
        const struct instance *other = &site->pmu->instances[i];

        if (!are_neighbours(request->machine, own, other, SCOPE_CORE))
            continue;
        site->seats[site->seat_count++] = (struct seat){ other, other->domain };
        site->counting_seats += cpuset_has(request->cpus, other->domain);
        return site->counting_seats == 1 || own < other;
    }
    return true;
}

/* The node is counted from whichever of the chosen cores has the fewest busy counters. */
static void meet_node(struct site *site, const struct schedule_request *request)
{
    const struct instance *own = site->seats[0].instance;

    for (size_t i = 0; i < site->pmu->instance_count; i++) {
        const struct instance *other = &site->pmu->instances[i];

        if (!are_neighbours(request->machine, own, other, SCOPE_NODE))
            continue;
        add_rivals(site, (struct seat){ other, other->domain }, ANOTHER_CORE);
        if (cpuset_has(request->cpus, other->domain) &&
            bit_count(other->busy) < bit_count(own->busy) + (other->domain < own->domain))
            site->counts_node = false;
    }
}

struct sites sites_of(const struct schedule_request *request, const struct pmu *pmu)
{
    const enum scope sharing = pmu->unit->scope == SCOPE_CPU ? unit_sharing_scope(pmu->unit) : SCOPE_CPU;
    const bool by_core = sharing == SCOPE_CORE && request->machine->threads_per_core > 1;
    struct sites sites = { 0 };

    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct instance *instance = &pmu->instances[i];
        const struct cpu *cpu = instance_cpu(request->machine, pmu, instance, request->cpus);

        if (!cpu || instance->absent)
            continue;
        struct site site = {
            .pmu = pmu, .seats = { { instance, cpu->id } }, .seat_count = 1, .counting_seats = 1, .counts_node = true
        };

        /* Where an erratum requires a flush, Linux's flush overwrites every general counter, and ours needs all
         * four. */
        site.fixed_first = instance->general_in_doubt || pmu->unit->flush_controls[0];
        if (by_core && !seat_sibling(&site, request))
            continue;
        for (unsigned seat = 0; seat < site.seat_count; seat++)
            add_rivals(&site, site.seats[seat], seat);
        if (sharing == SCOPE_NODE)
            meet_node(&site, request);
        *ARRAY_APPEND(sites.items, sites.count) = site;
    }
    return sites;
}

static bool rivals_alike(const struct rival *a, const struct rival *b)
{
    return a->seat == b->seat && a->counters == b->counters && a->flags == b->flags &&
           a->second_address == b->second_address && a->filter_mask == b->filter_mask && a->filter == b->filter;
}

static bool sites_alike(const struct site *a, const struct site *b, bool boxes_differ)
{
    if (a->seat_count != b->seat_count || a->counting_seats != b->counting_seats || a->counts_node != b->counts_node ||
        a->unreadable != b->unreadable || a->extras_in_doubt != b->extras_in_doubt ||
        a->rival_count != b->rival_count || (boxes_differ && a->seats[0].instance->box != b->seats[0].instance->box))
        return false;
    for (unsigned seat = 0; seat < a->seat_count; seat++)
        if (a->seats[seat].instance->counters != b->seats[seat].instance->counters)
            return false;
    for (size_t i = 0; i < a->rival_count; i++)
        if (!rivals_alike(&a->rivals[i], &b->rivals[i]))
            return false;
    return true;
}

void sites_keep_distinct(struct sites *sites, const struct event_list *events)
{
    bool boxes_differ = false;
    size_t kept = 0;

    for (size_t i = 0; sites->count && i < events->count; i++)
        boxes_differ =
            boxes_differ || (events->items[i].pmu == sites->items[0].pmu && events->items[i].box != ALL_BOXES);
    for (size_t i = 0; i < sites->count; i++) {
        size_t twin = 0;

        while (twin < kept && !sites_alike(&sites->items[twin], &sites->items[i], boxes_differ))
            twin++;
        if (twin == kept)
            sites->items[kept++] = sites->items[i];
        else
            free(sites->items[i].rivals);
    }
    sites->count = kept;
}

void sites_free(struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        free(sites->items[i].rivals);
    free(sites->items);
    *sites = (struct sites){ 0 };
}
