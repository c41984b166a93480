/* A thread on each measured CPU that reads its MSRs, so that a sample interrupts each CPU once and all together. */
#ifndef CLI_MEASURE_SAMPLING_CPU_READERS_H
#define CLI_MEASURE_SAMPLING_CPU_READERS_H

#include "arch/access/access.h"
#include "base/cpuset.h"

struct cpu_readers;

bool cpu_readers_are_worthwhile(struct access *access, const struct cpuset *cpus);

struct cpu_readers *cpu_readers_start(struct access *access, const struct cpuset *cpus);

/* As access_read_many. The readings of one CPU keep their order. */
bool cpu_readers_read(struct cpu_readers *readers, struct reading *readings, size_t count, struct error *err);

/* Takes NULL. */
void cpu_readers_stop(struct cpu_readers *readers);

#endif
