#include "cli/formats/load.h"

#include "cli/formats/foreign/foreign.h"
#include "cli/formats/source.h"
#include "cli/results/limits.h"

#include <stdlib.h>
#include <string.h>

#define RESULT_LIMITS ((struct line_limits){ .line_bytes = 1 << 20, .file_bytes = UINT64_C(1) << 40 })
#define WRONG_FILE_REMEDY                                                                                              \
    REMEDY("give the JSON or CSV of 'msrstat run', or the output of perf stat or likwid-perfctr, with less than 64 "   \
           "KiB of other text above it")

/* The first that recognises a file reads it. */
static const struct result_format *const formats[] = { &jsonl_result_format, &json_result_format,
                                                       &csv_result_format,   &likwid_result_format,
                                                       &perf_result_format,  &perf_excerpt_result_format };

struct timeline_file {
    struct source source;
    const struct result_format *format;
    bool sorts, multiplexed, has_intervals; /* as the first reading found */
};

static bool recognise(struct timeline_file *file, struct error *err)
{
    const char *head = source_text(&file->source), *name = file->source.lines.name;

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i]->recognises(head)) {
            file->format = formats[i];
            return true;
        }
    if (strlen(file->source.head) < file->source.head_size)
        return error_set(err, REMEDY("save it as plain UTF-8 text"), "%s is binary, or UTF-16", name);
    if (!head[strspn(head, " \t\r\n")])
        return error_set(err, WRONG_FILE_REMEDY, "%s is empty", name);
    return error_set(err, WRONG_FILE_REMEDY, "%s is in no format of results that msrstat reads", name);
}

static int compare_counts(const void *a, const void *b)
{
    return series_compare(series_of(a), series_of(b));
}

static bool has_no_row_twice(struct result *result, struct error *err)
{
    if (result->count_count)
        qsort(result->counts, result->count_count, sizeof *result->counts, compare_counts);
    for (size_t i = 1; i < result->count_count; i++)
        if (!counts_differ(result, &result->counts[i - 1], &result->counts[i], err))
            return false;
    return true;
}

static bool read_once(struct timeline_file *file, struct result *result, const struct machine *machine,
                      struct sink *sink, struct error *err)
{
    struct loading loading = { .result = result,
                               .machine = machine,
                               .intervals = { .result = result, .sink = sink, .sorts = file->sorts } };

    *result = (struct result){ .multiplexed = file->multiplexed };
    if (!source_read(&file->source, &loading.lines, err))
        return false;
    bool ok = file->format->read(&loading, err);

    if (ok &&
        !((!file->format->has_rows || has_no_row_twice(result, err)) && intervals_finish(&loading.intervals, err))) {
        error_context(err, "%s", loading.lines.name);
        ok = false;
    }
    file->sorts |= loading.intervals.disordered;
    file->multiplexed = result->multiplexed;
    file->has_intervals = loading.intervals.counts_passed > 0;
    intervals_free(&loading.intervals);
    lines_close(&loading.lines);
    return ok;
}

static bool read_first(struct timeline_file *file, struct result *result, const struct machine *machine,
                       struct sink *sink, struct error *err)
{
    const char *name = file->source.lines.name;
    bool ok = read_once(file, result, machine, sink, err);

    if (file->sorts) {
        *err = (struct error){ 0 };
        result_free(result);
        ok = read_once(file, result, machine, sink, err);
    }
    return ok &&
           (result->count_count || file->has_intervals ||
            error_set(err, WRONG_FILE_REMEDY, "%s holds no counts", name)) &&
           result_is_in_proportion(result, name, err);
}

/* `file` is NULL where the intervals are not wanted. */
bool timeline_file_load(struct timeline_file **file, struct result *result, const char *path,
                        const struct machine *machine, struct sink *live, struct error *err)
{
    struct timeline_file *opened = xcalloc(1, sizeof *opened);
    bool ok = source_open(&opened->source, path, RESULT_LIMITS, jsonl_result_format.recognises, err) &&
              recognise(opened, err);
    const bool is_live = ok && live && opened->source.is_pipe && opened->format->describes_first;

    *result = (struct result){ 0 };
    opened->source.keeps_copy = ok && (!opened->format->describes_first || (file && !is_live));
    ok = ok && read_first(opened, result, machine, is_live ? live : NULL, err);
    if (ok && file && opened->has_intervals && !is_live) {
        source_set_aside(&opened->source);
        *file = opened;
    } else {
        timeline_file_close(opened);
    }
    return ok;
}

bool result_load(struct result *result, const char *path, const struct machine *machine, struct error *err)
{
    return timeline_file_load(NULL, result, path, machine, NULL, err);
}

struct replay {
    struct sink sink; /* first, so that `take` finds the rest */
    const struct result *merged;
    const struct renumbering *renumbering;
    struct sink *next;
    bool is_wanted;
};

static bool take_renumbered(struct sink *sink, const struct result *own, const struct frame *frame)
{
    struct replay *replay = (struct replay *)sink;
    struct frame renumbered = { xcalloc(frame->count, sizeof *frame->counts), 0, frame->interval, frame->time_ns };

    (void)own;
    for (size_t i = 0; i < frame->count; i++) {
        renumbered.counts[renumbered.count] = frame->counts[i];
        renumbered.count += count_renumber(&renumbered.counts[renumbered.count], replay->renumbering);
    }
    replay->is_wanted = renumbered.count == 0 || replay->next->take(replay->next, replay->merged, &renumbered);
    free(renumbered.counts);
    return replay->is_wanted;
}

bool timeline_file_replay(struct timeline_file *file, const struct result *merged,
                          const struct renumbering *renumbering, struct sink *sink, struct error *err)
{
    struct replay replay = { { .take = take_renumbered }, merged, renumbering, sink, true };
    struct result again;
    struct error why = { 0 };
    const bool ok = read_once(file, &again, NULL, &replay.sink, &why) || !replay.is_wanted ||
                    error_set(err, why.remedy, "%s", why.cause);

    source_set_aside(&file->source);
    result_free(&again);
    return ok;
}

void timeline_file_close(struct timeline_file *file)
{
    if (file)
        source_close(&file->source);
    free(file);
}
