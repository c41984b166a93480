/* The parts of a machine on which runs take turns: each core, and each socket's shared units. Two runs with no zone in
 * common share no register, so neither waits for the other or reads its journal. A set of zones is kept as a cpuset. */
#ifndef CLI_MEASURE_JOURNAL_ZONES_H
#define CLI_MEASURE_JOURNAL_ZONES_H

#include "cli/measure/request.h"

struct cpuset zones_everywhere(void);

/* The zones in which the request may write a register. */
struct cpuset zones_of_request(const struct request *request);

bool zones_meet(const struct cpuset *a, const struct cpuset *b);

#endif
