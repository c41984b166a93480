/* Keeps the output of a command that reads results from replacing one. */
#ifndef CLI_FORMATS_OVERWRITE_H
#define CLI_FORMATS_OVERWRITE_H

#include "cli/results/result.h"

/* Fails if `output` is one of the files to be read, under any name. NULL is no file. */
bool overwrite_spares_inputs(const char *output, const char *const *inputs, size_t count, struct error *err);

/* Fails if `output` holds a measurement like those that were `merged` from `first_input` and the rest, but is none of
 * them: that is what "-o rank-*.json" comes to. */
bool overwrite_spares_sibling(const char *output, const char *first_input, const struct result *merged,
                              struct error *err);

#endif
