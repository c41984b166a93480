#include "cli/formats/reader.h"

#include "cli/formats/json_stream.h"
#include "cli/results/limits.h"
#include "cli/results/stored/stored.h"

enum {
    MOST_HELD_COUNTS = 100000000
};

bool loading_has_room(size_t held, struct error *err)
{
    return held < MOST_HELD_COUNTS || error_set(err, REMEDY("keep each run in a file of its own, in order of time"),
                                                "more counts at a time than the limit of %d", MOST_HELD_COUNTS);
}

bool loading_next_line(struct loading *loading, struct error *err)
{
    const struct intervals *intervals = &loading->intervals;
    const size_t held = loading->result->count_count + intervals->row_count + intervals->totals.sum.count;

    if (intervals->stopped || !lines_next(&loading->lines, err))
        return false;
    return (limits_allow_lines(loading->lines.number, held + intervals->counts_passed, err) &&
            loading_has_room(held, err)) ||
           lines_blame(&loading->lines, err);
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
