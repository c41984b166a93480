/* Reads a result as lines of JSON: its schema, a frame a line, and its end. */
#include "cli/formats/reader.h"

#include "cli/formats/json_stream.h"
#include "cli/results/stored/counts.h"
#include "cli/results/stored/members.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct loading *loading;
    struct json_stream stream;
    json_t *schema, *end;
    struct frame frame; /* the latest, whose series hold until a line gives others */
};

static bool read_schema(struct reader *reader, struct error *err)
{
    struct result *result = reader->loading->result;

    reader->schema = json_stream_read(&reader->stream);
    return reader->schema && stored_check(reader->schema, FRAMES_FORMAT, FRAMES_VERSION, err) &&
           description_from_json(result, reader->schema, err) &&
           series_from_json(&reader->frame, json_object_get(reader->schema, "series"), err);
}

/* A file that is cut off is described by its schema, so that gets the notes that came later. */
static bool keep_notes(struct reader *reader, json_t *notes, struct error *err)
{
    return !notes ||
           (notes_from_json(&reader->loading->result->notes, notes) &&
            json_array_extend(json_object_get(reader->schema, "notes"), notes) == 0) ||
           bad_member("notes", err);
}

static bool take_frame(struct reader *reader, const json_t *json, struct error *err)
{
    struct result *result = reader->loading->result;
    struct frame *frame = &reader->frame;
    const json_t *series = json_object_get(json, "series");

    if ((series && !series_from_json(frame, series, err)) || !frame_from_json(frame, result, json, err) ||
        !keep_notes(reader, json_object_get(json, "notes"), err))
        return false;
    if (frame->interval)
        return counts_check_references(result, frame->counts, frame->count, err) &&
               loading_add_interval(reader->loading, frame);
    for (size_t i = 0; i < frame->count; i++)
        *ARRAY_APPEND(result->counts, result->count_count) = frame->counts[i];
    return loading_has_room(result->count_count, err);
}

static bool read_line(struct reader *reader, struct error *err)
{
    reader->stream.held = 0;
    json_t *json = json_stream_read(&reader->stream);

    reader->end = json_incref(json_object_get(json, "end"));
    const bool ok = json && (reader->end ? json_stream_at_end(&reader->stream) : take_frame(reader, json, err));

    json_decref(json);
    return ok;
}

static bool read_jsonl(struct loading *loading, struct error *err)
{
    struct reader reader = { .loading = loading };

    json_stream_open(&reader.stream, &loading->lines, err);
    for (bool more = read_schema(&reader, err); more && !reader.end;)
        more = read_line(&reader, err);
    bool ok = json_stream_close(&reader.stream);

    if (ok && !loading_describe(loading, reader.end, reader.schema, err)) {
        error_context(err, "%s", loading->lines.name);
        ok = false;
    }
    json_decref(reader.end);
    json_decref(reader.schema);
    free(reader.frame.counts);
    return ok;
}

static bool is_jsonl(const char *head)
{
    return head[strspn(head, " \t\r\n")] == '{' && strstr(head, "\"" FRAMES_FORMAT "\"") &&
           !strstr(head, "\"" RESULT_FORMAT "\"");
}

const struct result_format jsonl_result_format = { .recognises = is_jsonl,
                                                   .read = read_jsonl,
                                                   .describes_first = true };
