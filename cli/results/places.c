#include "cli/results/places.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/results/domain.h"

#include <stdlib.h>
#include <string.h>

static char *key_of(const struct result_event *event)
{
    char *key = xasprintf("%s %s", event->pmu, event->name);
    char *safe = text_safe(key);

    free(key);
    return safe;
}

static void put(json_t *places, const struct result_event *event, const char *text)
{
    char *key = key_of(event);

    json_object_set_new(places, key, json_text(text));
    free(key);
}

const char *places_get(const json_t *places, const struct result_event *event)
{
    char *key = key_of(event);
    const char *text = json_string_value(json_object_get(places, key));

    free(key);
    return text;
}

static bool parse(struct cpuset *ids, const char *text)
{
    const char *list = text ? strchr(text, ' ') : NULL;

    *ids = (struct cpuset){ 0 };
    return list && text_has_word_of_length("cpu core l3 node socket numa", text, (size_t)(list - text)) &&
           cpuset_parse(ids, list + 1, &(struct error){ 0 });
}

void places_set(struct origin *origin, const struct result_event *event, const char *text)
{
    struct cpuset ids;

    if (!parse(&ids, text))
        return;
    origin->places = origin->places ? origin->places : json_object();
    put(origin->places, event, text);
}

static uint32_t own_id(const struct count *count)
{
    return place_id(&count->place, count->place.scope);
}

static int compare_series(const void *left, const void *right)
{
    const struct count *a = *(const struct count *const *)left, *b = *(const struct count *const *)right;

    return a->origin != b->origin ? ORDER(a->origin, b->origin) : ORDER(a->event, b->event);
}

static void put_ids(json_t *places, const struct result_event *event, unsigned scope, const struct cpuset *ids)
{
    char *list = cpuset_format(ids);
    char *text = xasprintf("%s %s", level_name(scope), list);

    put(places, event, text);
    free(text);
    free(list);
}

json_t *places_of_origins(const struct result *result)
{
    json_t *all = json_array();
    const struct count **placed = NULL;
    size_t count = 0;
    struct cpuset ids = { 0 };

    for (size_t i = 0; i < result->origin_count; i++) {
        json_array_append_new(all, json_object());
        json_object_update(json_array_get(all, i), result->origins[i].places);
    }
    ARRAY_FOR_EACH (const struct count, each, result->counts, result->count_count)
        if (!each->region && own_id(each) < MAX_CPUS)
            *ARRAY_APPEND(placed, count) = each;
    if (count)
        qsort(placed, count, sizeof(const struct count *), compare_series);
    for (size_t i = 0; i < count; i++) {
        cpuset_add(&ids, own_id(placed[i]));
        if (i + 1 < count && compare_series(&placed[i], &placed[i + 1]) == 0)
            continue;
        put_ids(json_array_get(all, placed[i]->origin), &result->events[placed[i]->event], placed[i]->place.scope,
                &ids);
        ids = (struct cpuset){ 0 };
    }
    free(placed);
    return all;
}

/* What is in the sum so far. */
struct coverage {
    struct cpuset ids;
    const struct count *first; /* of the totals that were taken */
    bool is_vague;             /* some of them do not say where they were counted */
};

enum overlap {
    OVERLAP_NONE,
    OVERLAP_WHOLE,
    OVERLAP_IN_DOUBT
};

/* Two ranks of a job never count the same hardware. Of other totals, only equal ones can be told to be the same. */
static enum overlap judge_without_places(const struct result *result, const struct count *count,
                                         const struct count *first)
{
    if (!first || result->origins[count->origin].rank != result->origins[first->origin].rank)
        return OVERLAP_NONE;
    return count->value == first->value && count->scale == first->scale ? OVERLAP_WHOLE : OVERLAP_IN_DOUBT;
}

static enum overlap judge(const struct result *result, const struct count *count, struct coverage *covered)
{
    struct cpuset ids;
    const bool known = parse(&ids, places_get(result->origins[count->origin].places, &result->events[count->event]));
    const uint32_t all = cpuset_count(&ids);

    covered->is_vague |= !known;
    if (covered->is_vague)
        return judge_without_places(result, count, covered->first);
    cpuset_subtract(&ids, &covered->ids);
    cpuset_unite(&covered->ids, &ids);
    return cpuset_count(&ids) == all ? OVERLAP_NONE : cpuset_count(&ids) ? OVERLAP_IN_DOUBT : OVERLAP_WHOLE;
}

/* Counts that have a place go first, as they can be divided. */
static void cover_placed(struct coverage *covered, struct count *const *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (own_id(counts[i]) < MAX_CPUS && status_has_value(counts[i]->status)) {
            cpuset_add(&covered->ids, own_id(counts[i]));
            covered->first = counts[i];
        }
}

/* A total of a rank that left the counting to another is in order if that other's is there. */
static bool is_counted_by_another(const struct result *result, const struct count *count,
                                  const struct coverage *covered)
{
    struct cpuset ids;

    if (!covered->first || !codes_have(count->note, "other-rank"))
        return false;
    parse(&ids, places_get(result->origins[count->origin].places, &result->events[count->event]));
    cpuset_subtract(&ids, &covered->ids);
    return covered->is_vague || cpuset_count(&ids) == 0;
}

void places_count_once(const struct result *result, struct count *const *counts, size_t count)
{
    struct coverage covered = { 0 };
    enum overlap overlap = OVERLAP_NONE;
    uint32_t judged = UINT32_MAX;

    cover_placed(&covered, counts, count);
    for (size_t i = 0; i < count; i++) {
        struct count *each = counts[i];

        if (own_id(each) != UNKNOWN_ID || !status_has_value(each->status) || result->events[each->event].derived)
            continue;
        if (each->origin != judged) /* its passes, and its boxes, fare alike */
            overlap = judge(result, each, &covered);
        judged = each->origin;
        covered.first = covered.first ? covered.first : each;
        if (overlap == OVERLAP_NONE)
            continue;
        each->note = overlap == OVERLAP_IN_DOUBT ? "may-overlap" : "counted-once";
        each->left_out = overlap == OVERLAP_WHOLE;
        each->status = overlap == OVERLAP_IN_DOUBT ? COUNT_UNAVAILABLE : each->status;
    }
    for (size_t i = 0; i < count; i++)
        if (own_id(counts[i]) == UNKNOWN_ID && is_counted_by_another(result, counts[i], &covered)) {
            counts[i]->note = NULL;
            counts[i]->left_out = true;
        }
}
