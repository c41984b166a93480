/* Lines of JSON: the schema, a frame a line, and the end. They hold counts only; `report` works the values out. */
#include "cli/views/writer.h"

#include "base/json.h"
#include "base/version.h"
#include "cli/results/stored/counts.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>

static void print_line_new(FILE *out, json_t *json)
{
    char *text = allocated(json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII));

    fprintf(out, "%s\n", text);
    free(text);
    json_decref(json);
}

static void add_series(struct writer_state *state, json_t *line, const struct frame *frame)
{
    json_object_set_new(line, "series", series_to_json(frame));
    free(state->series.counts);
    state->series = (struct frame){ .counts = xcalloc(frame->count, sizeof *frame->counts), .count = frame->count };
    for (size_t i = 0; i < frame->count; i++)
        state->series.counts[i] = frame->counts[i];
}

static void write_schema(struct writer_state *state, const struct result *result, const struct frame *first)
{
    json_t *line = stored_new(FRAMES_FORMAT, FRAMES_VERSION);

    json_object_set_new(line, "msrstat", json_string(MSRSTAT_VERSION));
    json_object_update_new(line, description_to_json(result));
    add_series(state, line, first);
    print_line_new(state->out, line);
    state->notes = result->notes.count;
}

static void write_frame(struct writer_state *state, const struct result *result, const struct frame *frame)
{
    if (!state->series.counts)
        write_schema(state, result, frame);
    json_t *line = frame_to_json(frame);

    if (!frames_have_same_series(&state->series, frame))
        add_series(state, line, frame);
    if (result->notes.count > state->notes)
        json_object_set_new(
            line, "notes",
            notes_to_json(&(struct notes){ result->notes.items + state->notes, result->notes.count - state->notes }));
    state->notes = result->notes.count;
    print_line_new(state->out, line);
}

void jsonl_write_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                          const struct rows *rows)
{
    (void)rows;
    write_frame(state, result, frame);
}

void jsonl_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    struct count *counts = result->counts;
    json_t *description = description_to_json(result);

    for (size_t first = 0, end = 0; first < result->count_count; first = end) {
        while (end < result->count_count && counts[end].origin == counts[first].origin &&
               counts[end].repeat == counts[first].repeat && counts[end].region == counts[first].region)
            end++;
        write_frame(state, result, &(struct frame){ .counts = &counts[first], .count = end - first });
    }
    if (!state->series.counts)
        write_schema(state, result, &(struct frame){ 0 });
    json_object_set_new(description, "notes", notes_to_json(&totals->notes));
    print_line_new(state->out, json_pack("{so}", "end", description));
}
