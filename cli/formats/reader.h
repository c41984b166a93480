/* What load.c asks of each format of results, and what it offers their readers. */
#ifndef CLI_FORMATS_READER_H
#define CLI_FORMATS_READER_H

#include "base/lines.h"
#include "cli/formats/intervals.h"

/* One reading of a file. Whole-run counts stay in `result`, and intervals pass through. */
struct loading {
    struct result *result;
    struct lines lines;
    const struct machine *machine; /* to assume where the file does not say, or NULL */
    struct intervals intervals;
};

struct result_format {
    /* `head` is the file's first 64 KiB, past any byte order mark and up to any NUL. */
    bool (*recognises)(const char *head);
    /* Fills an empty result, which must get at least one origin. */
    bool (*read)(struct loading *loading, struct error *err);
    bool has_rows;        /* which may have been sorted, or joined with others */
    bool describes_first; /* the result has its events and metrics before its first interval */
};

extern const struct result_format jsonl_result_format, json_result_format, csv_result_format;

/* ---- For files of rows */

#define WHOLE_RUN UINT64_MAX

/* lines_next. It fails where lines keep coming, but counts do not. */
bool loading_next_line(struct loading *loading, struct error *err);

/* `time_ns` is the end of its interval, or WHOLE_RUN. */
bool loading_add_count(struct loading *loading, const struct count *count, uint64_t time_ns, struct error *err);

/* Warns that the file ends in the middle of a `part`, such as "row". */
void loading_note_cut_off(struct loading *loading, const char *part);

/* ---- For JSON */

/* False, with no error, once the sink wants no more. */
bool loading_add_interval(struct loading *loading, const struct frame *frame);

/* Fails once so many counts are held that there may be no more. */
bool loading_has_room(size_t held, struct error *err);

/* Gives the result all but its counts, anew. A file that was cut off has no `end`; then what it said of itself at its
 * `start`, if anything, serves for its intervals. */
bool loading_describe(struct loading *loading, const json_t *end, const json_t *start, struct error *err);

#endif
