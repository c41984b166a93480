/* Results know an event by its name, so one name must mean one event. */
#ifndef ARCH_EVENTS_LABELS_H
#define ARCH_EVENTS_LABELS_H

#include "arch/pmu/event.h"

/* Removes the events from `first` on that an earlier one, which is not hidden, equals in name and programming. */
void event_list_drop_repeats(struct event_list *events, size_t first);

/* Renames the later of two events with one name to "NAME #2", with a note. One for each core type may share a name. */
void event_list_name_apart(struct event_list *events);

#endif
