/* The rows of a whole result: its repeats, regions, ranks and hosts. */
#include "cli/results/values/rows.h"

#include "base/host.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/results/job.h"
#include "cli/results/places.h"
#include "cli/results/topdown.h"
#include "cli/results/values/schema.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sorting by a few numbers that the caller works out. Ties keep their order. */
enum {
    KEY_WORDS = 10
};

struct keyed {
    uint32_t key[KEY_WORDS];
    size_t index;
};

struct keys {
    struct keyed *items;
    size_t count;
};

static int compare_keyed(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;

    for (size_t i = 0; i < KEY_WORDS; i++)
        if (a->key[i] != b->key[i])
            return ORDER(a->key[i], b->key[i]);
    return ORDER(a->index, b->index);
}

static void keys_add(struct keys *keys, struct keyed keyed)
{
    *ARRAY_APPEND(keys->items, keys->count) = keyed;
}

static void keys_sort(struct keys *keys)
{
    if (keys->count)
        qsort(keys->items, keys->count, sizeof *keys->items, compare_keyed);
}

/* The end of the run from `first` whose first `words` agree. */
static size_t run_end(const struct keys *keys, size_t first, size_t words)
{
    size_t end = first + 1;

    while (end < keys->count && memcmp(keys->items[first].key, keys->items[end].key, words * sizeof(uint32_t)) == 0)
        end++;
    return end;
}

/* Appends the rows of each frame, which is a run of counts whose keys begin with the same three words. Frees the keys.
 */
static void add_frames(struct rows *rows, const struct result *result, const struct count *counts, struct keys *keys,
                       enum report_scope scope)
{
    keys_sort(keys);
    for (size_t first = 0, end; first < keys->count; first = end) {
        end = run_end(keys, first, 3);
        const struct frame frame = { .counts = xcalloc(end - first, sizeof *counts), .count = end - first };
        struct schema schema = { .scope = scope };

        for (size_t i = first; i < end; i++)
            frame.counts[i - first] = counts[keys->items[i].index];
        schema_evaluate(&schema, result, &frame);
        for (size_t i = 0; i < schema.rows.count; i++)
            *ARRAY_APPEND(rows->items, rows->count) = schema.rows.items[i];
        schema.rows.count = 0; /* their codes have gone with them */
        schema_free(&schema);
        free(frame.counts);
    }
    free(keys->items);
}

void rows_release(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->items[i].codes);
    free(rows->items);
    *rows = (struct rows){ 0 };
}

void rows_in_detail(struct rows *rows, const struct result *result, enum report_scope scope)
{
    struct keys keys = { 0 };

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        keys_add(&keys, (struct keyed){ { count->origin, count->repeat, count->region, count->pass }, i });
    }
    add_frames(rows, result, result->counts, &keys, scope);
    topdown_mark(result, rows);
}

/* For each origin, the first origin of its host. */
static uint32_t *number_hosts(const struct result *result)
{
    uint32_t *hosts = xcalloc(result->origin_count, sizeof *hosts);
    struct map first = { 0 };

    for (size_t i = 0; i < result->origin_count; i++)
        hosts[i] = (uint32_t)*map_enter_text(&first, result->origins[i].host, i);
    map_free(&first);
    return hosts;
}

/* Ranks never start and end quite together. */
static bool is_much_longer(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns && a_ns - b_ns > b_ns / 20 + 100 * NS_PER_MS;
}

/* Of the counts that several ranks have of one piece of hardware, those of the first rank with a valid one stay. */
static void keep_one_rank(struct count *counts, const struct keyed *run, size_t length, const uint64_t *durations_ns)
{
    struct count *owner = NULL;

    for (size_t i = 0; i < length && !owner; i++)
        if (status_has_value(counts[run[i].index].status))
            owner = &counts[run[i].index];
    for (size_t i = 0; owner && i < length; i++) {
        struct count *count = &counts[run[i].index];

        if (count->origin == owner->origin || place_id(&count->place, count->place.scope) == UNKNOWN_ID)
            continue;
        count->note = status_has_value(count->status) ? "counted-once" : NULL;
        count->left_out = true;
        if (!owner->note && is_much_longer(durations_ns[count->origin], durations_ns[owner->origin]))
            owner->note = "owner-ended-early";
    }
}

/* The same warning for totals with no place, where `other` left the counting of the same places to `owner`. */
static void check_owner_of_total(const struct result *result, struct count *owner, const struct count *other,
                                 const uint64_t *durations_ns)
{
    if (owner->note || !other->left_out || !is_much_longer(durations_ns[other->origin], durations_ns[owner->origin]))
        return;
    const char *ours = places_get(result->origins[owner->origin].places, &result->events[owner->event]);
    const char *theirs = places_get(result->origins[other->origin].places, &result->events[owner->event]);

    if (ours && theirs && text_equal(ours, theirs))
        owner->note = "owner-ended-early";
}

/* The keys begin with host, repeat, region and event. */
static void leave_out_double_totals(const struct result *result, struct count *counts, const struct keys *keys,
                                    const uint64_t *durations_ns)
{
    struct count **sorted = xcalloc(keys->count, sizeof(struct count *));

    for (size_t i = 0; i < keys->count; i++)
        sorted[i] = &counts[keys->items[i].index];
    for (size_t first = 0, end; first < keys->count; first = end) {
        end = run_end(keys, first, 4);
        places_count_once(result, &sorted[first], end - first);
        for (size_t i = first; i < end; i++)
            for (size_t j = first; result->origins[sorted[i]->origin].places && !sorted[i]->left_out && j < end; j++)
                check_owner_of_total(result, sorted[i], sorted[j], durations_ns);
    }
    free(sorted);
}

static void leave_out_doubles(const struct result *result, struct count *counts, size_t count, const uint32_t *hosts)
{
    uint64_t *durations_ns = xcalloc(result->origin_count, sizeof *durations_ns);
    struct keys keys = { 0 };

    for (size_t i = 0; i < result->execution_count; i++) {
        const struct execution *execution = &result->executions[i];

        if (execution->origin < result->origin_count && execution->elapsed_ns > durations_ns[execution->origin])
            durations_ns[execution->origin] = execution->elapsed_ns;
    }
    for (size_t i = 0; i < count; i++) {
        const struct place *place = &counts[i].place;

        if (result->origins[counts[i].origin].places && counts[i].span_ns > durations_ns[counts[i].origin])
            durations_ns[counts[i].origin] = counts[i].span_ns; /* a CSV has no executions */
        keys_add(&keys, (struct keyed){ { hosts[counts[i].origin], counts[i].repeat, counts[i].region, counts[i].event,
                                          place->scope, place_id(place, place->scope), (uint32_t)place->box },
                                        i });
    }
    keys_sort(&keys);
    for (size_t first = 0, end; first < keys.count; first = end) {
        end = run_end(&keys, first, KEY_WORDS);
        keep_one_rank(counts, &keys.items[first], end - first, durations_ns);
    }
    leave_out_double_totals(result, counts, &keys, durations_ns);
    free(keys.items);
    free(durations_ns);
}

/* The last repeat that every origin with counts has: a later one would be a total of only some of them. */
static uint32_t last_common_repeat(const struct result *result)
{
    uint64_t *repeats = xcalloc(result->origin_count, sizeof *repeats);
    uint32_t last = UINT32_MAX;

    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count)
        if (count->repeat >= repeats[count->origin])
            repeats[count->origin] = count->repeat + UINT64_C(1);
    for (size_t i = 0; i < result->origin_count; i++)
        if (repeats[i] && repeats[i] - 1 < last)
            last = (uint32_t)(repeats[i] - 1);
    free(repeats);
    return last;
}

static void add_up_origins(struct rows *rows, const struct result *result, enum report_scope scope,
                           const uint32_t *hosts)
{
    const uint32_t last_repeat = last_common_repeat(result);
    bool has_later_repeats = false;
    struct count *counts = NULL;
    size_t count = 0;
    struct keys keys = { 0 };

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *own = &result->counts[i];
        const uint32_t host = scope == REPORT_TOTAL ? 0 : hosts[own->origin];

        has_later_repeats |= own->repeat > last_repeat;
        if (own->repeat > last_repeat)
            continue;
        keys_add(&keys, (struct keyed){ { host, own->repeat, own->region, own->pass }, count });
        *ARRAY_APPEND(counts, count) = *own;
    }
    if (result->origin_count > 1)
        leave_out_doubles(result, counts, count, hosts);
    if (counts)
        add_frames(rows, result, counts, &keys, scope);
    for (size_t i = 0; has_later_repeats && i < rows->count; i++)
        codes_add(&rows->items[i].codes, "not-all-repeats");
    free(counts);
}

/* Welford's method. */
void spread_add(struct spread *spread, long double value)
{
    const long double step = value - spread->mean;

    spread->least = spread->count ? fminl(spread->least, value) : value;
    spread->most = spread->count ? fmaxl(spread->most, value) : value;
    spread->mean += step / ++spread->count;
    spread->squares += step * (value - spread->mean);
    spread->deviation = spread->count > 1 ? sqrtl(spread->squares / (spread->count - 1)) : 0;
}

/* Rows with the same key show the same thing, in the order in which they are printed. */
static struct keyed key_of_row(const struct result *result, const struct report_row *row, uint32_t host, size_t index)
{
    const bool by_pass = row->kind == ROW_EVENT && result->origin_count == 1 && !result->multiplexed;

    return (struct keyed){ { host, row->region, !row->is_count, row->kind, (uint32_t)row->item, row->core_type,
                             row->domain.level, row->domain.id, (uint32_t)(row->domain.box + 1),
                             by_pass ? row->pass : 0 },
                           index };
}

/* Where ranks are merged, an event that one of them counted in several passes is taken from the first. */
static bool is_later_pass(const struct report_row *row, const struct report_row *before)
{
    return row->origin == before->origin && row->repeat == before->repeat && row->region == before->region &&
           row->kind == before->kind && row->item == before->item && row->core_type == before->core_type &&
           domain_compare(row->domain, before->domain) == 0;
}

/* A repeat that did not count a thing is passed over; one that counted it wrongly spoils the mean. A mean is over
 * its threshold if at least half of the repeats are. */
static struct report_row mean_of(const struct rows *rows, const struct keyed *run, size_t length)
{
    struct report_row mean = rows->items[run[0].index];
    enum count_status worst = COUNT_OK;
    long double span_ns = 0;
    size_t repeats = 0, over = 0;

    mean.codes = NULL;
    for (size_t i = 0; i < length; i++) {
        const struct report_row *row = &rows->items[run[i].index];

        if (i > 0 && is_later_pass(row, &rows->items[run[i - 1].index]))
            continue;
        repeats++;
        over += codes_have(row->codes, NOTE_OVER);
        codes_add(&mean.codes, row->codes);
        if (row->status != COUNT_NOT_COUNTED && row->status > worst)
            worst = row->status;
        if (!status_has_value(row->status))
            continue;
        spread_add(&mean.repeats, row->value);
        span_ns += (long double)row->span_ns;
        mean.coverage = mean.repeats.count > 1 ? fminl(mean.coverage, row->coverage) : row->coverage;
    }
    mean.status = mean.repeats.count || worst != COUNT_OK ? worst : COUNT_NOT_COUNTED;
    mean.value = mean.repeats.mean;
    if (over && (2 * over < mean.repeats.count || !status_has_value(mean.status)))
        codes_remove(&mean.codes, NOTE_OVER);
    if (mean.repeats.count)
        mean.span_ns = (uint64_t)(span_ns / mean.repeats.count);
    if (mean.repeats.count && mean.repeats.count < repeats && status_has_value(mean.status))
        codes_add(&mean.codes, "not-all-repeats");
    return mean;
}

/* The summary's rows are sorted by their keys, so each rank's row finds its own by bisection. */
static void spread_over_ranks(struct rows *summary, const struct result *result)
{
    struct keyed *keys = xcalloc(summary->count, sizeof *keys);
    struct rows detail = { 0 };

    for (size_t i = 0; i < summary->count; i++)
        keys[i] = key_of_row(result, &summary->items[i], 0, 0);
    rows_in_detail(&detail, result, REPORT_TOTAL);
    for (size_t i = 0; i < detail.count; i++) {
        const struct keyed key = key_of_row(result, &detail.items[i], 0, 0);
        const struct keyed *found = bsearch(&key, keys, summary->count, sizeof *keys, compare_keyed);

        if (!found || !status_has_value(detail.items[i].status) ||
            (i > 0 && is_later_pass(&detail.items[i], &detail.items[i - 1])))
            continue;
        spread_add(&summary->items[found - keys].ranks, detail.items[i].value);
        summary->items[found - keys].ranks.scaled |= detail.items[i].status == COUNT_SCALED;
    }
    rows_release(&detail);
    free(keys);
}

static uint32_t host_of_row(const struct result *result, const struct report_row *row, const uint32_t *hosts)
{
    uint32_t origin = row->origin == ALL_ORIGINS ? 0 : row->origin;

    while (row->origin == ALL_ORIGINS && row->host != result->origins[origin].host)
        origin++;
    return hosts[origin];
}

/* A core event that some ranks were not asked to count has a total of only the others. A shared unit's, or one core
 * type's, may be whole all the same. */
static void mark_partial_totals(struct rows *rows, const struct result *result)
{
    size_t *origins = xcalloc(result->event_count, sizeof *origins);
    struct keys keys = { 0 };

    ARRAY_FOR_EACH (const struct count, count, result->counts, result->count_count)
        if (!count->region && count->place.scope <= SCOPE_CORE)
            keys_add(&keys, (struct keyed){ { count->event, count->origin }, 0 });
    keys_sort(&keys);
    for (size_t first = 0; first < keys.count; first = run_end(&keys, first, 2))
        origins[keys.items[first].key[0]]++;
    ARRAY_FOR_EACH (struct report_row, row, rows->items, rows->count)
        if (row->kind == ROW_EVENT && row->is_count && !row->region && origins[row->item] &&
            origins[row->item] < result->origin_count && result->events[row->item].core_type == CORE_ANY)
            codes_add(&row->codes, "not-all-ranks");
    free(keys.items);
    free(origins);
}

static void withhold_false_totals(struct rows *rows, const struct result *result)
{
    struct notes ignored = { 0 };
    const bool whole = job_check(result, &ignored);

    for (struct report_row *row = rows->items; !whole && row && row < rows->items + rows->count; row++)
        if (row->domain.level == LEVEL_TOTAL && status_has_value(row->status))
            row->status = COUNT_UNAVAILABLE;
    notes_free(&ignored);
}

void rows_summarise(struct rows *rows, const struct result *result, enum report_scope scope)
{
    uint32_t *hosts = number_hosts(result);
    struct rows repeats = { 0 };
    struct keys keys = { 0 };

    add_up_origins(&repeats, result, scope, hosts);
    for (size_t i = 0; i < repeats.count; i++) {
        const struct report_row *row = &repeats.items[i];

        keys_add(&keys, key_of_row(result, row, scope == REPORT_TOTAL ? 0 : host_of_row(result, row, hosts), i));
    }
    keys_sort(&keys);
    for (size_t first = 0, end; first < keys.count; first = end) {
        end = run_end(&keys, first, KEY_WORDS);
        *ARRAY_APPEND(rows->items, rows->count) = mean_of(&repeats, &keys.items[first], end - first);
    }
    if (result->origin_count > 1 && scope == REPORT_TOTAL) {
        spread_over_ranks(rows, result);
        mark_partial_totals(rows, result);
    }
    withhold_false_totals(rows, result);
    topdown_mark(result, rows);
    free(keys.items);
    rows_release(&repeats);
    free(hosts);
}

void rows_by_repeat(struct rows *rows, const struct result *result, enum report_scope scope)
{
    uint32_t *hosts = number_hosts(result);
    size_t kept = 0;

    add_up_origins(rows, result, scope, hosts);
    for (size_t i = 0; i < rows->count; i++)
        if (kept && rows->items[i].host == rows->items[kept - 1].host &&
            is_later_pass(&rows->items[i], &rows->items[kept - 1]))
            free(rows->items[i].codes);
        else
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    withhold_false_totals(rows, result);
    free(hosts);
}

struct extent result_extent(const struct result *result)
{
    struct extent extent = { 1, 1 };

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        extent.repeats = count->repeat >= extent.repeats ? count->repeat + 1 : extent.repeats;
        extent.passes = count->pass != ANY_PASS && count->pass >= extent.passes ? count->pass + 1 : extent.passes;
    }
    return extent;
}
