#include "cli/results/limits.h"

#include "base/memory.h"
#include "cli/results/values/rows.h"

#include <stdlib.h>

#define WRONG_FILE_REMEDY REMEDY("check that this is the right file")

enum {
    ALLOWANCE = 1000000, /* of lines, and of values */
    ALLOWANCE_PER_COUNT = 32
};

static size_t allowance(size_t counts)
{
    return ALLOWANCE + ALLOWANCE_PER_COUNT * counts;
}

bool limits_allow_lines(size_t lines, size_t counts, struct error *err)
{
    return lines <= allowance(counts) ||
           error_set(err, WRONG_FILE_REMEDY, "more lines than the limit of %d, and %d for each count", ALLOWANCE,
                     ALLOWANCE_PER_COUNT);
}

/* About how many a report holds at once. Those of intervals are printed as they come. */
static size_t whole_run_values(const struct result *result)
{
    size_t *by_event = xcalloc(result->event_count, sizeof *by_event);
    const size_t counts = result->count_count;
    size_t values = 0;

    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count)
        by_event[count->event]++;
    /* Each repeat of a single run has a row for everything, if only to say that it was not counted. */
    const size_t repeats = result->origin_count == 1 ? result_extent(result).repeats : 0;
    const size_t least = MIN(repeats, counts);

    for (size_t i = 0; i < result->event_count; i++)
        values += MAX(by_event[i], least);
    for (size_t i = 0; i < result->metrics.count; i++) {
        const struct event_set *operands = &result->metrics.items[i].operands;
        size_t most = operands->count ? least : counts;

        for (size_t j = 0; j < operands->count; j++)
            most = MAX(most, by_event[operands->items[j]]);
        values += most;
    }
    free(by_event);
    return values;
}

bool result_is_in_proportion(const struct result *result, const char *name, struct error *err)
{
    return whole_run_values(result) <= allowance(result->count_count) ||
           error_set(err, WRONG_FILE_REMEDY, "%s would give more values than the limit of %d, and %d for each count",
                     name, ALLOWANCE, ALLOWANCE_PER_COUNT);
}
