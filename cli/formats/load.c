#include "cli/formats/load.h"

#include "base/text.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/formats/foreign/other_tools.h"
#include "cli/formats/source.h"
#include "cli/results/limits.h"

#include <stdlib.h>
#include <string.h>

#define RESULT_LIMITS ((struct line_limits){ .line_bytes = 1 << 20, .file_bytes = UINT64_C(1) << 40 })
#define WRONG_FILE_REMEDY                                                                                              \
    REMEDY("give the JSON or CSV of 'msrstat run', or the output of perf stat, LIKWID, PCM or turbostat, with less "   \
           "than 64 "                                                                                                  \
           "KiB of other text above it")

enum {
    MOST_LABELLED_RANKS = 1024 /* the file is read once for each */
};

/* The first that recognises a file reads it. */
static const struct result_format *const formats[] = {
    &jsonl_result_format,
    &json_result_format,
    &csv_result_format,
    &likwid_result_format,
    &likwid_timeline_result_format,
    &pcm_result_format,
    &perf_result_format,
    &turbostat_result_format,
    &perf_excerpt_result_format,
    &perf_damaged_result_format,
    &likwid_bare_rows_result_format,
};

struct timeline_file {
    struct source source;
    const struct result_format *format;
    struct margin margin;
    struct runs runs;
    struct hindsight hindsight;
    bool sorts, multiplexed, has_intervals; /* as the first reading found */
};

static const struct result_format *format_of(const struct timeline_file *file, const char *head)
{
    char *stripped = margin_strip_all(&file->margin, head);
    const struct result_format *found = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(formats) && !found; i++)
        if (formats[i]->recognises(formats[i]->has_rows ? stripped : head))
            found = formats[i];
    free(stripped);
    return found;
}

static bool refuse_other_tool(const char *tool, const char *name, struct error *err)
{
    return error_set(err,
                     REMEDY("msrstat reads its own JSON and CSV, perf stat, likwid-perfctr, turbostat, and pcm and "
                            "pcm-memory with -csv"),
                     "%s looks like %s, which msrstat does not read", name, tool);
}

static bool recognise(struct timeline_file *file, struct error *err)
{
    const char *head = source_text(&file->source), *name = file->source.lines.name;

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i]->has_rows ? margin_find(&file->margin, head, formats[i]->recognises, formats[i]->is_vague)
                                 : formats[i]->recognises(head))
            break;
    file->format = format_of(file, head);
    file->margin.keeps_blanks = file->format == &csv_result_format;
    if (file->format)
        return true;
    if (other_tool_of(head))
        return refuse_other_tool(other_tool_of(head), name, err);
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

static void present_run_free(struct present_run *run)
{
    free(run->command);
    free(run->caption);
    free(run->region);
}

/* One that has no counts, as when the workload could not start, is no run. */
static bool read_run(const struct timeline_file *file, struct loading *loading, struct error *err)
{
    struct result *result = loading->result;
    const struct intervals *intervals = &loading->intervals;
    const size_t counts = result->count_count, events = result->event_count;
    const size_t rows = intervals->counts_passed + intervals->row_count;

    if (!file->format->read(loading, err))
        return false;
    if (result->count_count == counts && intervals->counts_passed + intervals->row_count == rows)
        return true;
    const struct present_run *run = &loading->run;
    char *rank = file->margin.is_rank ? xasprintf("rank %u", loading->rank) : NULL;
    const struct run_facts facts = { .start = { loading->rank, run->first_line },
                                     .command = run->command,
                                     .caption = rank ? rank : run->caption,
                                     .size = events && result->event_count > events ? SIZE_MAX
                                                                                    : result->count_count - counts };
    const bool ok = runs_add(loading->runs, &facts, err) || lines_blame(&loading->lines, err);

    if (run->command && !result->origins->command && !runs_are_apart(loading->runs))
        result->origins->command = xstrdup(run->command);
    loading->repeat = runs_are_apart(loading->runs) ? 0 : loading->repeat + 1;
    free(rank);
    return ok;
}

/* A file that no launcher has labelled is all of rank 0. */
static bool read_rank(struct timeline_file *file, struct loading *loading, struct error *err)
{
    bool ok;

    if (!source_read(&file->source, &loading->lines, err))
        return false;
    loading->next_rank = NO_RANK;
    do {
        ok = read_run(file, loading, err);
        present_run_free(&loading->run);
        loading->run = loading->next_run;
        loading->next_run = (struct present_run){ 0 };
        loading->repeats_line = loading->run_has_ended;
        loading->run_has_ended = false;
    } while (ok && loading->repeats_line);
    present_run_free(&loading->run);
    loading->run = (struct present_run){ 0 };
    lines_close(&loading->lines);
    return ok;
}

static bool read_ranks(struct timeline_file *file, struct loading *loading, struct error *err)
{
    for (unsigned ranks = 0; loading->rank != NO_RANK; loading->rank = loading->next_rank) {
        if (++ranks > MOST_LABELLED_RANKS)
            return error_set(err, REMEDY("give each rank a file of its own"),
                             "%s has lines of more ranks than the limit of %d", file->source.lines.name,
                             MOST_LABELLED_RANKS);
        if (!read_rank(file, loading, err))
            return false;
    }
    return true;
}

static bool read_once(struct timeline_file *file, struct result *result, const struct machine *machine,
                      struct sink *sink, struct error *err)
{
    struct loading loading = { .result = result,
                               .intervals = { .result = result, .sink = sink, .sorts = file->sorts },
                               .margin = file->format->has_rows ? &file->margin : NULL,
                               .hindsight = &file->hindsight,
                               .runs = &file->runs };

    *result = (struct result){ .multiplexed = file->multiplexed };
    runs_rewind(&file->runs);
    bool ok = read_ranks(file, &loading, err);

    if (ok &&
        !((!file->format->has_rows || has_no_row_twice(result, err)) && intervals_finish(&loading.intervals, err))) {
        error_context(err, "%s", file->source.lines.name);
        ok = false;
    }
    if (ok && machine && file->format->tool)
        foreign_describe_events(result, machine);
    file->hindsight.changed |= loading.intervals.disordered && !file->sorts;
    file->sorts |= loading.intervals.disordered;
    file->multiplexed = result->multiplexed;
    file->has_intervals = loading.intervals.counts_passed > 0;
    intervals_free(&loading.intervals);
    map_free(&loading.origins);
    map_free(&loading.regions);
    map_free(&loading.events);
    return ok;
}

static bool read_with_hindsight(struct timeline_file *file, struct result *result, const struct machine *machine,
                                struct sink *sink, struct error *err)
{
    for (;;) {
        result_free(result);
        const bool ok = read_once(file, result, machine, sink, err);

        if (!file->hindsight.changed)
            return ok;
        file->hindsight.changed = false;
        *err = (struct error){ 0 };
    }
}

static bool has_counts(const struct timeline_file *file, const struct result *result, struct error *err)
{
    const char *name = file->source.lines.name;

    if (result->count_count || file->has_intervals)
        return true;
    if (file->format->tool)
        return error_set(err, file->format->remedy_if_empty, "%s is from %s, but holds no counts that msrstat reads",
                         name, file->format->tool);
    return error_set(err, WRONG_FILE_REMEDY, "%s holds no counts", name);
}

static bool read_first(struct timeline_file *file, struct result *result, const struct machine *machine,
                       struct sink *sink, struct error *err)
{
    const char *name = file->source.lines.name;
    struct runs *runs = &file->runs;

    if (!read_with_hindsight(file, result, machine, sink, err) || !has_counts(file, result, err)) {
        const char *tool = result->event_count ? NULL : other_tool_of(source_text(&file->source));

        if (tool)
            *err = (struct error){ 0 };
        return tool && refuse_other_tool(tool, name, err);
    }
    if (!runs_settle(runs, name, err))
        return false;
    if (runs->count > 1 && (runs->is_picked || runs->differ)) {
        file->multiplexed = false;
        if (!read_with_hindsight(file, result, machine, sink, err))
            return false;
    }
    runs_describe(runs, result, name);
    return result_is_in_proportion(result, name, err);
}

static bool open_and_read(struct timeline_file *file, struct result *result, const char *operand,
                          const struct machine *machine, struct sink **live, bool replays, struct error *err)
{
    char *path = runs_pick(&file->runs, operand);
    const bool ok =
        source_open(&file->source, path, RESULT_LIMITS, jsonl_result_format.recognises, err) && recognise(file, err);

    free(path);
    *result = (struct result){ 0 };
    if (!ok)
        return false;
    if (!file->source.is_pipe || !file->format->describes_first)
        *live = NULL;
    file->source.keeps_copy = !file->format->describes_first || (replays && !*live);
    return read_first(file, result, machine, *live, err);
}

/* `file` is NULL where the intervals are not wanted. */
bool timeline_file_load(struct timeline_file **file, struct result *result, const char *path,
                        const struct machine *machine, struct sink *live, struct error *err)
{
    struct timeline_file *opened = xcalloc(1, sizeof *opened);
    const bool ok = open_and_read(opened, result, path, machine, &live, file != NULL, err);

    if (ok && file && opened->has_intervals && !live) {
        source_set_aside(&opened->source);
        *file = opened;
    } else {
        timeline_file_close(opened);
    }
    return ok;
}

bool result_load(struct result *result, const char *path, const struct machine *machine, struct error *err)
{
    struct timeline_file *file = xcalloc(1, sizeof *file);
    const bool ok = open_and_read(file, result, path, machine, &(struct sink *){ NULL }, false, err) &&
                    (!runs_are_apart(&file->runs) || runs_ask_which(&file->runs, file->source.lines.name, err));

    timeline_file_close(file);
    return ok;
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
    if (!file)
        return;
    source_close(&file->source);
    runs_free(&file->runs);
    free(file);
}
