#include "cli/views/per_call.h"

#include "base/map.h"
#include "base/memory.h"
#include "cli/views/describe.h"

#include <stdlib.h>

struct time_in_calls {
    uint64_t ns, calls;
};

/* By region. A total's span is that of its longest CPU, which says nothing of one call where CPUs run side by side. */
static struct time_in_calls *times_over_cpus(const struct result *result)
{
    struct time_in_calls *times = xcalloc(result->region_count + 1, sizeof *times);

    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count) {
        if (count->place.scope == SCOPE_CPU && count->place.cpu.id != UNKNOWN_ID && count->span_ns &&
            count->status <= COUNT_NOT_COUNTED) {
            times[count->region].ns += count->span_ns;
            times[count->region].calls += count->calls;
        }
    }
    return times;
}

static void add_calls_and_time(struct pivot *pivot, const struct result *result, struct report_row row,
                               const struct time_in_calls *time)
{
    if (row.domain.level == SCOPE_CPU)
        row.span_ns = (uint64_t)((long double)row.span_ns / row.value);
    else
        row.span_ns = row.domain.level == LEVEL_TOTAL && time->calls ? time->ns / time->calls : 0;
    if (row.span_ns)
        pivot_add(pivot, result, &row);
}

/* The index of the row with the calls at this row's place; `index` is entered if there is none yet. */
static size_t calls_at(struct map *places, const struct report_row *row, size_t index)
{
    return *map_enter_printed(places, index, "%u %u %u %s", row->region, row->domain.level, row->domain.id,
                              row->host && row->domain.level != LEVEL_TOTAL ? row->host : "");
}

/* Calls are not kept by core type, so one type's sum has none to be divided by. */
static bool is_divisible(const struct result *result, const struct report_row *row)
{
    return row->accumulates && (row->domain.level <= SCOPE_CORE || !describe_core_type(result, row));
}

void per_call_add(struct pivot *pivot, const struct result *result, const struct rows *rows)
{
    struct time_in_calls *times = times_over_cpus(result);
    struct map places = { 0 };

    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind == ROW_CALLS && status_has_value(rows->items[i].status) && rows->items[i].value > 1)
            calls_at(&places, &rows->items[i], i);
    for (size_t i = 0; i < rows->count; i++) {
        struct report_row row = rows->items[i];
        const size_t calls = row.region ? calls_at(&places, &row, rows->count) : rows->count;

        if (calls == i) {
            add_calls_and_time(pivot, result, row, &times[row.region]);
        } else if (calls < rows->count && row.kind != ROW_CALLS && is_divisible(result, &row)) {
            row.value /= rows->items[calls].value;
            row.whole = false;
            row.repeats.count = 0;
            pivot_add(pivot, result, &row);
        }
    }
    map_free(&places);
    free(times);
}
