#include "cli/compare/cross_check/perf_counts.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/load.h"

#include <stdlib.h>

#define JOULES_IN_A_COUNT 0x1p-32 /* Linux's unit of energy, which perf applies only to events given by name */

/* What perf was seen to program says more than a string that msrstat may not know, or may read otherwise. */
static void record_programmed(struct result_event *stored, const struct lineup *lineup)
{
    ARRAY_FOR_EACH (const struct perf_string, string, lineup->strings, lineup->string_count) {
        if (!string->own || string->is_other_event || !text_equal(perf_string_name(string), stored->name))
            continue;
        const struct event *event = string->own->event;

        free(stored->pmu);
        free(stored->perf);
        stored->pmu = xstrdup(event->pmu->unit->perf_name);
        stored->perf = xstrdup(string->own->perf);
        stored->encoding = event->encoding;
        stored->box = string->read.count ? string->read.items->box : event->box;
    }
}

static void convert_energy(struct result *result, size_t event)
{
    struct result_event *stored = &result->events[event];

    if (stored->unit[0] || (!text_after(stored->name, "power/") && !text_after(stored->name, "power_core/")))
        return;
    free(stored->unit);
    stored->unit = xstrdup("J");
    for (size_t i = 0; i < result->count_count; i++)
        if (result->counts[i].event == event)
            result->counts[i].scale = JOULES_IN_A_COUNT;
}

/* Both tools saw the same work, so rates would only show how much wider perf's window is. */
static void forget_times(struct result *result)
{
    ARRAY_FOR_EACH (struct count, count, result->counts, result->count_count) {
        if (count->prescaled && count->span_ns)
            count->coverage = (double)count->counted_ns / (double)count->span_ns;
        count->span_ns = count->counted_ns = 0;
    }
    result->execution_count = 0;
}

static bool add_repeat(struct result *all, const struct result *one, uint32_t repeat, struct error *err)
{
    for (size_t i = 0; i < one->count_count; i++) {
        struct count count = one->counts[i];

        if (count.event >= all->event_count ||
            !text_equal(all->events[count.event].name, one->events[count.event].name))
            return error_set(err, REMEDY("run it again"), "perf listed other events in repeat %u than in the first",
                             repeat + 1);
        count.repeat = repeat;
        count.note = result_keep_code(all, count.note);
        *ARRAY_APPEND(all->counts, all->count_count) = count;
    }
    all->multiplexed |= one->multiplexed;
    return true;
}

bool perf_counts_collect(struct result *all, uint32_t repeat, struct perf_stat *perf, const struct lineup *lineup,
                         struct error *err)
{
    const char *path = perf_stat_collect(perf, err);
    struct result later = { 0 }, *one = repeat ? &later : all;
    bool ok = path && result_load(one, path, lineup->spec->machine, err);

    for (size_t i = 0; ok && i < one->event_count; i++) {
        record_programmed(&one->events[i], lineup);
        convert_energy(one, i);
    }
    forget_times(one);
    ok = ok && (!repeat || add_repeat(all, one, repeat, err));
    result_free(&later);
    return ok;
}
