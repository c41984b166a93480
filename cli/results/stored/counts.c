#include "cli/results/stored/counts.h"

#include "base/text.h"
#include "cli/results/domain.h"
#include "cli/results/stored/members.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>

static const struct member series_members[] = {
    MEMBER(struct count, origin, MEMBER_INDEX),
    MEMBER(struct count, repeat, MEMBER_INDEX),
    MEMBER(struct count, pass, MEMBER_INDEX),
    MEMBER(struct count, region, MEMBER_INDEX),
    MEMBER(struct count, event, MEMBER_INDEX),
    { "scope", offsetof(struct count, place.scope), MEMBER_SCOPE },
    { "cpu", offsetof(struct count, place.cpu.id), MEMBER_ID },
    { "core", offsetof(struct count, place.cpu.core), MEMBER_ID },
    { "l3", offsetof(struct count, place.cpu.l3), MEMBER_ID },
    { "node", offsetof(struct count, place.cpu.node), MEMBER_ID },
    { "socket", offsetof(struct count, place.cpu.socket), MEMBER_ID },
    { "numa", offsetof(struct count, place.numa), MEMBER_ID },
    { "numa_inferred", offsetof(struct count, place.numa_inferred), MEMBER_FLAG },
    { "core_type", offsetof(struct count, place.cpu.type), MEMBER_CORE_TYPE },
    { "box", offsetof(struct count, place.box), MEMBER_SIGNED_ID },
    MEMBER(struct count, left_out, MEMBER_FLAG),
    MEMBER(struct count, scale, MEMBER_FACTOR),
    { 0 },
};

/* What is measured, but for the value, its status and its note. */
static const struct member measured_members[] = {
    MEMBER(struct count, counted_ns, MEMBER_NUMBER), MEMBER(struct count, span_ns, MEMBER_NUMBER),
    MEMBER(struct count, calls, MEMBER_NUMBER),      MEMBER(struct count, prescaled, MEMBER_FLAG),
    MEMBER(struct count, coverage, MEMBER_SHARE),    { 0 },
};

static const struct member frame_members[] = {
    MEMBER(struct frame, interval, MEMBER_INDEX),
    MEMBER(struct frame, time_ns, MEMBER_NUMBER),
    { 0 },
};

/* `status` is NULL for "ok". */
static bool outcome_from_json(struct count *count, struct result *result, const json_t *status, const json_t *value,
                              const json_t *note, struct error *err)
{
    count->status = COUNT_OK;
    count->value = 0;
    count->note = result_keep_code(result, json_string_value(note));
    if (status && !(json_is_string(status) && status_from_name(json_string_value(status), &count->status)))
        return bad_member("status", err);
    return !status_has_value(count->status) || json_to_number(value, &count->value) || bad_member("value", err);
}

/* ---- A count as an object */

json_t *count_to_json(const struct frame *frame, size_t index)
{
    const struct count *count = &frame->counts[index];
    json_t *json = members_to_json(count, series_members);

    members_add(json, frame, frame_members);
    members_add(json, count, measured_members);
    json_object_set_new(json, "status", json_string(status_name(count->status)));
    if (status_has_value(count->status))
        json_object_set_new(json, "value", json_exact(count->value));
    if (count->note)
        json_object_set_new(json, "note", json_text(count->note));
    return json;
}

bool count_from_json(struct count *count, struct frame *frame, struct result *result, const json_t *json,
                     struct error *err)
{
    const json_t *status = json_object_get(json, "status");

    *count = (struct count){ 0 };
    return members_from_json(count, series_members, json, err) &&
           members_from_json(count, measured_members, json, err) &&
           members_from_json(frame, frame_members, json, err) &&
           outcome_from_json(count, result, status ? status : json_null(), json_object_get(json, "value"),
                             json_object_get(json, "note"), err);
}

/* ---- A frame as arrays */

bool frames_have_same_series(const struct frame *a, const struct frame *b)
{
    bool same = a->count == b->count;

    for (size_t i = 0; same && i < a->count; i++)
        same = series_compare(series_of(&a->counts[i]), series_of(&b->counts[i])) == 0 &&
               a->counts[i].left_out == b->counts[i].left_out && a->counts[i].scale == b->counts[i].scale;
    return same;
}

json_t *series_to_json(const struct frame *frame)
{
    return array_to_json(frame->counts, frame->count, sizeof *frame->counts, series_members);
}

bool series_from_json(struct frame *frame, const json_t *json, struct error *err)
{
    free(frame->counts);
    *frame = (struct frame){ .counts = xcalloc(json_array_size(json), sizeof *frame->counts),
                             .count = json_array_size(json) };
    for (size_t i = 0; i < frame->count; i++)
        if (!members_from_json(&frame->counts[i], series_members, json_array_get(json, i), err))
            return false;
    return json_is_array(json) || bad_member("series", err);
}

/* Takes `item` over. NULL is the default, and an array of nothing else is never made. */
static void set_item(json_t *frame, json_t **array, const char *key, size_t index, json_t *item)
{
    if (item && !*array)
        json_object_set_new(frame, key, *array = json_array());
    while (*array && json_array_size(*array) < index)
        json_array_append_new(*array, json_null());
    if (*array)
        json_array_append_new(*array, item ? item : json_null());
}

json_t *frame_to_json(const struct frame *frame)
{
    json_t *json = members_to_json(frame, frame_members);
    json_t *values = NULL, *statuses = NULL, *notes = NULL, *measured[ARRAY_SIZE(measured_members)] = { 0 };

    for (size_t i = 0; i < frame->count; i++) {
        struct count count = frame->counts[i];

        count.span_ns = count.span_ns > count.counted_ns ? count.span_ns : 0;
        set_item(json, &values, "value", i, status_has_value(count.status) ? json_exact(count.value) : json_null());
        for (size_t j = 0; measured_members[j].key; j++)
            set_item(json, &measured[j], measured_members[j].key, i, member_to_json(&count, &measured_members[j]));
        set_item(json, &statuses, "status", i, count.status ? json_string(status_name(count.status)) : NULL);
        set_item(json, &notes, "note", i, count.note ? json_text(count.note) : NULL);
    }
    return json;
}

/* An array that is there has an item for each series. */
static bool find_array(const json_t **array, const json_t *json, const char *key, size_t count, struct error *err)
{
    *array = json_object_get(json, key);
    return !*array || (json_is_array(*array) && json_array_size(*array) == count) || bad_member(key, err);
}

bool frame_from_json(struct frame *frame, struct result *result, const json_t *json, struct error *err)
{
    const json_t *values, *statuses, *notes, *measured[ARRAY_SIZE(measured_members)] = { 0 };
    bool ok =
        members_from_json(frame, frame_members, json, err) && find_array(&values, json, "value", frame->count, err) &&
        find_array(&statuses, json, "status", frame->count, err) && find_array(&notes, json, "note", frame->count, err);

    for (size_t j = 0; ok && measured_members[j].key; j++)
        ok = find_array(&measured[j], json, measured_members[j].key, frame->count, err);
    for (size_t i = 0; ok && i < frame->count; i++) {
        struct count *count = &frame->counts[i];
        const json_t *status = json_array_get(statuses, i);

        for (size_t j = 0; ok && measured_members[j].key; j++)
            ok = member_from_json(count, &measured_members[j], json_array_get(measured[j], i), err);
        count->span_ns = MAX(count->span_ns, count->counted_ns);
        ok = ok && outcome_from_json(count, result, json_is_null(status) ? NULL : status, json_array_get(values, i),
                                     json_array_get(notes, i), err);
    }
    return ok;
}
