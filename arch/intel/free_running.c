#include "arch/intel/free_running.h"

#include "arch/access/access.h"
#include "arch/intel/features.h"
#include "base/host.h"

enum {
    ENERGY_UNITS = 0x606,
    NOMINAL_ENERGY_SHIFT = 14,
    FEW_ENERGY_TICKS = 4096,
    ENERGY_WATCH_MS = 20, /* a counter is updated about once a millisecond */
};

enum clock {
    CLOCK_TSC,
    CLOCK_APERF,
    CLOCK_MPERF,
    CLOCK_SMI,
    CLOCK_PPERF /* from Skylake on. Source: Linux arch/x86/events/msr.c */
};

static const struct field fields[] = { FORMAT("event", BITS(7, 0)) };

static const struct free_counter clocks[] = {
    [CLOCK_TSC] = { .name = "tsc", .select = 0, .address = 0x10, .width = 64 },
    [CLOCK_APERF] = { .name = "aperf", .select = 1, .address = 0xe8, .width = 64 },
    [CLOCK_MPERF] = { .name = "mperf", .select = 2, .address = 0xe7, .width = 64 },
    [CLOCK_SMI] = { .name = "smi", .select = 4, .address = 0x34, .width = 32 },
    [CLOCK_PPERF] = { .name = "pperf", .select = 3, .address = 0x64e, .width = 64 },
};

/* The greatest rate is that of SMIs, each of which takes tens of microseconds. */
#define CLOCKS(count)                                                                                                  \
    {                                                                                                                  \
        .name = "msr", .perf_name = "msr", .title = "clocks", .space = SPACE_MSR, .scope = SCOPE_CPU, .width = 64,     \
        .greatest_rate = 50000, LIST(fields, field_count, fields), .free_counters = clocks,                            \
        .free_counter_count = (count)                                                                                  \
    }

const struct unit intel_clocks = CLOCKS(CLOCK_PPERF);
const struct unit intel_skylake_clocks = CLOCKS(CLOCK_PPERF + 1);

static const struct side_register energy_side_registers[] = { { "energy units", ENERGY_UNITS, false } };

/* clang-format off */
#define DOMAIN(name_, select_, address_, scale_)                                                                       \
    { .name = (name_), .select = (select_), .address = (address_), .width = 32, .unit_name = "J", .scale = (scale_) }
#define CORES DOMAIN("energy-cores", 1, 0x639, 0)
#define PACKAGE DOMAIN("energy-pkg", 2, 0x611, 0)
#define DRAM(scale) DOMAIN("energy-ram", 3, 0x619, scale)
#define GRAPHICS DOMAIN("energy-gpu", 4, 0x641, 0)
#define PLATFORM(scale) DOMAIN("energy-psys", 5, 0x64d, scale)

#define ENERGY(domains)                                                                                                \
    { .name = "power", .perf_name = "power", .title = "energy (RAPL)", .space = SPACE_MSR, .scope = SCOPE_SOCKET,      \
      .width = 32, .greatest_rate = ENERGY_RATE, LIST(fields, field_count, fields),                             \
      LIST(free_counters, free_counter_count, domains),                                                                \
      LIST(side_registers, side_register_count, energy_side_registers) }
/* clang-format on */

static const struct free_counter sandybridge[] = { CORES, PACKAGE, GRAPHICS };
static const struct free_counter haswell[] = { CORES, PACKAGE, DRAM(0), GRAPHICS };
static const struct free_counter skylake[] = { CORES, PACKAGE, DRAM(0), GRAPHICS, PLATFORM(0) };
static const struct free_counter sandybridge_ep[] = { CORES, PACKAGE, DRAM(0) };
/* From here to Ice Lake, a server's DRAM has a unit of its own, whatever the units register says. */
static const struct free_counter haswell_ep[] = { PACKAGE, DRAM(0x1p-16) };
static const struct free_counter sapphirerapids[] = { PACKAGE, DRAM(0), PLATFORM(1) };
static const struct free_counter graniterapids[] = { PACKAGE, DRAM(0) };

const struct unit intel_sandybridge_energy = ENERGY(sandybridge);
const struct unit intel_haswell_energy = ENERGY(haswell);
const struct unit intel_skylake_energy = ENERGY(skylake);
const struct unit intel_sandybridge_ep_energy = ENERGY(sandybridge_ep);
const struct unit intel_haswell_ep_energy = ENERGY(haswell_ep);
const struct unit intel_sapphirerapids_energy = ENERGY(sapphirerapids);
const struct unit intel_graniterapids_energy = ENERGY(graniterapids);

bool intel_probe_clocks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    uint64_t counters = low_bits((unsigned)pmu->unit->free_counter_count);
    uint32_t power[4];

    if (access) {
        if (!intel_cpuid(machine, access, LEAF_POWER, 0, power, why))
            return false;
        if (!(power[ECX] & HAS_APERF_AND_MPERF))
            counters &= ~(BIT(CLOCK_APERF) | BIT(CLOCK_MPERF) | BIT(CLOCK_PPERF));
        /* Linux lists it only up to Ice Lake among servers, and trusts it only where it answers. */
        if ((counters & BIT(CLOCK_PPERF)) && machine->cpu_count &&
            !access_read(access, reg_msr(machine->cpus[0].id, clocks[CLOCK_PPERF].address), &(uint64_t){ 0 },
                         &(struct error){ 0 }))
            counters &= ~BIT(CLOCK_PPERF);
        /* No CPUID bit vouches for it. */
        if (machine->generation == &intel_unknown)
            counters &= ~BIT(CLOCK_SMI);
    }
    for (size_t i = 0; i < machine->cpu_count; i++)
        pmu_add_instance(pmu, machine->cpus[i].id, 0)->counters = counters;
    return true;
}

/* A domain that the board does not wire up faults, or stays at 0 or just above, which must not pass for a measurement.
 * A live one is that low only as it wraps, so a run seldom has to wait for the answer. */
static bool is_live(struct access *access, struct reg reg)
{
    struct error ignored = { 0 };
    uint64_t first, later;

    if (!access_read(access, reg, &first, &ignored) || (uint32_t)first == 0)
        return false;
    if ((uint32_t)first >= FEW_ENERGY_TICKS)
        return true;
    host_pause(ENERGY_WATCH_MS * NS_PER_MS);
    return access_read(access, reg, &later, &ignored) && later != first;
}

static uint64_t live_domains(struct access *access, uint32_t cpu, const struct unit *unit)
{
    uint64_t live = 0;

    for (size_t i = 0; i < unit->free_counter_count; i++)
        if (is_live(access, reg_msr(cpu, unit->free_counters[i].address)))
            live |= BIT(i);
    return live;
}

static bool probe_package(struct access *access, uint32_t cpu, const struct unit *unit, struct instance *instance,
                          struct error *why)
{
    uint64_t units;

    if (!access_read(access, reg_msr(cpu, ENERGY_UNITS), &units, why))
        return false;
    instance->scale = 1.0 / (double)BIT(bits_of(units, 12, 8));
    instance->counters = live_domains(access, cpu, unit);
    if (instance->counters && bits_of(units, 12, 8))
        return true;
    return error_set(
        why, REMEDY("measure on bare metal, with RAPL on in the firmware set-up; under msr-safe, allow its MSRs"),
        "the energy registers of socket %u read 0, or cannot be read", instance->domain);
}

bool intel_probe_energy(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset cpus = pmu_first_cpus(machine, pmu);

    if (!intel_require_one_die(machine, access, why))
        return false;
    CPUSET_FOR_EACH (cpu, &cpus) {
        struct instance *instance = pmu_add_instance(pmu, machine_cpu(machine, cpu)->socket, 0);

        instance->counters = low_bits((unsigned)pmu->unit->free_counter_count);
        instance->scale = 1.0 / (double)BIT(NOMINAL_ENERGY_SHIFT);
        if (access && !probe_package(access, cpu, pmu->unit, instance, why))
            return false;
    }
    return true;
}
