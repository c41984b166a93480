/* Whether the workload's CPUs did its work: warns of one that stayed idle, of time that others took, and of a workload
 * that went elsewhere. */
#ifndef CLI_LAUNCH_OCCUPANCY_H
#define CLI_LAUNCH_OCCUPANCY_H

#include "cli/launch/workload.h"

struct occupancy;

/* Call it before the first counter read. `pinned` may be NULL; all must outlast the result. */
struct occupancy *occupancy_begin(const struct workload *workload, const struct cpuset *pinned,
                                  const struct cpuset *counted);

/* Forgets the time so far. Like occupancy_end, it takes NULL. */
void occupancy_begin_again(struct occupancy *occupancy);

/* Call it right after workload_take_stock; frees `occupancy`. */
void occupancy_end(struct occupancy *occupancy, struct notes *notes);

#endif
