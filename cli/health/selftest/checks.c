#include "cli/health/selftest/checks.h"

#include "base/memory.h"
#include "base/text.h"

/* clang-format off */
/* A check's `group` and `formulas`, for one that no built-in group has. */
#define FORMULA(expression) "metric value = " expression, { "value" }

/* For a unit whose work no kernel decides: its boxes can at least be seen to count their own clock. */
#define CLOCK(name, event, pmu, need) \
    { name, "MHz", FORMULA(event " / time"), 1e-6, true, &integer_kernel, ANSWER_UNKNOWN, 10, 6000, { pmu, need } }

/* Prefetchers, page walks and other processes only ever add to misses and traffic, hence the lopsided bounds. */
const struct check checks[] = {
    { "instructions", "", FORMULA("instructions:u"), 1, false,
      &integer_kernel, ANSWER_INSTRUCTIONS, 0.999, 1.005, { 0 } },
    { "branches", "", FORMULA("branches:u"), 1, false,
      &integer_kernel, ANSWER_BRANCHES, 0.999, 1.005, { 0 } },
    { "flops", "FLOP", "include flops_dp", { "flop_count_dp", "flop_count" }, 1e9, false,
      &flop_kernel, ANSWER_FLOPS, 0.999, 1.05, { 0 } },
    { "l1-misses", "", "include cache", { "l1d_fill_bandwidth" }, 1e9 / 64, false,
      &miss_kernel, ANSWER_MISSES, 0.9, 3, { 0 } },
    { "l3-misses", "", "include cache", { "l3_miss_rate" }, 1e6, false,
      &miss_kernel, ANSWER_MISSES, 0.9, 3, { 0 } },
    { "dram-reads", "B", "include mem", { "mem_read_volume", "mem_volume" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3, { 0 } },
    { "dram-writes", "B", "include mem", { "mem_write_volume", "mem_volume" }, 1e9, false,
      &write_kernel, ANSWER_BYTES, 0.9, 1.3, { 0 } },
    { "fabric-reads", "B", "include parts/fabric_reads", { "fabric_read_volume" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3, { 0 } },
    { "home-reads", "B", "include numa", { "local_bandwidth" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3, { 0 } },
    { "free-running-reads", "B", FORMULA("{uncore_imc_free_running/data_read/}"), 64, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3, { "uncore_imc_free_running", NEEDS_NOTHING_MORE } },
    { "cycles-to-aperf", "", FORMULA("cycles / {msr/aperf/}"), 1, false,
      &integer_kernel, ANSWER_ONE, 0.98, 1.02, { 0 } },
    { "tsc-rate", "Hz", FORMULA("{msr/tsc/} / time"), 1, true,
      &integer_kernel, ANSWER_TSC_HZ, 0.98, 1.02, { 0 } },
    { "package-power", "W", "include energy", { "package_power" }, 1, true,
      &integer_kernel, ANSWER_UNKNOWN, 0.5, 1500, { 0 } },
    { "core-power", "W", FORMULA("{power_core/energy-core/} / time"), 1, true,
      &integer_kernel, ANSWER_UNKNOWN, 0.01, 100, { "power_core", NEEDS_NOTHING_MORE } },
    { "temperature", "C", FORMULA("{thermal/temp-pkg/}"), 1, false,
      &integer_kernel, ANSWER_UNKNOWN, 5, 115, { "thermal", NEEDS_NOTHING_MORE } },
    { "core-asleep", "%", "include health", { "core_c6" }, 1, false,
      &integer_kernel, ANSWER_UNKNOWN, 0, 5, { "cstate_core", NEEDS_NOTHING_MORE } },
    { "package-asleep", "%", "include health", { "package_c6" }, 1, false,
      &integer_kernel, ANSWER_UNKNOWN, 0, 5, { "cstate_pkg", NEEDS_NOTHING_MORE } },
    { "uncore-clock", "MHz", FORMULA("{frequency/uncore-clock/}"), 1, false,
      &integer_kernel, ANSWER_UNKNOWN, 100, 6000, { "frequency", NEEDS_NOTHING_MORE } },
    CLOCK("imc-clock", "UNC_M_CLOCKTICKS", "uncore_imc", NEEDS_NOTHING_MORE),
    CLOCK("hbm-clock", "UNC_MCHBM_CLOCKTICKS", "uncore_hbm", NEEDS_NOTHING_MORE),
    CLOCK("cbox-clock", "UNC_C_CLOCKTICKS", "uncore_cbox", NEEDS_NOTHING_MORE),
    CLOCK("ha-clock", "UNC_H_CLOCKTICKS", "uncore_ha", NEEDS_NOTHING_MORE),
    CLOCK("qpi-clock", "UNC_Q_CLOCKTICKS", "uncore_qpi", NEEDS_TWO_SOCKETS),
    CLOCK("upi-clock", "UNC_UPI_CLOCKTICKS", "uncore_upi", NEEDS_TWO_SOCKETS),
    CLOCK("pcu-clock", "UNC_P_CLOCKTICKS", "uncore_pcu", NEEDS_NOTHING_MORE),
    CLOCK("ubox-clock", "{uncore_ubox/event=0xff/}", "uncore_ubox", NEEDS_FIXED_COUNTER),
    CLOCK("m2m-clock", "UNC_M2M_CLOCKTICKS", "uncore_m2m", NEEDS_NOTHING_MORE),
    CLOCK("b2cmi-clock", "UNC_B2CMI_CLOCKTICKS", "uncore_b2cmi", NEEDS_NOTHING_MORE),
    CLOCK("iio-clock", "UNC_IIO_CLOCKTICKS", "uncore_iio", NEEDS_NOTHING_MORE),
};
/* clang-format on */

const size_t check_count = ARRAY_SIZE(checks);

const char *why_unchecked(const char *pmu)
{
    if (text_equal(pmu, "throttle"))
        return "no kernel can make the CPU throttle by a known amount";
    if (text_after(pmu, "uncore_cxl"))
        return "no kernel can send a known amount of traffic to a CXL device";
    if (text_has_word("uncore_qpi uncore_upi", pmu))
        return "with one socket the links may be switched off";
    return "no check with a known answer counts on this unit of this CPU";
}
