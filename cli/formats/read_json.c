/* Reads the long arrays of a result an item at a time: memory stays small, and what precedes a cut can be kept. */
#include "cli/formats/load.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/stored/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define WHOLE_REMEDY REMEDY("check that this is the right file, and that it is whole")
#define BLANKS " \t\r\n"

enum {
    LARGEST_VALUE = 256 << 20, /* bytes, of one member or item */
    MOST_BLANKS = 1 << 20,     /* in a row */
    MOST_HELD = 1 << 24,       /* values at a time, since "{}," takes far more memory than bytes */
    MOST_MEMBERS = 1024
};

struct reader {
    struct lines *lines;
    int next; /* the byte looked at, or EOF */
    char *value;
    size_t length, room;
    size_t held; /* values in `members` and `value`, by the signs that precede them */
    struct result *result;
    json_t *members; /* all but the long arrays */
    struct error *err;
};

static void advance(struct reader *reader)
{
    struct lines *lines = reader->lines;

    lines->number += reader->next == '\n';
    reader->next = getc_unlocked(lines->stream);
    if (++lines->bytes_read > lines->limits.file_bytes && reader->next != EOF) {
        error_record(reader->err, WHOLE_REMEDY, "the file is larger than the limit of %llu bytes",
                     (unsigned long long)lines->limits.file_bytes);
        reader->next = EOF;
    }
    /* After a power failure, some file systems fill the end of a file with NULs. */
    reader->next = reader->next ? reader->next : EOF;
}

static int peek(struct reader *reader)
{
    for (size_t blanks = 1; reader->next != EOF && strchr(BLANKS, reader->next); blanks++) {
        if (blanks > MOST_BLANKS) {
            error_record(reader->err, WHOLE_REMEDY, "more blanks in a row than the limit of %d", MOST_BLANKS);
            reader->next = EOF;
        } else {
            advance(reader);
        }
    }
    return reader->next;
}

static bool take(struct reader *reader, int sign)
{
    if (peek(reader) != sign)
        return false;
    advance(reader);
    return true;
}

/* The end of the file is not yet an error. */
static bool unexpected(struct reader *reader, const char *wanted)
{
    return reader->next != EOF && error_set(reader->err, WHOLE_REMEDY, "not valid JSON: expected %s", wanted);
}

static bool keep_byte(struct reader *reader)
{
    if (reader->length == LARGEST_VALUE)
        return error_set(reader->err, WHOLE_REMEDY, "a value is larger than the limit of %d bytes", LARGEST_VALUE);
    if (reader->length == reader->room)
        *ARRAY_APPEND(reader->value, reader->room) = 0;
    reader->value[reader->length++] = (char)reader->next;
    advance(reader);
    return true;
}

static bool hold_value(struct reader *reader)
{
    return ++reader->held <= MOST_HELD ||
           error_set(reader->err, WHOLE_REMEDY, "more values than the limit of %d", MOST_HELD);
}

/* Copies the next value's text, going only by its quotes and brackets. */
static bool scan_value(struct reader *reader)
{
    size_t depth = 0;
    bool quoted = false, escaped = false;

    reader->length = 0;
    for (peek(reader); reader->next != EOF;) {
        const int byte = reader->next;

        if (!quoted && depth == 0 && strchr(",:]}", byte))
            return true;
        if (!keep_byte(reader) || (!quoted && strchr(",[{", byte) && !hold_value(reader)))
            return false;
        if (quoted) {
            quoted = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else if (byte == '"') {
            quoted = true;
        } else if (byte == '[' || byte == '{') {
            depth++;
        } else if ((byte == ']' || byte == '}') && --depth == 0) {
            return true;
        }
    }
    return unexpected(reader, "a value");
}

static json_t *read_value(struct reader *reader)
{
    json_error_t fault;

    if (!scan_value(reader))
        return NULL;
    json_t *json = json_loadb(reader->length ? reader->value : "", reader->length,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);

    if (!json)
        error_record(reader->err, WHOLE_REMEDY, "not valid JSON: %s", fault.text);
    return json;
}

/* Values are made anew from the counts. */
static bool read_item(struct reader *reader, const char *key)
{
    if (text_equal(key, "values"))
        return peek(reader) == '{' ? scan_value(reader) : unexpected(reader, "an object");
    json_t *item = read_value(reader);
    const bool ok = item && (text_equal(key, "counts")
                                 ? count_add_from_json(reader->result, item, reader->err)
                                 : counts_add_from_json(reader->result, json_object_get(item, "counts"), reader->err));

    json_decref(item);
    return ok;
}

static bool read_long_array(struct reader *reader, const char *key)
{
    const size_t held = reader->held;

    if (take(reader, ']'))
        return true;
    do {
        if (!read_item(reader, key))
            return false;
        reader->held = held;
    } while (take(reader, ','));
    return take(reader, ']') || unexpected(reader, "',' or ']'");
}

static bool read_member_value(struct reader *reader, const char *key)
{
    const bool is_long = text_equal(key, "counts") || text_equal(key, "intervals") || text_equal(key, "values");
    const bool labelled = json_object_get(reader->members, "format") && json_object_get(reader->members, "version");

    if (json_object_get(reader->members, key))
        return error_set(reader->err, WHOLE_REMEDY, "'%.80s' is there twice", key);
    if (json_object_size(reader->members) == MOST_MEMBERS)
        return error_set(reader->err, WHOLE_REMEDY, "more members than the limit of %d", MOST_MEMBERS);
    if (labelled && !stored_check(reader->members, RESULT_FORMAT, RESULT_VERSION, reader->err))
        return false;
    if (is_long && take(reader, '[')) {
        json_object_set_new(reader->members, key, json_null());
        return read_long_array(reader, key);
    }
    return json_object_set_new(reader->members, key, read_value(reader)) == 0;
}

static bool read_member(struct reader *reader)
{
    if (peek(reader) != '"')
        return unexpected(reader, "a name in quotes");
    json_t *key = read_value(reader);
    const bool ok =
        key && (take(reader, ':') || unexpected(reader, "':'")) && read_member_value(reader, json_string_value(key));

    json_decref(key);
    return ok;
}

static bool read_object(struct reader *reader)
{
    advance(reader);
    take(reader, '{');
    do {
        if (!read_member(reader))
            return false;
    } while (take(reader, ','));
    return (take(reader, '}') || unexpected(reader, "',' or '}'")) &&
           (peek(reader) == EOF || error_set(reader->err, REMEDY("keep each result in a file of its own"),
                                             "text follows the end of the result"));
}

/* What a timeline said of itself before its first interval serves instead of what it would have said after its last. */
static bool keep_intervals(struct reader *reader)
{
    struct result *result = reader->result;
    const json_t *start = json_object_get(reader->members, "start");
    size_t kept = 0;

    for (size_t i = 0; i < result->count_count; i++)
        if (result->counts[i].interval)
            result->counts[kept++] = result->counts[i];
    result->count_count = kept;
    if (!start || !kept)
        return error_set(reader->err, WHOLE_REMEDY, "the file is cut off, and holds no whole interval");
    if (!description_from_json(result, start, reader->err))
        return false;
    result_note_cut_off(result, reader->lines, "interval");
    return true;
}

static bool read_json(struct result *result, struct lines *lines, const struct machine *machine, struct error *err)
{
    struct reader reader = { .lines = lines, .next = '\n', .result = result, .members = json_object(), .err = err };
    bool ok = read_object(&reader);

    (void)machine;
    if (ferror(lines->stream))
        ok = error_set(err, WHOLE_REMEDY, "cannot read on: %s", strerror(errno));
    if (error_is_set(err)) {
        ok = lines_blame(lines, err);
    } else {
        ok = stored_check(reader.members, RESULT_FORMAT, RESULT_VERSION, err) &&
             (ok ? description_from_json(result, reader.members, err) : keep_intervals(&reader));
        if (!ok)
            error_context(err, "%s", lines->name);
    }
    json_decref(reader.members);
    free(reader.value);
    return ok;
}

/* perf's -j gives an object a line, each with a "counter-value". */
static bool is_json(const char *head)
{
    return head[strspn(head, BLANKS)] == '{' && (strstr(head, RESULT_FORMAT) || !strstr(head, "\"counter-value\""));
}

const struct result_format json_result_format = { is_json, read_json };
