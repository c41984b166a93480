/* The parts of a machine on which runs take turns: each core, and each socket's shared units. Two runs with no zone in
 * common share no register, so neither waits for the other or reads its journal. A set of zones is kept as a cpuset. */
#ifndef CLI_MEASURE_JOURNAL_ZONES_H
#define CLI_MEASURE_JOURNAL_ZONES_H

#include "cli/measure/selection.h"

struct cpuset zones_everywhere(void);

/* The zones in which the selection may write a register. */
struct cpuset zones_of_selection(const struct event_selection *selection);

bool zones_meet(const struct cpuset *a, const struct cpuset *b);

#endif
