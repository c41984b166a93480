/* Counting in steps, around something that is already running. One set-up at a time stands on a machine. */
#ifndef CLI_MEASURE_STEPS_STEPS_H
#define CLI_MEASURE_STEPS_STEPS_H

#include "cli/measure/session.h"
#include "cli/measure/steps/checkpoint.h"

/* Programs the counters and leaves them running, with a poller. `result` starts as { 0 }, and gets the notes. */
bool steps_start(const struct measurement_spec *spec, struct settings settings, struct result *result,
                 struct error *err);

/* The set-up that stands. Call setup_free whatever it returns. */
bool steps_find(struct setup *setup, struct error *err);

/* These two write no register. They explain faults in the notes of the set-up's result, where counts go too. */
void steps_snapshot(struct setup *setup, struct access *access, struct checkpoint *taken);
void steps_count(struct setup *setup, struct access *access, struct checkpoint *since); /* uses `since` up */

/* Puts the registers back. It needs only the journal. */
bool steps_stop(struct access *access, struct notes *notes, struct error *err);

#endif
