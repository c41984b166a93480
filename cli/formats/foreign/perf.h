/* Finds perf stat's rows among whatever else a file holds. */
#ifndef CLI_FORMATS_FOREIGN_PERF_H
#define CLI_FORMATS_FOREIGN_PERF_H

#include "cli/formats/reader.h"

#define PERF_BANNER "Performance counter stats for "

/* An `excerpt` has little to know it by, so any line that may be a row is taken for one. */
bool perf_read_run(struct loading *loading, bool excerpt, struct error *err);

bool line_has_letters(const char *line);

#endif
