/* Everything that a measurement does to registers, as data: `run` applies it, `plan` prints it, a recipe becomes one.
 */
#ifndef ARCH_PMU_PLAN_H
#define ARCH_PMU_PLAN_H

#include "arch/pmu/identify.h"
#include "arch/pmu/schedule.h"

#define NO_INDEX SIZE_MAX

enum op_kind {
    OP_CONTROL, /* sets the bits in `mask`. It is read back; it is undone only where those bits still hold our value */
    OP_COUNTER, /* loads a counter, whose old value comes back unless op `owner` has been taken over by someone else */
    OP_STROBE,  /* a write that is neither read back nor undone: it leaves no state, or none that another op does not
                   undo */
    OP_READ,    /* in recipes */
    OP_WAIT,    /* in recipes: the workload runs here */
};

struct op {
    enum op_kind kind;
    struct reg reg;
    uint64_t mask, value;
    size_t owner;     /* an index into the same list, or NO_INDEX */
    bool shared;      /* other runs may come to rely on these bits too, as on an enable that serves a whole unit */
    bool save_only;   /* OP_COUNTER: nothing is written now, but the old value comes back all the same */
    uint64_t strobes; /* OP_CONTROL: bits of `mask` that act and clear themselves: never compared, never put back */
    uint64_t blind;   /* OP_CONTROL: bits of `mask` that cannot be read back: always written, never compared */
    uint64_t release; /* OP_CONTROL that freezes: the strobe without which clearing its bits again does not thaw */
    uint32_t line;    /* in a recipe */
    char *comment;
};

/* Whether it changes a register when it is applied. */
static inline bool op_writes(const struct op *op)
{
    return op->kind != OP_READ && op->kind != OP_WAIT && !op->save_only;
}

/* Several ops may write one register. Undoing an op restores the value that the op before it left. */
struct ops {
    struct op *items;
    size_t count;
};

/* Bits that must keep their value while counting; otherwise the counters that have this guard are disturbed. */
struct guard {
    struct reg reg;
    uint64_t mask, value;
};

enum {
    MAX_GUARDS = 8,
    MAX_PARTS = 8 /* numbers that one register holds */
};

/* A counter register, read once a sample however many count sources use it. */
struct plan_counter {
    struct reg reg;
    uint8_t width;
    struct readout readout;
    enum overflow overflow;
    uint32_t poll_seconds; /* reading this often sees every overflow; 0: it never overflows */
    size_t guards[MAX_GUARDS];
    size_t guard_count;
    size_t base;      /* if its read method needs one: an earlier counter */
    struct ops rearm; /* zeroes it: at half full; or, with its base, after each sample */
    bool is_zeroed;   /* by its own `rearm`, or by that of a counter whose base it is */
    bool has_rdpmc;
    uint32_t rdpmc_index;
};

static inline bool counter_has_base(const struct plan_counter *counter)
{
    return counter->readout.method != READ_FIELD;
}

/* One event on one instance: where a count comes from. */
struct count_source {
    size_t event;
    const struct instance *instance; /* NULL if its PMU has none here */
    uint32_t cpu;
    enum scope scope; /* the unit's, unless the event is node-wide */
    size_t counter;   /* NO_INDEX if the instance is absent, the event lacking or its PMU unavailable */
    uint8_t share;    /* which of the numbers in its register */
    double scale;     /* with a unit_name */
    const char *unit_name;
};

/* Start with { 0 }. `setup` leaves everything counting; undoing it in reverse is the journal's job. */
struct plan {
    struct ops setup;
    struct ops closing; /* a recipe's lines after the workload: applied after the last sample, and undone first */
    struct guard *guards;
    size_t guard_count;
    struct plan_counter *counters;
    size_t counter_count;
    struct count_source *sources; /* by event, then by instance */
    size_t source_count;
    struct notes notes;
};

/* `chosen` and `schedule` are as given to, and returned by, schedule_events. */
void plan_build(struct plan *plan, const struct schedule_request *request, const struct event_set *chosen,
                const struct schedule *schedule);

/* Appends an op with no owner; the comment is copied. */
struct op *ops_add(struct ops *ops, enum op_kind kind, struct reg reg, uint64_t mask, uint64_t value,
                   const char *comment_format, ...) PRINTF_LIKE(6, 7);
void ops_free(struct ops *ops);

/* Appends a counter of any kind, with all that its unit says of it, and returns its index. */
size_t plan_add_counter(struct plan *plan, const struct unit_register *counter, uint32_t cpu);

/* Appends the shares register that belongs to the plan's counter `slots`, and returns its index. */
size_t plan_add_shares(struct plan *plan, const struct unit_register *shares, uint32_t cpu, size_t slots);

/* Appends an op that zeroes a general or fixed counter, or only saves it, and returns its index. */
size_t ops_add_load(struct ops *ops, const struct unit_register *counter, uint32_t cpu, bool save_only);

/* The same for the value that its unit wants a count to start from, if any. */
size_t ops_add_start(struct ops *ops, const struct unit_register *counter, uint32_t cpu);

/* Gives one of the plan's counters another guard. */
void plan_guard(struct plan *plan, size_t counter, struct reg reg, uint64_t mask, uint64_t value);

/* Puts the only counter of `from`, with its guards, in the place of one of the plan's. */
void plan_replace_counter(struct plan *plan, size_t counter, struct plan *from);

/* Gives a count source, whose instance is set, the unit and scale of a free-running counter. */
void source_scale_as(struct count_source *source, const struct free_counter *counter);

void plan_sort_sources(struct plan *plan);

void plan_free(struct plan *plan);

#endif
