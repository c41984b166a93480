#include "cli/results/values/sums.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/results/codes.h"

#include <stdlib.h>

struct addend {
    struct sum_key key;
    size_t count, sum; /* indices */
};

/* The members of a key that a comparison looks at. */
enum depth {
    TO_EVENT,
    TO_DOMAIN,
    TO_PASS
};

static int compare_keys(const struct sum_key *a, const struct sum_key *b, enum depth depth)
{
    if (a->event != b->event || depth == TO_EVENT)
        return ORDER(a->event, b->event);
    const int order = domain_compare(a->domain, b->domain);

    if (order || depth == TO_DOMAIN)
        return order;
    return a->origin != b->origin ? ORDER(a->origin, b->origin) : ORDER(a->pass, b->pass);
}

static int compare_terms(const void *left, const void *right)
{
    const struct addend *a = left, *b = right;
    const int order = compare_keys(&a->key, &b->key, TO_PASS);

    return order ? order : ORDER(a->count, b->count);
}

static void add_term(struct grouping *grouping, const struct frame *frame, size_t index, size_t event,
                     struct grain grain)
{
    const struct count *count = &frame->counts[index];

    *ARRAY_APPEND(grouping->terms, grouping->term_count) =
        (struct addend){ .key = { event, domain_around(&count->place, grain), count->origin, count->pass },
                         .count = index };
}

static void make_sums(struct grouping *grouping)
{
    struct sums *sums = &grouping->sums;

    if (grouping->term_count)
        qsort(grouping->terms, grouping->term_count, sizeof *grouping->terms, compare_terms);
    sums->items = xcalloc(grouping->term_count, sizeof *sums->items);
    for (size_t i = 0; i < grouping->term_count; i++) {
        struct addend *term = &grouping->terms[i];

        if (i == 0 || compare_keys(&term[-1].key, &term->key, TO_PASS) != 0)
            sums->items[sums->count++].key = term->key;
        term->sum = sums->count - 1;
    }
}

void grouping_build(struct grouping *grouping, const struct frame *frame, struct grain grain, enum core_type core_type)
{
    for (size_t i = 0; i < frame->count; i++) {
        const struct place *place = &frame->counts[i].place;

        if (core_type == CORE_ANY || place->scope > SCOPE_CORE || place->cpu.type == CORE_ANY ||
            place->cpu.type == core_type)
            add_term(grouping, frame, i, frame->counts[i].event, grain);
    }
    make_sums(grouping);
}

/* Every count of a region repeats the calls made at its place, so each of the finest places is taken once. */
void grouping_build_calls(struct grouping *grouping, const struct frame *frame, unsigned level)
{
    unsigned finest = LEVEL_NUMA;
    struct map callers = { 0 };

    for (size_t i = 0; i < frame->count; i++)
        if (frame->counts[i].calls)
            finest = MIN(finest, frame->counts[i].place.scope);
    for (size_t i = 0; i < frame->count; i++) {
        const struct count *count = &frame->counts[i];
        const uint32_t caller[] = { count->origin, place_id(&count->place, finest) };

        if (count->calls && count->place.scope == finest && count->pass == frame->counts[0].pass &&
            map_add(&callers, caller, sizeof caller))
            add_term(grouping, frame, i, CALLS_EVENT, (struct grain){ MAX(finest, level), false });
    }
    map_free(&callers);
    make_sums(grouping);
}

/* The windows of a sum's counts. */
struct windows {
    long double rate, total_ns;
    uint64_t shortest_ns, longest_ns;
    size_t count;
};

static void add_window(struct windows *windows, long double value, uint64_t span_ns)
{
    if (value == 0 && span_ns == 0) /* a thread that never entered the region */
        return;
    windows->rate += span_ns ? value / span_ns : 0;
    windows->total_ns += span_ns;
    windows->shortest_ns = windows->count++ ? MIN(windows->shortest_ns, span_ns) : span_ns;
    windows->longest_ns = MAX(windows->longest_ns, span_ns);
}

/* Intel's manual has energy updated about once a millisecond, so a shorter stretch than this may be over 5% off. */
static bool is_coarse_energy(const struct result_event *event, const struct count *count)
{
    return text_equal(event->unit, "J") && status_has_value(count->status) && count->counted_ns &&
           count->counted_ns / MAX(count->calls, 1) < 20 * NS_PER_MS;
}

static void add_count(struct sum *sum, struct windows *windows, const struct result_event *event,
                      const struct count *count)
{
    long double value =
        (long double)count->value * (event->unit[0] || event->derived || event->gauge ? count->scale : 1);
    long double coverage = count->coverage > 0 ? count->coverage : 1;
    enum count_status status = count->status;

    codes_add(&sum->codes, count->note);
    if (count->left_out)
        return;
    if (sum->key.domain.level == LEVEL_NUMA && count->place.numa_inferred)
        codes_add(&sum->codes, "numa-inferred");
    if (is_coarse_energy(event, count))
        codes_add(&sum->codes, "energy-coarse");
    if (status_has_value(status) && count->counted_ns < count->span_ns) {
        coverage = (long double)count->counted_ns / (long double)count->span_ns;
        status = count->counted_ns || count->prescaled ? COUNT_SCALED : COUNT_NOT_COUNTED;
        value /= count->counted_ns && !count->prescaled && !event->gauge ? coverage : 1;
    }
    if (sum->terms++ && event->derived) {
        status = status_worse(status, COUNT_UNAVAILABLE);
        codes_add(&sum->codes, "not-summable");
    }
    sum->status = status_worse(sum->status, status);
    sum->nonzero += count->value != 0;
    sum->gauge = event->gauge;
    sum->value += event->gauge ? (value - sum->value) / sum->terms : value;
    sum->coverage += coverage;
    add_window(windows, event->gauge ? 0 : value, MAX(count->span_ns, count->counted_ns));
}

static void add_calls(struct sum *sum, const struct count *count)
{
    sum->terms++;
    sum->coverage++;
    sum->value += count->calls;
    sum->span_ns = MAX(sum->span_ns, MAX(count->span_ns, count->counted_ns));
}

static void finish_sum(struct sum *sum, const struct windows *windows)
{
    sum->coverage /= MAX(sum->terms, 1);
    if (windows->count == 0)
        return;
    sum->span_ns = sum->mean_span_ns = windows->longest_ns;
    if (!status_has_value(sum->status) || windows->shortest_ns == 0 || windows->shortest_ns == windows->longest_ns)
        return;
    sum->mean_span_ns = (uint64_t)(windows->total_ns / windows->count);
    const long double span_ns = windows->rate > 0 ? sum->value / windows->rate + 0.5L : sum->mean_span_ns;

    sum->span_ns = (uint64_t)MIN(MAX(span_ns, windows->shortest_ns), windows->longest_ns);
}

/* Whether the count is the first of its core in the sum. `last_sums` has, by core, the index + 1 of the last sum. */
static bool adds_core(size_t *last_sums, const struct count *count, size_t sum)
{
    const uint32_t core = count->place.cpu.core;
    const bool took_part = !count->left_out && (count->value || count->span_ns || count->counted_ns);

    if (count->place.scope > SCOPE_CORE || core >= MAX_CPUS || !took_part || last_sums[core] == sum + 1)
        return false;
    last_sums[core] = sum + 1;
    return true;
}

static uint32_t highest_core(const struct frame *frame)
{
    uint32_t highest = 0;

    ARRAY_FOR_EACH (const struct count, count, frame->counts, frame->count)
        if (count->place.cpu.core < MAX_CPUS)
            highest = MAX(highest, count->place.cpu.core);
    return highest;
}

void grouping_fill(struct grouping *grouping, const struct result *result, const struct frame *frame)
{
    size_t *last_sums = xcalloc(highest_core(frame) + 1, sizeof *last_sums);
    size_t next = 0;

    for (size_t i = 0; i < grouping->sums.count; i++) {
        struct sum *sum = &grouping->sums.items[i];
        struct windows windows = { 0 };

        free(sum->codes);
        *sum = (struct sum){ .key = sum->key };
        for (; next < grouping->term_count && grouping->terms[next].sum == i; next++) {
            const struct count *count = &frame->counts[grouping->terms[next].count];

            if (sum->key.event == CALLS_EVENT)
                add_calls(sum, count);
            else
                add_count(sum, &windows, &result->events[count->event], count);
            sum->cores += adds_core(last_sums, count, i);
        }
        finish_sum(sum, &windows);
    }
    free(last_sums);
}

void grouping_free(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->sums.count; i++)
        free(grouping->sums.items[i].codes);
    free(grouping->sums.items);
    free(grouping->terms);
}

/* The index of the first sum that is not before `key`, or with `past` of the first that is after it. */
static size_t bound_of(const struct sums *sums, const struct sum_key *key, enum depth depth, bool past)
{
    size_t low = 0, high = sums->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (compare_keys(&sums->items[middle].key, key, depth) < (int)past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct sums matching(const struct sums *sums, struct sum_key key, enum depth depth)
{
    const size_t first = bound_of(sums, &key, depth, false);

    return (struct sums){ sums->items + first, bound_of(sums, &key, depth, true) - first };
}

struct sums sums_of_event(const struct sums *sums, size_t event)
{
    return matching(sums, (struct sum_key){ .event = event }, TO_EVENT);
}

struct sums sums_in_domain(const struct sums *sums, size_t event, struct domain domain)
{
    return matching(sums, (struct sum_key){ .event = event, .domain = domain }, TO_DOMAIN);
}
