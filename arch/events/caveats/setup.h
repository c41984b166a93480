/* Set-ups that are legal to write but cannot count what was meant, where no rule of caveats.txt can say so. */
#ifndef ARCH_EVENTS_CAVEATS_SETUP_H
#define ARCH_EVENTS_CAVEATS_SETUP_H

#include "arch/events/catalogue.h"
#include "arch/pmu/event.h"

/* The catalogue's entry for the event and umask alone, without thresholds and filters; false if it has none. */
bool setup_plain_entry(struct catalogue *catalogue, const struct event *event, struct catalogue_entry *entry);

/* Adds a warning to event->notes for each such fault. */
void setup_check(struct catalogue *catalogue, struct event *event);

#endif
