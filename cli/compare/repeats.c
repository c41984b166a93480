#include "cli/compare/repeats.h"

#include "base/host.h"

#include <stdlib.h>

/* All places of one repeat. */
struct repeat_sum {
    enum count_status status;
    long double value, rate;
    uint64_t span_ns;
    bool lacks_span;
};

static int compare_repeats(const void *left, const void *right)
{
    const struct placed_value *a = left, *b = right;

    return ORDER(a->repeat, b->repeat);
}

/* Each place has a window of its own, so the rate of the sum is the sum of the rates. */
static void add_place(struct repeat_sum *sum, const struct placed_value *place)
{
    sum->status = status_worse(sum->status, place->status);
    sum->value += place->value;
    sum->span_ns = MAX(sum->span_ns, place->span_ns);
    if (place->span_ns)
        sum->rate += place->value * NS_PER_SECOND / place->span_ns;
    else
        sum->lacks_span = true;
}

void repeats_average(struct compared_value *mean, struct placed_values *values, bool gauge)
{
    const struct placed_value *places = values->items;
    struct spread seconds = { 0 };

    if (values->count)
        qsort(values->items, values->count, sizeof *places, compare_repeats);
    for (size_t first = 0, end; first < values->count; first = end) {
        struct repeat_sum sum = { 0 };

        for (end = first; end < values->count && places[end].repeat == places[first].repeat; end++)
            add_place(&sum, &places[end]);
        if (sum.status != COUNT_NOT_COUNTED)
            mean->status = status_worse(mean->status, sum.status);
        if (!status_has_value(sum.status))
            continue;
        spread_add(&mean->values, gauge ? sum.value / (end - first) : sum.value);
        if (sum.lacks_span)
            continue;
        spread_add(&mean->rates, sum.rate);
        spread_add(&seconds, (long double)sum.span_ns / NS_PER_SECOND);
    }
    if (!mean->values.count)
        mean->status = status_worse(mean->status, COUNT_NOT_COUNTED);
    mean->value = mean->values.mean;
    mean->seconds = seconds.count == mean->values.count ? seconds.mean : 0;
}
