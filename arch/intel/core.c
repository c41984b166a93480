#include "arch/intel/core.h"

#include "arch/access/access.h"
#include "arch/intel/features.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"

/* Bits of a control that not every CPU of a generation has */
#define ANY_THREAD BIT(21)
#define IN_TRANSACTION BIT(32)
#define EQUAL BIT(36)

enum {
    PERF_CAPABILITIES = 0x345,
    HAS_FULL_WIDTH_ALIAS = 1 << 13,
    HAS_SHARES = 1 << 15,
    NARROWEST_WIDTH = 40,
    MISSING_CYCLES_OR_INSTRUCTIONS = 0x3,
    MISSING_MISPREDICTS = 1 << 6,
};

const struct gate intel_core_gates[] = {
    { .name = "global control", .kind = GATE_COUNTER_BITS, .address = 0x38f },
};

const struct side_register intel_core_side_registers[] = {
    { "overflow status", 0x38e, false },
    { "overflow clear", 0x390, true },
    { "PEBS enable", 0x3f1, false },
    { "performance capabilities", PERF_CAPABILITIES, false },
    { "platform information", PLATFORM_INFO, false },
    { "TSX force abort", TSX_FORCE_ABORT, false },
};

/* clang-format off */
#define FIXED(index, any)                                                                                              \
    { FIXED_FIELDS(index), .counter = 0x309 + (index), .control_mask = UINT64_C(0xf) << 4 * (index),                   \
      .any_thread = (any) * BIT(4 * (index) + 2) }
/* clang-format on */

const struct fixed_counter intel_fixed_with_any_thread[] = { FIXED(0, 1), FIXED(1, 1), FIXED(2, 1) };
const struct fixed_counter intel_fixed[] = { FIXED(0, 0), FIXED(1, 0), FIXED(2, 0), FIXED(3, 0) };

uint32_t intel_rdpmc_index(unsigned counter)
{
    if (counter == SHARES_COUNTER)
        return 1U << 29;
    return counter >= FIRST_FIXED_COUNTER ? 1U << 30 | (counter - FIRST_FIXED_COUNTER) : counter;
}

/* What the CPUs of one core type have. */
struct abilities {
    uint64_t counters, costly;
    uint8_t width;
    bool full_width_alias;
    bool general_in_doubt;
    uint64_t lacking_bits;
};

struct leaves {
    uint32_t features[4], extended[4], monitoring[4];
};

/* As long as there was AnyThread, the two threads of a core divided its counters between them. */
static struct abilities nominal_abilities(const struct machine *machine, const struct unit *unit)
{
    const bool divided = unit->fixed[0].any_thread && machine->threads_per_core > 1;

    return (struct abilities){
        unit_counters(unit) & ~(divided ? MASK(7, 4) : 0), 0, unit->width, unit->full_width_alias != 0, false, 0
    };
}

/* Leaf 0x23 speaks for this core type. Changes nothing where there is no such leaf. */
static bool read_own_monitoring(struct access *access, uint32_t cpu, struct abilities *abilities, struct error *err)
{
    uint32_t leaf[4];

    if (!access_cpuid(access, cpu, LEAF_MORE_FEATURES, 1, leaf, err))
        return false;
    if (!(leaf[EAX] & HAS_OWN_MONITORING))
        return true;
    if (!access_cpuid(access, cpu, LEAF_OWN_MONITORING, 0, leaf, err))
        return false;
    abilities->lacking_bits &=
        ~((leaf[EBX] & HAS_SECOND_UMASK ? SECOND_UMASK : 0) | (leaf[EBX] & HAS_EQUAL ? EQUAL : 0));
    if (!(leaf[EAX] & HAS_COUNTER_MAPS))
        return true;
    if (!access_cpuid(access, cpu, LEAF_OWN_MONITORING, 1, leaf, err))
        return false;
    abilities->counters = leaf[EAX] | (uint64_t)leaf[EBX] << FIRST_FIXED_COUNTER;
    return true;
}

static bool read_counters(struct access *access, const struct cpu *cpu, const struct leaves *leaves,
                          struct abilities *abilities, struct error *err)
{
    const bool has_maps = bits_of(leaves->monitoring[EAX], 7, 0) >= 5;
    const unsigned general = (unsigned)bits_of(leaves->monitoring[EAX], 15, 8);
    const uint64_t fixed =
        low_bits((unsigned)bits_of(leaves->monitoring[EDX], 4, 0)) | (has_maps ? leaves->monitoring[ECX] : 0);

    abilities->lacking_bits = SECOND_UMASK | EQUAL |
                              (leaves->extended[EBX] & HAS_TSX ? 0 : IN_TRANSACTION | CHECKPOINTED) |
                              (leaves->monitoring[EDX] & LACKS_ANY_THREAD ? ANY_THREAD : 0);
    abilities->counters = (low_bits(general) & GENERAL_COUNTERS) | fixed << FIRST_FIXED_COUNTER;
    /* On Alder and Raptor Lake, leaf 0xa gives the small core's numbers on every CPU. */
    if (cpu->type == CORE_BIG && (leaves->extended[EDX] & IS_HYBRID) && general == 6)
        abilities->counters |= MASK(7, 6) | FIXED_COUNTER(3);
    return !has_maps || read_own_monitoring(access, cpu->id, abilities, err);
}

/* Where the register cannot be read, as without root, a plan may still use PERF_METRICS; a run then says what is
 * refused. */
static void read_capabilities(struct access *access, const struct cpu *cpu, const struct leaves *leaves,
                              struct abilities *abilities)
{
    struct error ignored = { 0 };
    uint64_t capabilities = 0;

    if ((leaves->features[ECX] & HAS_PERF_CAPABILITIES) &&
        !access_read(access, reg_msr(cpu->id, PERF_CAPABILITIES), &capabilities, &ignored))
        capabilities = HAS_SHARES;
    /* The big cores of Alder to Meteor Lake have PERF_METRICS, but do not say so (Linux; erratum RPL018). */
    if (cpu->type == CORE_BIG && !(leaves->features[ECX] & IS_GUEST))
        capabilities |= HAS_SHARES;
    abilities->full_width_alias = capabilities & HAS_FULL_WIDTH_ALIAS;
    if ((capabilities & HAS_SHARES) && (abilities->counters & FIXED_COUNTER(3)))
        abilities->counters |= BIT(SHARES_COUNTER);
}

static void note_missing_events(struct pmu *pmu, const struct leaves *leaves, struct abilities *abilities)
{
    static const char *const names[] = { "core cycles (0x3c/0x00)",       "instructions (0xc0/0x00)",
                                         "bus cycles (0x3c/0x01)",        "LLC references (0x2e/0x4f)",
                                         "LLC misses (0x2e/0x41)",        "branches (0xc4/0x00)",
                                         "branch mispredicts (0xc5/0x00)" };
    const uint64_t missing = leaves->monitoring[EBX] & low_bits((unsigned)bits_of(leaves->monitoring[EAX], 31, 24));

    abilities->general_in_doubt = missing & MISSING_CYCLES_OR_INSTRUCTIONS;
    for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
        if (missing & BIT(i))
            notes_add(&pmu->notes, NOTE_WARNING, "event-withdrawn",
                      "CPUID says that a general counter cannot count %s on this CPU%s", names[i],
                      BIT(i) == MISSING_MISPREDICTS && pmu->unit->flush_controls[0] ? " (erratum AAJ80)" : "");
}

/* TSX corrupts counter 3, unless every transaction is made to abort. Linux, too, does that while it needs the counter.
 */
static void spare_tsx_counter(struct pmu *pmu, const struct leaves *leaves, struct abilities *abilities)
{
    if (!(leaves->extended[EDX] & HAS_TSX_FORCE_ABORT) || (leaves->extended[EDX] & TSX_ALWAYS_ABORTS))
        return;
    if (pmu->unit->safeguard.address)
        abilities->costly = abilities->counters & BIT(3);
    else
        abilities->counters &= ~BIT(3);
    notes_add(&pmu->notes, NOTE_INFO, "tsx-counter-3",
              "TSX transactions corrupt general counter 3 under this microcode, so %s",
              abilities->costly ? "it is taken last, and counts only while MSR 0x10f aborts them" : "it is not used");
}

static bool probe_abilities(struct access *access, const struct cpu *cpu, struct pmu *pmu, struct abilities *abilities,
                            struct error *why)
{
    struct leaves leaves;

    if (!access_cpuid(access, cpu->id, LEAF_FEATURES, 0, leaves.features, why) ||
        !access_cpuid(access, cpu->id, LEAF_MORE_FEATURES, 0, leaves.extended, why) ||
        !access_cpuid(access, cpu->id, LEAF_MONITORING, 0, leaves.monitoring, why))
        return false;
    const unsigned version = (unsigned)bits_of(leaves.monitoring[EAX], 7, 0);
    const unsigned width = (unsigned)bits_of(leaves.monitoring[EAX], 23, 16);
    const unsigned fixed_width = (unsigned)bits_of(leaves.monitoring[EDX], 12, 5);

    if (version < 2 || width < NARROWEST_WIDTH || width > 64)
        return error_set(why, REMEDY("use a Core 2 or later; in a VM, turn the virtual PMU on"),
                         "CPUID announces no usable core counters (version %u, %u bits)", version, width);
    if (!read_counters(access, cpu, &leaves, abilities, why))
        return false;
    abilities->counters &= ~BIT(SHARES_COUNTER);
    /* A difference taken at the narrower width is right for both kinds of counter. */
    abilities->width = (uint8_t)(fixed_width >= NARROWEST_WIDTH && fixed_width < width ? fixed_width : width);
    read_capabilities(access, cpu, &leaves, abilities);
    abilities->counters &= unit_counters(pmu->unit);
    abilities->full_width_alias &= pmu->unit->full_width_alias != 0;
    spare_tsx_counter(pmu, &leaves, abilities);
    note_missing_events(pmu, &leaves, abilities);
    return true;
}

bool intel_probe_core(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const enum core_type wanted = pmu->source->core_type;
    struct abilities by_type[CORE_TYPES] = { 0 };

    ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count) {
        struct abilities *abilities = &by_type[cpu->type];

        if (wanted != CORE_ANY && cpu->type != wanted)
            continue;
        if (!access)
            *abilities = nominal_abilities(machine, pmu->unit);
        else if (!abilities->width && !probe_abilities(access, cpu, pmu, abilities, why))
            return false;
        struct instance *instance = pmu_add_instance(pmu, cpu->id, 0);

        instance->counters = abilities->counters;
        instance->costly = abilities->costly;
        instance->width = abilities->width;
        instance->lacking_bits = abilities->lacking_bits & unit_defined_mask(pmu->unit);
        instance->full_width_alias = abilities->full_width_alias;
        instance->general_in_doubt = abilities->general_in_doubt;
    }
    if (by_type[CORE_BIG].width && by_type[CORE_SMALL].width)
        notes_add(&pmu->notes, NOTE_WARNING, "mixed-core-types",
                  "these CPUs are of two core types, on which a raw code can mean different events; -A shows each CPU");
    return true;
}
