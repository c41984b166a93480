/* Which CPUs, cores, L3s, nodes or sockets a total is summed over. A CSV of totals says so in `places`, as "cpu 0-3" or
 * "socket 1", so that a merge can tell whether two of them counted the same hardware. */
#ifndef CLI_RESULTS_PLACES_H
#define CLI_RESULTS_PLACES_H

#include "cli/results/result.h"

/* For each origin, an object like its `places` that also covers the counts that have a place. */
json_t *places_of_origins(const struct result *result);

/* An event's entry in such an object, or NULL. */
const char *places_get(const json_t *places, const struct result_event *event);

/* A `text` that is no list of places leaves them unknown. */
void places_set(struct origin *origin, const struct result_event *event, const char *text);

/* Takes the counts that several origins on one host have of one event. Of totals with no place, it leaves out those
 * whose hardware is in the sum already, and takes the value from those for which that is partly so, or not known. */
void places_count_once(const struct result *result, struct count *const *counts, size_t count);

#endif
