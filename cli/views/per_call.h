/* The time, counts and volumes of regions, divided by their calls. */
#ifndef CLI_VIEWS_PER_CALL_H
#define CLI_VIEWS_PER_CALL_H

#include "cli/views/pivot.h"

/* Adds the places that have several calls of a region. `rows` is a summary. */
void per_call_add(struct pivot *pivot, const struct result *result, const struct rows *rows);

#endif
