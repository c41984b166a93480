/* The counters of a core. Source: Linux arch/x86/events/amd/core.c. */
#include "arch/access/access.h"
#include "arch/amd/amd.h"
#include "arch/amd/features.h"

static const struct field core_fields[] = {
    { .name = "event", .parts = { BITS(7, 0), BITS(35, 32) } },
    { .name = "umask", .parts = { BITS(15, 8) } },
    { .name = "edge", .parts = { BITS(18, 18) } },
    { .name = "inv", .parts = { BITS(23, 23) } },
    { .name = "cmask", .parts = { BITS(31, 24) } },
    { .name = "user", .parts = { BITS(16, 16) }, .role = FIELD_USER },
    { .name = "kernel", .parts = { BITS(17, 17) }, .role = FIELD_KERNEL },
    { .name = "interrupt", .parts = { BITS(20, 20) }, .role = FIELD_INTERRUPT },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
    { .name = "guest", .parts = { BITS(40, 40) }, .role = FIELD_OTHER },
    { .name = "host", .parts = { BITS(41, 41) }, .role = FIELD_OTHER },
};

static uint32_t core_rdpmc_index(unsigned counter)
{
    return counter;
}

/* clang-format off */
#define OLD_CONTROLS { 0xc0010000, 1 }
#define OLD_COUNTERS { 0xc0010004, 1 }

/* The switch is SVME, which KVM sets. Source: amd_pmu_enable_virt, and Linux's commit 1018faa6cf23. */
#define MSR_EFER 0xc0000080
#define SVM_FILTER { .host = BIT(41), .guest = BIT(40), .switch_address = MSR_EFER, .switch_bit = BIT(12) }
/* clang-format on */

#define CORE_UNIT                                                                                                      \
    .name = "core", .perf_name = "cpu", .title = "core", .space = SPACE_MSR, .scope = SCOPE_CPU, .width = 48,          \
    .kernel_zeroes = true, .greatest_rate = CORE_RATE, .guest_filter = SVM_FILTER, .probed_msrs = { MSR_EFER },        \
    .rdpmc_index = core_rdpmc_index, LIST(fields, field_count, core_fields)

#define SIX_COUNTERS                                                                                                   \
    .control = { 0xc0010200, 2 }, .counter = { 0xc0010201, 2 }, .max_counters = 6, .legacy_control = OLD_CONTROLS,     \
    .legacy_counter = OLD_COUNTERS, .legacy_count = 4

/* What the probe reads. Before Zen, P0 comes after as many as two boost states. */
static const struct side_register old_side_registers[] = {
    { .name = "node id", .address = MSR_NODE_ID },
    { .name = "P-state 0", .address = MSR_FIRST_PSTATE },
    { .name = "P-state 1", .address = MSR_FIRST_PSTATE + 1 },
    { .name = "P-state 2", .address = MSR_FIRST_PSTATE + 2 },
};

static const struct side_register zen1_side_registers[] = { { .name = "P-state 0", .address = MSR_FIRST_PSTATE } };

/* Northbridge events go in a core's registers, but a slot is then one counter for the whole node. */
static const struct constraint fam10h_constraints[] = {
    { .mask = 0xe0, .first = 0xe0, .counters = MASK(3, 0), .flags = CONSTRAINT_NODE_WIDE },
};

const struct unit fam10h_core = {
    CORE_UNIT,
    .control = OLD_CONTROLS,
    .counter = OLD_COUNTERS,
    .max_counters = 4,
    LIST(constraints, constraint_count, fam10h_constraints),
    LIST(side_registers, side_register_count, old_side_registers),
};

/* clang-format off */
#define EVENT(number, allowed) { .mask = AMD_EVENT_MASK, .first = AMD_EVENT(number), .counters = (allowed) }
#define GROUPS(low, high, allowed) { .mask = 0xf0, .first = (low) << 4, .last = (high) << 4, .counters = (allowed) }

static const struct constraint fam15h_constraints[] = {
    EVENT(0x003, BIT(3)), EVENT(0x00b, BIT(3)), EVENT(0x00d, BIT(3)), EVENT(0x02d, BIT(3)),
    EVENT(0x02e, BIT(0) | BIT(3)),
    EVENT(0x023, MASK(2, 0)), EVENT(0x031, MASK(2, 0)), EVENT(0x043, MASK(2, 0)), EVENT(0x045, MASK(2, 0)),
    EVENT(0x046, MASK(2, 0)), EVENT(0x054, MASK(2, 0)), EVENT(0x055, MASK(2, 0)),
    EVENT(0x08f, BIT(0)), EVENT(0x187, BIT(0)), EVENT(0x188, BIT(0)),
    EVENT(0x1c0, MASK(5, 3)),
    EVENT(0x1d6, MASK(5, 0)), EVENT(0x1d8, MASK(5, 0)),
    { .mask = AMD_EVENT_MASK, .first = 0x0db, .last = 0x0df, .counters = MASK(5, 0) },
    GROUPS(0x0, 0x1, MASK(5, 3)),
    GROUPS(0x6, 0x9, MASK(2, 0)),
    GROUPS(0xd, 0xd, MASK(2, 0)),
    GROUPS(0xa, 0xb, 0),
    GROUPS(0xe, 0xf, 0), /* the northbridge has its own counters */
};
/* clang-format on */

/* Three events can step by more than one a cycle when umask bits are combined. */
static bool fam15h_constrain(uint64_t control, struct constraint *constraint)
{
    const uint64_t event = control & AMD_EVENT_MASK;
    const uint64_t umask = bits_of(control, 15, 8);
    const bool combined = event == 0x000 ? (umask & 0x0f) && (umask & 0xf0) : bit_count(umask) > 1;

    *constraint = (struct constraint){ .counters = event == 0x031 ? 0 : BIT(3) };
    return combined && (event == 0x000 || event == 0x004 || event == 0x031);
}

const struct unit fam15h_core = {
    CORE_UNIT,
    SIX_COUNTERS,
    LIST(constraints, constraint_count, fam15h_constraints),
    LIST(side_registers, side_register_count, old_side_registers),
    .constrain = fam15h_constrain,
};

/* One counter takes at most 15 a cycle. FLOPs can add 64, and the misses in flight are divided by 4 unless merged. */
static const struct constraint zen_constraints[] = {
    { .mask = AMD_EVENT_MASK, .first = 0x003, .counters = BIT(0) | BIT(2) | BIT(4), .flags = CONSTRAINT_MERGED },
    { .mask = AMD_EVENT_MASK, .first = 0x05f, .counters = BIT(0) | BIT(2) | BIT(4), .flags = CONSTRAINT_MERGED },
};

#define MERGED_PAIRS LIST(constraints, constraint_count, zen_constraints), .merge_control = AMD_EVENT(0xfff) | BIT(22)

const struct unit zen1_core = {
    CORE_UNIT,
    SIX_COUNTERS,
    MERGED_PAIRS,
    LIST(side_registers, side_register_count, zen1_side_registers),
};

static const struct gate global_control[] = {
    { .name = "global control", .kind = GATE_COUNTER_BITS, .address = 0xc0000301 },
};

static const struct side_register zen4_side_registers[] = {
    { .name = "P-state 0", .address = MSR_FIRST_PSTATE },
    { .name = "global status", .address = 0xc0000300 },
    { .name = "global status clear", .address = 0xc0000302, .strobe = true },
    { .name = "global status set", .address = 0xc0000303, .strobe = true },
};

/* Its counters must not start from what they hold. A sampling perf leaves one just short of overflow, and an overflow
 * on a counter that is not the kernel's makes its next counter interrupt, as the NMI watchdog's, WARN
 * (amd_pmu_v2_handle_irq). */
const struct unit zen4_core = {
    CORE_UNIT,
    SIX_COUNTERS,
    MERGED_PAIRS,
    LIST(gates, gate_count, global_control),
    LIST(side_registers, side_register_count, zen4_side_registers),
};

const struct unit *const zen4_core_variants[] = { &zen1_core, NULL };

const struct unit unknown_core = {
    CORE_UNIT,
    SIX_COUNTERS,
    LIST(side_registers, side_register_count, old_side_registers),
};

bool amd_probe_core(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    uint32_t perfmon[4] = { [EBX] = pmu->unit->max_counters };

    if (pmu->unit == &zen4_core && !amd_has(machine, access, HAS_PERFMON_V2))
        pmu->unit = &zen1_core;
    const struct unit *unit = pmu->unit;
    const bool only_old = unit->legacy_count && !amd_has(machine, access, HAS_SIX_CORE_COUNTERS);

    if (access && unit == &zen4_core && !access_cpuid(access, machine_home_cpu(machine), LEAF_PERFMON, 0, perfmon, why))
        return false;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        struct instance *instance = pmu_add_instance(pmu, machine->cpus[i].id, 0);

        instance->counters &= low_bits(only_old ? unit->legacy_count : (unsigned)bits_of(perfmon[EBX], 3, 0));
        if (only_old) {
            instance->control = unit->legacy_control;
            instance->counter = unit->legacy_counter;
        }
    }
    return true;
}
