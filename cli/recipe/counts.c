/* Makes a named count of each counter that a recipe reads, and finds the traps that no single write shows. */
#include "arch/access/access.h"
#include "arch/events/annotate.h"
#include "arch/events/caveats.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/inspect.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    MAX_EVENTS = 4096
};

struct counting {
    struct draft *draft;
    struct regmap entries;    /* by a counter's identity: its index in the plan, or NO_INDEX if it stands still */
    struct regmap pairings;   /* the events that each instance has a count source for */
    struct regmap node_slots; /* those that hold a node-wide event */
};

/* One counter, and what is wrong with it. */
struct recipe_count {
    struct draft *draft;
    struct unit_register at;
    uint32_t cpu, line;
    bool set_by_others;
    struct inspection found;
    struct notes notes;
};

/* Bits of a control that the recipe does not set are read from the machine. */
static uint64_t recall(void *context, const struct unit_register *at, struct reg reg, uint64_t *value)
{
    struct recipe_count *count = context;
    const uint64_t known = draft_recall(count->draft, reg, value);
    struct error ignored = { 0 };
    uint64_t now;

    if (!count->set_by_others || at->role == REGISTER_GATE || !count->draft->access ||
        !access_read(count->draft->access, reg, &now, &ignored))
        return known;
    *value |= now & ~known;
    return UINT64_MAX;
}

PRINTF_LIKE(3, 4) static void trap(struct recipe_count *count, const char *code, const char *format, ...)
{
    char text[400];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    draft_trap(count->draft, count->line, code, "%s %s", register_label(&count->at).text, text);
    notes_add(&count->notes, NOTE_WARNING, code, "%s %s", register_label(&count->at).text, text);
}

static bool check_running(struct recipe_count *count)
{
    const struct inspection *found = &count->found;
    const struct unit *unit = count->at.pmu->unit;
    const uint64_t modes = unit_mode_mask(unit);

    if (!found->control_known)
        trap(count, "not-programmed", "is read, but the recipe does not set its control");
    else if (!found->enabled)
        trap(count, "not-enabled", "is read, but is not enabled while the workload runs");
    else if (found->is_second_half)
        trap(count, "second-half", "is the second half of a merged pair, and has no count of its own");
    else if (modes && !(found->encoding.control & modes))
        trap(count, "not-enabled", "is read, but is set to count neither user nor kernel mode");
    else if (found->closed_gate)
        trap(count, found->closed_gate->kind == GATE_COUNTER_BITS ? "no-global-enable" : "frozen",
             "is read, but the %s stops it while the workload runs", found->closed_gate->name);
    else
        return true;
    return false;
}

static void check_general(struct recipe_count *count)
{
    const struct unit *unit = count->at.pmu->unit;
    const struct inspection *found = &count->found;
    const struct constraint constraint = unit_constraint(unit, found->encoding.control);
    struct encoding completed = found->encoding;
    const uint64_t code = unit_field_value(unit, "event", found->encoding);

    codec_complete(unit, &completed);
    if (draft_code_is_unknown(count->draft, count->at.pmu, code))
        trap(count, "unknown-code",
             "counts the event 0x%" PRIx64
             ", but no known event of this unit has that code; check it for a typing mistake",
             code);
    if (!(constraint.counters & BIT(count->at.index)))
        trap(count, "wrong-counter", "gives a wrong count for this event, which works on %s",
             counters_label(constraint.counters & count->at.instance->counters).text);
    else if (constraint.flags & CONSTRAINT_MERGED && !found->merged)
        trap(count, "not-merged", "counts too little unless the next counter is set to 0x%llx, which merges the two",
             (unsigned long long)unit->merge_control);
    if (!found->extra_known)
        trap(count, "filter-not-set",
             "counts an event that depends on a filter or second register, which the recipe does not set");
    else if (!encoding_equal(completed, found->encoding))
        trap(count, "selects-nothing", "may count nothing: a mask or filter that must select something is 0");
}

static void check_traps(struct recipe_count *count)
{
    const struct inspection *found = &count->found;

    if (count->set_by_others)
        trap(count, "not-programmed",
             "is read, but the recipe does not set its control: it counts what it is set to now");
    if (!(count->at.instance->counters & BIT(count->at.index)))
        trap(count, "no-such-counter", "is missing on this CPU, or cannot be trusted");
    if (found->unknown_gate)
        trap(count, "no-global-enable",
             "counts only while its bit of the %s (0x%x) is set, and the recipe does not set it",
             found->unknown_gate->name, found->unknown_gate->address);
    if (count->at.role == REGISTER_COUNTER && count->at.index < FIRST_FIXED_COUNTER)
        check_general(count);
}

static bool is_node_wide(const struct recipe_count *count)
{
    return count->at.role == REGISTER_COUNTER &&
           unit_constraint(count->at.pmu->unit, count->found.encoding.control).flags & CONSTRAINT_NODE_WIDE;
}

/* Adds the pair to the set, and returns whether it is new. */
static bool is_first(struct regmap *seen, uint64_t first, uint64_t second)
{
    return regmap_add(seen, (struct reg){ .device = first, .address = second });
}

/* ---- Events */

static struct event *add_event(const struct recipe_count *count, struct encoding encoding, unsigned earlier_twins)
{
    struct draft *draft = count->draft;
    struct event_list *events = &draft->recipe->events;
    const struct unit *unit = count->at.pmu->unit;
    struct event *event = ARRAY_APPEND(events->items, events->count);
    char *name = encoding.control || count->at.role == REGISTER_FREE_COUNTER
                     ? annotate_event(draft->catalogue, unit, encoding)
                     : xasprintf("%s/unprogrammed/", unit->perf_name);
    struct catalogue_entry entry;
    struct error ignored = { 0 };

    *event = (struct event){ .name = earlier_twins ? xasprintf("%s#%u", name, earlier_twins + 1) : xstrdup(name),
                             .pmu = count->at.pmu,
                             .box = unit->numbered ? (int32_t)count->at.instance->box : ALL_BOXES,
                             .encoding = encoding,
                             .counters = UINT64_MAX };
    if (catalogue_name_of(draft->catalogue, unit, encoding, &entry))
        event->canonical = xstrdup(entry.name);
    caveats_attach(draft->machine, draft->catalogue, event, true, &ignored);
    free(name);
    return event;
}

/* The counts of an event are summed, so a second counter for it in the same place needs an event of its own. */
static struct event *event_for(struct counting *counting, const struct recipe_count *count, struct encoding encoding)
{
    const struct event_list *events = &counting->draft->recipe->events;
    const uint64_t place = is_node_wide(count) ? machine_cpu(count->draft->machine, count->cpu)->node
                                               : (uint64_t)(count->at.instance - count->at.pmu->instances);
    unsigned twins = 0;

    for (size_t i = 0; i < events->count; i++) {
        struct event *event = &events->items[i];

        if (event->pmu != count->at.pmu || !encoding_equal(event->encoding, encoding))
            continue;
        if (is_first(&counting->pairings, place, i)) {
            event->box = event->box == (int32_t)count->at.instance->box ? event->box : ALL_BOXES;
            return event;
        }
        twins++;
    }
    is_first(&counting->pairings, place, events->count);
    return add_event(count, encoding, twins);
}

static struct count_source *add_source(struct counting *counting, const struct recipe_count *count,
                                       struct encoding encoding, size_t entry)
{
    struct recipe *recipe = counting->draft->recipe;
    struct event *event = event_for(counting, count, encoding);
    struct count_source *source = ARRAY_APPEND(recipe->plan.sources, recipe->plan.source_count);

    notes_add_all(&event->notes, &count->notes);
    draft_label(count->draft, event, count->at, count->cpu);
    *source = (struct count_source){ .event = (size_t)(event - recipe->events.items),
                                     .instance = count->at.instance,
                                     .cpu = count->cpu,
                                     .scope = is_node_wide(count) ? SCOPE_NODE : count->at.pmu->unit->scope,
                                     .counter = entry };
    if (count->at.role == REGISTER_FREE_COUNTER)
        source_scale_as(source, &count->at.pmu->unit->free_counters[count->at.index]);
    return source;
}

static void add_sources(struct counting *counting, const struct recipe_count *count, size_t entry)
{
    const struct unit *unit = count->at.pmu->unit;
    struct encoding encoding = count->found.encoding;

    if (count->at.role != REGISTER_COUNTER || count->at.index != SHARES_COUNTER) {
        add_source(counting, count, encoding, entry);
        return;
    }
    for (uint8_t share = 0; share < unit->shares.share_count; share++) {
        encoding.control = (count->found.encoding.control & ~unit->fixed[unit->shares.fixed_index].select) |
                           (unit->shares.first_select + ((uint64_t)share << 8));
        add_source(counting, count, encoding, entry)->share = share;
    }
}

/* ---- Counters */

static size_t count_once(struct counting *counting, struct unit_register at, uint32_t cpu, uint32_t line);

static bool is_zeroed(struct draft *draft, const struct unit_register *counter, uint32_t cpu)
{
    uint64_t value;

    return draft_recall(draft, unit_register_reg(counter, cpu), &value) && value == 0;
}

static size_t add_shares(struct counting *counting, struct recipe_count *count)
{
    struct unit_register slots = count->at;

    slots.index = FIRST_FIXED_COUNTER + count->at.pmu->unit->shares.fixed_index;
    const size_t slots_entry = count_once(counting, slots, count->cpu, count->line);

    if (slots_entry != NO_INDEX && is_zeroed(count->draft, &slots, count->cpu) &&
        is_zeroed(count->draft, &count->at, count->cpu))
        return plan_add_shares(&count->draft->recipe->plan, &count->at, count->cpu, slots_entry);
    trap(count, "shares-not-reset", "means nothing unless it and %s are both zeroed, and both run",
         counter_label(slots.index).text);
    return NO_INDEX;
}

static size_t add_entry(struct counting *counting, struct recipe_count *count)
{
    struct plan *plan = &count->draft->recipe->plan;
    const bool shares = count->at.role == REGISTER_COUNTER && count->at.index == SHARES_COUNTER;
    const size_t entry = shares ? add_shares(counting, count) : plan_add_counter(plan, &count->at, count->cpu);

    for (size_t i = 0; entry != NO_INDEX && i < count->found.guard_count; i++)
        plan_guard(plan, entry, count->found.guards[i].reg, count->found.guards[i].mask, count->found.guards[i].value);
    if (count->found.merged)
        plan->counters[entry].width = 64;
    if (is_node_wide(count) &&
        !is_first(&counting->node_slots, machine_cpu(count->draft->machine, count->cpu)->node, count->at.index))
        trap(count, "node-slot-shared",
             "is one counter for the whole node with this event, but two of its cores use it");
    return entry;
}

/* Returns the counter's index in the plan, or NO_INDEX. */
static size_t count_once(struct counting *counting, struct unit_register at, uint32_t cpu, uint32_t line)
{
    struct draft *draft = counting->draft;
    const struct reg canonical_reg = draft_identity(draft, at, cpu);
    struct recipe_count count = { .draft = draft, .at = at, .cpu = cpu, .line = line };
    uint64_t entry = NO_INDEX;

    if (regmap_get(&counting->entries, canonical_reg, &entry))
        return entry;
    count.found = counter_inspect(&at, cpu, recall, &count);
    count.set_by_others = !count.found.control_known;
    if (count.set_by_others)
        count.found = counter_inspect(&at, cpu, recall, &count);
    if (check_running(&count)) {
        check_traps(&count);
        entry = add_entry(counting, &count);
    }
    regmap_put(&counting->entries, canonical_reg, entry);
    add_sources(counting, &count, entry);
    if (at.pmu->unit->scope == SCOPE_CPU && !draft->pins)
        cpuset_add(&draft->recipe->pinned, cpu);
    notes_free(&count.notes);
    return entry;
}

/* For a recipe that only programs counters and reads none, as those in manuals often do. */
static void count_enabled(struct counting *counting, size_t step)
{
    struct draft *draft = counting->draft;
    const uint32_t cpu = draft_cpu(draft, step);
    struct unit_register at = draft->places[step];

    for (uint64_t rest = controlled_counters(&draft->places[step]); rest; rest &= rest - 1) {
        uint64_t control;

        at.role = REGISTER_COUNTER;
        at.index = lowest_bit(rest);
        draft_recall(draft, control_of(at.pmu->unit, at.instance, cpu, at.index), &control);
        if (control & control_run_bits(at.pmu->unit, at.index) && !control_merges(at.pmu->unit, control))
            count_once(counting, at, cpu, draft->script.steps[step].line);
    }
}

static void list_running(struct draft *draft)
{
    struct recipe *recipe = draft->recipe;
    struct regmap listed = { 0 };

    for (size_t i = 0; i < draft->wait; i++)
        for (uint64_t rest = step_started_counters(draft, i); rest; rest &= rest - 1) {
            struct pmu *pmu = draft->places[i].pmu;
            const struct unit_register at = { pmu, draft->places[i].instance, REGISTER_COUNTER, lowest_bit(rest), 0 };
            const uint32_t cpu = draft_cpu(draft, i);

            if (!regmap_add(&listed, draft_identity(draft, at, cpu)))
                continue;
            const struct inspection found = counter_inspect(&at, cpu, recall, &(struct recipe_count){ .draft = draft });
            const uint64_t filter_mask = unit_filter_mask(pmu->unit, (struct encoding){ .control = found.control });

            if (found.enabled)
                *ARRAY_APPEND(recipe->running, recipe->running_count) =
                    (struct recipe_counter){ &pmu->instances[at.instance - pmu->instances], at.index, found.control,
                                             found.encoding.extra & filter_mask, filter_mask };
        }
    regmap_free(&listed);
}

static bool within_limit(const struct draft *draft, size_t step)
{
    if (draft->recipe->events.count <= MAX_EVENTS)
        return true;
    error_record(draft->err, REMEDY("split the recipe"), "the recipe has more than the limit of %d different events",
                 MAX_EVENTS);
    return draft_blame(draft, draft->script.steps[step].line);
}

bool draft_add_counts(struct draft *draft)
{
    struct counting counting = { .draft = draft };
    struct plan *plan = &draft->recipe->plan;
    bool ok = true;

    draft_find_comments(draft);
    list_running(draft);
    for (size_t i = 0; ok && i < draft->script.step_count; i++)
        if (step_reads_counter(draft, i) && (draft->script.steps[i].kind == STEP_READ || i >= draft->wait)) {
            count_once(&counting, draft->places[i], draft_cpu(draft, i), draft->script.steps[i].line);
            ok = within_limit(draft, i);
        }
    const bool reads_none = plan->source_count == 0;

    for (size_t i = 0; ok && reads_none && i < draft->wait; i++)
        if (draft->places[i].pmu && draft->script.steps[i].kind == STEP_WRITE) {
            count_enabled(&counting, i);
            ok = within_limit(draft, i);
        }
    if (reads_none && plan->source_count)
        notes_add(&plan->notes, NOTE_INFO, "reads-no-counter",
                  "%s reads no counter, so each one that it enables is reported", draft->recipe->name);
    plan_sort_sources(plan);
    regmap_free(&counting.node_slots);
    regmap_free(&counting.pairings);
    regmap_free(&counting.entries);
    return ok;
}
