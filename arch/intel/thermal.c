/* The package's temperature, which the CPU gives in degrees below its limit, TjMax. Source: Linux's turbostat. */
#include "arch/access/access.h"
#include "arch/intel/features.h"
#include "arch/intel/free_running.h"

enum {
    TEMPERATURE_TARGET = 0x1a2,
    PACKAGE_THERMAL_STATUS = 0x1b1
};

static const struct field fields[] = { FORMAT("event", BITS(7, 0)) };
static const struct side_register side_registers[] = { { "temperature target", TEMPERATURE_TARGET, false } };

static const struct free_counter sensors[] = {
    { .name = "temp-pkg",
      .select = 2, /* as the package's energy has */
      .address = PACKAGE_THERMAL_STATUS,
      .width = 7,
      .unit_name = "C",
      .scale = 1,
      .readout = { COUNTER_GAUGE, READ_BELOW_BASE, .shift = 16 },
      .base_address = TEMPERATURE_TARGET,
      .base_bits = BITS(23, 16) },
};

const struct unit intel_thermal = {
    .name = "thermal",
    .perf_name = "thermal",
    .title = "temperature",
    .space = SPACE_MSR,
    .scope = SCOPE_SOCKET,
    .width = 64,
    LIST(fields, field_count, fields),
    LIST(free_counters, free_counter_count, sensors),
    LIST(side_registers, side_register_count, side_registers),
};

static bool has_sensor(struct machine *machine, struct access *access, uint32_t cpu, struct error *why)
{
    uint32_t power[4];
    uint64_t target = 0;

    if (!intel_cpuid(machine, access, LEAF_POWER, 0, power, why) ||
        (power[EAX] & HAS_PACKAGE_SENSOR && !access_read(access, reg_msr(cpu, TEMPERATURE_TARGET), &target, why)))
        return false;
    return bits_of(target, 23, 16) || error_set(why, REMEDY("measure on bare metal"),
                                                "the CPU shows no package sensor, or no limit to count down from");
}

bool intel_probe_thermal(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset cpus = pmu_first_cpus(machine, pmu);

    if (!intel_require_one_die(machine, access, why))
        return false;
    CPUSET_FOR_EACH (cpu, &cpus) {
        if (access && !has_sensor(machine, access, cpu, why))
            return false;
        pmu_add_instance(pmu, machine_cpu(machine, cpu)->socket, 0)->counters = unit_counters(pmu->unit);
    }
    return true;
}
