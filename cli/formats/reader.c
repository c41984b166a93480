#include "cli/formats/reader.h"

#include "cli/formats/json_stream.h"
#include "cli/results/limits.h"
#include "cli/results/stored/stored.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_HELD_COUNTS = 100000000
};

bool loading_has_room(size_t held, struct error *err)
{
    return held < MOST_HELD_COUNTS || error_set(err, REMEDY("keep each run in a file of its own, in order of time"),
                                                "more counts at a time than the limit of %d", MOST_HELD_COUNTS);
}

static bool read_any_line(struct loading *loading, struct error *err)
{
    const struct intervals *intervals = &loading->intervals;
    const size_t held = loading->result->count_count + intervals->row_count + intervals->totals.sum.count;

    if (!lines_next(&loading->lines, err))
        return false;
    if (loading->runs->are_listed) /* the first reading was within the limits */
        return true;
    return (limits_allow_lines(loading->lines.number, held + intervals->counts_passed, err) &&
            loading_has_room(held, err)) ||
           lines_blame(&loading->lines, err);
}

static bool is_wanted(struct loading *loading)
{
    const uint32_t rank = loading->margin ? margin_strip(loading->margin, loading->lines.text) : NO_RANK;

    if (rank > loading->rank && rank < loading->next_rank)
        loading->next_rank = rank;
    return (rank == NO_RANK ? 0 : rank) == loading->rank &&
           runs_want_line(loading->runs, (struct line_position){ loading->rank, loading->lines.number });
}

bool loading_next_line(struct loading *loading, struct error *err)
{
    if (loading->intervals.stopped || loading->hindsight->changed || loading->run_has_ended)
        return false;
    if (loading->repeats_line) {
        loading->repeats_line = false;
        return true;
    }
    while (read_any_line(loading, err))
        if (is_wanted(loading))
            return true;
    return false;
}

bool loading_end_run(struct loading *loading)
{
    if (!loading->next_run.first_line)
        loading->next_run.first_line = loading->lines.number;
    return loading->run_has_ended = true;
}

void loading_offer_caption(struct loading *loading, const char *line, bool after_counts, bool is_better)
{
    char **caption = after_counts ? &loading->next_run.caption : &loading->run.caption;
    bool has_text = false;

    for (const char *at = line; *at && !has_text; at++)
        has_text = isalnum((unsigned char)*at);
    if (has_text && (!*caption || is_better)) {
        free(*caption);
        *caption = xstrdup(line);
    }
}

struct count loading_new_count(struct loading *loading, const char *region)
{
    const struct runs *runs = loading->runs;
    struct result *result = loading->result;
    const char *run = runs_are_apart(runs) && runs->taken < runs->count ? runs->items[runs->taken].label : NULL;
    struct count count = { .repeat = loading->repeat, .place = place_known_as(SCOPE_CPU, UNKNOWN_ID) };

    if (!run && !region)
        return count;
    char *name = xasprintf("%s%s%s", run ? run : "", run && region ? ", region " : "", region ? region : "");

    count.region = 1 + (uint32_t)*map_enter_text(&loading->regions, name, result->region_count);
    if (count.region > result->region_count)
        ARRAY_APPEND(result->regions, result->region_count)->name = name;
    else
        free(name);
    return count;
}

/* A row that repeats the one before is refused without waiting for the end, which a pipe may not have. */
bool loading_add_count(struct loading *loading, const struct count *count, uint64_t time_ns, struct error *err)
{
    struct result *result = loading->result;

    if (time_ns != WHOLE_RUN)
        return intervals_add_row(&loading->intervals, count, time_ns, err);
    if (result->count_count && !counts_differ(result, &result->counts[result->count_count - 1], count, err))
        return false;
    *ARRAY_APPEND(result->counts, result->count_count) = *count;
    return true;
}

void loading_note_cut_off(struct loading *loading, const char *part)
{
    notes_add(&loading->result->notes, NOTE_WARNING, "cut-off", "%s is cut off; it was read up to its last whole %s",
              loading->lines.name, part);
}

bool loading_add_interval(struct loading *loading, const struct frame *frame)
{
    if (frame->count)
        intervals_add_frame(&loading->intervals, frame);
    return !loading->intervals.stopped;
}

bool loading_describe(struct loading *loading, const json_t *end, const json_t *start, struct error *err)
{
    struct result *result = loading->result;

    if (!end && (!start || !loading->intervals.counts_passed))
        return error_set(err, WHOLE_REMEDY, "the file is cut off, and holds no whole interval");
    result->count_count = end ? result->count_count : 0;
    result_forget_description(result);
    if (!description_from_json(result, end ? end : start, err))
        return false;
    if (!end)
        loading_note_cut_off(loading, "interval");
    return true;
}
