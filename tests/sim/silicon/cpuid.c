/* The CPUID leaves that say what a CPU is, where it is and what it can count. */
#include "tests/sim/silicon.h"

#include <stdio.h>
#include <string.h>

#define EXTENDED UINT32_C(0x80000000)
#define HYPERVISOR UINT32_C(0x40000000)

struct leaf {
    uint64_t eax, ebx, ecx, edx;
};

static uint64_t flag(bool condition, unsigned bit)
{
    return condition ? BIT(bit) : 0;
}

static bool is_amd(void)
{
    return era_is_amd(sim.model.core);
}

static bool has_pmu(void)
{
    return !sim.options->no_pmu;
}

static bool has_leaf_0x23(void)
{
    return has_pmu() &&
           (era_has_wide_selects(sim.model.core) || sim.model.core == CRESTMONT || sim.model.small_core == CRESTMONT);
}

static uint32_t highest_basic(void)
{
    static const uint8_t highest[] = {
        [FAM10H] = 5,  [FAM15H] = 0xd, [ZEN1] = 0xd,       [ZEN2] = 0x10,      [ZEN3] = 0x10,
        [ZEN4] = 0x10, [ZEN5] = 0x10,  [NHM] = 0xb,        [WSM] = 0xb,        [SNB] = 0xd,
        [IVB] = 0xd,   [HSW] = 0xf,    [BDW] = 0x14,       [SKL] = 0x16,       [ICL] = 0x1b,
        [SPR] = 0x20,  [GNR] = 0x23,   [GRACEMONT] = 0x20, [CRESTMONT] = 0x23,
    };

    if (era_has_wide_selects(sim.model.core))
        return 0x23;
    return sim.options->part == PART_TWO_DIES ? 0x1f : highest[sim.model.core];
}

static uint32_t highest_extended(void)
{
    const enum era era = sim.model.core;

    return EXTENDED + (!is_amd()       ? 8
                       : era == FAM10H ? 0x1b
                       : era <= ZEN1   ? 0x1f
                       : era == ZEN2   ? 0x20
                       : era == ZEN3   ? 0x21
                                       : 0x28);
}

static uint64_t text_word(const char *text)
{
    uint32_t word;

    memcpy(&word, text, sizeof word);
    return word;
}

static struct leaf vendor(uint32_t highest)
{
    const char *name = model_vendor(&sim.model);

    return (struct leaf){ highest, text_word(name), text_word(name + 8), text_word(name + 4) };
}

static uint64_t signature(void)
{
    const uint32_t family = sim.model.family;
    const uint32_t model = sim.options->part == PART_NEW_MODEL ? 0xfe : sim.model.model;

    return sim.options->stepping | (model & 0xf) << 4 | (model >> 4) << 16 |
           (family > 0xf ? 0xf00 | (family - 0xf) << 20 : family << 8);
}

static uint64_t socket_cpus(void)
{
    return cpu_count() / sim.options->sockets;
}

static struct leaf features(uint32_t cpu)
{
    const uint64_t cpus = socket_cpus() > 255 ? 255 : socket_cpus();

    return (struct leaf){ signature(), (apic_id(cpu) & 0xff) << 24 | cpus << 16 | 8 << 8,
                          0x802001 | flag(!is_amd() && has_pmu(), 15) | flag(!has_pmu(), 31), 0x178bfbff };
}

/* Leaves 4 and 0x8000001d. */
static struct leaf cache(uint32_t subleaf)
{
    static const uint64_t type_and_level[] = { 0x121, 0x122, 0x143, 0x163 };
    static const uint64_t sets[] = { 64, 64, 2048, 65536 };
    const uint64_t sharing = is_amd() ? sim.options->threads * (subleaf == 3 ? cores_per_l3() : 1)
                                      : BIT(apic_bits_below(subleaf == 3 ? PER_L3 : PER_CORE));

    if (subleaf > 3)
        return (struct leaf){ 0 };
    if (subleaf == 3 && sim.model.uncore >= SNB && sim.model.uncore <= BDW) /* a slice of 2.5 or 1.5 MiB a CBo */
        return (struct leaf){ type_and_level[3] | (sharing - 1) << 14, (sim.model.links ? 19U : 11U) << 22 | 63,
                              2048 * (intel_cha_count() + (sim.options->part == PART_LARGE_L3)) - 1, 0 };
    return (struct leaf){ type_and_level[subleaf] | (sharing - 1) << 14, 7 << 22 | 63, sets[subleaf] - 1, 0 };
}

static struct leaf levels(uint32_t cpu, uint32_t subleaf)
{
    if (subleaf == 0)
        return (struct leaf){ apic_bits_below(PER_CORE), cpu_sibling(cpu) == cpu ? 1 : 2, 0x100, apic_id(cpu) };
    if (subleaf == 1)
        return (struct leaf){ apic_bits_below(PER_SOCKET), socket_cpus(), 0x201, apic_id(cpu) };
    if (subleaf == 2 && sim.options->part == PART_TWO_DIES)
        return (struct leaf){ apic_bits_below(PER_SOCKET), socket_cpus(), 0x502, apic_id(cpu) };
    return (struct leaf){ 0, 0, subleaf & 0xff, apic_id(cpu) };
}

/* A hybrid gives its small cores' numbers on every CPU. */
static struct leaf architectural_pmu(void)
{
    const enum era era = sim.model.small_core ? sim.model.small_core : sim.model.core;
    const uint64_t version = era <= BDW ? 3 : era == SKL ? 4 : intel_has_version_6() ? 6 : 5;
    const unsigned fixed = bit_count(intel_fixed_counters(era) & 0xf); /* the others are only in leaf 0x23 */

    if (!has_pmu())
        return (struct leaf){ 0 };
    return (struct leaf){ version | intel_general_counters(era) << 8 | 48 << 16 | (fixed == 4 ? 8U : 7U) << 24,
                          flag(sim.options->part == PART_NO_MISPREDICTS, 6), version >= 5 ? low_bits(fixed) : 0,
                          fixed | 48 << 5 | flag(version >= 5 || sim.options->part == PART_NO_ANY_THREAD, 15) };
}

static struct leaf extended_pmu(enum era era, uint32_t subleaf)
{
    if (!has_leaf_0x23() || subleaf > 1)
        return (struct leaf){ 0 };
    if (subleaf == 0)
        return (struct leaf){ 3, .ebx = era_has_wide_selects(era) ? 3 : 0 };
    return (struct leaf){ low_bits(intel_general_counters(era)), .ebx = intel_fixed_counters(era) };
}

static struct leaf crystal(void)
{
    const uint64_t mhz = sim.model.uncore ? 25 : 24;

    return (struct leaf){ mhz, sim.model.mhz, sim.model.core == SKL ? 0 : mhz * 1000000, 0 };
}

static struct leaf intel_leaf(uint32_t cpu, uint32_t leaf, uint32_t subleaf)
{
    const enum era era = cpu_position(cpu).era;
    const bool hybrid = sim.model.small_core;
    const bool tsx = era >= HSW && !era_is_small(era) && !hybrid && sim.options->part != PART_NO_TSX;

    switch (leaf) {
    case 4:
        return subleaf == 3 && !cpu_has_l3(cpu) ? (struct leaf){ 0 } : cache(subleaf);
    case 7:
        if (subleaf)
            return (struct leaf){ .eax = flag(subleaf == 1 && has_leaf_0x23(), 8) };
        return (struct leaf){ era >= SPR, flag(tsx, 11), 0, flag(hybrid, 15) | flag(sim.options->tsx_abort, 13) };
    case 0xa:
        return architectural_pmu();
    case 0x15:
        return crystal();
    case 0x16:
        return (struct leaf){ sim.model.mhz, sim.model.mhz + 1000, 100, 0 };
    case 0x1a:
        return (struct leaf){ .eax = era_is_small(era) ? 0x20000001 + era - GRACEMONT : hybrid ? 0x40000001 : 0 };
    case 0x23:
        return extended_pmu(era, subleaf);
    case EXTENDED + 1:
        return (struct leaf){ .ecx = 1, .edx = 0x28100800 };
    default:
        return (struct leaf){ 0 };
    }
}

static struct leaf perfmon_v2(void)
{
    const uint64_t active = low_bits(sim.model.channels) & ~sim.options->missing.words[0];

    return (struct leaf){ 1, 6 | 16 << 4 | 16 << 10 | 4 * bit_count(active) << 16, active, 0 };
}

static struct leaf amd_leaf(uint32_t cpu, uint32_t leaf, uint32_t subleaf)
{
    const enum era era = sim.model.core;
    const bool extensions = era >= FAM15H && has_pmu();
    const bool zen = era >= ZEN1 && has_pmu();
    const uint64_t nodes = scope_count(PER_NODE) / sim.options->sockets;

    switch (leaf) {
    case EXTENDED + 1:
        return (struct leaf){ signature(), 0,
                              3 | flag(era < ZEN1 && nodes > 1, 19) | flag(era >= FAM15H, 22) | flag(extensions, 23) |
                                  flag(extensions, 24) | flag(zen, 28),
                              0x2fd3fbff };
    case EXTENDED + 6:
        return (struct leaf){ .ecx = 0x04006140, .edx = 0x01009140 };
    case EXTENDED + 7:
        return (struct leaf){ .edx = BIT(8) | flag(zen, 14) };
    case EXTENDED + 8:
        return (struct leaf){ 0x3030, flag(zen, 1), ((socket_cpus() - 1) & 0xfff) | apic_bits_below(PER_SOCKET) << 12,
                              0 };
    case EXTENDED + 0x1d:
        return cache(subleaf);
    case EXTENDED + 0x1e:
        return (struct leaf){ apic_id(cpu), (cpu_position(cpu).core & 0xff) | (sim.options->threads - 1) << 8,
                              scope_of(PER_NODE, cpu) | (nodes - 1) << 8, 0 };
    case EXTENDED + 0x21:
        return (struct leaf){ .eax = flag(amd_has_prefetch_control() && has_pmu(), 13) };
    case EXTENDED + 0x22:
        return has_pmu() ? perfmon_v2() : (struct leaf){ 0 };
    default:
        return (struct leaf){ 0 };
    }
}

void cpuid_brand(char brand[48])
{
    if (sim.dump && dump_brand(sim.dump, brand))
        return;
    memset(brand, 0, 48);
    snprintf(brand, 48, "%s simulated %s", is_amd() ? "AMD" : "Intel", sim.model.name);
}

static struct leaf brand_part(uint32_t part)
{
    char brand[48];
    const char *text = brand + (size_t)16 * part;

    cpuid_brand(brand);
    return (struct leaf){ text_word(text), text_word(text + 4), text_word(text + 8), text_word(text + 12) };
}

static struct leaf any_leaf(uint32_t cpu, uint32_t leaf, uint32_t subleaf)
{
    if (leaf == HYPERVISOR && !has_pmu())
        return (struct leaf){ HYPERVISOR + 1, text_word("KVMK"), text_word("VMKV"), 'M' };
    if (leaf > (leaf >= EXTENDED ? highest_extended() : highest_basic())) /* Intel answers with its last leaf */
        return is_amd() ? (struct leaf){ 0 } : any_leaf(cpu, highest_basic(), subleaf);
    if (leaf == 0 || leaf == EXTENDED)
        return vendor(leaf ? highest_extended() : highest_basic());
    if (leaf == 1)
        return features(cpu);
    if (leaf == 6)
        return (struct leaf){ .eax = !is_amd() && sim.model.core >= SNB && has_pmu() ? BIT(6) : 0,
                              .ecx = sim.model.core != FAM10H && has_pmu() };
    if ((leaf == 0xb && sim.model.core >= ZEN2) || leaf == 0x1f)
        return levels(cpu, subleaf);
    if (leaf >= EXTENDED + 2 && leaf <= EXTENDED + 4)
        return brand_part(leaf - EXTENDED - 2);
    if (leaf == EXTENDED + 7 && !is_amd())
        return (struct leaf){ .edx = BIT(8) };
    return is_amd() ? amd_leaf(cpu, leaf, subleaf) : intel_leaf(cpu, leaf, subleaf);
}

/* A dump leaves out the fields that number a CPU. */
static struct leaf numbered(struct leaf answer, uint32_t cpu, uint32_t leaf)
{
    const uint64_t apic = apic_id(cpu);

    if (leaf == 1)
        answer.ebx |= (apic & 0xff) << 24;
    if (leaf == 0xb || leaf == 0x1f || leaf == EXTENDED + 0x26)
        answer.edx = apic;
    if (leaf == EXTENDED + 0x1e) {
        answer.eax = apic;
        answer.ebx |= cpu_position(cpu).core & 0xff;
    }
    return answer;
}

static struct leaf recorded_leaf(uint32_t cpu, uint32_t leaf, uint32_t subleaf)
{
    const struct fact *fact = dump_cpuid(sim.dump, cpu, leaf, subleaf);
    const struct fact *first = dump_cpuid(sim.dump, cpu, leaf & EXTENDED, 0);

    if (fact)
        return numbered((struct leaf){ fact->values[EAX], fact->values[EBX], fact->values[ECX], fact->values[EDX] },
                        cpu, leaf);
    const bool beyond =
        (first && leaf > first->values[EAX]) || (leaf == 7 && subleaf > dump_cpuid_word(sim.dump, cpu, 7, 0, EAX));
    const bool missing_l3 = (leaf == 4 || leaf == EXTENDED + 0x1d) && subleaf == 3 && !cpu_has_l3(cpu);

    return beyond || missing_l3 ? (struct leaf){ 0 } : any_leaf(cpu, leaf, subleaf);
}

void cpuid_execute(uint32_t cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    const struct leaf answer = sim.dump ? recorded_leaf(cpu, leaf, subleaf) : any_leaf(cpu, leaf, subleaf);

    sim.state->tallies[CPUIDS]++;
    registers[0] = (uint32_t)answer.eax;
    registers[1] = (uint32_t)answer.ebx;
    registers[2] = (uint32_t)answer.ecx;
    registers[3] = (uint32_t)answer.edx;
}
