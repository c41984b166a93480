/* Everything that must be said beside a result's values. */
#ifndef CLI_RESULTS_VALUES_FINDINGS_H
#define CLI_RESULTS_VALUES_FINDINGS_H

#include "cli/results/frame.h"
#include "cli/results/values/rows.h"

/* Adds the notes that explain the codes which summing and dividing gave to these rows. */
void findings_in_rows(struct notes *notes, const struct rows *rows);

/* Adds the result's own notes, and those on absent channels. */
void findings_in_result(struct notes *notes, const struct result *result);

/* Adds the notes of the events that are shown or used, each once, after the names of the events that have it. */
void findings_in_events(struct notes *notes, const struct result *result);

/* Adds, for a run on part of a socket, how far the shared units that it counted reach. */
void findings_in_reach(struct notes *notes, const struct result *result);

/* The codes that concern every row in or outside regions: "simulated", and the warnings that no count or row names. The
 * caller frees them. */
char *findings_general_codes(const struct result *result, const struct notes *notes, const struct frame *frame,
                             bool in_region);

#endif
