#include "cli/results/stored/members.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/results/domain.h"

enum {
    MOST_NOTES = 4096
};

bool bad_member(const char *key, struct error *err)
{
    return error_set(err, REMEDY("check that the file is as msrstat wrote it; docs/formats.md describes it"),
                     "'%s' is missing, or has a value that it cannot have", key);
}

json_t *member_to_json(const void *structure, const struct member *member)
{
    const void *value = (const char *)structure + member->offset;
    const enum member_kind kind = member->kind;

    switch (kind) {
    case MEMBER_FLAG:
        return *(const bool *)value ? json_true() : NULL;
    case MEMBER_INDEX:
    case MEMBER_ID:
        return *(const uint32_t *)value == (kind == MEMBER_ID ? UNKNOWN_ID : 0)
                   ? NULL
                   : json_integer(*(const uint32_t *)value);
    case MEMBER_SIGNED_ID:
        return *(const int32_t *)value < 0 ? NULL : json_integer(*(const int32_t *)value);
    case MEMBER_NUMBER:
        return *(const uint64_t *)value ? json_exact(*(const uint64_t *)value) : NULL;
    case MEMBER_REGISTER:
        return *(const uint64_t *)value ? json_hex(*(const uint64_t *)value) : NULL;
    case MEMBER_FACTOR:
    case MEMBER_SHARE:
        return *(const double *)value == (kind == MEMBER_FACTOR) ? NULL : json_real(*(const double *)value);
    case MEMBER_SCOPE:
        return json_string(level_name(*(const unsigned *)value));
    case MEMBER_CORE_TYPE:
        return *(const enum core_type *)value ? json_string(core_types[*(const enum core_type *)value].name) : NULL;
    case MEMBER_TEXT:
    case MEMBER_MAYBE_TEXT:
        return *(char *const *)value ? json_text(*(char *const *)value) : NULL;
    case MEMBER_NOTES:
        return notes_to_json(value);
    default:
        return json_incref(*(json_t *const *)value);
    }
}

void members_add(json_t *object, const void *structure, const struct member *members)
{
    for (; members->key; members++) {
        json_t *value = member_to_json(structure, members);

        if (value)
            json_object_set_new(object, members->key, value);
    }
}

json_t *members_to_json(const void *structure, const struct member *members)
{
    json_t *json = json_object();

    members_add(json, structure, members);
    return json;
}

json_t *array_to_json(const void *items, size_t count, size_t size, const struct member *members)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, members_to_json((const char *)items + i * size, members));
    return array;
}

static bool scope_from_json(unsigned *scope, const json_t *json)
{
    for (unsigned level = SCOPE_CPU; json_is_string(json) && level < LEVEL_TOTAL; level++)
        if (text_equal(json_string_value(json), level_name(level))) {
            *scope = level;
            return true;
        }
    return false;
}

static bool real_from_json(double *real, enum member_kind kind, const json_t *json)
{
    *real = json ? json_number_value(json) : kind == MEMBER_FACTOR;
    return !json || (json_is_number(json) && (kind == MEMBER_FACTOR || (*real >= 0 && *real <= 1)));
}

static bool small_number_from_json(void *value, enum member_kind kind, const json_t *json)
{
    uint64_t number = kind == MEMBER_INDEX ? 0 : UNKNOWN_ID; /* which is also -1 */
    const bool ok =
        !json || (json_to_number(json, &number) && number <= (kind == MEMBER_SIGNED_ID ? INT32_MAX : UINT32_MAX));

    *(uint32_t *)value = (uint32_t)number;
    return ok;
}

/* `json` is NULL for the default. */
static bool value_from_json(void *value, enum member_kind kind, json_t *json)
{
    switch (kind) {
    case MEMBER_FLAG:
        *(bool *)value = json_is_true(json);
        return !json || json_is_boolean(json);
    case MEMBER_INDEX:
    case MEMBER_ID:
    case MEMBER_SIGNED_ID:
        return small_number_from_json(value, kind, json);
    case MEMBER_NUMBER:
    case MEMBER_REGISTER:
        *(uint64_t *)value = 0;
        return !json || json_to_number(json, value);
    case MEMBER_FACTOR:
    case MEMBER_SHARE:
        return real_from_json(value, kind, json);
    case MEMBER_SCOPE:
        return scope_from_json(value, json);
    case MEMBER_CORE_TYPE:
        return !json || core_type_parse(json_string_value(json), value);
    case MEMBER_TEXT:
    case MEMBER_MAYBE_TEXT:
        if (json_is_string(json) || kind == MEMBER_TEXT)
            *(char **)value = xstrdup(json_is_string(json) ? json_string_value(json) : "");
        return !json || json_is_string(json);
    case MEMBER_NOTES:
        return !json || (json_array_size(json) <= MOST_NOTES && notes_from_json(value, json));
    default:
        *(json_t **)value = json_incref(json);
        return true;
    }
}

bool member_from_json(void *structure, const struct member *member, json_t *json, struct error *err)
{
    return value_from_json((char *)structure + member->offset, member->kind, json_is_null(json) ? NULL : json) ||
           bad_member(member->key, err);
}

bool members_from_json(void *structure, const struct member *members, const json_t *json, struct error *err)
{
    if (!json_is_object(json))
        return bad_member(members->key, err);
    for (; members->key; members++)
        if (!member_from_json(structure, members, json_object_get(json, members->key), err))
            return false;
    return true;
}
