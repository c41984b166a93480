/* Opens any file of results, whoever wrote it. */
#ifndef CLI_FORMATS_LOAD_H
#define CLI_FORMATS_LOAD_H

#include "base/lines.h"
#include "cli/results/result.h"

/* "-" is standard input. `machine` is the one to assume where the file does not say, or NULL. A timeline without totals
 * gets them from its intervals. Call result_free whatever it returns. */
bool result_load(struct result *result, const char *path, const struct machine *machine, struct error *err);

/* A kind of file. load.c has the list. */
struct result_format {
    /* `head` is the file's first 64 KiB, past any byte order mark and up to any NUL. */
    bool (*recognises)(const char *head);
    /* Fills an empty result, which must get at least one origin, from a file of which nothing has been read. */
    bool (*read)(struct result *result, struct lines *lines, const struct machine *machine, struct error *err);
};

extern const struct result_format json_result_format, csv_result_format;

/* Warns that the file ends in the middle of a `part`, such as "row". */
void result_note_cut_off(struct result *result, const struct lines *lines, const char *part);

/* Numbers the intervals by their time, for a reader that has set `interval` to 1 in each count that has a time. It
 * sorts the counts, and fails if one is there twice. */
bool result_number_intervals(struct result *result, struct error *err);

/* Fails if that count is for the same thing, place and time as the one before it. */
bool result_count_is_new(const struct result *result, size_t index, struct error *err);

/* Gives each origin and repeat that has only intervals their sums as its whole-run counts. */
void result_total_intervals(struct result *result);

#endif
