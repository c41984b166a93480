#include "cli/formats/load.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/results/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define RESULT_LIMITS ((struct line_limits){ .line_bytes = 1 << 20, .file_bytes = UINT64_C(16) << 30 })
#define WRONG_FILE_REMEDY                                                                                              \
    REMEDY("give the JSON or CSV of 'msrstat run', or the output of perf stat or likwid-perfctr, with less than 64 "   \
           "KiB of other text above it")

enum {
    HEAD_BYTES = 65536
};

/* The first that recognises a file reads it. */
static const struct result_format *const formats[] = { &json_result_format, &csv_result_format, &likwid_result_format,
                                                       &perf_result_format, &perf_excerpt_result_format };

/* A stream that gives the head again, since a pipe cannot be rewound. */
struct replay {
    FILE *rest;
    char head[HEAD_BYTES + 1];
    size_t size, given;
};

static ssize_t replay_read(void *cookie, char *buffer, size_t size)
{
    struct replay *replay = cookie;
    const size_t left = replay->size - replay->given;

    if (left == 0) {
        const size_t length = fread(buffer, 1, size, replay->rest);

        return ferror(replay->rest) ? -1 : (ssize_t)length;
    }
    size = size < left ? size : left;
    memcpy(buffer, replay->head + replay->given, size);
    replay->given += size;
    return (ssize_t)size;
}

static const struct result_format *format_of(const struct replay *replay, const char *name, struct error *err)
{
    const char *head = replay->head + replay->given;

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i]->recognises(head))
            return formats[i];
    if (strlen(replay->head) < replay->size)
        error_record(err, REMEDY("save it as plain UTF-8 text"), "%s is binary, or UTF-16", name);
    else if (!head[strspn(head, " \t\r\n")])
        error_record(err, WRONG_FILE_REMEDY, "%s is empty", name);
    else
        error_record(err, WRONG_FILE_REMEDY, "%s is in no format of results that msrstat reads", name);
    return NULL;
}

static bool read_as(const struct result_format *format, struct result *result, struct lines *lines,
                    struct replay *replay, const struct machine *machine, struct error *err)
{
    lines->stream = fopencookie(replay, "r", (cookie_io_functions_t){ .read = replay_read });
    const bool ok = lines->stream ? format->read(result, lines, machine, err)
                                  : error_set(err, REMEDY("free some memory"), "cannot read %s", lines->name);

    if (lines->stream)
        fclose(lines->stream);
    lines->stream = replay->rest;
    return ok;
}

/* Closes `lines`. */
static bool load(struct result *result, struct lines *lines, const struct machine *machine, struct error *err)
{
    struct replay *replay = xcalloc(1, sizeof *replay);
    const struct result_format *format = NULL;

    replay->rest = lines->stream;
    replay->size = fread(replay->head, 1, HEAD_BYTES, lines->stream);
    replay->given = text_after(replay->head, "\xef\xbb\xbf") ? 3 : 0;
    if (ferror(lines->stream))
        error_record(err, WRONG_FILE_REMEDY, "cannot read %s: %s", lines->name, strerror(errno));
    else
        format = format_of(replay, lines->name, err);
    const bool ok = format && read_as(format, result, lines, replay, machine, err) &&
                    (result->count_count || error_set(err, WRONG_FILE_REMEDY, "%s holds no counts", lines->name)) &&
                    result_is_in_proportion(result, lines->name, err);

    if (ok)
        result_total_intervals(result);
    free(replay);
    lines_close(lines);
    return ok;
}

bool result_load(struct result *result, const char *path, const struct machine *machine, struct error *err)
{
    struct lines lines;

    *result = (struct result){ 0 };
    return lines_open(&lines, path, RESULT_LIMITS, err) && load(result, &lines, machine, err);
}

void result_note_cut_off(struct result *result, const struct lines *lines, const char *part)
{
    notes_add(&result->notes, NOTE_WARNING, "cut-off", "%s is cut off; it was read up to its last whole %s",
              lines->name, part);
}
