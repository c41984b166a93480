/* Which model stands behind a dump, and what the dump changes in it. */
#include "tests/sim/dump.h"

#include "base/bits.h"
#include "base/memory.h"
#include "tests/sim/options.h"

#include <stdlib.h>
#include <string.h>

#define MHZ UINT64_C(1000000)
#define SLOWEST_TSC_HZ (100 * MHZ)
#define FASTEST_TSC_HZ (10000 * MHZ)
#define INTEL_EBX 0x756e6547 /* "Genu" */
#define AMD_PERFMON_LEAF UINT32_C(0x80000022)

/* Processors that have no model of their own, and the nearest that does. The first row that fits counts. Sources:
 * Linux arch/x86/kernel/cpu/amd.c, drivers/edac/amd64_edac.c and asm/intel-family.h. */
static const struct kin {
    uint16_t family, first_model, last_model;
    const char *name;
} kin[] = {
    { 0x10, 0x00, 0xff, "phenom-9650" }, { 0x15, 0x00, 0xff, "interlagos" },  { 0x17, 0x00, 0x2f, "ryzen-2700x" },
    { 0x17, 0x30, 0x3f, "rome" },        { 0x17, 0x50, 0x5f, "ryzen-2700x" }, { 0x17, 0x40, 0xaf, "ryzen-3700x" },
    { 0x18, 0x00, 0xff, "hygon" },       { 0x19, 0x00, 0x0f, "milan" },       { 0x19, 0x10, 0x1f, "genoa" },
    { 0x19, 0x30, 0x3f, "milan" },       { 0x19, 0x20, 0x5f, "ryzen-5800x" }, { 0x19, 0x60, 0x8f, "ryzen-7950x" },
    { 0x19, 0x90, 0xaf, "bergamo" },     { 0x1a, 0x00, 0x1f, "turin" },       { 0x1a, 0x50, 0x5f, "venice" },
    { 0x1a, 0x20, 0x7f, "ryzen-9950x" }, { 0x1a, 0xd0, 0xd7, "turin" },       { 0x1a, 0x80, 0xef, "venice" },
    { 6, 0x1f, 0x1f, "nehalem-client" }, { 6, 0x45, 0x46, "haswell" },        { 6, 0x47, 0x47, "broadwell" },
    { 6, 0x4e, 0x4e, "skylake" },        { 6, 0x66, 0x66, "skylake" },        { 6, 0x7d, 0x7d, "icelake" },
    { 6, 0x8d, 0x8d, "tigerlake" },      { 6, 0x8e, 0x8e, "skylake" },        { 6, 0x97, 0x97, "alderlake" },
    { 6, 0x9e, 0x9e, "skylake" },        { 6, 0xa5, 0xa6, "skylake" },        { 6, 0xac, 0xac, "meteorlake" },
    { 6, 0xae, 0xae, "graniterapids" },  { 6, 0xb7, 0xb7, "alderlake" },      { 6, 0xba, 0xba, "alderlake" },
    { 6, 0xbf, 0xbf, "alderlake" },      { 6, 0xd5, 0xd5, "pantherlake" },    { 6, 0xe5, 0xe5, "pantherlake" },
    { 0x12, 0x03, 0x03, "novalake" },
};

static uint64_t leaf_word(const struct dump *dump, uint32_t leaf, uint32_t subleaf, unsigned word)
{
    return dump_cpuid_word(dump, dump_home_cpu(dump), leaf, subleaf, word);
}

/* 0 where it was not recorded. */
static uint64_t msr_value(const struct dump *dump, uint32_t address)
{
    const struct fact *fact = dump_fact(dump, FACT_MSR, dump_home_cpu(dump), address);

    return fact ? fact->values[0] : 0;
}

static struct model nearest_model(const struct dump *dump)
{
    const uint64_t signature = leaf_word(dump, 1, 0, EAX);
    const uint64_t base_family = bits_of(signature, 11, 8);
    const uint32_t family = (uint32_t)(base_family + (base_family == 0xf ? bits_of(signature, 27, 20) : 0));
    const uint32_t number = (uint32_t)(bits_of(signature, 7, 4) | bits_of(signature, 19, 16) << 4);
    const uint32_t stepping = (uint32_t)bits_of(signature, 3, 0);
    const bool intel = leaf_word(dump, 0, 0, EBX) == INTEL_EBX;
    struct model model;
    uint32_t row;
    char key[48];

    snprintf(key, sizeof key, "%s-%u-%X-%X", intel ? "GenuineIntel" : "AuthenticAMD", family, number, stepping);
    bool found = model_find(key, &model, &row);

    for (const struct kin *near = kin; near < kin + ARRAY_SIZE(kin) && !found; near++)
        found = near->family == family && intel == (family == 6 || family == 0x12) && number >= near->first_model &&
                number <= near->last_model && model_find(near->name, &model, &row);
    if (!found)
        model_find(intel ? "intel-unknown" : "amd-unknown", &model, &row);
    model.family = family;
    model.model = number;
    model.stepping = stepping;
    return model;
}

/* As in "CPU E5-2697 v4 @ 2.30GHz". */
static uint64_t branded_hz(const struct dump *dump)
{
    char brand[48];
    const char *at = dump_brand(dump, brand) ? strchr(brand, '@') : NULL;
    const double ghz = at ? strtod(at + 1, NULL) : 0;

    return ghz > 0 && ghz < 10 ? (uint64_t)(ghz * 1000 + 0.5) * MHZ : 0;
}

/* Before Zen, P-state 0 comes after the boost states. Source: Linux tools/power/cpupower/utils/helpers/amd.c. */
static uint64_t p_state_hz(const struct dump *dump, enum era era)
{
    const struct fact *boost = era < ZEN1 ? dump_fact(dump, FACT_CONFIG, 0x18 << 3 | 4, 0x15c) : NULL;
    const uint64_t state = msr_value(dump, 0xc0010064 + (boost ? (uint32_t)bits_of(boost->values[0], 4, 2) : 0));

    if (!(state & BIT(63)))
        return 0;
    if (era < ZEN1)
        return 100 * MHZ * (bits_of(state, 5, 0) + 16) >> bits_of(state, 8, 6);
    if (era >= ZEN5)
        return 5 * MHZ * bits_of(state, 11, 0);
    return bits_of(state, 13, 8) ? 200 * MHZ * bits_of(state, 7, 0) / bits_of(state, 13, 8) : 0;
}

/* The best that the dump knows: what its source measured, then the crystal's multiple, then the rated clock. */
static uint64_t tsc_hz_of(const struct dump *dump, const struct model *model)
{
    const struct fact *measured = dump_fact(dump, FACT_MSR, dump_home_cpu(dump), 0x10);
    const bool skylake_client = model->core == SKL && !model->uncore;
    const uint64_t crystal = skylake_client ? 24 * MHZ : leaf_word(dump, 0x15, 0, ECX);
    const uint64_t divisor = leaf_word(dump, 0x15, 0, EAX);
    const uint64_t rates[] = {
        measured ? measured->rate : 0,
        divisor ? crystal * leaf_word(dump, 0x15, 0, EBX) / divisor : 0,
        bits_of(msr_value(dump, 0xce), 15, 8) * (model->core <= WSM ? 400 : 300) * MHZ / 3,
        leaf_word(dump, 0x16, 0, EAX) * MHZ,
        p_state_hz(dump, model->core),
        branded_hz(dump),
    };

    for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
        if (rates[i] >= SLOWEST_TSC_HZ && rates[i] <= FASTEST_TSC_HZ)
            return rates[i];
    return model->mhz * MHZ;
}

static bool has_small_cores(const struct dump *dump)
{
    for (uint32_t id = 0; id < dump->cpu_count; id++)
        if (dump->cpus[id].small)
            return true;
    return false;
}

/* Of the fullest socket. CPUID still counts the cores that are offline, or that the source left out. */
static uint32_t socket_cores(const struct dump *dump)
{
    const uint64_t threads = bits_of(leaf_word(dump, 0xb, 0, EBX), 15, 0);
    uint32_t cores = threads ? (uint32_t)(bits_of(leaf_word(dump, 0xb, 1, EBX), 15, 0) / threads) : 0;
    uint32_t online[MAX_DUMP_SOCKETS] = { 0 };

    for (uint32_t id = 0; id < dump->cpu_count; id++) {
        const struct dump_cpu *cpu = &dump->cpus[id];

        if (cpu->core == id && !cpuset_has(&dump->offline, id) && ++online[cpu->index[PER_SOCKET]] > cores)
            cores++;
    }
    return cores;
}

static uint64_t active_umcs(const struct dump *dump, const struct model *model)
{
    return model->core == ZEN4 || model->core == ZEN5 ? leaf_word(dump, AMD_PERFMON_LEAF, 0, ECX) : 0;
}

struct model dump_model(const struct dump *dump)
{
    struct model model = nearest_model(dump);
    char brand[48];
    const bool amd = era_is_amd(model.core);
    const uint32_t dies = dump->scope_counts[PER_NODE] / dump->scope_counts[PER_SOCKET];
    const uint64_t umcs = active_umcs(dump, &model);
    const uint32_t counters = (uint32_t)(amd ? bits_of(leaf_word(dump, AMD_PERFMON_LEAF, 0, EBX), 15, 10)
                                             : bits_of(leaf_word(dump, 0xa, 0, EAX), 15, 8));

    model.has_hbm = dump_brand(dump, brand) && strstr(brand, " Max ");
    model.tsc_hz = tsc_hz_of(dump, &model);
    model.mhz = (uint32_t)(model.tsc_hz / MHZ);
    model.nodes = dies > 1 ? dies : 0;
    model.cores = socket_cores(dump);
    model.threads = dump->scope_counts[PER_CORE] < dump->cpu_count ? 2 : 1;
    model.energy_shift = (uint32_t)bits_of(msr_value(dump, amd ? 0xc0010299 : 0x606), 12, 8);
    if (amd && counters <= 16)
        model.fabric_counters = counters;
    if (!amd && model.core <= SKL && counters <= 8)
        model.general_counters = counters;
    if (umcs)
        model.channels = 64 - (uint32_t)__builtin_clzll(umcs);
    if (amd || !has_small_cores(dump) || era_is_small(model.core))
        model.small_core = NO_ERA;
    else if (!model.small_core)
        model.small_core = CRESTMONT;
    return model;
}

void dump_set_options(const struct dump *dump, struct options *options)
{
    const struct model model = dump_model(dump);
    const bool intel = !era_is_amd(model.core);
    const bool guest = leaf_word(dump, 1, 0, ECX) & BIT(31);
    const uint64_t umcs = active_umcs(dump, &model);

    options->sockets = dump->scope_counts[PER_SOCKET];
    options->cores = model.cores;
    options->threads = model.threads;
    options->numa = (dump->scope_counts[PER_NUMA_NODE] + options->sockets - 1) / options->sockets;
    options->stepping = model.stepping;
    options->tsx_abort = intel && (leaf_word(dump, 7, 0, EDX) & BIT(13));
    options->no_pmu = intel && guest && bits_of(leaf_word(dump, 0xa, 0, EAX), 7, 0) == 0;
    options->missing.words[0] = umcs ? low_bits(model.channels) & ~umcs : 0;
    /* A guest is not shown the host's devices, and a UBox's map of sockets has eight places. */
    if (guest || options->sockets > MAX_SOCKETS)
        options->pci = PCI_HIDDEN;
    cpuset_unite(&options->offline, &dump->offline);
}
