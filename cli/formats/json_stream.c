#include "cli/formats/json_stream.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    LARGEST_VALUE = 256 << 20, /* bytes, of one member or item */
    MOST_BLANKS = 1 << 20,     /* in a row */
    MOST_HELD = 1 << 24,       /* values at a time, since "{}," takes far more memory than bytes */
};

static void advance(struct json_stream *stream)
{
    struct lines *lines = stream->lines;

    lines->number += stream->next == '\n';
    stream->next = getc_unlocked(lines->stream);
    if (++lines->bytes_read > lines->limits.file_bytes && stream->next != EOF) {
        error_record(stream->err, WHOLE_REMEDY, "the file is larger than the limit of %llu bytes",
                     (unsigned long long)lines->limits.file_bytes);
        stream->next = EOF;
    }
    /* After a power failure, some file systems fill the end of a file with NULs. */
    stream->next = stream->next ? stream->next : EOF;
}

int json_stream_peek(struct json_stream *stream)
{
    for (size_t blanks = 1; stream->next != EOF && strchr(BLANKS, stream->next); blanks++) {
        if (blanks > MOST_BLANKS) {
            error_record(stream->err, WHOLE_REMEDY, "more blanks in a row than the limit of %d", MOST_BLANKS);
            stream->next = EOF;
        } else {
            advance(stream);
        }
    }
    return stream->next;
}

bool json_stream_take(struct json_stream *stream, int sign)
{
    if (json_stream_peek(stream) != sign)
        return false;
    advance(stream);
    return true;
}

bool json_stream_expected(struct json_stream *stream, const char *wanted)
{
    return stream->next != EOF && error_set(stream->err, WHOLE_REMEDY, "not valid JSON: expected %s", wanted);
}

static bool keep_byte(struct json_stream *stream)
{
    if (stream->length == LARGEST_VALUE)
        return error_set(stream->err, WHOLE_REMEDY, "a value is larger than the limit of %d bytes", LARGEST_VALUE);
    if (stream->length == stream->room)
        *ARRAY_APPEND(stream->value, stream->room) = 0;
    stream->value[stream->length++] = (char)stream->next;
    advance(stream);
    return true;
}

static bool hold_value(struct json_stream *stream)
{
    return ++stream->held <= MOST_HELD ||
           error_set(stream->err, WHOLE_REMEDY, "more values than the limit of %d", MOST_HELD);
}

/* Copies the next value's text, going only by its quotes and brackets. */
bool json_stream_skip(struct json_stream *stream)
{
    size_t depth = 0;
    bool quoted = false, escaped = false;

    stream->length = 0;
    for (json_stream_peek(stream); stream->next != EOF;) {
        const int byte = stream->next;
        const bool opens = !quoted && (byte == '[' || byte == '{'), closes = !quoted && (byte == ']' || byte == '}');
        const bool separates = !quoted && byte == ',';

        if (depth == 0 && (closes || separates || (!quoted && byte == ':')))
            return true;
        if (!keep_byte(stream) || ((opens || separates) && !hold_value(stream)))
            return false;
        depth += opens;
        if (closes && --depth == 0)
            return true;
        quoted = quoted ? escaped || byte != '"' : byte == '"';
        escaped = quoted && !escaped && byte == '\\';
    }
    return false;
}

json_t *json_stream_read(struct json_stream *stream)
{
    json_error_t fault;

    if (!json_stream_skip(stream))
        return NULL;
    json_t *json = json_loadb(stream->length ? stream->value : "", stream->length,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);

    if (!json)
        error_record(stream->err, WHOLE_REMEDY, "not valid JSON: %s", fault.text);
    return json;
}

void json_stream_open(struct json_stream *stream, struct lines *lines, struct error *err)
{
    *stream = (struct json_stream){ .lines = lines, .next = '\n', .err = err };
}

bool json_stream_object(struct json_stream *stream, json_member_reader *read_member, void *context)
{
    if (!json_stream_take(stream, '{'))
        return json_stream_expected(stream, "an object");
    do {
        if (json_stream_peek(stream) != '"')
            return json_stream_expected(stream, "a name in quotes");
        json_t *key = json_stream_read(stream);
        const bool ok = key && (json_stream_take(stream, ':') || json_stream_expected(stream, "':'")) &&
                        read_member(context, json_string_value(key));

        json_decref(key);
        if (!ok)
            return false;
    } while (json_stream_take(stream, ','));
    return json_stream_take(stream, '}') || json_stream_expected(stream, "',' or '}'");
}

bool json_stream_array(struct json_stream *stream, bool (*read_item)(void *context), void *context)
{
    const size_t held = stream->held;

    if (!json_stream_take(stream, '['))
        return json_stream_expected(stream, "an array");
    if (json_stream_take(stream, ']'))
        return true;
    do {
        if (!read_item(context))
            return false;
        stream->held = held;
    } while (json_stream_take(stream, ','));
    return json_stream_take(stream, ']') || json_stream_expected(stream, "',' or ']'");
}

bool json_stream_at_end(struct json_stream *stream)
{
    return json_stream_peek(stream) == EOF || error_set(stream->err, REMEDY("keep each result in a file of its own"),
                                                        "text follows the end of the result");
}

bool json_stream_close(struct json_stream *stream)
{
    if (ferror(stream->lines->stream))
        error_record(stream->err, WHOLE_REMEDY, "cannot read on: %s", strerror(errno));
    free(stream->value);
    return !error_is_set(stream->err) || lines_blame(stream->lines, stream->err);
}
