/* One table says how a structure's members are written to JSON and read back. A member at its default is left out. */
#ifndef CLI_RESULTS_STORED_MEMBERS_H
#define CLI_RESULTS_STORED_MEMBERS_H

#include "base/json.h"

#include <stddef.h>

enum member_kind {
    MEMBER_FLAG,       /* bool */
    MEMBER_INDEX,      /* uint32_t; default 0 */
    MEMBER_ID,         /* uint32_t; default UNKNOWN_ID */
    MEMBER_SIGNED_ID,  /* int32_t; default -1 */
    MEMBER_NUMBER,     /* uint64_t */
    MEMBER_REGISTER,   /* uint64_t, in hexadecimal */
    MEMBER_FACTOR,     /* double; default 1 */
    MEMBER_SHARE,      /* double, from 0 to 1 */
    MEMBER_SCOPE,      /* unsigned, a level; always written */
    MEMBER_CORE_TYPE,  /* enum core_type */
    MEMBER_TEXT,       /* char *; default "" */
    MEMBER_MAYBE_TEXT, /* char *; default NULL */
    MEMBER_NOTES,      /* struct notes; always written */
    MEMBER_JSON,       /* json_t * */
};

struct member {
    const char *key; /* NULL ends a table */
    size_t offset;
    enum member_kind kind;
};

/* clang-format off */
#define MEMBER(type, name, kind) { #name, offsetof(type, name), (kind) }
/* clang-format on */

/* One member, which is NULL at its default; all of them, added to an object or as a new one; an array of such objects.
 */
json_t *member_to_json(const void *structure, const struct member *member);
void members_add(json_t *object, const void *structure, const struct member *members);
json_t *members_to_json(const void *structure, const struct member *members);
json_t *array_to_json(const void *items, size_t count, size_t size, const struct member *members);

/* `structure` starts zeroed, and can be freed whatever this returns. */
bool member_from_json(void *structure, const struct member *member, json_t *json, struct error *err);
bool members_from_json(void *structure, const struct member *members, const json_t *json, struct error *err);

/* Records that a member is missing or wrong, and returns false. */
bool bad_member(const char *key, struct error *err);

#endif
