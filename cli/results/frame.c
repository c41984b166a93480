#include "cli/results/frame.h"

#include "cli/results/domain.h"

#include <math.h>
#include <stdlib.h>

uint64_t frame_span(const struct frame *frame, uint32_t pass)
{
    uint64_t span_ns = 0;

    for (size_t i = 0; i < frame->count; i++)
        if (pass == ANY_PASS || frame->counts[i].pass == pass)
            span_ns = MAX(span_ns, MAX(frame->counts[i].span_ns, frame->counts[i].counted_ns));
    return span_ns;
}

struct series series_of(const struct count *count)
{
    const struct place *place = &count->place;

    return (struct series){ count->origin,
                            count->repeat,
                            count->region,
                            count->event,
                            count->pass,
                            place->scope,
                            place_id(place, place->scope),
                            (uint32_t)place->box };
}

int series_compare(struct series a, struct series b)
{
    const int orders[] = { ORDER(a.origin, b.origin), ORDER(a.repeat, b.repeat), ORDER(a.region, b.region),
                           ORDER(a.event, b.event),   ORDER(a.pass, b.pass),     ORDER(a.scope, b.scope),
                           ORDER(a.id, b.id),         ORDER(a.box, b.box) };

    for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* A value that a file has scaled up is scaled back, since the sum is scaled as a whole. */
static void add_value(struct count *total, const struct count *count)
{
    const bool scaled_up = count->prescaled && count->counted_ns < count->span_ns;
    const long double value =
        (long double)count->value * (scaled_up ? (long double)count->counted_ns / count->span_ns : 1);

    if (count->scale != total->scale || (count->scale != 1 && scaled_up)) {
        total->scale = (double)((long double)total->value * total->scale + value * count->scale);
        total->value = 1;
    } else if (__builtin_add_overflow(total->value, scaled_up ? (uint64_t)roundl(value) : count->value,
                                      &total->value)) {
        total->status = COUNT_OVERFLOWED;
    }
    total->counted_ns += count->counted_ns;
}

static void add_level(struct count *total, const struct count *count)
{
    const long double weight =
        total->counted_ns ? (long double)count->counted_ns / (total->counted_ns + count->counted_ns) : 1;
    const long double mean = (1 - weight) * total->value * total->scale + weight * count->value * count->scale;

    if (count->scale == total->scale && count->scale != 0) {
        total->value = (uint64_t)roundl(mean / total->scale);
    } else {
        total->scale = (double)mean;
        total->value = 1;
    }
    total->counted_ns += count->counted_ns;
}

static void count_add(struct count *total, const struct count *count, const struct result *result)
{
    const bool multiplexed = result->multiplexed;

    total->span_ns += count->span_ns;
    if (multiplexed && count->status == COUNT_NOT_COUNTED)
        return;
    if (count->status > total->status || (multiplexed && total->status == COUNT_NOT_COUNTED)) {
        total->status = count->status;
        total->note = count->note;
    } else if (!total->note) {
        total->note = count->note;
    }
    (count->event < result->event_count && result->events[count->event].gauge ? add_level : add_value)(total, count);
}

/* `likely` is where it is if this frame has the same series as the last. */
static size_t find_sum(struct accumulator *accumulator, const struct count *count, size_t likely)
{
    struct frame *sum = &accumulator->sum;
    const struct series series = series_of(count);

    if (likely < sum->count && series_compare(series_of(&sum->counts[likely]), series) == 0)
        return likely;
    const size_t index = *map_enter(&accumulator->indices, &series, sizeof series, sum->count);

    if (index == sum->count) {
        struct count *blank = ARRAY_APPEND(sum->counts, sum->count);

        *blank = *count;
        blank->value = blank->counted_ns = blank->span_ns = 0;
        blank->prescaled = false;
        blank->coverage = 0;
    }
    return index;
}

void accumulator_add(struct accumulator *accumulator, const struct result *result, const struct frame *frame)
{
    for (size_t i = 0, likely = 0; i < frame->count; i++, likely++) {
        likely = find_sum(accumulator, &frame->counts[i], likely);
        count_add(&accumulator->sum.counts[likely], &frame->counts[i], result);
    }
    accumulator->sum.interval = frame->interval;
    accumulator->sum.time_ns = frame->time_ns;
}

void accumulator_free(struct accumulator *accumulator)
{
    free(accumulator->sum.counts);
    map_free(&accumulator->indices);
    *accumulator = (struct accumulator){ 0 };
}
