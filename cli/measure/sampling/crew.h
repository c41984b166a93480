/* A thread on each measured CPU. Each reads its own MSRs, so a sample interrupts a CPU once, and all at the same time.
 */
#ifndef CLI_MEASURE_SAMPLING_CREW_H
#define CLI_MEASURE_SAMPLING_CREW_H

#include "arch/access/access.h"
#include "base/cpuset.h"

struct crew;

bool crew_is_worthwhile(struct access *access, const struct cpuset *cpus);

struct crew *crew_start(struct access *access, const struct cpuset *cpus);

/* As access_read_many. The readings of one CPU keep their order. */
bool crew_read(struct crew *crew, struct reading *readings, size_t count, struct error *err);

/* Takes NULL. */
void crew_stop(struct crew *crew);

#endif
