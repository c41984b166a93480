/* A kind of counting hardware, as constant data. Addresses are offsets from an instance's base. */
#ifndef ARCH_PMU_UNIT_H
#define ARCH_PMU_UNIT_H

#include "arch/access/reg.h"
#include "base/bits.h"

#include <stddef.h>

/* Fills a pointer and its count: LIST(fields, field_count, zen_fields). */
#define LIST(items, count, array) .items = (array), .count = sizeof(array) / sizeof((array)[0])

/* The part of the machine that shares one instance. */
enum scope {
    SCOPE_CPU,
    SCOPE_CORE,
    SCOPE_L3,
    SCOPE_NODE,
    SCOPE_SOCKET
};

/* A unit's counters are numbered, and sets of them are masks, as in Intel's global control. */
enum {
    FIRST_FIXED_COUNTER = 32,
    SHARES_COUNTER = 48
};
#define GENERAL_COUNTERS MASK(31, 0)
#define FIXED_COUNTERS MASK(SHARES_COUNTER - 1, FIRST_FIXED_COUNTER)
#define CONTROLLED_COUNTERS (GENERAL_COUNTERS | FIXED_COUNTERS) /* those that have a control of their own */
#define FIXED_COUNTER(index) BIT(FIRST_FIXED_COUNTER + (index))

/* What selects an event: the control register as it is while counting, and perf's config1. */
struct encoding {
    uint64_t control;
    uint64_t extra; /* for a second register, or for the filters: 31:0 the first, 63:32 the second */
};

static inline bool encoding_equal(struct encoding a, struct encoding b)
{
    return a.control == b.control && a.extra == b.extra;
}

/* One filter register's part of `extra`, or of a mask over it. */
static inline uint64_t filter_half(uint64_t both, unsigned filter)
{
    return bits_of(both, 32 * filter + 31, 32 * filter);
}

struct bit_range {
    uint8_t low;
    uint8_t width; /* 0 ends a field's parts */
};
/* clang-format off */
#define BITS(high, low) { (low), (high) - (low) + 1 }
/* clang-format on */

enum field_role {
    FIELD_FORMAT, /* perf has a format file of this name */
    FIELD_ENABLE,
    FIELD_USER,
    FIELD_KERNEL,
    FIELD_INTERRUPT,
    FIELD_OTHER, /* documented, but perf has no format file for it */
};

struct field {
    const char *name;
    struct bit_range parts[3]; /* least significant first */
    enum field_role role;
    bool in_extra;
};

/* For greatest_rate. */
#define PER_CYCLE_AT(counts, gigahertz) (UINT64_C(1000000000) * (counts) * (gigahertz))
#define CORE_RATE PER_CYCLE_AT(64, 7)      /* the FLOPs of Zen 5, on a core that is overclocked */
#define ENERGY_RATE (UINT64_C(2000) << 16) /* 2 kW, in the finest unit that any of these CPUs has */

enum overflow {
    OVERFLOW_WRAPS,
    OVERFLOW_SATURATES, /* sticks, and sets the bit above its width; so it starts from 0, and is zeroed at half full */
};

struct register_row {
    uint32_t base;
    uint32_t stride;
};

enum constraint_flag {
    CONSTRAINT_MERGED = 1,    /* takes the next counter too, programmed with the unit's merge_control */
    CONSTRAINT_NODE_WIDE = 2, /* counts the whole node, where no other core may use this slot for such an event */
    CONSTRAINT_CORRUPTS_SIBLING = 4, /* the other thread of the core must not use this counter */
};

/* Applies where first <= (control & mask) <= last; last = 0 means first. The first match wins; with none, any general
 * counter will do. */
struct constraint {
    uint64_t mask, first, last;
    uint64_t counters;
    unsigned flags;
};

/* Events with (control & mask) == slots[i].select, for either i, put `extra` in a second register. */
struct second_register {
    const char *field;
    uint64_t mask;
    uint64_t valid;
    struct {
        uint64_t select;
        uint32_t address; /* 0: no such slot */
    } slots[2];
    bool shared_by_threads;
};

/* Events with (control & mask) == match are affected by these filter bits, which a box's counters share. Every matching
 * rule applies. `fallback` is used where the event sets none of the bits. */
struct filter_rule {
    uint64_t mask, match;
    uint64_t bits;
    uint64_t fallback;
};

struct fixed_counter {
    uint64_t select; /* the pseudo-event that names it, as perf writes it */
    uint32_t control, counter;
    uint32_t legacy_counter; /* an older address of the counter; 0: none */
    uint64_t control_mask;   /* its bits of the control register */
    uint8_t width;           /* 0: the instance's */
    /* Its bits for each mode. A unit without modes has only `enable`. */
    uint64_t enable, user, kernel, any_thread, interrupt;
};

enum counter_kind {
    COUNTER_CUMULATIVE, /* a count is the difference of two readings, and counts are summed */
    COUNTER_GAUGE,      /* a level: a count is the mean of its readings, and counts are averaged */
};

/* How a register's bits become a number. Every method but the first needs a second register, the base. */
enum read_method {
    READ_FIELD,      /* the counter's width in bits, from bit `shift` up */
    READ_SHARES,     /* each byte is a part of the base, in 255ths */
    READ_BELOW_BASE, /* the base less that field */
    READ_METHODS
};

/* All 0 is an ordinary counter. */
struct readout {
    enum counter_kind kind;
    enum read_method method;
    uint8_t shift;
};

/* Counts without being programmed; `select` is perf's event number for it. */
struct free_counter {
    const char *name;
    uint64_t select;
    uint32_t address;
    uint8_t width;
    const char *unit_name; /* "J"; NULL for a plain count */
    double scale;          /* with a unit_name; 0: the instance's probed scale */
    uint32_t gate_address; /* where gate_bit is not 0, it runs only while that bit is set */
    uint64_t gate_bit;
    struct readout readout;
    uint32_t base_address; /* if its read method has a base; list it among the side registers too */
    struct bit_range base_bits;
};

/* A register that can stop counters whose own controls are right. */
enum gate_kind {
    GATE_COUNTER_BITS, /* each counter's bit, by its number, must be set */
    GATE_FREEZE,       /* `bits` must be clear */
    GATE_RELEASE,      /* a socket-wide MSR, at an absolute address: writing `bits` ends a freeze shown by `frozen` */
};

struct gate {
    const char *name;
    enum gate_kind kind;
    uint32_t address;
    uint64_t bits;
    uint64_t frozen;
    bool in_memory;                          /* a GATE_RELEASE that is not an MSR, but at a physical address */
    uint64_t write_only;                     /* bits that hold their state, but may read as 0 all the same */
    uint64_t reset_controls, reset_counters; /* strobes that msrstat never uses itself, but recipes do */
};

/* A register whose bytes are shares, in 255ths, of a fixed counter since both were zeroed together. */
struct shares_register {
    uint32_t address; /* 0: none */
    uint8_t fixed_index;
    uint8_t share_count;
    uint64_t first_select; /* byte n is the pseudo-event first_select + (n << 8) */
};

/* A register that msrstat has no use for, but that belongs to the unit and that recipes touch. */
struct side_register {
    const char *name; /* "overflow status" */
    uint32_t address;
    bool strobe; /* a write acts, and leaves nothing to read back or undo */
};

/* An erratum's workaround: bits that must be set while an instance's `costly` counters count, and that affect the
 * workload. */
struct safeguard {
    uint32_t address; /* an MSR of the CPU, which is among the unit's side registers */
    uint64_t bits;
    const char *code, *price; /* of the note */
};

/* Control bits that confine a counter to the host or to guests, and with which it stands still while the CPU's support
 * for guests is switched off. */
struct guest_filter {
    uint64_t host, guest; /* 0: the unit has none */
    uint32_t switch_address;
    uint64_t switch_bit;
};

struct unit {
    const char *name;      /* "df" */
    const char *perf_name; /* "amd_df", without a box number */
    const char *title;     /* "Data Fabric" */
    bool numbered;         /* perf adds _N */
    enum space space;
    enum scope scope;

    struct register_row control, counter;
    uint8_t control_bytes;     /* outside MSR space; 0 means 4 */
    uint32_t full_width_alias; /* of counter.base, where the instance has one */
    uint8_t max_counters;
    uint8_t width;
    enum overflow overflow;
    uint64_t greatest_rate; /* the most that a counter of fewer than 64 bits can count in a second */

    const struct field *fields;
    size_t field_count;
    const struct constraint *constraints;
    size_t constraint_count;
    uint64_t ablest_counters; /* those that take the most events, and so are best for an unlisted code */
    const struct fixed_counter *fixed;
    size_t fixed_count;
    uint64_t missing_counters; /* numbers that its fixed counters skip */
    const struct free_counter *free_counters;
    size_t free_counter_count;
    const struct gate *gates;
    size_t gate_count;
    const struct second_register *second_registers;
    size_t second_register_count;
    const struct filter_rule *filter_rules;
    size_t filter_rule_count;
    const struct side_register *side_registers;
    size_t side_register_count;
    struct register_row legacy_control, legacy_counter; /* older addresses of the first legacy_count counters */
    uint8_t legacy_count;
    uint64_t control_strobes; /* bits of a control that act and clear themselves, such as "reset this counter" */
    uint32_t filters[2];      /* 0: none */
    uint32_t probed_msrs[2];  /* that its probe reads, at absolute addresses, for allowlists; 0: none */
    struct shares_register shares;
    struct guest_filter guest_filter;
    struct safeguard safeguard;
    bool written_twice; /* a control takes effect only if it is first written without its enable */
    bool kernel_zeroes; /* Linux may zero a counter unannounced, so it starts high to make that visible */
    bool loads_31_bits; /* except at its full-width alias, a general counter sign-extends 32 bits */
    uint64_t merge_control;
    uint64_t flush_controls[4]; /* an erratum's remedy: run these once on counters 0-3 before programming; 0: none */

    /* RDPMC's index for a counter. NULL: none. */
    uint32_t (*rdpmc_index)(unsigned counter);
    /* For a constraint that the table cannot express. Returns false if the table applies. */
    bool (*constrain)(uint64_t control, struct constraint *constraint);
    /* Fills in fields that the user left out and that must not be 0. */
    void (*complete)(struct encoding *encoding);
};

/* The counter whose control governs this one: itself, or else its base. */
static inline unsigned unit_governing_counter(const struct unit *unit, unsigned counter)
{
    return counter == SHARES_COUNTER ? FIRST_FIXED_COUNTER + (unsigned)unit->shares.fixed_index : counter;
}

/* All that an instance can have: its general, fixed and shares counters, or by index its free ones. */
static inline uint64_t unit_counters(const struct unit *unit)
{
    return low_bits(unit->max_counters) | low_bits((unsigned)unit->free_counter_count) |
           (low_bits((unsigned)unit->fixed_count) << FIRST_FIXED_COUNTER & ~unit->missing_counters) |
           (unit->shares.address ? BIT(SHARES_COUNTER) : 0);
}

#endif
