/* What the event of a stored result told the hardware to count. */
#ifndef CLI_FORMATS_FOREIGN_PROGRAMMED_H
#define CLI_FORMATS_FOREIGN_PROGRAMMED_H

#include "cli/results/result.h"

/* The code of the note that marks a result as LIKWID's, whose events mean user mode unless they say otherwise. */
#define NOTE_FROM_LIKWID "from-likwid"

/* NULL unless it is exactly one event of the speller's machine. It points into `events`, which the caller frees. */
const struct event *programmed_event(const struct speller *speller, const struct result *result,
                                     const struct result_event *stored, struct event_list *events);

#endif
