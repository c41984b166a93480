/* Opens any file of results, whoever wrote it. No interval is kept in memory. */
#ifndef CLI_FORMATS_LOAD_H
#define CLI_FORMATS_LOAD_H

#include "cli/results/frame.h"
#include "cli/results/merge.h"

/* "-" is standard input. `machine` is the one to assume where the file does not say, or NULL. A timeline without totals
 * gets them from its intervals. FILE#N picks a run (runs.h); a file of different runs is refused without it. Call
 * result_free whatever it returns. */
bool result_load(struct result *result, const char *path, const struct machine *machine, struct error *err);

/* A file whose intervals are yet to be read. */
struct timeline_file;

/* Like result_load, for a caller that wants the intervals too, and takes different runs as regions. Those of a pipe
 * that describes itself first go to `live` as they come, unless that is NULL. Otherwise *file is what to read them
 * from, or NULL if there are none. */
bool timeline_file_load(struct timeline_file **file, struct result *result, const char *path,
                        const struct machine *machine, struct sink *live, struct error *err);

/* Gives the sink the intervals, as those of the result that the file was merged into. */
bool timeline_file_replay(struct timeline_file *file, const struct result *merged,
                          const struct renumbering *renumbering, struct sink *sink, struct error *err);

void timeline_file_close(struct timeline_file *file); /* takes NULL */

#endif
