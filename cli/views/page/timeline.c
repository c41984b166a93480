#include "cli/views/page/timeline.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static struct timeline_track *track_for(struct timeline_tracks *tracks, size_t most, const struct result *result,
                                        const struct report_row *row)
{
    for (size_t i = 0; i < tracks->count; i++) {
        const struct chart_subject *subject = &tracks->items[i].subject;

        if (subject->kind == row->kind && subject->item == row->item && subject->core_type == row->core_type)
            return &tracks->items[i];
    }
    tracks->has_more |= tracks->count >= most;
    if (tracks->count >= most)
        return NULL;
    struct timeline_track *track = ARRAY_APPEND(tracks->items, tracks->count);

    track->subject = chart_subject_of(result, row);
    return track;
}

/* The core types of a hybrid CPU share one, since their CPUs are drawn apart. */
static struct timeline_track *cpu_track_for(struct timeline_tracks *tracks, const struct result *result,
                                            const struct report_row *row)
{
    for (size_t i = 0; i < tracks->count; i++)
        if (text_equal(tracks->items[i].subject.name, row->name))
            return &tracks->items[i];
    struct timeline_track *track = track_for(tracks, MOST_CPU_TRACKS, result, row);

    if (track)
        chart_subject_rename(&track->subject, row->name);
    return track;
}

static struct lane *lane_for(struct timeline_track *track, size_t most, const struct result *result,
                             const struct report_row *row)
{
    const uint32_t pass = result->multiplexed ? ANY_PASS : row->pass;

    for (size_t tried = 0; tried < track->lane_count; tried++) {
        struct lane *lane = &track->lanes[track->next_lane++ % track->lane_count];

        if (lane->origin == row->origin && lane->repeat == row->repeat && lane->pass == pass &&
            lane->region == row->region && domain_compare(lane->domain, row->domain) == 0)
            return lane;
    }
    track->has_more_lanes |= track->lane_count >= most;
    if (track->lane_count >= most)
        return NULL;
    struct lane *lane = ARRAY_APPEND(track->lanes, track->lane_count);

    *lane = (struct lane){ .rank = result->origins[row->origin].rank,
                           .origin = row->origin,
                           .repeat = row->repeat,
                           .pass = pass,
                           .region = row->region,
                           .domain = row->domain,
                           .points = xcalloc(MOST_POINTS, sizeof *lane->points) };
    return lane;
}

struct point point_joined(struct point first, struct point second)
{
    struct point both = first.seconds > 0 ? first : second;

    if (first.seconds > 0 && second.seconds > 0) {
        both.seconds = first.seconds + second.seconds;
        both.least = fmin(first.least, second.least);
        both.most = fmax(first.most, second.most);
        both.mean += (second.mean - first.mean) * (second.seconds / both.seconds);
    }
    both.is_spoilt = first.is_spoilt || second.is_spoilt;
    return both;
}

static void halve(struct timeline_track *track)
{
    track->point_seconds *= 2;
    track->length = (track->length + 1) / 2;
    ARRAY_FOR_EACH (const struct lane, lane, track->lanes, track->lane_count)
        for (size_t i = 0; i < MOST_POINTS; i++)
            lane->points[i] =
                i < MOST_POINTS / 2 ? point_joined(lane->points[2 * i], lane->points[2 * i + 1]) : (struct point){ 0 };
}

static struct point point_of(const struct report_row *row, double seconds)
{
    const double value = (double)row->value / (row->accumulates ? (double)row->span_ns / (double)NS_PER_SECOND : 1);

    if (!status_has_value(row->status) || !isfinite(value))
        return (struct point){ .is_spoilt = row->status >= COUNT_DISTURBED };
    return (struct point){ value, value, value, (float)seconds, false };
}

/* An interval goes to the point that has its middle, and to any other whose middle it has. So one that ends a little
 * late does not smear into the next. */
static void lane_add(struct timeline_track *track, struct lane *lane, const struct report_row *row)
{
    const double end = (double)MAX(row->time_ns, 1) / (double)NS_PER_SECOND;
    const double seconds = lane->end_seconds > 0 || !row->span_ns
                               ? end - lane->end_seconds
                               : fmin((double)row->span_ns / (double)NS_PER_SECOND, end);

    lane->end_seconds = end;
    if (seconds <= 0)
        return;
    track->point_seconds = track->point_seconds > 0 ? track->point_seconds : seconds;
    track->end_seconds = fmax(track->end_seconds, end);
    while (end > track->point_seconds * MOST_POINTS)
        halve(track);
    const double width = track->point_seconds, middle = fmin(floor((end - seconds / 2) / width), MOST_POINTS - 1);
    const size_t first = (size_t)fmin(middle, round((end - seconds) / width));
    const size_t last = (size_t)fmax(middle, round(end / width) - 1);

    for (size_t i = first; i <= last; i++)
        lane->points[i] = point_joined(lane->points[i], point_of(row, seconds / (double)(last - first + 1)));
    track->length = MAX(track->length, last + 1);
}

static void add_row(struct timeline_track *track, size_t most_lanes, const struct result *result,
                    const struct report_row *row)
{
    struct lane *lane = track ? lane_for(track, most_lanes, result, row) : NULL;

    if (!lane)
        return;
    page_gather_codes(&track->subject.codes, row);
    lane_add(track, lane, row);
}

/* Only the counts that a headline needs: on a large machine, the others would cost far more. */
static struct frame counts_of_headlines(const struct result *result, const struct headlines *headlines,
                                        const struct frame *frame)
{
    struct frame part = { xcalloc(frame->count, sizeof *part.counts), 0, frame->interval, frame->time_ns };
    bool *is_needed = xcalloc(result->event_count, sizeof *is_needed);

    ARRAY_FOR_EACH (const struct headline, headline, headlines->items, headlines->count)
        if (headline->kind == ROW_EVENT)
            is_needed[headline->item] = true;
        else
            for (size_t i = 0; i < result->metrics.items[headline->item].operands.count; i++)
                is_needed[result->metrics.items[headline->item].operands.items[i]] = true;
    for (size_t i = 0; i < frame->count; i++)
        if (is_needed[frame->counts[i].event])
            part.counts[part.count++] = frame->counts[i];
    free(is_needed);
    return part;
}

static void add_cpus(struct timeline *timeline, const struct result *result, const struct headlines *headlines,
                     const struct frame *frame)
{
    const struct frame part = counts_of_headlines(result, headlines, frame);

    timeline->cpu_schema.scope = REPORT_EACH;
    const struct rows *rows = part.count ? schema_evaluate(&timeline->cpu_schema, result, &part) : NULL;

    for (size_t i = 0; rows && i < rows->count; i++) {
        const struct report_row *row = &rows->items[i];

        if (row->domain.level <= SCOPE_CORE && headlines_have(headlines, row->kind, row->item))
            add_row(cpu_track_for(&timeline->by_cpu, result, row), MOST_LANES, result, row);
    }
    free(part.counts);
}

void timeline_add(struct timeline *timeline, const struct result *result, const struct frame *frame,
                  const struct rows *rows)
{
    const struct headlines headlines = headlines_of(result);

    /* Metrics come last in the rows, but have the first claim to a track. */
    for (int counts = 0; counts <= 1; counts++)
        for (size_t i = 0; i < rows->count; i++) {
            const struct report_row *row = &rows->items[i];
            const bool leads = headlines_have(&headlines, row->kind, row->item);

            if (row->is_count == counts && !row->hidden)
                add_row(track_for(&timeline->by_socket, leads ? SIZE_MAX : MOST_TRACKS, result, row),
                        leads ? MOST_LANES : MOST_OTHER_LANES, result, row);
        }
    if (frame->counts->repeat == 0)
        add_cpus(timeline, result, &headlines, frame);
}

static void tracks_free(struct timeline_tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; i++) {
        for (size_t j = 0; j < tracks->items[i].lane_count; j++)
            free(tracks->items[i].lanes[j].points);
        free(tracks->items[i].lanes);
        chart_subject_free(&tracks->items[i].subject);
    }
    free(tracks->items);
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    tracks_free(&timeline->by_socket);
    tracks_free(&timeline->by_cpu);
    schema_free(&timeline->cpu_schema);
    free(timeline);
}
