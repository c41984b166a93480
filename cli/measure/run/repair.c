#include "cli/measure/run/repair.h"

#include "arch/access/answer.h"
#include "arch/access/regmap.h"
#include "arch/pmu/plan_append.h"
#include "base/memory.h"

#include <stdlib.h>

/* A faulty counter. */
struct repair {
    size_t counter;
    struct unit_register at;
    const struct count_source *source; /* one that depends on it */
    bool is_scheduled;                 /* and not a recipe's */
    bool is_tried, is_done;
    struct plan change; /* what to write; with a counter if the event moves to that one */
};

struct repairer {
    struct pmu_session *session;
    struct machine *machine;
    struct plan *plan;
    const struct sampler *sampler;
    struct repair *repairs;
    size_t count;
    struct cpuset cpus;
};

static bool guard_holds(const struct repairer *repairer, const struct guard *guard)
{
    uint64_t value;

    return read_answer(repairer->session->spec.access, guard->reg, &value, &(struct error){ 0 }) &&
           !((value ^ guard->value) & guard->mask);
}

static bool is_control(const struct repairer *repairer, const struct guard *guard, struct unit_register *at)
{
    return register_identify(repairer->machine, guard->reg, at) && at->role == REGISTER_CONTROL && guard->value;
}

/* ---- In place */

/* A recipe may read a counter that someone else has set up; that one is not ours to set up again. */
static bool is_set_up(const struct plan *plan, struct reg reg)
{
    for (size_t i = 0; i < plan->setup.count; i++)
        if (plan->setup.items[i].kind == OP_CONTROL && reg_equal(plan->setup.items[i].reg, reg))
            return true;
    return false;
}

static bool restore_guard(const struct repairer *repairer, const struct repair *repair, const struct guard *guard,
                          struct ops *ops)
{
    struct unit_register at;

    if (!register_identify(repairer->machine, guard->reg, &at) ||
        !(repair->is_scheduled || at.role == REGISTER_GATE || is_set_up(repairer->plan, guard->reg)))
        return false;
    const struct unit *unit = at.pmu->unit;

    if (at.role == REGISTER_CONTROL && unit->written_twice)
        ops_add(ops, OP_CONTROL, guard->reg, guard->mask, guard->value & ~control_run_bits(unit, at.index), "prepare")
            ->blind = MASK(7, 0);
    struct op *op = ops_add(ops, OP_CONTROL, guard->reg, guard->mask, guard->value, "set up again");

    op->shared = at.role == REGISTER_GATE || at.role == REGISTER_FREE_GATE || at.role == REGISTER_FILTER;
    if (at.role == REGISTER_GATE) {
        op->blind = guard->mask & unit->gates[at.index].write_only;
        op->strobes = unit->gates[at.index].kind == GATE_RELEASE ? unit->gates[at.index].bits : 0;
        op->mask |= op->strobes;
        op->value |= op->strobes;
    }
    return true;
}

/* If the control is still ours, the journal has the counter's old value already. */
static void add_load(const struct repairer *repairer, struct repair *repair, const struct ops *writes)
{
    const struct unit_register *at = &repair->at;
    const uint32_t cpu = repair->source->cpu;
    const enum fault fault = sampler_fault(repairer->sampler, repair->counter);
    struct ops *ops = &repair->change.setup;

    if (repair->is_scheduled && !repairer->plan->counters[repair->counter].is_zeroed && fault != FAULT_ACCESS_FAILED &&
        fault != FAULT_UNSEEN_WRAP)
        ops_add_start(ops, at, cpu);
    else
        ops_add_load(ops, at, cpu, true);
    for (size_t i = 0; i < writes->count; i++)
        if (reg_equal(writes->items[i].reg, control_of(at->pmu->unit, at->instance, cpu, at->index)))
            ops->items->owner = i + 1;
    if (ops->items->owner == NO_INDEX && ops->items->save_only)
        ops_free(ops);
    else if (ops->items->owner == NO_INDEX)
        ops->items->kind = OP_STROBE;
}

static bool plan_in_place(const struct repairer *repairer, struct repair *repair)
{
    const struct plan_counter *counter = &repairer->plan->counters[repair->counter];
    struct plan writes = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < counter->guard_count; i++) {
        const struct guard *guard = &repairer->plan->guards[counter->guards[i]];

        ok = guard_holds(repairer, guard) || restore_guard(repairer, repair, guard, &writes.setup);
    }
    ok = ok && ops_disturb_nobody(&writes.setup, repairer->machine, repairer->session->spec.access, &repairer->cpus);
    if (ok && repair->at.role == REGISTER_COUNTER)
        add_load(repairer, repair, &writes.setup);
    plan_append(&repair->change, &writes);
    plan_free(&writes);
    return ok;
}

/* Our own counters look busy, like anyone's; but setting a filter back does them no harm. */
static void overlook_own_counters(const struct repairer *repairer)
{
    const struct plan *plan = repairer->plan;
    struct unit_register at;

    ARRAY_FOR_EACH (const struct guard, guard, plan->guards, plan->guard_count)
        if (is_control(repairer, guard, &at) && !((at.instance->found_controls[at.index] ^ guard->value) & guard->mask))
            at.pmu->instances[at.instance - at.pmu->instances].busy &= ~BIT(at.index);
}

/* ---- On another counter */

static bool plan_move(const struct repairer *repairer, struct repair *repair)
{
    const struct plan_counter *old = &repairer->plan->counters[repair->counter];
    struct event event = repairer->session->spec.events->items[repair->source->event];
    struct cpuset cpus = { 0 };
    const struct schedule_request selection = { .machine = repairer->machine,
                                                .cpus = &cpus,
                                                .events = &(struct event_list){ &event, 1 } };
    struct schedule schedule = { 0 };
    struct unit_register at;

    if (!repair->is_scheduled || repair->at.role != REGISTER_COUNTER || repair->source->counter != repair->counter)
        return false;
    cpuset_add(&cpus, repair->source->cpu);
    if (event.pmu->unit->numbered)
        event.box = (int32_t)repair->at.instance->box;
    for (size_t i = old->guard_count; i-- > 0;) {
        const struct guard *guard = &repairer->plan->guards[old->guards[i]];

        if (is_control(repairer, guard, &at) && guard_holds(repairer, guard))
            ops_add(&repair->change.setup, OP_CONTROL, guard->reg, guard->mask, 0, "give up the old counter");
    }
    if (schedule_events(&selection, NULL, &schedule, &(struct error){ 0 }) == SCHEDULE_DONE)
        plan_build(&repair->change, &selection, NULL, &schedule);
    schedule_free(&schedule);
    prefetch_guard(&repairer->session->spec.selection->prefetch, &cpus, &repair->change);
    return repair->change.counter_count == 1;
}

/* ---- Rounds */

static bool probe_busy(const struct repairer *repairer)
{
    ARRAY_FOR_EACH (struct pmu, pmu, repairer->machine->pmus, repairer->machine->pmu_count) {
        struct cpuset cpus = { 0 };

        ARRAY_FOR_EACH (const struct repair, repair, repairer->repairs, repairer->count)
            if (repair->at.pmu == pmu && !repair->is_tried)
                cpuset_add(&cpus, repair->source->cpu);
        if (cpuset_count(&cpus) &&
            !machine_probe_busy(repairer->machine, repairer->session->spec.access, pmu, &cpus, &(struct error){ 0 }))
            return false;
    }
    return true;
}

/* Two counters that have the same key can get in each other's way. */
static struct reg conflict_key(const struct repairer *repairer, const struct repair *repair)
{
    const struct cpu *cpu = machine_cpu(repairer->machine, repair->source->cpu);

    return (struct reg){ .device = cpu_domain(cpu, unit_sharing_scope(repair->at.pmu->unit)),
                         .address =
                             (uint64_t)(repair->at.pmu - repairer->machine->pmus) << 32 | repair->at.instance->box };
}

/* Repairs, with one write of the journal, counters that cannot get in each other's way. Returns whether others remain.
 */
static bool repair_some(struct repairer *repairer, bool moving)
{
    struct repair *const end = repairer->repairs + repairer->count;
    struct regmap taken = { 0 };
    struct plan all = { 0 };
    bool more = false;

    if (!probe_busy(repairer))
        return false;
    if (!moving)
        overlook_own_counters(repairer);
    for (struct repair *repair = repairer->repairs; repair < end; repair++) {
        if (repair->is_tried || regmap_has(&taken, conflict_key(repairer, repair))) {
            more |= !repair->is_tried;
            continue;
        }
        repair->is_tried = true;
        repair->is_done = (moving ? plan_move : plan_in_place)(repairer, repair);
        if (!repair->is_done)
            plan_free(&repair->change);
        else
            regmap_add(&taken, conflict_key(repairer, repair));
        plan_append(&all, &repair->change);
    }
    const bool applied = all.setup.count && session_amend(repairer->session, &all);

    for (struct repair *repair = repairer->repairs; repair < end; repair++) {
        if (applied && repair->change.counter_count)
            plan_replace_counter(repairer->plan, repair->counter, &repair->change);
        plan_free(&repair->change);
    }
    plan_free(&all);
    regmap_free(&taken);
    return more;
}

/* Lists the counter, and its base, if they are faulty but can be reached. */
static void list_faulty(struct repairer *repairer, size_t index, const struct count_source *source, bool *listed)
{
    const struct measurement_spec *spec = &repairer->session->spec;
    const struct plan_counter *counter = &repairer->plan->counters[index];
    struct repair repair = { .counter = index,
                             .source = source,
                             .is_scheduled = !spec->recipe || index >= spec->recipe->plan.counter_count };

    if (listed[index] || !sampler_fault(repairer->sampler, index))
        return;
    listed[index] = true;
    if (counter_has_base(counter))
        list_faulty(repairer, counter->base, source, listed);
    if (counter->guard_count && guard_holds(repairer, &(struct guard){ .reg = counter->reg }) &&
        register_identify(repairer->machine, counter->reg, &repair.at)) {
        *ARRAY_APPEND(repairer->repairs, repairer->count) = repair;
        cpuset_add(&repairer->cpus, source->cpu);
    }
}

void repair_faulty_counters(struct pmu_session *session, struct plan *plan, struct sampler *sampler)
{
    struct repairer repairer = {
        .session = session, .machine = session->spec.machine, .plan = plan, .sampler = sampler
    };
    bool *listed = xcalloc(plan->counter_count, sizeof *listed), any = false;

    ARRAY_FOR_EACH (const struct count_source, source, plan->sources, plan->source_count)
        if (source->counter != NO_INDEX && sampler_fault(sampler, source->counter)) {
            list_faulty(&repairer, source->counter, source, listed);
            any = true;
        }
    const bool in_turn = repairer.count && session_try_turn(session);

    /* Moves come last, so that none takes a counter which another of ours could have had back. */
    for (int moving = 0; in_turn && moving <= 1; moving++) {
        for (size_t i = 0; i < repairer.count; i++)
            repairer.repairs[i].is_tried = repairer.repairs[i].is_done;
        while (repair_some(&repairer, moving))
            continue;
    }
    if (any)
        sampler_restart_faulty(sampler);
    if (in_turn)
        session_end_turn(session, &(struct error){ 0 });
    free(repairer.repairs);
    free(listed);
}

void spare_faulty_counters(struct plan *plan, const struct sampler *sampler)
{
    struct regmap spared = { 0 };

    for (size_t i = 0; plan->closing.count && i < plan->counter_count; i++) {
        if (!sampler_fault(sampler, i))
            continue;
        regmap_add(&spared, plan->counters[i].reg);
        for (size_t j = 0; j < plan->counters[i].guard_count; j++)
            regmap_add(&spared, plan->guards[plan->counters[i].guards[j]].reg);
    }
    for (size_t i = 0; i < plan->closing.count; i++)
        if (op_writes(&plan->closing.items[i]) && regmap_has(&spared, plan->closing.items[i].reg))
            plan->closing.items[i].kind = OP_WAIT;
    regmap_free(&spared);
}
