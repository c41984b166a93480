#include "base/json.h"

#include "base/lines.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

json_t *json_hex(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

json_t *json_exact(uint64_t value)
{
    return value <= UINT64_C(1) << 53 ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

json_t *json_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();

    if (!json) {
        char *safe = text_safe(text);

        json = json_string(safe);
        free(safe);
    }
    return json;
}

bool json_to_number(const json_t *json, uint64_t *number)
{
    if (json_is_string(json))
        return text_to_number(json_string_value(json), number);
    *number = (uint64_t)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) >= 0;
}

json_t *notes_to_json(const struct notes *notes)
{
    json_t *array = json_array();

    for (size_t i = 0; i < notes->count; i++) {
        const struct note *note = &notes->items[i];

        json_array_append_new(array, json_pack("{ss so so}", "level", note->level == NOTE_WARNING ? "warning" : "info",
                                               "code", json_text(note->code), "text", json_text(note->text)));
    }
    return array;
}

bool notes_from_json(struct notes *notes, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *level, *code, *text;

        if (json_unpack(json_array_get(json, i), "{ss ss ss}", "level", &level, "code", &code, "text", &text) != 0)
            return false;
        notes_add(notes, text_equal(level, "info") ? NOTE_INFO : NOTE_WARNING, code, "%s", text);
    }
    return json_is_array(json);
}

enum {
    MOST_VALUES = 1 << 21 /* a byte limit is not enough: "{}," takes some 200 bytes of memory */
};

struct feed {
    struct lines lines;
    const char *rest; /* of the current line; NULL between lines */
    size_t values;
    struct error *err;
};

/* Every value but the outermost follows one of these characters. Counting them inside strings too overestimates a
 * little. */
static bool count_values(struct feed *feed)
{
    for (const char *sign = feed->lines.text; (sign = strpbrk(sign, ",[{")); sign++)
        feed->values++;
    return feed->values <= MOST_VALUES ||
           error_set(feed->err, REMEDY("check that this is the right file"), "%s has more values than the limit of %d",
                     feed->lines.name, MOST_VALUES);
}

static size_t feed_parser(void *buffer, size_t size, void *context)
{
    struct feed *feed = context;

    if (!feed->rest) {
        if (!lines_next(&feed->lines, feed->err) || !count_values(feed))
            return 0;
        feed->rest = feed->lines.text;
    }
    size_t length = strnlen(feed->rest, size);

    memcpy(buffer, feed->rest, length);
    feed->rest += length;
    if (length < size) {
        ((char *)buffer)[length++] = '\n';
        feed->rest = NULL;
    }
    return length;
}

json_t *json_read_file(const char *path, uint64_t limit, struct error *err)
{
    struct feed feed = { .err = err };
    json_error_t fault;

    if (!lines_open(&feed.lines, path, (struct line_limits){ limit, limit }, err))
        return NULL;
    json_t *json = json_load_callback(feed_parser, &feed, JSON_REJECT_DUPLICATES, &fault);

    if (error_is_set(err)) {
        json_decref(json);
        json = NULL;
    } else if (!json) {
        error_record(err, REMEDY("check that this is the right file, and that it is whole"),
                     "%s:%d: not valid JSON: %s", feed.lines.name, fault.line, fault.text);
    }
    lines_close(&feed.lines);
    return json;
}

json_t *stored_new(const char *format, int version)
{
    return json_pack("{ss si}", "format", format, "version", version);
}

bool stored_check(const json_t *json, const char *format, int newest, struct error *err)
{
    const char *found = json_string_value(json_object_get(json, "format"));
    const json_int_t version = json_integer_value(json_object_get(json, "version"));

    if (!found || version < 1)
        return error_set(err, REMEDY("check that this is the right file"),
                         "not a %s file: it has no format and version", format);
    if (!text_equal(found, format))
        return error_set(err, REMEDY("check that this is the right file"), "a %.80s file, not a %s file", found,
                         format);
    if (version > newest)
        return error_set(err, REMEDY("read it with the msrstat that wrote it, or a later one"),
                         "version %lld of the %s format is newer than this msrstat, which reads up to %d", version,
                         format, newest);
    return true;
}
