/* Tells an energy counter that measures nothing from one that has had no time to tick. */
#ifndef CLI_MEASURE_SAMPLING_ENERGY_H
#define CLI_MEASURE_SAMPLING_ENERGY_H

#include "cli/measure/sampling/track.h"

/* Whether the tally is of energy, and has stood still for too long; then it says so in `notes`. `tracks` are by
 * counter. */
bool energy_stands_still(const struct plan *plan, const struct track *tracks, const struct tally *tally,
                         struct notes *notes);

#endif
