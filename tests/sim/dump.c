#include "tests/sim/dump.h"

#include "base/memory.h"

#include <string.h>

#define FIRST_BRAND_LEAF UINT32_C(0x80000002)

uint32_t dump_home_cpu(const struct dump *dump)
{
    uint32_t cpu = 0;

    while (cpuset_has(&dump->offline, cpu))
        cpu++;
    return cpu;
}

const struct fact *dump_fact(const struct dump *dump, enum fact_kind kind, uint32_t target, uint64_t address)
{
    for (uint32_t i = dump->fact_count; i-- > 0;) { /* the later of two counts */
        const struct fact *fact = &dump->facts[i];

        if (fact->address == address && fact->kind == kind && target >= fact->first && target <= fact->last)
            return fact;
    }
    return NULL;
}

static bool has_subleaves(uint32_t leaf)
{
    static const uint32_t leaves[] = { 0x4,  0x7,  0xb,  0xd,  0xf,  0x10,       0x12,       0x14,      0x17,
                                       0x18, 0x1d, 0x1f, 0x20, 0x23, 0x8000001d, 0x80000020, 0x80000026 };

    for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
        if (leaves[i] == leaf)
            return true;
    return false;
}

const struct fact *dump_cpuid(const struct dump *dump, uint32_t cpu, uint32_t leaf, uint32_t subleaf)
{
    return dump_fact(dump, FACT_CPUID, cpu, (has_subleaves(leaf) ? (uint64_t)subleaf << 32 : 0) | leaf);
}

uint64_t dump_cpuid_word(const struct dump *dump, uint32_t cpu, uint32_t leaf, uint32_t subleaf, unsigned word)
{
    const struct fact *fact = dump_cpuid(dump, cpu, leaf, subleaf);

    return fact ? fact->values[word] : 0;
}

bool dump_brand(const struct dump *dump, char brand[48])
{
    for (uint32_t i = 0; i < 12; i++) {
        const uint32_t word = (uint32_t)dump_cpuid_word(dump, dump_home_cpu(dump), FIRST_BRAND_LEAF + i / 4, 0, i % 4);

        memcpy(brand + i * sizeof word, &word, sizeof word);
    }
    brand[47] = '\0';
    return brand[0];
}
