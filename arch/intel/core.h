/* The architectural core PMU, and the pieces that a generation builds its core from. Source: Linux
 * arch/x86/events/intel/core.c. */
#ifndef ARCH_INTEL_CORE_H
#define ARCH_INTEL_CORE_H

#include "arch/intel/intel.h"

#define CHECKPOINTED BIT(33) /* in_tx_cp */
#define SECOND_UMASK MASK(47, 40)

enum {
    PLATFORM_INFO = 0xce,
    OFFCORE_MSR_0 = 0x1a6,
    OFFCORE_MSR_1 = 0x1a7,
};

/* clang-format off */
#define CORE_FIELDS CORE_FIELDS_WITH(FORMAT("umask", BITS(15, 8)))
#define CORE_FIELDS_WITH(...)                                                                                          \
    FORMAT("event", BITS(7, 0)), __VA_ARGS__, FLAG("user", 16, FIELD_USER),                                            \
    FLAG("kernel", 17, FIELD_KERNEL), FORMAT("edge", BITS(18, 18)), FORMAT("pc", BITS(19, 19)),                        \
    FLAG("int", 20, FIELD_INTERRUPT), FLAG("enable", 22, FIELD_ENABLE), FORMAT("inv", BITS(23, 23)),                   \
    FORMAT("cmask", BITS(31, 24))
#define WIDE_CORE_FIELDS CORE_FIELDS_WITH(FORMAT("umask", BITS(15, 8), BITS(47, 40))), FORMAT("eq", BITS(36, 36))
#define ANY_THREAD_FIELD FORMAT("any", BITS(21, 21))
#define TSX_FIELDS FORMAT("in_tx", BITS(32, 32)), FORMAT("in_tx_cp", BITS(33, 33))
#define MEMORY_FIELDS EXTRA("offcore_rsp", 63, 0), EXTRA("ldlat", 15, 0)
#define FRONT_END_FIELD EXTRA("frontend", 23, 0)
#define SNOOP_FIELD EXTRA("snoop_rsp", 63, 0)

/* For a code that a fixed counter stands for: with a second umask it is another event. */
#define EXACTLY_ON(code, counters_) { .mask = SECOND_UMASK | 0xffff, .first = (code), .counters = (counters_) }

/* Event 0 is no event. It names a fixed counter or a byte of PERF_METRICS, and never goes in an event select. */
#define ARCHITECTURAL_CONSTRAINTS                                                                                      \
    EXACTLY_ON(0x00c0, GENERAL_COUNTERS | FIXED_COUNTER(0)), EXACTLY_ON(0x003c, GENERAL_COUNTERS | FIXED_COUNTER(1)),  \
    EXACTLY_ON(0x0100, FIXED_COUNTER(0)), EXACTLY_ON(0x0200, FIXED_COUNTER(1)), EXACTLY_ON(0x0300, FIXED_COUNTER(2)),  \
    EXACTLY_ON(0x0400, FIXED_COUNTER(3)),                                                                              \
    { .mask = SECOND_UMASK | 0xf8ff, .first = 0x8000, .counters = BIT(SHARES_COUNTER) }, EVENT_ON(0x00, 0)

/* Only counter 2 checkpoints. This row comes first, but for those of events that cannot use that counter. */
#define CHECKPOINT_CONSTRAINT { .mask = CHECKPOINTED, .first = CHECKPOINTED, .counters = BIT(2) }
#define NEVER_CHECKPOINTED(mask_, code) { .mask = CHECKPOINTED | (mask_), .first = CHECKPOINTED | (code) }

/* Errata BJ122, BV98 and HSD29: events 0xd0 to 0xd3 leak into the same counter of the core's other thread. */
#define LEAKING_EVENTS(checkpointed, counters_)                                                                        \
    { .mask = (checkpointed) | 0xff, .first = (checkpointed) | 0xd0, .last = (checkpointed) | 0xd3,                    \
      .counters = (counters_), .flags = CONSTRAINT_CORRUPTS_SIBLING }

/* Events that counters 4-7, which exist with SMT off, cannot count from Sandy Bridge to Broadwell; Linux knows only some.
 * Source: CounterHTOff in Intel's perfmon tables. These rows come last, after narrower ones. */
#define THRESHOLD_ON(code, cmask, counters_)                                                                           \
    { .mask = 0xff00ffff, .first = (uint64_t)(cmask) << 24 | (code), .counters = (counters_) }
#define LOW_COUNTER_EVENTS                                                                                             \
    THRESHOLD_ON(0x010e, 1, 0xf), CODE_ON(0x023c, 0xf), CODE_ON(0x0279, 0xf), EVENT_ON(0x9c, 0xf),                     \
    CODE_ON(0x02a3, 0xf), CODE_ON(0x04a3, 0xf), CODE_ON(0x05a3, 0xf), CODE_ON(0x06a3, 0xf), EVENT_ON(0xb7, 0xf),       \
    EVENT_ON(0xbb, 0xf), CODE_ON(0x01c0, 0xf), THRESHOLD_ON(0x01c2, 1, 0xf), THRESHOLD_ON(0x01c2, 10, 0xf),            \
    THRESHOLD_ON(0x01c2, 16, 0xf), CODE_ON(0x04c4, 0xf), CODE_ON(0x04c5, 0xf), CODE_ON(0x1eca, 0xf),                   \
    EVENT_ON(0xcd, 0xf), EVENTS_ON(0xd0, 0xd4, 0xf)

#define OFFCORE(first_code, second_code, valid_)                                                                       \
    { .field = "offcore_rsp", .mask = 0xffff, .valid = (valid_),                                                       \
      .slots = { { (first_code), OFFCORE_MSR_0 }, { (second_code), OFFCORE_MSR_1 } } }
#define LOAD_LATENCY(code) { .field = "ldlat", .mask = 0xffff, .valid = 0xffff, .slots = { { (code), 0x3f6 } } }
#define FRONT_END(code, valid_)                                                                                        \
    { .field = "frontend", .mask = 0xffff, .valid = (valid_), .slots = { { (code), 0x3f7 } } }
#define SNOOP_REGISTERS                                                                                                \
    { .field = "snoop_rsp", .mask = 0xffff, .valid = UINT64_MAX, .slots = { { 0x0127, 0x1328 }, { 0x0227, 0x1329 } } }

/* The start of a core's unit. */
#define CORE_NAMED(name_, perf_name_, title_)                                                                          \
    .name = (name_), .perf_name = (perf_name_), .title = (title_), .space = SPACE_MSR, .scope = SCOPE_CPU,             \
    .width = 48, LIST(gates, gate_count, intel_core_gates), .rdpmc_index = intel_rdpmc_index,                          \
    LIST(side_registers, side_register_count, intel_core_side_registers), .greatest_rate = CORE_RATE, .kernel_zeroes = true
#define CORE_NAMES CORE_NAMED("core", "cpu", "core")
#define BIG_NAMES CORE_NAMED("core-p", "cpu_core", "performance core")
#define SMALL_NAMES CORE_NAMED("core-e", "cpu_atom", "efficient core")
#define LOW_POWER_NAMES CORE_NAMED("core-lp", "cpu_lowpower", "low-power core")

/* The general counters before version 6. */
#define OLD_CORE_ROWS .control = { 0x186, 1 }, .counter = { 0xc1, 1 }, .loads_31_bits = true
#define COUNTERS(count)                                                                                                \
    OLD_CORE_ROWS, .max_counters = (count), .full_width_alias = 0x4c1, .ablest_counters = MASK(3, 0)
#define CORE CORE_NAMES, COUNTERS(8)

#define DESIGN(fields_, constraints_, second_registers_)                                                               \
    LIST(fields, field_count, fields_), LIST(constraints, constraint_count, constraints_),                             \
    LIST(second_registers, second_register_count, second_registers_)

#define FIXED_FIELDS(index)                                                                                            \
    .select = ((index) + 1) << 8, .control = 0x38d, .kernel = BIT(4 * (index)), .user = BIT(4 * (index) + 1),          \
    .interrupt = BIT(4 * (index) + 3)
#define FIXED_WITH_ANY_THREAD LIST(fixed, fixed_count, intel_fixed_with_any_thread)
#define FIXED_WITHOUT_SLOTS .fixed = intel_fixed, .fixed_count = 3
#define SHARES(count) .shares = { .address = 0x329, .fixed_index = 3, .share_count = (count), .first_select = 0x8000 }
#define FIXED_WITH_SLOTS(shares_) LIST(fixed, fixed_count, intel_fixed), SHARES(shares_)

#define CORE_SOURCE(unit_) { .unit = &(unit_), .probe = intel_probe_core }
#define HYBRID_SOURCE(unit_, type) { .unit = &(unit_), .core_type = (type), .probe = intel_probe_core }
/* clang-format on */

extern const struct gate intel_core_gates[1];
extern const struct side_register intel_core_side_registers[6];
extern const struct fixed_counter intel_fixed_with_any_thread[3], intel_fixed[4];
extern const struct second_register intel_crestmont_registers[3];

uint32_t intel_rdpmc_index(unsigned counter);
bool intel_probe_core(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

#endif
