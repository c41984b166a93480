#include "arch/pmu/plan.h"

#include "arch/pmu/label.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdlib.h>

#define GAUGE_POLL_SECONDS 2 /* polls come at half of this */

struct op *ops_add(struct ops *ops, enum op_kind kind, struct reg reg, uint64_t mask, uint64_t value,
                   const char *comment_format, ...)
{
    struct op *op = ARRAY_APPEND(ops->items, ops->count);
    char comment[512];
    va_list arguments;

    va_start(arguments, comment_format);
    vsnprintf(comment, sizeof comment, comment_format, arguments);
    va_end(arguments);
    *op = (struct op){
        .kind = kind, .reg = reg, .mask = mask, .value = value, .owner = NO_INDEX, .comment = xstrdup(comment)
    };
    return op;
}

void ops_free(struct ops *ops)
{
    for (size_t i = 0; i < ops->count; i++)
        free(ops->items[i].comment);
    free(ops->items);
    *ops = (struct ops){ 0 };
}

size_t ops_add_load(struct ops *ops, const struct unit_register *counter, uint32_t cpu, bool save_only)
{
    const struct reg reg = counter_load_of(counter->pmu->unit, counter->instance, cpu, counter->index);

    ops_add(ops, OP_COUNTER, reg, reg_mask(reg), 0, "%s: %s", register_label(counter).text,
            save_only ? "keep its old value, to put it back" : "start from 0")
        ->save_only = save_only;
    return ops->count - 1;
}

/* A quarter of the counter's range: a reset to 0 then looks like an impossibly large step, and an overflow is far
 * off. */
static uint64_t start_value(const struct unit *unit, const struct instance *instance, unsigned counter)
{
    if (unit->loads_31_bits && counter < FIRST_FIXED_COUNTER && !instance->full_width_alias)
        return low_bits(31);
    return BIT(counter_width(unit, instance, counter) - 2);
}

size_t ops_add_start(struct ops *ops, const struct unit_register *counter, uint32_t cpu)
{
    const struct unit *unit = counter->pmu->unit;
    const struct reg reg = counter_load_of(unit, counter->instance, cpu, counter->index);

    if (!unit->kernel_zeroes)
        return ops_add_load(ops, counter, cpu, unit->overflow != OVERFLOW_SATURATES);
    ops_add(ops, OP_COUNTER, reg, reg_mask(reg), start_value(unit, counter->instance, counter->index),
            "%s: start high, so that a zeroing shows", register_label(counter).text);
    return ops->count - 1;
}

/* In seconds, rounded down to a figure that reads well in a message. */
static uint32_t shortest_turn(unsigned width, uint64_t rate)
{
    const uint64_t seconds = MIN(MAX(BIT(width) / rate, 1), UINT32_MAX);

    return (uint32_t)(seconds - seconds % (seconds >= 120 ? 120 : seconds >= 30 ? 30 : 1));
}

static size_t add_base(struct plan *plan, const struct unit_register *at, uint32_t cpu)
{
    const struct free_counter *counter = &at->pmu->unit->free_counters[at->index];

    *ARRAY_APPEND(plan->counters, plan->counter_count) = (struct plan_counter){
        .reg = instance_reg(at->instance, cpu, counter->base_address, 4),
        .width = counter->base_bits.width,
        .readout = { .kind = counter->readout.kind, .shift = counter->base_bits.low },
    };
    return plan->counter_count - 1;
}

size_t plan_add_counter(struct plan *plan, const struct unit_register *counter, uint32_t cpu)
{
    const struct unit *unit = counter->pmu->unit;
    const struct free_counter *free_counter =
        counter->role == REGISTER_FREE_COUNTER ? &unit->free_counters[counter->index] : NULL;
    const size_t base = free_counter && free_counter->base_address ? add_base(plan, counter, cpu) : NO_INDEX;
    struct plan_counter *added = ARRAY_APPEND(plan->counters, plan->counter_count);

    *added = (struct plan_counter){
        .reg = unit_register_reg(counter, cpu),
        .width = (uint8_t)(free_counter ? free_counter->width : counter_width(unit, counter->instance, counter->index)),
        .overflow = unit->overflow,
        .readout = free_counter ? free_counter->readout : (struct readout){ 0 },
        .base = base,
        .is_zeroed = unit->overflow == OVERFLOW_SATURATES,
        .has_rdpmc = !free_counter && unit->rdpmc_index,
    };
    if (added->readout.kind == COUNTER_GAUGE)
        added->poll_seconds = GAUGE_POLL_SECONDS;
    else if (added->width < 64)
        added->poll_seconds = shortest_turn(added->width, unit->greatest_rate);
    if (added->has_rdpmc)
        added->rdpmc_index = unit->rdpmc_index(counter->index);
    if (added->overflow == OVERFLOW_SATURATES)
        ops_add_load(&added->rearm, counter, cpu, false);
    if (counter->instance->costly & BIT(counter->index))
        plan_guard(plan, plan->counter_count - 1, reg_msr(cpu, unit->safeguard.address), unit->safeguard.bits,
                   unit->safeguard.bits);
    return plan->counter_count - 1;
}

size_t plan_add_shares(struct plan *plan, const struct unit_register *shares, uint32_t cpu, size_t slots)
{
    const size_t index = plan_add_counter(plan, shares, cpu);
    struct unit_register fixed = *shares;

    fixed.index = FIRST_FIXED_COUNTER + shares->pmu->unit->shares.fixed_index;
    plan->counters[index].readout.method = READ_SHARES;
    plan->counters[index].base = slots;
    plan->counters[index].poll_seconds = plan->counters[slots].poll_seconds; /* zeroed before the slots can wrap */
    plan->counters[index].is_zeroed = plan->counters[slots].is_zeroed = true;
    ops_add_load(&plan->counters[index].rearm, &fixed, cpu, false); /* in this order, as Linux insists */
    ops_add_load(&plan->counters[index].rearm, shares, cpu, false);
    return index;
}

void plan_guard(struct plan *plan, size_t counter, struct reg reg, uint64_t mask, uint64_t value)
{
    struct plan_counter *guarded = &plan->counters[counter];

    if (guarded->guard_count == MAX_GUARDS)
        abort(); /* a unit with more gates than a plan has room for: the tests of every model would show it */
    guarded->guards[guarded->guard_count++] = plan->guard_count;
    *ARRAY_APPEND(plan->guards, plan->guard_count) = (struct guard){ reg, mask, value & mask };
}

void plan_replace_counter(struct plan *plan, size_t counter, struct plan *from)
{
    struct guard *old_guards = plan->guards;

    ops_free(&plan->counters[counter].rearm);
    plan->counters[counter] = from->counters[0];
    from->counters[0].rearm = (struct ops){ 0 };
    plan->guards = NULL;
    plan->guard_count = 0;
    for (size_t i = 0; i < plan->counter_count; i++)
        ARRAY_FOR_EACH (size_t, guard, plan->counters[i].guards, plan->counters[i].guard_count) {
            *ARRAY_APPEND(plan->guards, plan->guard_count) = (i == counter ? from->guards : old_guards)[*guard];
            *guard = plan->guard_count - 1;
        }
    free(old_guards);
}

void source_scale_as(struct count_source *source, const struct free_counter *counter)
{
    source->unit_name = counter->unit_name;
    if (counter->unit_name)
        source->scale = counter->scale > 0 ? counter->scale : source->instance->scale;
}

static int by_event_and_instance(const void *left, const void *right)
{
    const struct count_source *a = left;
    const struct count_source *b = right;

    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return ORDER(a->instance, b->instance);
}

void plan_sort_sources(struct plan *plan)
{
    if (plan->source_count)
        qsort(plan->sources, plan->source_count, sizeof *plan->sources, by_event_and_instance);
}

void plan_free(struct plan *plan)
{
    ops_free(&plan->setup);
    ops_free(&plan->closing);
    for (size_t i = 0; i < plan->counter_count; i++)
        ops_free(&plan->counters[i].rearm);
    free(plan->guards);
    free(plan->counters);
    free(plan->sources);
    notes_free(&plan->notes);
    *plan = (struct plan){ 0 };
}
