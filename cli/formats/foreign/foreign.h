/* Other tools' results (docs/other-tools.md), as formats for load.c. */
#ifndef CLI_FORMATS_FOREIGN_FOREIGN_H
#define CLI_FORMATS_FOREIGN_FOREIGN_H

#include "cli/formats/reader.h"

/* Codes of the notes that say whose result it is, and what perf watched. */
#define NOTE_FROM_PERF "from-perf"
#define NOTE_PER_PROCESS "per-process"
#define NOTE_PER_CPU "per-cpu"
#define NOTE_SYSTEM_WIDE "system-wide"

/* On an event of LIKWID's whose zeros stand for "under another CPU". */
#define NOTE_SHOWN_ONCE "shown-once"

extern const struct result_format likwid_result_format, likwid_timeline_result_format, pcm_result_format,
    turbostat_result_format;

/* The second is perf's output with little to know it by: text without its banner, and -x without running times. */
extern const struct result_format perf_result_format, perf_excerpt_result_format;

/* These only say what is wrong: no row of perf's is whole, or a timeline of LIKWID's has no headings. */
extern const struct result_format perf_damaged_result_format, likwid_bare_rows_result_format;

/* Says what each event of another tool's result programs on that machine. */
void foreign_describe_events(struct result *result, const struct machine *machine);

#endif
