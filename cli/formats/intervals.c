#include "cli/formats/intervals.h"

#include "cli/results/domain.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>

/* One execution of the workload. */
struct run_key {
    uint32_t origin, repeat, pass, region;
};

struct timed_count {
    struct run_key run;
    uint64_t time_ns;
    struct count count;
};

struct timed_run {
    uint32_t intervals;
    uint64_t time_ns;              /* of the end of the last */
    size_t size;                   /* of the last, in counts */
    uint64_t span_ns;              /* of those that are in the totals */
    struct accumulator short_last; /* one that has fewer counts is held back: it may be half of an interval */
};

bool counts_differ(const struct result *result, const struct count *a, const struct count *b, struct error *err)
{
    return series_compare(series_of(a), series_of(b)) != 0 ||
           error_set(err, REMEDY("remove the second, or keep each run in a file of its own"),
                     "two rows give '%.200s' for the same place and time",
                     a->event < result->event_count ? result->events[a->event].name : "an event");
}

static struct run_key run_of(const struct intervals *intervals, const struct count *count)
{
    return (struct run_key){ count->origin, count->repeat, intervals->result->multiplexed ? 0 : count->pass,
                             count->region };
}

static struct timed_run *find_run(struct intervals *intervals, const struct count *count)
{
    const struct run_key key = run_of(intervals, count);
    const size_t index = *map_enter(&intervals->run_indices, &key, sizeof key, intervals->run_count);

    return index < intervals->run_count ? &intervals->runs[index] : ARRAY_APPEND(intervals->runs, intervals->run_count);
}

static void add_to_totals(struct intervals *intervals, struct timed_run *run, const struct frame *frame)
{
    accumulator_add(&intervals->totals, intervals->result, frame);
    run->span_ns += frame_span(frame, ANY_PASS);
}

/* A file may name its events only at its end. */
static size_t size_without_metrics(const struct result *result, const struct frame *frame)
{
    size_t size = 0;

    for (size_t i = 0; i < frame->count; i++)
        size += frame->counts[i].event >= result->event_count || !result->events[frame->counts[i].event].derived;
    return size;
}

void intervals_add_frame(struct intervals *intervals, const struct frame *frame)
{
    struct timed_run *run = find_run(intervals, frame->counts);
    const size_t size = size_without_metrics(intervals->result, frame);

    add_to_totals(intervals, run, &run->short_last.sum);
    accumulator_free(&run->short_last);
    if (size < run->size)
        accumulator_add(&run->short_last, intervals->result, frame);
    else
        add_to_totals(intervals, run, frame);
    run->size = size;
    run->time_ns = frame->time_ns;
    run->intervals++;
    intervals->counts_passed += frame->count;
    if (intervals->sink && !intervals->stopped)
        intervals->stopped = !intervals->sink->take(intervals->sink, intervals->result, frame);
}

/* ---- Rows */

static int compare_intervals(const struct timed_count *a, const struct timed_count *b)
{
    const int orders[] = { ORDER(a->run.origin, b->run.origin), ORDER(a->run.repeat, b->run.repeat),
                           ORDER(a->run.pass, b->run.pass), ORDER(a->run.region, b->run.region),
                           ORDER(a->time_ns, b->time_ns) };

    for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct timed_count *a = left, *b = right;
    const int order = compare_intervals(a, b);

    return order ? order : series_compare(series_of(&a->count), series_of(&b->count));
}

static bool pass_interval_on(struct intervals *intervals, const struct timed_count *rows, size_t count,
                             struct error *err)
{
    const struct timed_run *run = find_run(intervals, &rows->count);
    const struct frame frame = { xcalloc(count, sizeof *frame.counts), count, run->intervals + 1, rows->time_ns };
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        frame.counts[i] = rows[i].count;
        ok = i == 0 || counts_differ(intervals->result, &frame.counts[i - 1], &frame.counts[i], err);
    }
    if (!intervals->sorts && run->intervals && rows->time_ns <= run->time_ns)
        intervals->stopped = intervals->disordered = true;
    else if (ok)
        intervals_add_frame(intervals, &frame);
    free(frame.counts);
    return ok;
}

static bool pass_rows_on(struct intervals *intervals, struct error *err)
{
    struct timed_count *rows = intervals->rows;
    const size_t count = intervals->row_count;
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        rows[i].run = run_of(intervals, &rows[i].count);
    if (count)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && compare_intervals(&rows[first], &rows[end]) == 0)
            end++;
        ok = pass_interval_on(intervals, &rows[first], end - first, err);
    }
    intervals->row_count = 0;
    return ok;
}

bool intervals_add_row(struct intervals *intervals, const struct count *count, uint64_t time_ns, struct error *err)
{
    if (intervals->row_count) {
        const struct timed_count *last = &intervals->rows[intervals->row_count - 1];
        const bool same_interval = last->time_ns == time_ns && last->count.origin == count->origin &&
                                   last->count.repeat == count->repeat && last->count.region == count->region;

        if (same_interval ? !counts_differ(intervals->result, &last->count, count, err)
                          : !intervals->sorts && !pass_rows_on(intervals, err))
            return false;
    }
    *ARRAY_APPEND(intervals->rows, intervals->row_count) = (struct timed_count){ .time_ns = time_ns, .count = *count };
    return true;
}

/* ---- Totals */

/* A repeat after the first that has no totals and no successor was cut off, and a part would spoil the mean. */
static bool is_unfinished_repeat(const struct map *repeats, const struct count *total)
{
    const uint32_t next[] = { total->origin, total->repeat + 1 };

    return total->repeat > 0 && !map_find(repeats, next, sizeof next);
}

static void add_total(struct intervals *intervals, struct count total)
{
    struct result *result = intervals->result;

    /* In a CSV, an event that is in several sets has no row for a set that did not run. */
    if (result->multiplexed)
        total.span_ns = MAX(total.span_ns, find_run(intervals, &total)->span_ns);
    *ARRAY_APPEND(result->counts, result->count_count) = total;
    notes_add(&result->notes, NOTE_INFO, "summed-intervals",
              "the file has no totals, so they are the sums of its whole intervals");
}

bool intervals_finish(struct intervals *intervals, struct error *err)
{
    struct result *result = intervals->result;
    const struct frame *sums = &intervals->totals.sum;
    struct map repeats = { 0 }; /* from an origin and a repeat to whether it has totals of its own */

    if (!pass_rows_on(intervals, err) || !counts_check_references(result, sums->counts, sums->count, err))
        return false;
    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count)
        map_enter(&repeats, (uint32_t[]){ count->origin, count->repeat }, sizeof(uint32_t[2]), true);
    ARRAY_FOR_EACH (const struct count, count, sums->counts, sums->count)
        map_enter(&repeats, (uint32_t[]){ count->origin, count->repeat }, sizeof(uint32_t[2]), false);
    ARRAY_FOR_EACH (const struct count, count, sums->counts, sums->count) {
        if (*map_find(&repeats, (uint32_t[]){ count->origin, count->repeat }, sizeof(uint32_t[2])) || count->region ||
            result->events[count->event].derived)
            continue;
        if (!is_unfinished_repeat(&repeats, count))
            add_total(intervals, *count);
        else if (!notes_have(&result->notes, "repeats-missing"))
            notes_add(&result->notes, NOTE_WARNING, "repeats-missing",
                      "the last repeat has intervals but no totals, and is left out of the mean");
    }
    map_free(&repeats);
    return true;
}

void intervals_free(struct intervals *intervals)
{
    for (size_t i = 0; i < intervals->run_count; i++)
        accumulator_free(&intervals->runs[i].short_last);
    accumulator_free(&intervals->totals);
    map_free(&intervals->run_indices);
    free(intervals->runs);
    free(intervals->rows);
}
