/* Reads a result in JSON. Its values are passed over, since they are made anew from the counts. */
#include "cli/formats/reader.h"

#include "base/text.h"
#include "cli/formats/json_stream.h"
#include "cli/results/stored/counts.h"
#include "cli/results/stored/members.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_MEMBERS = 1024
};

struct reader {
    struct loading *loading;
    struct json_stream stream;
    json_t *members; /* all but the long arrays */
    struct frame interval;
    bool interval_has_counts;
};

static bool skip_value_row(void *context)
{
    struct json_stream *stream = &((struct reader *)context)->stream;

    return json_stream_peek(stream) == '{' ? json_stream_skip(stream) : json_stream_expected(stream, "an object");
}

/* `frame` gets its interval and time. */
static bool read_count(struct reader *reader, struct count *count, struct frame *frame)
{
    json_t *json = json_stream_read(&reader->stream);
    const bool ok = json && count_from_json(count, frame, reader->loading->result, json, reader->stream.err);

    json_decref(json);
    return ok;
}

/* A count that names an interval is of that interval, wherever it stands. */
static bool read_loose_count(void *context)
{
    struct reader *reader = context;
    struct loading *loading = reader->loading;
    struct frame frame = { 0 };
    struct count count;

    if (!read_count(reader, &count, &frame))
        return false;
    if (!frame.interval)
        *ARRAY_APPEND(loading->result->counts, loading->result->count_count) = count;
    else if (!intervals_add_row(&loading->intervals, &count, frame.time_ns, reader->stream.err))
        return false;
    return !loading->intervals.stopped &&
           loading_has_room(loading->result->count_count + loading->intervals.row_count, reader->stream.err);
}

static bool read_interval_count(void *context)
{
    struct reader *reader = context;
    struct frame *frame = &reader->interval;

    return read_count(reader, ARRAY_APPEND(frame->counts, frame->count), frame) &&
           (frame->interval || bad_member("interval", reader->stream.err)) &&
           loading_has_room(frame->count, reader->stream.err);
}

static bool read_interval_member(void *context, const char *key)
{
    struct reader *reader = context;

    if (!text_equal(key, "counts"))
        return json_stream_skip(&reader->stream);
    reader->interval_has_counts = true;
    return json_stream_array(&reader->stream, read_interval_count, reader);
}

static bool read_interval(void *context)
{
    struct reader *reader = context;
    struct error *err = reader->stream.err;

    free(reader->interval.counts);
    reader->interval = (struct frame){ 0 };
    reader->interval_has_counts = false;
    return json_stream_object(&reader->stream, read_interval_member, reader) &&
           (reader->interval_has_counts || bad_member("counts", err)) &&
           loading_add_interval(reader->loading, &reader->interval);
}

static bool read_member(void *context, const char *key)
{
    struct reader *reader = context;
    struct error *err = reader->stream.err;
    bool (*const read_item)(void *) = text_equal(key, "counts")      ? read_loose_count
                                      : text_equal(key, "intervals") ? read_interval
                                      : text_equal(key, "values")    ? skip_value_row
                                                                     : NULL;
    const bool labelled = json_object_get(reader->members, "format") && json_object_get(reader->members, "version");

    if (json_object_get(reader->members, key))
        return error_set(err, WHOLE_REMEDY, "'%.80s' is there twice", key);
    if (json_object_size(reader->members) == MOST_MEMBERS)
        return error_set(err, WHOLE_REMEDY, "more members than the limit of %d", MOST_MEMBERS);
    if (labelled && !stored_check(reader->members, RESULT_FORMAT, RESULT_VERSION, err))
        return false;
    if (read_item && json_stream_peek(&reader->stream) == '[') {
        json_object_set_new(reader->members, key, json_null());
        return json_stream_array(&reader->stream, read_item, reader);
    }
    json_t *value = json_stream_read(&reader->stream);

    /* It says how the intervals add up. What is wrong with it matters only if the file turns out to be cut off. */
    if (text_equal(key, "start"))
        description_from_json(reader->loading->result, value, &(struct error){ 0 });
    return json_object_set_new(reader->members, key, value) == 0;
}

static bool read_json(struct loading *loading, struct error *err)
{
    struct reader reader = { .loading = loading, .members = json_object() };

    json_stream_open(&reader.stream, &loading->lines, err);
    const bool whole = json_stream_object(&reader.stream, read_member, &reader) && json_stream_at_end(&reader.stream);
    bool ok = json_stream_close(&reader.stream);

    if (ok &&
        !(stored_check(reader.members, RESULT_FORMAT, RESULT_VERSION, err) &&
          loading_describe(loading, whole ? reader.members : NULL, json_object_get(reader.members, "start"), err))) {
        error_context(err, "%s", loading->lines.name);
        ok = false;
    }
    json_decref(reader.members);
    free(reader.interval.counts);
    return ok;
}

/* perf's -j gives an object a line, each with a "counter-value" or, with --metric-only, blanks before its colons. */
static bool is_json(const char *head)
{
    return head[strspn(head, " \t\r\n")] == '{' &&
           (strstr(head, RESULT_FORMAT) || !(strstr(head, "\"counter-value\"") || strstr(head, "\" : \"")));
}

const struct result_format json_result_format = { .recognises = is_json, .read = read_json };
