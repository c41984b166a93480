/* An event as other tools would spell it. */
#ifndef ARCH_EVENTS_TRANSLATE_H
#define ARCH_EVENTS_TRANSLATE_H

#include "arch/events/spelling.h"

enum tool {
    TOOL_PERF,
    TOOL_LIBPFM,
    TOOL_LIKWID,
    TOOL_PCM,
    TOOL_WRMSR,
    TOOL_COUNT
};

/* "perf", "libpfm4", "LIKWID", "PCM", "wrmsr" */
const char *tool_title(enum tool tool);

/* NULL where the tool cannot say exactly this event. The caller frees it. For all boxes, libpfm4, LIKWID and wrmsr get
 * the first; wrmsr gets only the writes that select the event, with no global enable. */
char *translate_event(const struct speller *speller, const struct event *event, enum tool tool);

/* The same text for all events that count the same thing, in whichever box and modes. The caller frees it. */
char *translate_key(const struct speller *speller, const struct event *event);

/* What goes into the control register: for a fixed counter, that counter's bits of it. */
uint64_t translate_control(const struct event *event);

/* The counters that can count it. */
uint64_t translate_counters(const struct event *event);

#endif
