/* Joins the results of several ranks and hosts. Hardware that two of them counted is left to rows_summarise. */
#ifndef CLI_RESULTS_MERGE_H
#define CLI_RESULTS_MERGE_H

#include "cli/results/result.h"

/* For each origin, event and region of one result, its index in the one that it was merged into. */
struct renumbering {
    uint32_t *origins, *events, *regions; /* NULL where they keep their indices */
    size_t origin_count, event_count, region_count;
};

/* `into` may be empty. It frees `from`, whatever it returns. A measurement that is there already is passed over. */
bool result_merge(struct result *into, struct result *from, struct renumbering *renumbering, struct error *err);

/* Makes a count of `from` one of `into`. False if it has no place there, as when its file was given twice. */
bool count_renumber(struct count *count, const struct renumbering *renumbering);

void renumbering_free(struct renumbering *renumbering);

#endif
