#include "cli/health/selftest/checks.h"

#include "base/memory.h"

/* clang-format off */
/* A check's `group` and `formulas`, for one that no built-in group has. */
#define FORMULA(expression) "metric value = " expression, { "value" }

/* Prefetchers, page walks and other processes only ever add to misses and traffic, hence the lopsided bounds. */
const struct check checks[] = {
    { "instructions", "", FORMULA("instructions:u"), 1, false,
      &integer_kernel, ANSWER_INSTRUCTIONS, 0.999, 1.005 },
    { "branches", "", FORMULA("branches:u"), 1, false,
      &integer_kernel, ANSWER_BRANCHES, 0.999, 1.005 },
    { "flops", "FLOP", "include flops_dp", { "flop_count_dp", "flop_count" }, 1e9, false,
      &flop_kernel, ANSWER_FLOPS, 0.999, 1.05 },
    { "l1-misses", "", "include cache", { "l1d_fill_bandwidth" }, 1e9 / 64, false,
      &miss_kernel, ANSWER_MISSES, 0.9, 3 },
    { "l3-misses", "", "include cache", { "l3_miss_rate" }, 1e6, false,
      &miss_kernel, ANSWER_MISSES, 0.9, 3 },
    { "dram-reads", "B", "include mem", { "mem_read_volume", "mem_volume" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3 },
    { "dram-writes", "B", "include mem", { "mem_write_volume", "mem_volume" }, 1e9, false,
      &write_kernel, ANSWER_BYTES, 0.9, 1.3 },
    { "fabric-reads", "B", "include parts/fabric_reads", { "fabric_read_volume" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3 },
    { "home-reads", "B", "include numa", { "local_bandwidth" }, 1e9, false,
      &read_kernel, ANSWER_BYTES, 0.9, 1.3 },
    { "cycles-to-aperf", "", FORMULA("cycles / {msr/aperf/}"), 1, false,
      &integer_kernel, ANSWER_ONE, 0.98, 1.02 },
    { "tsc-rate", "Hz", FORMULA("{msr/tsc/} / time"), 1, true,
      &integer_kernel, ANSWER_TSC_HZ, 0.98, 1.02 },
    { "package-power", "W", "include energy", { "package_power" }, 1, true,
      &integer_kernel, ANSWER_UNKNOWN, 0.5, 1500 },
};
/* clang-format on */

const size_t check_count = ARRAY_SIZE(checks);
