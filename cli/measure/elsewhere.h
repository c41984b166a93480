/*
 * mem_bandwidth_elsewhere. A program's memory may lie on another socket than its CPUs, where mem_bandwidth does not see
 * it. So each event of that metric gets a hidden twin, which counts on the sockets (or nodes) of no chosen CPU. The
 * twins come last in the selection's events, and never stand in the way of the others.
 */
#ifndef CLI_MEASURE_ELSEWHERE_H
#define CLI_MEASURE_ELSEWHERE_H

#include "cli/measure/selection.h"

/* Call the first before the units are probed, and the second when all other events and metrics are there. */
void elsewhere_find_cpus(struct event_selection *selection);
void elsewhere_add_twins(struct event_selection *selection);

void elsewhere_probe_busy(struct event_selection *selection);

/* Takes the twins and their metric out again, with a note, unless they fit in each of these passes. */
void elsewhere_check_fit(struct event_selection *selection, const struct passes *passes);

/* Adds the twins of a set's events to its plan. */
void elsewhere_plan(const struct event_selection *selection, const struct event_set *set, struct plan *plan);

#endif
