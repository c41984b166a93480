/* A recipe names its counters itself, so it is refused where it would disturb another user of them. */
#include "arch/access/access.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_WARNINGS = 8
};

struct check {
    struct recipe *recipe;
    struct machine *machine;
    struct access *access;
    bool force;
    struct error *err;
    bool *probed; /* by PMU; NULL if the caller has probed them */
    unsigned warnings;
};

static bool probe_busy(struct check *check, struct pmu *pmu)
{
    const ptrdiff_t index = pmu - check->machine->pmus;

    if (!check->probed || check->probed[index])
        return true;
    check->probed[index] = true;
    return !machine_probe_pmu(check->machine, check->access, pmu) ||
           machine_probe_busy(check->machine, check->access, pmu, &check->recipe->cpus, check->err);
}

static uint64_t stopped_by_gate(const struct gate *gate, uint64_t changed, uint64_t value)
{
    if (gate->kind == GATE_COUNTER_BITS)
        return changed & ~value;
    const uint64_t harmful = gate->kind == GATE_FREEZE ? gate->bits : gate->frozen;

    return value & (harmful | gate->reset_controls | gate->reset_counters) ? UINT64_MAX : 0;
}

static bool depends_on(const struct unit_register *at, unsigned counter, uint64_t changed)
{
    const struct unit *unit = at->pmu->unit;

    if (counter >= FIRST_FIXED_COUNTER)
        return controlled_counters(at) & BIT(counter) &&
               changed & unit->fixed[counter - FIRST_FIXED_COUNTER].control_mask;
    const uint64_t control = at->instance->found_controls[counter];
    const struct second_register *second = unit_second_register(unit, control);

    if (at->role == REGISTER_FILTER)
        return unit_filter_mask(unit, (struct encoding){ .control = control }) & changed << 32 * at->index;
    if (at->role == REGISTER_SECOND)
        return changed && second &&
               second->slots[second_register_slot(second, control)].address ==
                   unit->second_registers[at->index / 2].slots[at->index % 2].address;
    return changed && controlled_counters(at) & BIT(counter);
}

/* The busy counters of its own instance that a write would disturb. */
static uint64_t disturbed_counters(const struct check *check, const struct op *op, const struct unit_register *at)
{
    const uint64_t busy = at->instance->busy;
    struct error ignored = { 0 };
    uint64_t now = ~op->value;
    uint64_t disturbed = 0;

    if (!busy || at->role == REGISTER_COUNTER)
        return busy & BIT(at->index);
    if (check->access && !access_read(check->access, op->reg, &now, &ignored))
        now = ~op->value;
    const uint64_t changed = ((now ^ op->value) & op->mask) << at->shift;

    if (at->role == REGISTER_GATE)
        return busy & stopped_by_gate(&at->pmu->unit->gates[at->index], changed, op->value << at->shift);
    for (uint64_t rest = busy; rest; rest &= rest - 1)
        disturbed |= depends_on(at, lowest_bit(rest), changed) ? BIT(lowest_bit(rest)) : 0;
    return disturbed;
}

static bool refuse_or_borrow(struct check *check, const struct op *op, const struct pmu *pmu,
                             const struct instance *instance, uint64_t disturbed)
{
    const struct cpu *cpu = pmu->unit->scope == SCOPE_CPU
                                ? machine_cpu(check->machine, instance->domain)
                                : instance_cpu(check->machine, pmu, instance, &check->recipe->cpus);

    if (!disturbed || !cpu || (check->force && check->warnings++ >= MAX_WARNINGS))
        return true;
    char *holder = holder_describe(&(struct holder){ pmu, instance, cpu->id, (uint8_t)lowest_bit(disturbed) });
    char *text = xasprintf("%s:%" PRIu32 ": the write to %s disturbs someone else, who is using %s",
                           check->recipe->name, op->line, reg_name(op->reg).text, holder);

    if (check->force)
        notes_add(&check->recipe->plan.notes, NOTE_WARNING, "counter-borrowed", "%s", text);
    else
        error_record(
            check->err,
            REMEDY("'msrstat status' shows who counts; --pause-watchdog frees the watchdog's counter, and --force "
                   "borrows busy ones and gives them back"),
            "%s", text);
    free(text);
    free(holder);
    return check->force;
}

/* The counters of another CPU of the core or node that a write would disturb, or be disturbed by. */
static uint64_t disturbed_neighbours(const struct check *check, const struct op *op, const struct unit_register *at,
                                     const struct instance *neighbour)
{
    const struct unit *unit = at->pmu->unit;

    if (at->role == REGISTER_SECOND && unit->second_registers[at->index / 2].shared_by_threads)
        return disturbed_counters(check, op,
                                  &(struct unit_register){ at->pmu, neighbour, at->role, at->index, at->shift });
    if (at->role != REGISTER_CONTROL || !(op->value & control_run_bits(unit, at->index)))
        return 0;
    const unsigned ours = unit_constraint(unit, op->value).flags;
    const unsigned theirs = unit_constraint(unit, neighbour->found_controls[at->index]).flags;
    const bool clash = (ours & theirs & CONSTRAINT_NODE_WIDE) || ((ours | theirs) & CONSTRAINT_CORRUPTS_SIBLING);

    return clash ? neighbour->busy & BIT(at->index) : 0;
}

static bool check_neighbours(struct check *check, const struct op *op, const struct unit_register *at)
{
    const struct pmu *pmu = at->pmu;
    const enum scope scope = unit_sharing_scope(pmu->unit);

    if (scope == pmu->unit->scope)
        return true;
    const uint32_t domain = cpu_domain(machine_cpu(check->machine, at->instance->domain), scope);

    ARRAY_FOR_EACH (const struct instance, other, pmu->instances, pmu->instance_count)
        if (other != at->instance && other->busy &&
            cpu_domain(machine_cpu(check->machine, other->domain), scope) == domain &&
            !refuse_or_borrow(check, op, pmu, other, disturbed_neighbours(check, op, at, other)))
            return false;
    return true;
}

static bool has_gate(const struct unit *unit, const struct gate *gate)
{
    for (size_t i = 0; i < unit->gate_count; i++)
        if (unit->gates[i].kind == gate->kind && unit->gates[i].address == gate->address)
            return true;
    return false;
}

static bool check_socket_freeze(struct check *check, const struct op *op, const struct gate *gate, uint32_t socket)
{
    if (!(op->value & gate->frozen))
        return true;
    ARRAY_FOR_EACH (struct pmu, pmu, check->machine->pmus, check->machine->pmu_count) {
        if (!has_gate(pmu->unit, gate))
            continue;
        if (!probe_busy(check, pmu))
            return false;
        for (size_t i = 0; i < pmu->instance_count; i++)
            if (pmu->instances[i].domain == socket &&
                !refuse_or_borrow(check, op, pmu, &pmu->instances[i], pmu->instances[i].busy))
                return false;
    }
    return true;
}

static bool check_op(struct check *check, const struct op *op)
{
    struct unit_register at;

    if (!op_writes(op) || !register_identify(check->machine, op->reg, &at))
        return true;
    if (at.role == REGISTER_GATE && at.pmu->unit->gates[at.index].kind == GATE_RELEASE)
        return check_socket_freeze(check, op, &at.pmu->unit->gates[at.index], at.instance->domain);
    return probe_busy(check, at.pmu) &&
           refuse_or_borrow(check, op, at.pmu, at.instance, disturbed_counters(check, op, &at)) &&
           check_neighbours(check, op, &at);
}

bool ops_disturb_nobody(const struct ops *ops, struct machine *machine, struct access *access,
                        const struct cpuset *cpus)
{
    struct recipe nameless = { .name = (char[]){ "" }, .cpus = *cpus };
    struct error ignored = { 0 };
    struct check check = { .recipe = &nameless, .machine = machine, .access = access, .err = &ignored };

    for (size_t i = 0; i < ops->count; i++)
        if (!check_op(&check, &ops->items[i]))
            return false;
    return true;
}

bool recipe_check_busy(struct recipe *recipe, struct machine *machine, struct access *access, bool force,
                       struct error *err)
{
    struct check check = { recipe, machine, access, force, err, xcalloc(machine->pmu_count, sizeof(bool)), 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < recipe->plan.setup.count; i++)
        ok = check_op(&check, &recipe->plan.setup.items[i]);
    for (size_t i = 0; ok && i < recipe->plan.closing.count; i++)
        ok = check_op(&check, &recipe->plan.closing.items[i]);
    free(check.probed);
    return ok;
}
