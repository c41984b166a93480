/* Prefetchers belong to a core, so switching them concerns every run that counts there. */
#ifndef CLI_MEASURE_JOURNAL_PREFETCHERS_H
#define CLI_MEASURE_JOURNAL_PREFETCHERS_H

#include "cli/measure/journal/claim.h"
#include "cli/measure/spec.h"

/* Switches off those that the spec names, until the claim is closed; but refuses if that would change what another run
 * measures. Warns if another run has switched any on our CPUs. Call it in our first turn. */
bool prefetchers_apply(const struct measurement_spec *spec, struct claim *claim, struct error *err);

#endif
