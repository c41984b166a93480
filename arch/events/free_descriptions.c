#include "arch/events/free_descriptions.h"

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *pmu, *name, *text;
} descriptions[] = {
    { "msr", "tsc", "ticks of the time stamp counter, which runs at a fixed rate, idle or not" },
    { "msr", "aperf", "core cycles outside idle states, at the actual clock" },
    { "msr", "mperf", "time outside idle states, in ticks of the time stamp counter" },
    { "msr", "pperf", "core cycles that the CPU judges to have done work, not stalled" },
    { "msr", "irperf", "instructions that retired" },
    { "msr", "smi", "system management interrupts, in which firmware takes over" },
    { "power", "energy-pkg", "energy used by the whole package" },
    { "power", "energy-cores", "energy used by the package's cores" },
    { "power", "energy-ram", "energy used by the package's memory" },
    { "power", "energy-gpu", "energy used by the integrated graphics" },
    { "power", "energy-psys", "energy used by the whole platform" },
    { "power_core", "energy-core", "energy used by one core" },
    { "thermal", "temp-pkg", "the package's temperature; on AMD, from Linux's k10temp driver" },
    { "frequency", "uncore-clock", "the clock of the L3 and its ring or mesh" },
    { "cstate_core", "c1-residency", "TSC ticks that the core was halted, in C1" },
    { "cstate_core", "c3-residency", "TSC ticks that the core slept in C3, with its clocks stopped" },
    { "cstate_core", "c6-residency", "TSC ticks that the core slept in C6, with its power off" },
    { "cstate_core", "c7-residency", "TSC ticks that the core slept in C7, its deepest state" },
    { "cstate_core", "elapsed", "TSC ticks, read once a core: the whole of its residencies" },
    { "cstate_pkg", "c2-residency", "TSC ticks that the whole package idled in C2" },
    { "cstate_pkg", "c3-residency", "TSC ticks that the whole package idled in C3" },
    { "cstate_pkg", "c6-residency", "TSC ticks that the whole package idled in C6" },
    { "cstate_pkg", "c7-residency", "TSC ticks that the whole package idled in C7" },
    { "cstate_pkg", "c8-residency", "TSC ticks that the whole package idled in C8" },
    { "cstate_pkg", "c9-residency", "TSC ticks that the whole package idled in C9" },
    { "cstate_pkg", "c10-residency", "TSC ticks that the whole package idled in C10" },
    { "cstate_pkg", "elapsed", "TSC ticks, read once a package: the whole of its residencies" },
    { "throttle", "heat", "how often the package was at its temperature limit" },
    { "throttle", "power-limit", "how often a power limit held the package's clock down" },
    { "throttle", "prochot", "how often the PROCHOT signal slowed the cores" },
    { "throttle", "regulator-heat", "how often a hot voltage regulator slowed the cores" },
    { "throttle", "current-limit", "how often the limit on electrical current slowed the cores" },
    { "throttle", "pl1", "how often the sustained power limit, PL1, slowed the cores" },
    { "throttle", "pl2", "how often the short-term power limit, PL2, slowed the cores" },
    { "throttle", "time-pkg", "time for which a power limit slowed the package" },
    { "throttle", "time-ram", "time for which a power limit slowed the memory" },
    { "uncore_imc_free_running", "data_read", "64-byte reads that enter a memory controller" },
    { "uncore_imc", "data_reads", "64-byte reads from DRAM, by cores, graphics and devices" },
    { "uncore_imc_free_running", "data_total", "reads and writes that enter a memory controller" },
    { "uncore_imc_free_running", "data_write", "writes that enter a memory controller, each taken as 64 bytes" },
    { "uncore_imc", "data_writes", "64-byte writes to DRAM, by cores, graphics and devices" },
    { "uncore_imc", "gt_requests", "memory requests of the built-in graphics" },
    { "uncore_imc", "ia_requests", "memory requests of the cores" },
    { "uncore_imc", "io_requests", "memory requests of devices" },
};

const char *free_counter_description(const char *pmu, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
        if (text_equal(descriptions[i].pmu, pmu) && text_equal(descriptions[i].name, name))
            return descriptions[i].text;
    return "";
}
