/* Sources: Intel's perfmon tables, and Linux arch/x86/events/intel/core.c with its patches after 6.12. Where they
 * differ on an event's counters, the narrower set stands. Only Linux gives the addresses of version 6. */
#include "arch/intel/lioncove.h"

#include "arch/intel/features.h"

/* clang-format off */
/* Where `hidden` is 1, a bit in the upper half of the control makes RDPMC read 0 in user mode. perf sets it. */
#define FIXED_AT(index, counter_, legacy, hidden)                                                                      \
    { FIXED_FIELDS(index), .counter = (counter_), .legacy_counter = (legacy),                                          \
      .control_mask = (UINT64_C(0xf) | (hidden) * BIT(33)) << 4 * (index) }
#define OLD_FIXED(index, hidden) FIXED_AT(index, 0x309 + (index), 0, hidden)
#define NEW_FIXED(index, hidden) FIXED_AT(index, 0x1980 + 4 * (index), (index) < 4 ? 0x309 + (index) : 0, hidden)
#define SEVEN(FIXED, hidden)                                                                                           \
    { FIXED(0, hidden), FIXED(1, hidden), FIXED(2, hidden), FIXED(3, hidden), FIXED(4, hidden), FIXED(5, hidden),      \
      FIXED(6, hidden) }

static const struct fixed_counter old_fixed[] = SEVEN(OLD_FIXED, 0), new_fixed[] = SEVEN(NEW_FIXED, 0);
static const struct fixed_counter old_hiding_fixed[] = SEVEN(OLD_FIXED, 1), new_hiding_fixed[] = SEVEN(NEW_FIXED, 1);

#define VERSION_6_ROWS                                                                                                 \
    .control = { 0x1901, 4 }, .counter = { 0x1900, 4 }, .legacy_control = { 0x186, 1 }, .legacy_counter = { 0xc1, 1 }, \
    .legacy_count = 8
#define BOTH_VERSIONS(unit_, fixed_, ...)                                                                              \
    const struct unit unit_ = { VERSION_6_ROWS, .fixed = new_##fixed_, __VA_ARGS__ };                                  \
    static const struct unit unit_##_before_6 = { OLD_CORE_ROWS, .full_width_alias = 0x4c1, .fixed = old_##fixed_,     \
                                                  __VA_ARGS__ };                                                       \
    const struct unit *const unit_##_variants[] = { &unit_##_before_6, NULL }

#define BIG(counters) .max_counters = (counters), .ablest_counters = MASK(3, 0), .fixed_count = 4, SHARES(8)

/* Fixed counters 4 to 6 count the slots of bad speculation, the front end and retiring. There is no counter 3. */
#define SMALL .max_counters = 8, .ablest_counters = MASK(3, 0), .fixed_count = 7, .missing_counters = FIXED_COUNTER(3)
#define SMALL_CONSTRAINTS                                                                                              \
    EXACTLY_ON(0x0073, GENERAL_COUNTERS | FIXED_COUNTER(4)), EXACTLY_ON(0x019c, GENERAL_COUNTERS | FIXED_COUNTER(5)),  \
    EXACTLY_ON(0x02c2, GENERAL_COUNTERS | FIXED_COUNTER(6)), EXACTLY_ON(0x0500, FIXED_COUNTER(4)),                     \
    EXACTLY_ON(0x0600, FIXED_COUNTER(5)), EXACTLY_ON(0x0700, FIXED_COUNTER(6)), ARCHITECTURAL_CONSTRAINTS

#define FRONT_END_REGISTERS                                                                                            \
    LOAD_LATENCY(0x01cd), FRONT_END(0x02c6, 0x9), FRONT_END(0x03c6, 0x7fff1f), FRONT_END(0x40ad, 0xf),                 \
    FRONT_END(0x04c2, 0x8)
/* clang-format on */

/* ---- Lion Cove, and Cougar Cove, which has the same registers */

static const struct field lion_cove_fields[] = { WIDE_CORE_FIELDS, MEMORY_FIELDS, FRONT_END_FIELD };

static const struct constraint lion_cove_constraints[] = {
    ARCHITECTURAL_CONSTRAINTS, EVENT_ON(0x20, 0xf),  CODE_ON(0x012a, 0xf),   CODE_ON(0x012b, 0xf),
    CODE_ON(0x0148, 0x4),      CODE_ON(0x0175, 0x4), CODE_ON(0x08a3, 0x4),   CODE_ON(0x0ca3, 0x4),
    CODE_ON(0x04a4, 0x1),      CODE_ON(0x08a4, 0x1), CODE_ON(0x10a4, 0x8),   CODE_ON(0x01b1, 0x8),
    CODE_ON(0x01cd, 0x3fc),    CODE_ON(0x02cd, 0x3), CODE_ON(0x87d0, 0x3ff), EVENTS_ON(0xd0, 0xdf, 0xf),
    CODE_ON(0x00e0, 0xf),
};

static const struct second_register lion_cove_registers[] = {
    OFFCORE(0x012a, 0x012b, 0xfffffffffff),
    FRONT_END_REGISTERS,
};

BOTH_VERSIONS(intel_lion_cove_big, fixed, BIG_NAMES, BIG(10),
              DESIGN(lion_cove_fields, lion_cove_constraints, lion_cove_registers));

/* ---- Skymont and Darkmont */

static const struct field skymont_fields[] = { WIDE_CORE_FIELDS, MEMORY_FIELDS, SNOOP_FIELD };
static const struct constraint skymont_constraints[] = { SMALL_CONSTRAINTS, CODE_ON(0x05d0, 0x3) };
static const struct constraint darkmont_constraints[] = { SMALL_CONSTRAINTS };

#define MONT(constraints) SMALL, DESIGN(skymont_fields, constraints, intel_crestmont_registers)

BOTH_VERSIONS(intel_skymont_small, fixed, SMALL_NAMES, MONT(skymont_constraints));
BOTH_VERSIONS(intel_darkmont, fixed, CORE_NAMES, MONT(darkmont_constraints));
BOTH_VERSIONS(intel_darkmont_small, fixed, SMALL_NAMES, MONT(darkmont_constraints));

/* ---- Panther Cove, and Coyote Cove, which has the same registers */

static const struct field panther_cove_fields[] = { WIDE_CORE_FIELDS, TSX_FIELDS, MEMORY_FIELDS, FRONT_END_FIELD };

static const struct constraint panther_cove_constraints[] = {
    NEVER_CHECKPOINTED(0xffff, 0x04a4),
    NEVER_CHECKPOINTED(0xffff, 0x08a4),
    NEVER_CHECKPOINTED(0xffff, 0x10a4),
    NEVER_CHECKPOINTED(0xffff, 0x01b1),
    NEVER_CHECKPOINTED(0xffff, 0x02cd),
    NEVER_CHECKPOINTED(0xff, 0xce),
    CHECKPOINT_CONSTRAINT,
    ARCHITECTURAL_CONSTRAINTS,
    EVENT_ON(0x20, 0xf),
    CODE_ON(0x0446, 0xf),
    CODE_ON(0x0846, 0xf),
    CODE_ON(0x0847, 0xf),
    EVENT_ON(0x48, 0xf),
    EVENT_ON(0x75, 0xf),
    CODE_ON(0x0176, 0xf),
    EVENT_ON(0x79, 0xf),
    CODE_ON(0x04a4, 0x1),
    CODE_ON(0x08a4, 0x1),
    CODE_ON(0x10a4, 0x8),
    CODE_ON(0x01b1, 0x8),
    CODE_ON(0x01cd, 0xfc),
    CODE_ON(0x02cd, 0x3),
    EVENT_ON(0xce, 0x1),
    EVENTS_ON(0xd0, 0xd1, 0xf),
    EVENT_ON(0xd4, 0xf),
    EVENT_ON(0xd6, 0xf),
    EVENT_ON(0xdf, 0xf),
};

/* Four off-module response registers take the place of the offcore ones: umask bit n uses register n. */
/* clang-format off */
#define OFF_MODULE_SLOT(event, n) { 0x100 << (n) | (event), 0x3e0 + (n) }
#define OFF_MODULE(valid_, ...) { .field = "offcore_rsp", .mask = 0xffff, .valid = (valid_), .slots = { __VA_ARGS__ } }
#define OFF_MODULE_PAIRS(event)                                                                                        \
    OFF_MODULE(0x40ffffff0000ffff, OFF_MODULE_SLOT(event, 0), OFF_MODULE_SLOT(event, 1)),                              \
    OFF_MODULE(0x40ffffff0000ffff, OFF_MODULE_SLOT(event, 2), OFF_MODULE_SLOT(event, 3))
/* clang-format on */

static const struct second_register panther_cove_registers[] = {
    OFF_MODULE_PAIRS(0x2a),
    OFF_MODULE_PAIRS(0x4f),
    OFF_MODULE_PAIRS(0xd6),
    FRONT_END_REGISTERS,
};

#define PANTHER_COVE BIG(8), DESIGN(panther_cove_fields, panther_cove_constraints, panther_cove_registers)

BOTH_VERSIONS(intel_panther_cove, hiding_fixed, CORE_NAMES, PANTHER_COVE);
BOTH_VERSIONS(intel_panther_cove_big, hiding_fixed, BIG_NAMES, PANTHER_COVE);

/* ---- Arctic Wolf */

static const struct constraint arctic_wolf_constraints[] = {
    SMALL_CONSTRAINTS,    CODE_ON(0x0175, 0x1), CODE_ON(0x0275, 0x2), CODE_ON(0x01b7, 0x1), CODE_ON(0x02b7, 0x2),
    CODE_ON(0x04b7, 0x4), CODE_ON(0x08b7, 0x8), CODE_ON(0x21d3, 0x1), CODE_ON(0x22d3, 0x1),
};

/* Register n goes with counter n, so an event cannot move to another. */
#define OFF_MODULE_ALONE(n) OFF_MODULE(0xc0ffffffffffffff, OFF_MODULE_SLOT(0xb7, n))

static const struct second_register arctic_wolf_registers[] = {
    OFF_MODULE_ALONE(0), OFF_MODULE_ALONE(1),  OFF_MODULE_ALONE(2),
    OFF_MODULE_ALONE(3), LOAD_LATENCY(0x05d0), SNOOP_REGISTERS,
};

BOTH_VERSIONS(intel_arctic_wolf_small, hiding_fixed, SMALL_NAMES, SMALL,
              DESIGN(skymont_fields, arctic_wolf_constraints, arctic_wolf_registers));

/* ---- Probing */

/* A CPU announces what all its cores have, and Arrow Lake-H's low-power cores stop at version 5. */
static unsigned nominal_version(const struct machine *machine)
{
    return machine->cpus[machine->cpu_count - 1].type == CORE_LOW_POWER ? 5 : 6;
}

bool intel_probe_version_6(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    uint32_t monitoring[4] = { [EAX] = access ? 0 : nominal_version(machine) };

    if (access && !intel_cpuid(machine, access, LEAF_MONITORING, 0, monitoring, why))
        return false;
    pmu->unit = bits_of(monitoring[EAX], 7, 0) >= 6 ? pmu->source->unit : pmu->source->variants[0];
    return intel_probe_core(machine, access, pmu, why);
}
