#include "cli/measure/apply.h"

#include "arch/access/answer.h"
#include "arch/access/regmap.h"

#include <inttypes.h>

static bool covers_register(const struct op *op)
{
    return (op->mask & reg_mask(op->reg)) == reg_mask(op->reg);
}

static bool read_back(struct applier *applier, const struct op *op, uint64_t wrote, struct error *err)
{
    if (!read_answer(applier->access, op->reg, &applier->found, err))
        return false;
    applier->just_read = op;
    if (!((applier->found ^ wrote) & op->mask & ~op->strobes & ~op->blind))
        return true;
    applier->stuck = op;
    access_blame_dropped_write(applier->access, op->reg, wrote, applier->found, err);
    return false;
}

/* Fixed counters share a control, so one op's read-back often is what the next would read. */
static bool read_before(const struct applier *applier, const struct op *op, uint64_t *now, struct error *err)
{
    *now = applier->found;
    return (applier->just_read && reg_equal(applier->just_read->reg, op->reg)) ||
           read_answer(applier->access, op->reg, now, err);
}

static bool apply_control(struct applier *applier, const struct op *op, struct error *err)
{
    /* Where others have bits too, a needless write could undo one of theirs. A recipe gets all that it asks for. */
    const bool optional = (op->shared || !covers_register(op)) && op->line == 0 && !op->strobes && !op->blind;
    uint64_t now = 0;

    if ((optional || !covers_register(op)) && !read_before(applier, op, &now, err))
        return false;
    const uint64_t value = (now & ~op->mask) | (op->value & op->mask);

    applier->just_read = NULL;
    if (optional && value == now)
        return true;
    return access_write(applier->access, op->reg, value, err) && read_back(applier, op, value, err);
}

static bool apply_strobe(struct applier *applier, const struct op *op, struct error *err)
{
    uint64_t now = 0;

    return (covers_register(op) || read_answer(applier->access, op->reg, &now, err)) &&
           access_write(applier->access, op->reg, (now & ~op->mask) | (op->value & op->mask), err);
}

static bool apply_read(struct applier *applier, const struct op *op, struct error *err)
{
    uint64_t value;

    if (!access_read(applier->access, op->reg, &value, err))
        return false;
    notes_add(applier->notes, NOTE_INFO, "register-read", "line %" PRIu32 ": %s reads 0x%" PRIx64, op->line,
              reg_name(op->reg).text, value);
    return true;
}

static bool apply_op(struct applier *applier, const struct op *op, struct error *err)
{
    if (op->kind != OP_CONTROL && !op->save_only)
        applier->just_read = NULL;
    switch (op->kind) {
    case OP_CONTROL:
        return apply_control(applier, op, err);
    case OP_COUNTER:
        return op->save_only || access_write(applier->access, op->reg, op->value, err);
    case OP_STROBE:
        return apply_strobe(applier, op, err);
    case OP_READ:
        return apply_read(applier, op, err);
    default:
        return true;
    }
}

bool apply_ops(struct applier *applier, const struct ops *ops, struct error *err)
{
    applier->just_read = NULL;
    for (size_t i = 0; i < ops->count; i++)
        if (!apply_op(applier, &ops->items[i], err)) {
            applier->failed = &ops->items[i];
            if (ops->items[i].line)
                error_context(err, "line %" PRIu32 " of the recipe", ops->items[i].line);
            return false;
        }
    return true;
}

static bool check_guard(struct access *access, const struct guard *guard, struct error *err)
{
    uint64_t value;

    if (!read_answer(access, guard->reg, &value, err))
        return false;
    return !((value ^ guard->value) & guard->mask) ||
           error_set(err, REMEDY("'msrstat status' shows who else uses the counters"),
                     "%s reads 0x%" PRIx64 ", but to count, its bits 0x%" PRIx64 " must be 0x%" PRIx64,
                     reg_name(guard->reg).text, value, guard->mask, guard->value);
}

bool apply_setup(struct applier *applier, const struct plan *plan, struct error *err)
{
    struct regmap checked = { 0 };
    bool ok = apply_ops(applier, &plan->setup, err);

    for (size_t i = 0; i < plan->setup.count; i++)
        if (plan->setup.items[i].kind == OP_CONTROL)
            regmap_add(&checked, plan->setup.items[i].reg);
    for (size_t i = 0; ok && i < plan->guard_count; i++)
        ok = regmap_has(&checked, plan->guards[i].reg) || check_guard(applier->access, &plan->guards[i], err);
    regmap_free(&checked);
    return ok;
}
