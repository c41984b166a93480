#include "cli/results/stored/stored.h"

#include "arch/metrics/expression.h"
#include "base/memory.h"
#include "cli/results/stored/counts.h"
#include "cli/results/stored/members.h"

#include <stdlib.h>

static const struct member result_members[] = {
    MEMBER(struct result, simulation, MEMBER_MAYBE_TEXT),
    MEMBER(struct result, multiplexed, MEMBER_FLAG),
    MEMBER(struct result, notes, MEMBER_NOTES),
    { 0 },
};

static const struct member origin_members[] = {
    MEMBER(struct origin, host, MEMBER_TEXT),
    MEMBER(struct origin, rank, MEMBER_SIGNED_ID),
    MEMBER(struct origin, job, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, job_size, MEMBER_INDEX),
    MEMBER(struct origin, command, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, cpus, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, core_cpus, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, l3_cpus, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, socket_cpus, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, processor, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, started, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, ended, MEMBER_MAYBE_TEXT),
    MEMBER(struct origin, places, MEMBER_JSON),
    MEMBER(struct origin, tsc_hz, MEMBER_NUMBER),
    MEMBER(struct origin, threads, MEMBER_JSON),
    MEMBER(struct origin, machine, MEMBER_JSON),
    MEMBER(struct origin, setup, MEMBER_JSON),
    { 0 },
};

static const struct member event_members[] = {
    MEMBER(struct result_event, name, MEMBER_TEXT),
    MEMBER(struct result_event, pmu, MEMBER_TEXT),
    MEMBER(struct result_event, perf, MEMBER_MAYBE_TEXT),
    MEMBER(struct result_event, box, MEMBER_SIGNED_ID),
    MEMBER(struct result_event, core_type, MEMBER_CORE_TYPE),
    { "control", offsetof(struct result_event, encoding.control), MEMBER_REGISTER },
    { "extra", offsetof(struct result_event, encoding.extra), MEMBER_REGISTER },
    MEMBER(struct result_event, unit, MEMBER_TEXT),
    MEMBER(struct result_event, hidden, MEMBER_FLAG),
    MEMBER(struct result_event, derived, MEMBER_FLAG),
    MEMBER(struct result_event, gauge, MEMBER_FLAG),
    MEMBER(struct result_event, notes, MEMBER_NOTES),
    { 0 },
};

static const struct member metric_members[] = {
    MEMBER(struct metric, name, MEMBER_TEXT),
    MEMBER(struct metric, unit, MEMBER_TEXT),
    { "expression", offsetof(struct metric, text), MEMBER_TEXT },
    MEMBER(struct metric, pmu, MEMBER_MAYBE_TEXT),
    MEMBER(struct metric, core_type, MEMBER_CORE_TYPE),
    MEMBER(struct metric, is_count, MEMBER_FLAG),
    MEMBER(struct metric, headline, MEMBER_FLAG),
    MEMBER(struct metric, parent, MEMBER_MAYBE_TEXT),
    MEMBER(struct metric, codes, MEMBER_MAYBE_TEXT),
    { 0 },
};

static const struct member region_members[] = { MEMBER(struct region, name, MEMBER_TEXT), { 0 } };

static const struct member execution_members[] = {
    MEMBER(struct execution, origin, MEMBER_INDEX),
    MEMBER(struct execution, repeat, MEMBER_INDEX),
    MEMBER(struct execution, pass, MEMBER_INDEX),
    MEMBER(struct execution, elapsed_ns, MEMBER_NUMBER),
    MEMBER(struct execution, user_ns, MEMBER_NUMBER),
    MEMBER(struct execution, system_ns, MEMBER_NUMBER),
    MEMBER(struct execution, exit_status, MEMBER_SIGNED_ID),
    MEMBER(struct execution, window, MEMBER_FLAG),
    { 0 },
};

#define ARRAY_TO_JSON(items, count, members) array_to_json((items), (count), sizeof *(items), (members))

static json_t *metric_to_json(const struct metric *metric)
{
    json_t *json = members_to_json(metric, metric_members), *operands = json_array();
    char *postfix = expression_to_postfix(metric->expression);

    for (size_t i = 0; i < metric->operands.count; i++)
        json_array_append_new(operands, json_exact(metric->operands.items[i]));
    json_object_set_new(json, "operands", operands);
    json_object_set_new(json, "postfix", json_string(postfix));
    if (metric->threshold)
        json_object_set_new(json, "threshold", metric_to_json(metric->threshold));
    free(postfix);
    return json;
}

static json_t *metrics_to_json(const struct metric_list *metrics)
{
    json_t *array = json_array();

    for (size_t i = 0; i < metrics->count; i++)
        json_array_append_new(array, metric_to_json(&metrics->items[i]));
    return array;
}

json_t *description_to_json(const struct result *result)
{
    json_t *json = members_to_json(result, result_members);

    json_object_set_new(json, "origins", ARRAY_TO_JSON(result->origins, result->origin_count, origin_members));
    json_object_set_new(json, "events", ARRAY_TO_JSON(result->events, result->event_count, event_members));
    json_object_set_new(json, "metrics", metrics_to_json(&result->metrics));
    json_object_set_new(json, "regions", ARRAY_TO_JSON(result->regions, result->region_count, region_members));
    json_object_set_new(json, "executions",
                        ARRAY_TO_JSON(result->executions, result->execution_count, execution_members));
    return json;
}

json_t *result_to_json(const struct result *result)
{
    json_t *json = stored_new(RESULT_FORMAT, RESULT_VERSION);
    json_t *description = description_to_json(result), *counts = json_array();

    json_object_update(json, description);
    json_decref(description);
    for (size_t i = 0; i < result->count_count; i++)
        json_array_append_new(counts, count_to_json(&(struct frame){ .counts = result->counts }, i));
    json_object_set_new(json, "counts", counts);
    return json;
}

static bool metric_from_json(struct metric *metric, const json_t *json, size_t event_count, struct error *err)
{
    const json_t *operands = json_object_get(json, "operands");
    const char *postfix = json_string_value(json_object_get(json, "postfix"));

    if (!members_from_json(metric, metric_members, json, err))
        return false;
    for (size_t i = 0; i < json_array_size(operands); i++) {
        uint64_t event;

        if (!json_to_number(json_array_get(operands, i), &event) || event >= event_count)
            return bad_member("operands", err);
        *ARRAY_APPEND(metric->operands.items, metric->operands.count) = event;
    }
    metric->expression = postfix ? expression_from_postfix(postfix, metric->operands.count) : NULL;
    if (!metric->expression)
        return bad_member("postfix", err);
    metric->uses_tsc = expression_has(metric->expression, STEP_TSC_HZ);
    return true;
}

/* Each of these appends one item. */
typedef bool item_reader(struct result *result, const json_t *json, struct error *err);

static bool read_origin(struct result *result, const json_t *json, struct error *err)
{
    return members_from_json(ARRAY_APPEND(result->origins, result->origin_count), origin_members, json, err);
}

static bool read_event(struct result *result, const json_t *json, struct error *err)
{
    return members_from_json(ARRAY_APPEND(result->events, result->event_count), event_members, json, err);
}

static bool read_metric(struct result *result, const json_t *json, struct error *err)
{
    struct metric *metric = ARRAY_APPEND(result->metrics.items, result->metrics.count);
    const json_t *threshold = json_object_get(json, "threshold");

    if (threshold)
        metric->threshold = xcalloc(1, sizeof *metric->threshold);
    return metric_from_json(metric, json, result->event_count, err) &&
           (!threshold || metric_from_json(metric->threshold, threshold, result->event_count, err));
}

static bool read_region(struct result *result, const json_t *json, struct error *err)
{
    return members_from_json(ARRAY_APPEND(result->regions, result->region_count), region_members, json, err);
}

static bool read_execution(struct result *result, const json_t *json, struct error *err)
{
    return members_from_json(ARRAY_APPEND(result->executions, result->execution_count), execution_members, json, err);
}

static bool read_array(struct result *result, const json_t *json, const char *key, item_reader *read, size_t most,
                       struct error *err)
{
    const json_t *array = json_object_get(json, key);

    if (json_array_size(array) > most)
        return error_set(err, REMEDY("check that this is the right file"), "more than %zu %s", most, key);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read(result, json_array_get(array, i), err)) {
            error_context(err, "%s[%zu]", key, i);
            return false;
        }
    return json_is_array(array) || bad_member(key, err);
}

bool counts_check_references(const struct result *result, const struct count *counts, size_t count_count,
                             struct error *err)
{
    for (size_t i = 0; i < count_count; i++) {
        const struct count *count = &counts[i];

        if (count->origin >= result->origin_count)
            return bad_member("origin", err);
        if (count->event >= result->event_count)
            return bad_member("event", err);
        if (count->region > result->region_count)
            return bad_member("region", err);
        if (count->repeat == UINT32_MAX)
            return bad_member("repeat", err);
        if (count->pass >= MOST_STORED_EVENTS && count->pass != ANY_PASS)
            return bad_member("pass", err);
    }
    return true;
}

bool description_from_json(struct result *result, const json_t *json, struct error *err)
{
    return members_from_json(result, result_members, json, err) &&
           read_array(result, json, "origins", read_origin, SIZE_MAX, err) &&
           (result->origin_count || bad_member("origins", err)) &&
           read_array(result, json, "events", read_event, MOST_STORED_EVENTS, err) &&
           read_array(result, json, "metrics", read_metric, MOST_STORED_EVENTS, err) &&
           read_array(result, json, "regions", read_region, SIZE_MAX, err) &&
           read_array(result, json, "executions", read_execution, SIZE_MAX, err) &&
           counts_check_references(result, result->counts, result->count_count, err);
}

bool result_from_json(struct result *result, const json_t *json, struct error *err)
{
    const json_t *counts = json_object_get(json, "counts");
    struct frame whole = { 0 };

    *result = (struct result){ 0 };
    bool ok =
        stored_check(json, RESULT_FORMAT, RESULT_VERSION, err) && (json_is_array(counts) || bad_member("counts", err));

    for (size_t i = 0; ok && i < json_array_size(counts); i++)
        ok = count_from_json(ARRAY_APPEND(result->counts, result->count_count), &whole, result,
                             json_array_get(counts, i), err);
    return ok && description_from_json(result, json, err);
}
