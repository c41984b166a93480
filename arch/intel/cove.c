#include "arch/intel/cove.h"

static const struct field cove_fields[] = { CORE_FIELDS, TSX_FIELDS, MEMORY_FIELDS, FRONT_END_FIELD };

static const struct constraint cove_constraints[] = {
    NEVER_CHECKPOINTED(0xffff, 0x04a4),
    NEVER_CHECKPOINTED(0xffff, 0x08a4),
    NEVER_CHECKPOINTED(0xffff, 0x02cd),
    NEVER_CHECKPOINTED(0xff, 0xce),
    CHECKPOINT_CONSTRAINT,
    ARCHITECTURAL_CONSTRAINTS,
    EVENT_ON(0x2e, 0xff),
    EVENT_ON(0x3c, 0xff),
    EVENTS_ON(0x01, 0x8f, 0xf),
    CODE_ON(0x01a3, 0xf),
    CODE_ON(0x02a3, 0xf),
    CODE_ON(0x05a3, 0xf),
    CODE_ON(0x06a3, 0xf),
    CODE_ON(0x08a3, 0xf),
    CODE_ON(0x0ca3, 0xf),
    CODE_ON(0x04a4, 0x1),
    CODE_ON(0x08a4, 0x1),
    CODE_ON(0x01cd, 0xfe),
    CODE_ON(0x02cd, 0x1),
    EVENT_ON(0xce, 0x1),
    EVENTS_ON(0xd0, 0xdf, 0xf),
};

static const struct second_register golden_cove_registers[] = {
    OFFCORE(0x012a, 0x012b, 0x3fffffffff),
    LOAD_LATENCY(0x01cd),
    FRONT_END(0x01c6, 0x7fff1f),
    FRONT_END(0x40ad, 0x7),
    FRONT_END(0x04c2, 0x8),
};

static const struct second_register redwood_cove_registers[] = {
    OFFCORE(0x012a, 0x012b, 0x3fffffffff), LOAD_LATENCY(0x01cd),   FRONT_END(0x02c6, 0x9),
    FRONT_END(0x03c6, 0x7fff1f),           FRONT_END(0x40ad, 0x7), FRONT_END(0x04c2, 0x8),
};

#define COVE(registers) FIXED_WITH_SLOTS(8), DESIGN(cove_fields, cove_constraints, registers)

const struct unit intel_golden_cove = { CORE, COVE(golden_cove_registers) };
const struct unit intel_golden_cove_big = { BIG_NAMES, COUNTERS(8), COVE(golden_cove_registers) };
const struct unit intel_redwood_cove = { CORE, COVE(redwood_cove_registers) };
const struct unit intel_redwood_cove_big = { BIG_NAMES, COUNTERS(8), COVE(redwood_cove_registers) };

static const struct field gracemont_fields[] = { CORE_FIELDS, MEMORY_FIELDS };
static const struct field crestmont_fields[] = { CORE_FIELDS, MEMORY_FIELDS, SNOOP_FIELD };
static const struct constraint mont_constraints[] = { ARCHITECTURAL_CONSTRAINTS, CODE_ON(0x05d0, 0x3) };

/* Intel's list has offcore bits 47:46, for streaming writes, which Linux lacks. */
static const struct second_register gracemont_registers[] = {
    OFFCORE(0x01b7, 0x02b7, 0xc03fffffffff),
    LOAD_LATENCY(0x05d0),
};

/* Offcore bit 63 is left out: only the first of the two registers has it (Linux, intel_cmt_extra_regs). */
const struct second_register intel_crestmont_registers[] = {
    OFFCORE(0x01b7, 0x02b7, 0x000ff3ffffffffff),
    LOAD_LATENCY(0x05d0),
    SNOOP_REGISTERS,
};

#define MONT(fields, registers) FIXED_WITHOUT_SLOTS, DESIGN(fields, mont_constraints, registers)

const struct unit intel_gracemont = { CORE_NAMES, COUNTERS(6), MONT(gracemont_fields, gracemont_registers) };
const struct unit intel_gracemont_small = { SMALL_NAMES, COUNTERS(6), MONT(gracemont_fields, gracemont_registers) };
const struct unit intel_crestmont = { CORE, MONT(crestmont_fields, intel_crestmont_registers) };
const struct unit intel_crestmont_small = { SMALL_NAMES, COUNTERS(8),
                                            MONT(crestmont_fields, intel_crestmont_registers) };
const struct unit intel_crestmont_low_power = { LOW_POWER_NAMES, COUNTERS(8),
                                                MONT(crestmont_fields, intel_crestmont_registers) };
