/* What load.c asks of each format of results, and what it offers their readers. */
#ifndef CLI_FORMATS_READER_H
#define CLI_FORMATS_READER_H

#include "base/lines.h"
#include "cli/formats/intervals.h"
#include "cli/formats/margin.h"
#include "cli/formats/runs.h"

/* What shows only further down a file. A reader that learns something sets `changed`, and the file is read again. */
struct hindsight {
    size_t rows_per_run; /* of perf's, where nothing stands between its runs; else 0 */
    bool has_blocks;     /* turbostat's rows have no ids, and not all are summaries */
    bool changed;
};

/* The run that is being read. */
struct present_run {
    size_t first_line;
    char *command; /* or NULL */
    char *caption; /* a line of text above it, or NULL */
    uint32_t pass; /* with `region`, from a title that was read before it was known to begin a run */
    char *region;
};

/* One reading of a file. Whole-run counts stay in `result`, and intervals pass through. */
struct loading {
    struct result *result;
    struct lines lines;
    struct intervals intervals;

    const struct margin *margin; /* or NULL, if lines are taken as they are */
    uint32_t rank, next_rank;    /* whose lines are being read, and the next that has been seen, or NO_RANK */
    struct hindsight *hindsight;
    struct runs *runs;
    struct present_run run, next_run;
    uint32_t repeat;                     /* that the present run, or its present sample, is */
    bool run_has_ended, repeats_line;    /* a run ends at a line, which the next run gets again */
    struct map events, regions, origins; /* from a key to an index in the result */
};

struct result_format {
    /* `head` is the file's first 64 KiB, past any byte order mark and up to any NUL. */
    bool (*recognises)(const char *head);
    /* Adds a run to the result, which must get at least one origin. */
    bool (*read)(struct loading *loading, struct error *err);
    bool has_rows;                      /* which may have been sorted, or joined with others */
    bool is_vague;                      /* a line that it recognises may be some program's own */
    const char *tool, *remedy_if_empty; /* for another tool's format */
    bool describes_first;               /* the result has its events and metrics before its first interval */
};

extern const struct result_format jsonl_result_format, json_result_format, csv_result_format;

/* ---- For files of rows */

#define WHOLE_RUN UINT64_MAX

/* lines_next, up to the end of the run, and without margins. It fails where lines keep coming, but counts do not. */
bool loading_next_line(struct loading *loading, struct error *err);

/* `time_ns` is the end of its interval, or WHOLE_RUN. */
bool loading_add_count(struct loading *loading, const struct count *count, uint64_t time_ns, struct error *err);

/* Warns that the file ends in the middle of a `part`, such as "row". */
void loading_note_cut_off(struct loading *loading, const char *part);

/* ---- For files of several runs */

/* The present line belongs to the next run. Returns true. */
bool loading_end_run(struct loading *loading);

/* Offers a line that is no part of a result as a caption: of the next run if `after_counts`. The first is kept, unless
 * a later one `is_better`. */
void loading_offer_caption(struct loading *loading, const char *line, bool after_counts, bool is_better);

/* A count of 0 in the present run, and in the region of that name unless it is NULL. */
struct count loading_new_count(struct loading *loading, const char *region);

/* ---- For JSON */

/* False, with no error, once the sink wants no more. */
bool loading_add_interval(struct loading *loading, const struct frame *frame);

/* Fails once so many counts are held that there may be no more. */
bool loading_has_room(size_t held, struct error *err);

/* Gives the result all but its counts, anew. A file that was cut off has no `end`; then what it said of itself at its
 * `start`, if anything, serves for its intervals. */
bool loading_describe(struct loading *loading, const json_t *end, const json_t *start, struct error *err);

#endif
