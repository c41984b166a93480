/* What a machine can tell of itself in one pass, for whoever names no events. */
#ifndef CLI_MEASURE_OVERVIEW_H
#define CLI_MEASURE_OVERVIEW_H

#include "cli/measure/selection.h"

/* Gives `options` the groups that this machine has, as far as they fit beside each other and beside other users of the
 * counters. The caller frees options->groups.items. It writes no register. */
void overview_choose(struct selection_options *options, struct machine *machine, struct access *access);

/* Takes all but the metrics that an overview shows out of a selection, and the events that only those needed. */
void overview_keep_headlines(struct event_selection *selection);

#endif
