/* The part of load.h that completes a timeline read from a file. */
#include "cli/formats/load.h"

#include "base/memory.h"
#include "cli/results/codes.h"
#include "cli/results/values/rows.h"

#include <math.h>
#include <stdlib.h>

static int compare_in_time(const void *left, const void *right)
{
    const struct count *a = left, *b = right;

    if (a->origin != b->origin || a->repeat != b->repeat)
        return a->origin != b->origin ? ORDER(a->origin, b->origin) : ORDER(a->repeat, b->repeat);
    if (a->interval != b->interval || a->time_ns != b->time_ns)
        return a->interval != b->interval ? ORDER(a->interval, b->interval) : ORDER(a->time_ns, b->time_ns);
    return count_compare_but_for_time(a, b);
}

bool result_count_is_new(const struct result *result, size_t index, struct error *err)
{
    const struct count *count = &result->counts[index];

    return index == 0 || compare_in_time(count - 1, count) != 0 ||
           error_set(err, REMEDY("remove the second, or keep each run in a file of its own"),
                     "two rows give '%.200s' for the same place and time", result->events[count->event].name);
}

bool result_number_intervals(struct result *result, struct error *err)
{
    struct count *counts = result->counts;

    if (result->count_count)
        qsort(counts, result->count_count, sizeof *counts, compare_in_time);
    for (size_t i = 1; i < result->count_count; i++)
        if (!result_count_is_new(result, i, err))
            return false;
    for (size_t i = 1; i < result->count_count; i++)
        if (counts[i].interval && counts[i - 1].origin == counts[i].origin && counts[i - 1].repeat == counts[i].repeat)
            counts[i].interval =
                counts[i - 1].interval + (!counts[i - 1].interval || counts[i - 1].time_ns != counts[i].time_ns);
    return true;
}

/* The intervals of one execution. */
struct run {
    struct count *counts;
    size_t count;
    size_t last_size, previous_size; /* of the last two intervals */
    uint64_t span_ns, last_span_ns;
};

struct totalling {
    struct result *result;
    json_t *have_totals; /* a set of "origin/repeat" */
    struct run run;
    struct count *totals;
    size_t total_count;
};

static int compare_but_for_time(const void *a, const void *b)
{
    return count_compare_but_for_time(a, b);
}

static void add_value(struct count *total, const struct count *count)
{
    const long double share =
        count->prescaled && count->span_ns ? (long double)count->counted_ns / (long double)count->span_ns : 1;
    const long double value = (long double)count->value * fminl(share, 1);

    if (count->scale != total->scale || (count->scale != 1 && share < 1)) {
        total->scale = (double)((long double)total->value * total->scale + value * count->scale);
        total->value = 1;
    } else if (__builtin_add_overflow(total->value, (uint64_t)roundl(value), &total->value)) {
        total->status = COUNT_OVERFLOWED;
    }
    total->counted_ns += count->counted_ns;
}

/* Under multiplexing, an interval in which a set did not run only lowers its coverage. */
static struct count total_of(struct result *result, const struct count *counts, size_t count, uint64_t run_ns)
{
    struct count total = { .origin = counts->origin,
                           .repeat = counts->repeat,
                           .pass = counts->pass,
                           .event = counts->event,
                           .place = counts->place,
                           .left_out = counts->left_out,
                           .scale = counts->scale };
    char *codes = NULL;
    bool ran = false;

    for (size_t i = 0; i < count; i++) {
        total.span_ns += counts[i].span_ns;
        if (counts[i].status == COUNT_NOT_COUNTED && result->multiplexed)
            continue;
        ran = true;
        total.status = status_worse(total.status, counts[i].status);
        add_value(&total, &counts[i]);
        codes_add(&codes, counts[i].note);
    }
    total.span_ns = result->multiplexed ? run_ns : total.span_ns;
    total.status = ran ? total.status : COUNT_NOT_COUNTED;
    total.note = result_keep_code(result, codes);
    free(codes);
    return total;
}

static void finish_run(struct totalling *totalling)
{
    struct run *run = &totalling->run;

    /* Half an interval would give one event more time than another. */
    if (run->last_size < run->previous_size) {
        run->count -= run->last_size;
        run->span_ns -= run->last_span_ns;
    }
    if (run->count)
        qsort(run->counts, run->count, sizeof *run->counts, compare_but_for_time);
    for (size_t first = 0, end = 0; first < run->count; first = end) {
        while (end < run->count && count_compare_but_for_time(&run->counts[first], &run->counts[end]) == 0)
            end++;
        *ARRAY_APPEND(totalling->totals, totalling->total_count) =
            total_of(totalling->result, &run->counts[first], end - first, run->span_ns);
    }
    free(run->counts);
    *run = (struct run){ 0 };
}

struct run_key {
    char text[24];
};

static struct run_key key_of(const struct count *count)
{
    struct run_key key;

    snprintf(key.text, sizeof key.text, "%u/%u", count->origin, count->repeat);
    return key;
}

static void take_interval(void *context, const struct result *result, const struct count *counts, size_t count)
{
    struct totalling *totalling = context;
    struct run *run = &totalling->run;

    if (counts->region || json_object_get(totalling->have_totals, key_of(counts).text))
        return;
    if (run->count && (run->counts->origin != counts->origin || run->counts->repeat != counts->repeat ||
                       (run->counts->pass != counts->pass && !result->multiplexed)))
        finish_run(totalling);
    run->previous_size = run->last_size;
    run->last_size = run->last_span_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if (result->events[counts[i].event].derived)
            continue;
        *ARRAY_APPEND(run->counts, run->count) = counts[i];
        run->last_size++;
        run->last_span_ns = counts[i].span_ns > run->last_span_ns ? counts[i].span_ns : run->last_span_ns;
    }
    run->span_ns += run->last_span_ns;
}

/* A run that has several repeats and lacks the totals of its last was cut off in it, and a part would spoil the mean.
 */
static void drop_last_repeats(struct totalling *totalling)
{
    uint32_t *last_repeats = xcalloc(totalling->result->origin_count, sizeof *last_repeats);
    size_t kept = 0;

    for (size_t i = 0; i < totalling->total_count; i++) /* they are in order */
        last_repeats[totalling->totals[i].origin] = totalling->totals[i].repeat;
    for (size_t i = 0; i < totalling->total_count; i++) {
        const struct count *total = &totalling->totals[i];

        if (total->repeat == 0 || total->repeat < last_repeats[total->origin])
            totalling->totals[kept++] = *total;
    }
    if (kept < totalling->total_count && !notes_have(&totalling->result->notes, "repeats-missing"))
        notes_add(&totalling->result->notes, NOTE_WARNING, "repeats-missing",
                  "the last repeat has intervals but no totals, and is left out of the mean");
    totalling->total_count = kept;
    free(last_repeats);
}

void result_total_intervals(struct result *result)
{
    struct totalling totalling = { .result = result, .have_totals = json_object() };

    for (size_t i = 0; i < result->count_count; i++)
        if (!result->counts[i].interval)
            json_object_set_new(totalling.have_totals, key_of(&result->counts[i]).text, json_true());
    intervals_visit(result, take_interval, &totalling);
    finish_run(&totalling);
    drop_last_repeats(&totalling);
    for (size_t i = 0; i < totalling.total_count; i++)
        *ARRAY_APPEND(result->counts, result->count_count) = totalling.totals[i];
    if (totalling.total_count)
        notes_add(&result->notes, NOTE_INFO, "summed-intervals",
                  "the file has no totals, so they are the sums of its whole intervals");
    free(totalling.totals);
    json_decref(totalling.have_totals);
}
