/* Programs counters again after a fault, while the others count on. */
#ifndef CLI_MEASURE_RUN_REPAIR_H
#define CLI_MEASURE_RUN_REPAIR_H

#include "cli/measure/sampling/sampler.h"
#include "cli/measure/session.h"

/* Sets each faulty counter of `plan` up again in place if that disturbs nobody, or else moves its event to a free
 * counter and changes `plan` to match. One that can have neither stays faulty until a later call. With no faulty
 * counter it accesses nothing. */
void repair_faulty_counters(struct pmu_session *session, struct plan *plan, struct sampler *sampler);

/* Drops a recipe's closing writes to the registers of faulty counters, which may be someone else's by now. */
void spare_faulty_counters(struct plan *plan, const struct sampler *sampler);

#endif
