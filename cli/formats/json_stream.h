/*
 * Cuts a long JSON text into pieces for Jansson, so that memory stays small and what precedes a cut can be kept. At the
 * end of the file each of these fails without an error.
 */
#ifndef CLI_FORMATS_JSON_STREAM_H
#define CLI_FORMATS_JSON_STREAM_H

#include "base/json.h"
#include "base/lines.h"

#define WHOLE_REMEDY REMEDY("check that this is the right file, and that it is whole")

struct json_stream {
    struct lines *lines;
    int next; /* the byte looked at, or EOF */
    char *value;
    size_t length, room;
    size_t held; /* values that the caller may still hold, by the signs that precede them */
    struct error *err;
};

void json_stream_open(struct json_stream *stream, struct lines *lines, struct error *err);

/* False if there was an error, to which it adds the line. */
bool json_stream_close(struct json_stream *stream);

/* The next byte that is no blank, or EOF; and taking it if it is `sign`. */
int json_stream_peek(struct json_stream *stream);
bool json_stream_take(struct json_stream *stream, int sign);

/* Records that something else was expected here, and returns false. */
bool json_stream_expected(struct json_stream *stream, const char *wanted);

/* The next value, or NULL; and passing over it. */
json_t *json_stream_read(struct json_stream *stream);
bool json_stream_skip(struct json_stream *stream);

/* These call a reader for each value of an object or an array. An array's reader keeps no item. */
typedef bool json_member_reader(void *context, const char *key);
bool json_stream_object(struct json_stream *stream, json_member_reader *read_member, void *context);
bool json_stream_array(struct json_stream *stream, bool (*read_item)(void *context), void *context);

/* Fails if anything follows. */
bool json_stream_at_end(struct json_stream *stream);

#endif
