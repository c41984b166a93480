/* Nehalem and Westmere. Source for the uncore: Linux arch/x86/events/intel/uncore_snb.c. */
#include "arch/intel/boxes.h"
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"
#include "arch/intel/uncore.h"

static const struct field core_fields[] = { CORE_FIELDS, ANY_THREAD_FIELD, MEMORY_FIELDS };

/* Linux's constraints, and those that only Intel's event lists have. */
static const struct constraint nehalem_constraints[] = {
    ARCHITECTURAL_CONSTRAINTS, EVENTS_ON(0x40, 0x43, 0x3), EVENT_ON(0x48, 0x3),
    EVENT_ON(0x4c, 0x3),       EVENT_ON(0x4e, 0x3),        EVENTS_ON(0x51, 0x53, 0x3),
    EVENT_ON(0x63, 0x3),       CODE_ON(0x01b7, 0x4),       CODE_ON(0x100b, 0x8),
};

#define WESTMERE_CONSTRAINTS                                                                                           \
    ARCHITECTURAL_CONSTRAINTS, EVENT_ON(0x4c, 0x3), EVENT_ON(0x4e, 0x3), EVENTS_ON(0x51, 0x52, 0x3),                   \
        EVENT_ON(0x60, 0x1), EVENT_ON(0x63, 0x3), EVENT_ON(0xb3, 0x1), CODE_ON(0x100b, 0x8)

static const struct constraint westmere_constraints[] = { WESTMERE_CONSTRAINTS };
static const struct constraint westmere_ex_constraints[] = { WESTMERE_CONSTRAINTS, CODE_ON(0x01b7, 0x4) };

static const struct second_register nehalem_second_registers[] = {
    { .field = "offcore_rsp",
      .mask = 0xffff,
      .valid = 0xffff,
      .slots = { { 0x01b7, OFFCORE_MSR_0 } },
      .shared_by_threads = true },
    LOAD_LATENCY(0x100b),
};

static const struct second_register westmere_second_registers[] = {
    { .field = "offcore_rsp",
      .mask = 0xffff,
      .valid = 0xffff,
      .slots = { { 0x01b7, OFFCORE_MSR_0 }, { 0x01bb, OFFCORE_MSR_1 } },
      .shared_by_threads = true },
    LOAD_LATENCY(0x100b),
};

/* Errata AAK100, AAP53 and BD53: a counter keeps stale state until it has been flushed. */
#define FLUSHED_CORE                                                                                                   \
    CORE_NAMES, OLD_CORE_ROWS, .max_counters = 4, FIXED_WITH_ANY_THREAD, LIST(fields, field_count, core_fields),       \
                               .flush_controls = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 }

static const struct unit nehalem_core = {
    FLUSHED_CORE,
    LIST(constraints, constraint_count, nehalem_constraints),
    LIST(second_registers, second_register_count, nehalem_second_registers),
};

static const struct unit westmere_core = {
    FLUSHED_CORE,
    LIST(constraints, constraint_count, westmere_constraints),
    LIST(second_registers, second_register_count, westmere_second_registers),
};

static const struct unit westmere_ex_core = {
    FLUSHED_CORE,
    LIST(constraints, constraint_count, westmere_ex_constraints),
    LIST(second_registers, second_register_count, westmere_second_registers),
};

static const struct field uncore_fields[] = {
    BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_ENABLE, BOX_INVERT, FORMAT("cmask", BITS(31, 24)),
};

static const struct fixed_counter uncore_clock[] = {
    { .select = 0xff, .control = 0x395, .counter = 0x394, .control_mask = BIT(0), .enable = BIT(0) },
};

static const struct gate uncore_gates[] = {
    { .name = "uncore global control", .kind = GATE_COUNTER_BITS, .address = 0x391 },
};

static const struct side_register uncore_side_registers[] = {
    { "uncore overflow status", 0x392, false },
    { "uncore overflow clear", 0x393, true },
};

static const struct unit uncore = {
    .name = "uncore",
    .perf_name = "uncore",
    .title = "uncore",
    .space = SPACE_MSR,
    .scope = SCOPE_SOCKET,
    .control = { 0x3c0, 1 },
    .counter = { 0x3b0, 1 },
    .max_counters = 8,
    .width = 48,
    .greatest_rate = CORE_RATE,
    .control_strobes = BIT(17),
    LIST(fields, field_count, uncore_fields),
    LIST(fixed, fixed_count, uncore_clock),
    LIST(gates, gate_count, uncore_gates),
    LIST(side_registers, side_register_count, uncore_side_registers),
};

static const struct unit_source nehalem_units[] = {
    CORE_SOURCE(nehalem_core),
    SINGLE_BOX_SOURCE(uncore),
    CLOCKS_SOURCE,
};

/* The EX parts have another uncore. */
static const struct unit_source nehalem_ex_units[] = { CORE_SOURCE(nehalem_core), CLOCKS_SOURCE };

static const struct model_range nehalem_models[] = { MODEL(0x1a) };
static const struct product nehalem_products[] = {
    SERVER(.name = "nehalem-ep", .brand = "Intel Nehalem-EP", .model = 0x1a, .stepping = 5, .tsc_mhz = 2667),
};

const struct generation intel_nehalem = {
    .name = "nehalem",
    .title = "Intel Nehalem-EP",
    TABLES(nehalem, nehalem_units),
};

static const struct model_range nehalem_client_models[] = { MODEL(0x1e), MODEL(0x1f) };
static const struct product nehalem_client_products[] = {
    CLIENT(.name = "nehalem-client", .brand = "Intel Nehalem client", .model = 0x1e, .stepping = 5, .tsc_mhz = 2800),
};

const struct generation intel_nehalem_client = {
    .name = "nehalem-client",
    .title = "Intel Nehalem client",
    TABLES(nehalem_client, nehalem_units),
};

static const struct model_range nehalem_ex_models[] = { MODEL(0x2e) };
static const struct product nehalem_ex_products[] = {
    SERVER(.name = "nehalem-ex", .brand = "Intel Nehalem-EX", .model = 0x2e, .stepping = 6, .tsc_mhz = 2267),
};

const struct generation intel_nehalem_ex = {
    .name = "nehalem-ex",
    .title = "Intel Nehalem-EX",
    TABLES(nehalem_ex, nehalem_ex_units),
};

static const struct unit_source westmere_units[] = {
    CORE_SOURCE(westmere_core),
    SINGLE_BOX_SOURCE(uncore),
    CLOCKS_SOURCE,
};

static const struct unit_source westmere_ex_units[] = { CORE_SOURCE(westmere_ex_core), CLOCKS_SOURCE };

static const struct model_range westmere_models[] = { MODEL(0x2c) };
static const struct product westmere_products[] = {
    SERVER(.name = "westmere-ep", .brand = "Intel Westmere-EP", .model = 0x2c, .stepping = 2, .tsc_mhz = 2667),
};

const struct generation intel_westmere = {
    .name = "westmere",
    .title = "Intel Westmere-EP",
    TABLES(westmere, westmere_units),
};

static const struct model_range westmere_client_models[] = { MODEL(0x25) };
static const struct product westmere_client_products[] = {
    PRODUCT(.name = "westmere-client", .brand = "Intel Westmere client", .model = 0x25, .stepping = 2,
            .cores_per_socket = 2, .threads_per_core = 2, .tsc_mhz = 3200),
};

const struct generation intel_westmere_client = {
    .name = "westmere-client",
    .title = "Intel Westmere client",
    TABLES(westmere_client, westmere_units),
};

static const struct model_range westmere_ex_models[] = { MODEL(0x2f) };
static const struct product westmere_ex_products[] = {
    SERVER(.name = "westmere-ex", .brand = "Intel Westmere-EX", .model = 0x2f, .stepping = 2, .tsc_mhz = 2133),
};

const struct generation intel_westmere_ex = {
    .name = "westmere-ex",
    .title = "Intel Westmere-EX",
    TABLES(westmere_ex, westmere_ex_units),
};
