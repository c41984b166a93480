/* Sources: Linux arch/x86/events/intel/cstate.c, turbostat and msr-index.h. The bits of MSR 0x64f are from the manual's
 * tables as EDK II has them, and the uncore's clock is from LIKWID. */
#include "arch/intel/health.h"

#include "arch/access/access.h"
#include "base/memory.h"

enum {
    PACKAGE_THERMAL_STATUS = 0x1b1,
    RAPL_UNITS = 0x606,
    UNCORE_STATUS = 0x621,
    SKYLAKE_LIMIT_REASONS = 0x64f,
    HASWELL_LIMIT_REASONS = 0x690,
    NOMINAL_TIME_SHIFT = 10,
};

static const struct field fields[] = { FORMAT("event", BITS(7, 0)) };
static const struct side_register time_units[] = { { "time units", RAPL_UNITS, false } };

/* clang-format off */
#define TICKS(name_, select_, address_) { .name = (name_), .select = (select_), .address = (address_), .width = 64 }
#define CORE_C1 TICKS("c1-residency", 0, 0x660)
#define CORE_C3 TICKS("c3-residency", 1, 0x3fc)
#define CORE_C6 TICKS("c6-residency", 2, 0x3fd)
#define CORE_C7 TICKS("c7-residency", 3, 0x3fe)
#define C2 TICKS("c2-residency", 0, 0x60d)
#define C3 TICKS("c3-residency", 1, 0x3f8)
#define C6 TICKS("c6-residency", 2, 0x3f9)
#define C7 TICKS("c7-residency", 3, 0x3fa)
#define C8 TICKS("c8-residency", 4, 0x630)
#define C9 TICKS("c9-residency", 5, 0x631)
#define C10 TICKS("c10-residency", 6, 0x632)
/* msr/tsc/ is read on every thread, so a residency needs a TSC of its own scope to be a share of. */
#define ELAPSED TICKS("elapsed", 0x80, MSR_TSC)

#define GAUGE(name_, select_, address_, shift_, width_, unit)                                                          \
    { .name = (name_), .select = (select_), .address = (address_), .width = (width_), .unit_name = (unit),             \
      .scale = 100, .readout = { COUNTER_GAUGE, READ_FIELD, .shift = (shift_) } }
#define STATUS_BIT(name, select, address, bit) GAUGE(name, select, address, bit, 1, "%")
#define STATUS                                                                                                         \
    STATUS_BIT("heat", 1, PACKAGE_THERMAL_STATUS, 0), STATUS_BIT("power-limit", 2, PACKAGE_THERMAL_STATUS, 10)
#define REASONS(address, current_bit)                                                                                  \
    STATUS_BIT("prochot", 3, address, 0), STATUS_BIT("regulator-heat", 4, address, 6),                                 \
    STATUS_BIT("current-limit", 5, address, current_bit), STATUS_BIT("pl1", 6, address, 10),                           \
    STATUS_BIT("pl2", 7, address, 11)
#define TIME(name_, select_, address_)                                                                                 \
    { .name = (name_), .select = (select_), .address = (address_), .width = 32, .unit_name = "s" }
#define PACKAGE_TIME TIME("time-pkg", 8, 0x613)
#define DRAM_TIME TIME("time-ram", 9, 0x61b)

#define READ_ONLY_UNIT(variable, name_, title_, scope_, more, ...)                                                     \
    static const struct free_counter variable##_counters[] = { __VA_ARGS__ };                                          \
    static const struct unit variable = {                                                                              \
        .name = (name_), .perf_name = (name_), .title = (title_), .space = SPACE_MSR, .scope = (scope_), .width = 64,  \
        LIST(fields, field_count, fields), LIST(free_counters, free_counter_count, variable##_counters), more() }
#define NOTHING_MORE() .numbered = false
/* Time is counted in 1024ths of a second; this leaves room for a finer unit. */
#define WITH_TIME() .greatest_rate = 8192, LIST(side_registers, side_register_count, time_units)

#define CORE_STATES(variable, ...)                                                                                     \
    READ_ONLY_UNIT(variable, "cstate_core", "idle states of a core", SCOPE_CORE, NOTHING_MORE, __VA_ARGS__, ELAPSED)
#define PACKAGE_STATES(variable, ...)                                                                                  \
    READ_ONLY_UNIT(variable, "cstate_pkg", "idle states of a package", SCOPE_SOCKET, NOTHING_MORE, __VA_ARGS__, ELAPSED)
#define THROTTLE(variable, more, ...) READ_ONLY_UNIT(variable, "throttle", "throttling", SCOPE_SOCKET, more, __VA_ARGS__)

CORE_STATES(nehalem_core, CORE_C3, CORE_C6);
CORE_STATES(sandybridge_core, CORE_C3, CORE_C6, CORE_C7);
CORE_STATES(icelake_core, CORE_C6, CORE_C7);
CORE_STATES(icelake_sp_core, CORE_C1, CORE_C6);
CORE_STATES(alderlake_core, CORE_C1, CORE_C6, CORE_C7);

PACKAGE_STATES(nehalem_package, C3, C6, C7);
PACKAGE_STATES(sandybridge_package, C2, C3, C6, C7);
PACKAGE_STATES(haswell_package, C2, C3, C6, C7, C8, C9, C10); /* the probe finds which parts lack the last three */
PACKAGE_STATES(icelake_sp_package, C2, C6);
PACKAGE_STATES(alderlake_package, C2, C3, C6, C8, C10);
PACKAGE_STATES(lunarlake_package, C2, C6, C10);

THROTTLE(sandybridge_throttle, NOTHING_MORE, STATUS);
THROTTLE(haswell_throttle, NOTHING_MORE, STATUS, REASONS(HASWELL_LIMIT_REASONS, 8));
THROTTLE(skylake_throttle, WITH_TIME, STATUS, REASONS(SKYLAKE_LIMIT_REASONS, 7), PACKAGE_TIME);
THROTTLE(server_throttle, WITH_TIME, STATUS, PACKAGE_TIME, DRAM_TIME);

READ_ONLY_UNIT(frequency, "frequency", "uncore clock", SCOPE_SOCKET, NOTHING_MORE,
               GAUGE("uncore-clock", 2, UNCORE_STATUS, 0, 8, "MHz"));
/* clang-format on */

/* The counters that answer on this CPU. `why` gets the first failure. */
static uint64_t readable_counters(struct access *access, uint32_t cpu, const struct unit *unit, struct error *why)
{
    uint64_t readable = 0, value;

    for (size_t i = 0; i < unit->free_counter_count; i++) {
        const uint32_t address = unit->free_counters[i].address;

        if (address == MSR_TSC
                ? readable != 0
                : access_read(access, reg_msr(cpu, address), &value, error_is_set(why) ? &(struct error){ 0 } : why) &&
                      (address != UNCORE_STATUS || bits_of(value, 7, 0)))
            readable |= BIT(i);
    }
    return readable;
}

/* Without its unit, a time is no number. */
static void find_time_unit(struct access *access, uint32_t cpu, const struct unit *unit, struct instance *instance)
{
    uint64_t units = (uint64_t)NOMINAL_TIME_SHIFT << 16;

    if (access && !access_read(access, reg_msr(cpu, RAPL_UNITS), &units, &(struct error){ 0 }))
        units = 0;
    instance->scale = 1.0 / (double)BIT(bits_of(units, 19, 16));
    for (size_t i = 0; !bits_of(units, 19, 16) && i < unit->free_counter_count; i++)
        if (unit->free_counters[i].readout.kind == COUNTER_CUMULATIVE)
            instance->counters &= ~BIT(i);
}

static bool probe(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset cpus = pmu_first_cpus(machine, pmu);
    const struct unit *unit = pmu->unit;

    /* Linux refuses them too: a hypervisor answers with zeros, or with what the host does. */
    if (machine->signature.hypervisor[0])
        return error_set(why, REMEDY("measure on bare metal"), "a virtual machine cannot see the %s", unit->title);
    if (unit->scope == SCOPE_SOCKET && !intel_require_one_die(machine, access, why))
        return false;
    CPUSET_FOR_EACH (cpu, &cpus) {
        struct instance *instance = pmu_add_instance(pmu, cpu_domain(machine_cpu(machine, cpu), unit->scope), 0);
        struct error failure = { 0 };

        if (access)
            instance->counters = readable_counters(access, cpu, unit, &failure);
        if (!instance->counters)
            return error_is_set(&failure)
                       ? error_set(why, failure.remedy, "%s", failure.cause)
                       : error_set(why, REMEDY("count the clock ticks of an uncore box, where there is one"),
                                   "this CPU reports an uncore clock of 0");
        if (unit->side_register_count)
            find_time_unit(access, cpu, unit, instance);
    }
    return true;
}

static bool probe_doubted(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    notes_add(&pmu->notes, NOTE_INFO, "few-sources", "%s", (const char *)pmu->source->data);
    return probe(machine, access, pmu, why);
}

/* clang-format off */
#define SURE(unit_) { .unit = &(unit_), .probe = probe }
#define DOUBTED(unit_, text) { .unit = &(unit_), .probe = probe_doubted, .data = (text) }
#define UNCORE_CLOCK DOUBTED(frequency, "the register of the uncore's clock is known from LIKWID alone")
#define HASWELL_THROTTLE DOUBTED(haswell_throttle, "the reasons for throttling are known from turbostat alone")
#define CLIENT_THROTTLE                                                                                                \
    DOUBTED(skylake_throttle, "the reasons for throttling are known only from EDK II's tables for Skylake, and the "   \
                              "time throttled only from turbostat")
#define SERVER_THROTTLE DOUBTED(server_throttle, "the time throttled is known from turbostat alone")
#define INFERRED(unit_) DOUBTED(unit_, "the idle states of this CPU are taken to be those of its predecessor")

#define ROW(generation, ...)                                                                                           \
    { &intel_##generation, (const struct unit_source[]){ __VA_ARGS__ },                                                \
      sizeof((const struct unit_source[]){ __VA_ARGS__ }) / sizeof(struct unit_source) }
#define NEHALEM SURE(nehalem_core), SURE(nehalem_package)
#define SANDYBRIDGE SURE(sandybridge_core), SURE(sandybridge_package)
#define HASWELL SURE(sandybridge_core), SURE(haswell_package)
#define ICELAKE SURE(icelake_core), SURE(haswell_package), CLIENT_THROTTLE, UNCORE_CLOCK
#define ICELAKE_SP SURE(icelake_sp_core), SURE(icelake_sp_package), SERVER_THROTTLE
#define ALDERLAKE SURE(alderlake_core), SURE(alderlake_package), CLIENT_THROTTLE, UNCORE_CLOCK
/* clang-format on */

/* A generation with no row has that of the one it is like. From Granite Rapids on, a server has a clock for each die,
 * and none in an MSR. */
static const struct {
    const struct generation *generation;
    const struct unit_source *units;
    size_t count;
} rows[] = {
    ROW(nehalem, NEHALEM),
    ROW(nehalem_client, NEHALEM),
    ROW(nehalem_ex, NEHALEM),
    ROW(westmere, NEHALEM),
    ROW(westmere_client, NEHALEM),
    ROW(westmere_ex, NEHALEM),
    ROW(sandybridge, SANDYBRIDGE, SURE(sandybridge_throttle)),
    ROW(ivybridge, SANDYBRIDGE, SURE(sandybridge_throttle)),
    ROW(sandybridge_ep, SANDYBRIDGE, SERVER_THROTTLE),
    ROW(ivybridge_ep, SANDYBRIDGE, SERVER_THROTTLE),
    ROW(haswell, HASWELL, HASWELL_THROTTLE),
    ROW(broadwell, HASWELL, SURE(sandybridge_throttle)),
    ROW(haswell_ep, SANDYBRIDGE, SERVER_THROTTLE, UNCORE_CLOCK),
    ROW(broadwell_de, SANDYBRIDGE, SERVER_THROTTLE, UNCORE_CLOCK),
    ROW(broadwell_ep, SANDYBRIDGE, SERVER_THROTTLE, UNCORE_CLOCK),
    ROW(skylake, HASWELL, CLIENT_THROTTLE, UNCORE_CLOCK),
    ROW(skylake_sp, SANDYBRIDGE, SERVER_THROTTLE, UNCORE_CLOCK),
    ROW(cascadelake, SANDYBRIDGE, SERVER_THROTTLE, UNCORE_CLOCK),
    ROW(icelake, ICELAKE),
    ROW(tigerlake, ICELAKE),
    ROW(rocketlake, ICELAKE),
    ROW(icelake_sp, ICELAKE_SP, UNCORE_CLOCK),
    ROW(sapphirerapids, ICELAKE_SP, UNCORE_CLOCK),
    ROW(emeraldrapids, ICELAKE_SP, UNCORE_CLOCK),
    ROW(graniterapids, ICELAKE_SP),
    ROW(sierraforest, ICELAKE_SP),
    ROW(clearwaterforest, INFERRED(icelake_sp_core), INFERRED(icelake_sp_package), SERVER_THROTTLE),
    { &intel_diamondrapids, NULL, 0 },
    ROW(alderlake, ALDERLAKE),
    ROW(alderlake_n, ALDERLAKE),
    ROW(meteorlake, ALDERLAKE),
    ROW(arrowlake, ALDERLAKE),
    ROW(lunarlake, SURE(alderlake_core), SURE(lunarlake_package), CLIENT_THROTTLE, UNCORE_CLOCK),
    ROW(pantherlake, INFERRED(alderlake_core), INFERRED(lunarlake_package), CLIENT_THROTTLE, UNCORE_CLOCK),
};

const struct unit_source *intel_health_units(const struct generation *generation, size_t *count)
{
    for (; generation; generation = generation->like)
        for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
            if (rows[i].generation == generation) {
                *count = rows[i].count;
                return rows[i].units;
            }
    *count = 0;
    return NULL;
}
