/* Each vendor's part of the model. */
#ifndef TESTS_SIM_SILICON_H
#define TESTS_SIM_SILICON_H

#include "base/bits.h"
#include "tests/sim/bank.h"

#define ENABLE BIT(22)
#define WATCHDOG_START (low_bits(48) - INT32_MAX + 1) /* perf loads minus its period */

void amd_build(void);
void intel_core_build(void);
void intel_uncore_build(void);
void health_build(void); /* after the others */

bool amd_has_prefetch_control(void);

/* The fields that every select but the UMC's has in the same place. */
struct event event_in_select(uint64_t select);

/* The `store` of a register whose bits each clear one of the overflow status. */
void clear_status(struct place place, unsigned cell, uint64_t value);

/* The TSC, APERF and MPERF. */
void add_clocks(struct bank *core);
uint64_t tsc_hz(void);
uint64_t bus_hz(void); /* the rate of Intel's event 0x3c/1 */

/* Masks of the counters that can count an event. */
uint64_t fam15h_counters_for(const struct event *event);
uint64_t intel_counters_for(enum kind kind, enum era era, const struct event *event);

bool is_fam10h_northbridge_event(uint64_t code);

/* Respells an offcore event as that of the first register, since they count the same. Returns which it was, or -1. */
int intel_fold_offcore(enum era era, struct event *event);

unsigned intel_general_counters(enum era era);
uint64_t intel_fixed_counters(enum era era); /* a mask */
bool intel_has_version_6(void);
uint32_t intel_cha_count(void);

void cpuid_execute(uint32_t cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);
void cpuid_brand(char brand[48]);

#endif
