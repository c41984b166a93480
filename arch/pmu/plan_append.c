#include "arch/pmu/plan_append.h"

#include "base/memory.h"

static size_t shifted(size_t index, size_t offset)
{
    return index == NO_INDEX ? NO_INDEX : index + offset;
}

static void append_ops(struct ops *ops, const struct ops *more)
{
    const size_t offset = ops->count;

    for (size_t i = 0; i < more->count; i++) {
        struct op *op = ARRAY_APPEND(ops->items, ops->count);

        *op = more->items[i];
        op->owner = shifted(op->owner, offset);
        op->comment = xstrdup(op->comment);
    }
}

void plan_append(struct plan *plan, const struct plan *more)
{
    const size_t first_guard = plan->guard_count, first_counter = plan->counter_count;

    append_ops(&plan->setup, &more->setup);
    append_ops(&plan->closing, &more->closing);
    for (size_t i = 0; i < more->guard_count; i++)
        *ARRAY_APPEND(plan->guards, plan->guard_count) = more->guards[i];
    for (size_t i = 0; i < more->counter_count; i++) {
        struct plan_counter *counter = ARRAY_APPEND(plan->counters, plan->counter_count);

        *counter = more->counters[i];
        counter->base = shifted(counter->base, first_counter);
        counter->rearm = (struct ops){ 0 };
        append_ops(&counter->rearm, &more->counters[i].rearm);
        for (size_t guard = 0; guard < counter->guard_count; guard++)
            counter->guards[guard] += first_guard;
    }
    for (size_t i = 0; i < more->source_count; i++) {
        struct count_source *source = ARRAY_APPEND(plan->sources, plan->source_count);

        *source = more->sources[i];
        source->counter = shifted(source->counter, first_counter);
    }
    plan_sort_sources(plan);
    notes_add_all(&plan->notes, &more->notes);
}
