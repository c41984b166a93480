/* Our own words for the counters that need no programming, which are in no vendor's table. */
#ifndef ARCH_EVENTS_FREE_DESCRIPTIONS_H
#define ARCH_EVENTS_FREE_DESCRIPTIONS_H

/* `pmu` is a unit's perf_name. Empty where there is none. */
const char *free_counter_description(const char *pmu, const char *name);

#endif
