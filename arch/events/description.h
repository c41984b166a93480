/* What an event counts, in words. */
#ifndef ARCH_EVENTS_DESCRIPTION_H
#define ARCH_EVENTS_DESCRIPTION_H

#include "arch/events/catalogue.h"
#include "arch/pmu/event.h"

/* The catalogue's description, or NULL if it has none; for an unlisted event, the closest listed one. The caller frees
 * it. */
char *event_description(struct catalogue *catalogue, const struct event *event);

#endif
