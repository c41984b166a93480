/* Clocks and energy, which count without being programmed. Sources: Linux arch/x86/events/msr.c and rapl.c; for the
 * energy of a core, LIKWID and the patch that added power_core to Linux. */
#include "arch/access/access.h"
#include "arch/amd/amd.h"
#include "arch/amd/features.h"

#define MSR_HWCR 0xc0010015
#define MSR_ENERGY_UNIT 0xc0010299
#define NOMINAL_ENERGY_UNIT (UINT64_C(16) << 8)

enum clock {
    TSC,
    APERF,
    MPERF,
    IRPERF
};

static const struct field msr_fields[] = { { .name = "event", .parts = { BITS(63, 0) } } };
static const struct field power_fields[] = { { .name = "event", .parts = { BITS(7, 0) } } };

static const struct free_counter clocks[] = {
    [TSC] = { .name = "tsc", .select = 0, .address = 0x10, .width = 64 },
    [APERF] = { .name = "aperf", .select = 1, .address = 0xe8, .width = 64 },
    [MPERF] = { .name = "mperf", .select = 2, .address = 0xe7, .width = 64 },
    [IRPERF] = { .name = "irperf",
                 .select = 6,
                 .address = 0xc00000e9,
                 .width = 64,
                 .gate_address = MSR_HWCR,
                 .gate_bit = BIT(30) },
};

#define MSR_UNIT                                                                                                       \
    .name = "msr", .perf_name = "msr", .title = "free-running clocks", .space = SPACE_MSR, .scope = SCOPE_CPU,         \
    .width = 64, .free_counters = clocks, LIST(fields, field_count, msr_fields)

/* IRPERF came with Zen 1, where it miscounts (erratum 1054) although CPUID offers it. */
const struct unit amd_msr = { MSR_UNIT, .free_counter_count = IRPERF };
const struct unit zen2_msr = { MSR_UNIT, .free_counter_count = IRPERF + 1 };

/* Sources differ on whether later parts have more than 32 bits; the low 32 are right either way. */
static const struct free_counter package_energy[] = {
    { .name = "energy-pkg", .select = 2, .address = 0xc001029b, .width = 32, .unit_name = "J" },
};

static const struct free_counter core_energy[] = {
    { .name = "energy-core", .select = 1, .address = 0xc001029a, .width = 32, .unit_name = "J" },
};

#define POWER_UNIT                                                                                                     \
    .space = SPACE_MSR, .width = 32, .greatest_rate = ENERGY_RATE, LIST(fields, field_count, power_fields)

static const struct side_register energy_unit[] = { { .name = "energy unit", .address = MSR_ENERGY_UNIT } };

const struct unit zen_power = {
    POWER_UNIT,
    .name = "power",
    .perf_name = "power",
    .title = "package energy",
    .scope = SCOPE_SOCKET,
    LIST(free_counters, free_counter_count, package_energy),
    LIST(side_registers, side_register_count, energy_unit),
};

const struct unit zen_power_core = {
    POWER_UNIT,
    .name = "power_core",
    .perf_name = "power_core",
    .title = "core energy",
    .scope = SCOPE_CORE,
    LIST(free_counters, free_counter_count, core_energy),
};

bool amd_probe_msr(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const uint64_t present = BIT(TSC) | (amd_has(machine, access, HAS_APERF) ? BIT(APERF) | BIT(MPERF) : 0) |
                             (amd_has(machine, access, HAS_IRPERF) ? BIT(IRPERF) : 0);

    (void)why;
    for (size_t i = 0; i < machine->cpu_count; i++)
        pmu_add_instance(pmu, machine->cpus[i].id, 0)->counters &= present;
    return true;
}

bool amd_probe_power(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset first = pmu_first_cpus(machine, pmu);
    uint32_t socket = MAX_CPUS;
    uint64_t units = NOMINAL_ENERGY_UNIT;

    if (!amd_has(machine, access, HAS_RAPL))
        return amd_unannounced(machine, pmu, why);
    CPUSET_FOR_EACH (id, &first) {
        const struct cpu *cpu = machine_cpu(machine, id);

        if (access && cpu->socket != socket && !access_read(access, reg_msr(id, MSR_ENERGY_UNIT), &units, why))
            return false;
        if (bits_of(units, 12, 8) == 0)
            return error_set(why, REMEDY("measure energy on bare metal"),
                             "the CPU states no unit of energy, so its energy counters are not real");
        socket = cpu->socket;
        pmu_add_instance(pmu, cpu_domain(cpu, pmu->unit->scope), 0)->scale = 1 / (double)BIT(bits_of(units, 12, 8));
    }
    return true;
}
