/* A result as JSON (docs/formats.md), whole or in the pieces that a large file is written and read in. */
#ifndef CLI_RESULTS_STORED_STORED_H
#define CLI_RESULTS_STORED_STORED_H

#include "cli/results/result.h"

#define RESULT_FORMAT "msrstat-result"

enum {
    RESULT_VERSION = 1,
    MOST_STORED_EVENTS = 16384 /* and metrics, and passes */
};

json_t *result_to_json(const struct result *result);

/* Call result_free whatever it returns. */
bool result_from_json(struct result *result, const json_t *json, struct error *err);

/* All but the counts. Reading it checks that the counts already in `result` refer to things that it has. */
json_t *description_to_json(const struct result *result);
bool description_from_json(struct result *result, const json_t *json, struct error *err);

bool counts_check_references(const struct result *result, const struct count *counts, size_t count_count,
                             struct error *err);

#endif
