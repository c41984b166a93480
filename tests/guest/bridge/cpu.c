/* What a CPU does beside its MSRs: CPUID, RDPMC and the interrupt on overflow. */
#include "base/memory.h"
#include "tests/guest/bridge/bridge.h"
#include "tests/sim/counting.h"
#include "tests/sim/silicon.h"

#include <string.h>

#define SELECT_INTERRUPT BIT(20)
#define FIXED_INTERRUPT 8
#define MAX_GUEST_CPUS 64
#define ALL UINT32_MAX

/* The bits that the kernel gets from the model. The rest are QEMU's, which has to execute what they promise. */
static const struct {
    uint32_t leaf, bits[4];
} model_bits[] = {
    { 1, { [2] = BIT(15) } }, /* PERF_CAPABILITIES */
    { 7, { [1] = BIT(11) } }, /* TSX, for its bits in a select */
    { 0xa, { ALL, ALL, ALL, ALL } },
    { 0x80000001, { [2] = MASK(24, 22) | BIT(28) } }, /* topology; core, fabric and L3 counters */
    { 0x80000007, { [3] = BIT(14) } },                /* RAPL */
    { 0x80000008, { [1] = BIT(1) } },                 /* IRPERF */
    { 0x8000001d, { ALL, ALL, ALL, ALL } },
    { 0x8000001e, { ALL, ALL, ALL, ALL } },
    { 0x80000022, { ALL & ~MASK(2, 1), ALL, ALL, ALL } }, /* less the branch records */
};

void answer_cpuid(struct request *request, uint32_t cpu)
{
    uint32_t model[4];

    cpuid_execute(cpu, request->address, request->detail, model);
    if (request->for_user)
        memcpy(request->registers, model, sizeof model);
    for (size_t row = 0; row < ARRAY_SIZE(model_bits); row++)
        for (size_t i = 0; i < 4 && model_bits[row].leaf == request->address; i++)
            request->registers[i] ^= (request->registers[i] ^ model[i]) & model_bits[row].bits[i];
}

/* Source: Linux arch/x86/events/amd/uncore.c. */
static uint32_t amd_counter_msr(uint32_t number)
{
    static const struct {
        uint32_t first, msr;
    } rows[] = { { 16, 0xc0010249 }, { 10, 0xc0010231 }, { 6, 0xc0010241 }, { 0, 0xc0010201 } };
    size_t row = 0;

    if (sim.model.core == FAM10H)
        return 0xc0010004 + number;
    while (number < rows[row].first)
        row++;
    return rows[row].msr + 2 * (number - rows[row].first);
}

static uint32_t intel_counter_msr(uint32_t number)
{
    return number & BIT(29) ? 0x329 : (number & BIT(30) ? 0x309 : 0xc1) + (number & 0xff);
}

void answer_read_pmc(struct request *request, uint32_t cpu)
{
    const uint32_t msr = (era_is_amd(sim.model.core) ? amd_counter_msr : intel_counter_msr)(request->address);

    bridge_access(request, SPACE_MSR, cpu, msr, false);
}

/* As bits of the overflow status. */
static uint64_t interrupting_counters(const uint64_t *cells)
{
    uint64_t counters = 0;

    for (unsigned i = 0; i < CELL_FIXED - CELL_COUNTER; i++)
        counters |= cells[CELL_SELECT + i] & SELECT_INTERRUPT ? BIT(i) : 0;
    for (unsigned i = 0; i < CELL_METRIC_SLOTS - CELL_FIXED; i++)
        counters |= cells[CELL_FIXED_CONTROL] >> 4 * i & FIXED_INTERRUPT ? BIT(32 + i) : 0;
    return counters;
}

uint64_t take_interrupts(void)
{
    static uint64_t seen[MAX_GUEST_CPUS];
    uint64_t apic_ids = 0;

    for (uint32_t cpu = 0; cpu < cpu_count() && cpu < MAX_GUEST_CPUS; cpu++) {
        const struct place core = place_of_cpu(cpu);
        uint64_t *cells = place_cells(core);

        settle(core);
        if (cells[CELL_STATUS] & ~seen[cpu] & interrupting_counters(cells))
            apic_ids |= BIT(apic_id(cpu));
        if (!bank_reg(core.bank, CELL_STATUS)) /* there is no register through which Linux could clear it */
            cells[CELL_STATUS] = 0;
        seen[cpu] = cells[CELL_STATUS];
    }
    return apic_ids;
}
