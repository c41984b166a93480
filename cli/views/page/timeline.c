#include "cli/views/page/timeline.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/views/describe.h"

#include <math.h>
#include <stdlib.h>

static struct timeline_track *track_for(struct timeline *timeline, const struct result *result,
                                        const struct report_row *row)
{
    for (size_t i = 0; i < timeline->count; i++)
        if (timeline->tracks[i].kind == row->kind && timeline->tracks[i].item == row->item &&
            timeline->tracks[i].core_type == row->core_type)
            return &timeline->tracks[i];
    if (timeline->count == MOST_TRACKS)
        return NULL;
    struct timeline_track *track = &timeline->tracks[timeline->count++];

    *track = (struct timeline_track){ .kind = row->kind,
                                      .item = row->item,
                                      .core_type = row->core_type,
                                      .name = describe_name(result, row),
                                      .unit = xstrdup(row->unit),
                                      .per_second = row->accumulates };
    return track;
}

static struct curve *curve_for(struct timeline_track *track, const struct report_row *row, uint32_t pass)
{
    for (size_t i = 0; i < track->curve_count; i++) {
        struct curve *curve = &track->curves[i];

        if (curve->origin == row->origin && curve->repeat == row->repeat && curve->pass == pass &&
            curve->region == row->region && domain_compare(curve->domain, row->domain) == 0)
            return curve;
    }
    track->more_curves = track->curve_count == MOST_CURVES;
    if (track->more_curves)
        return NULL;
    struct curve *curve = ARRAY_APPEND(track->curves, track->curve_count);

    curve->origin = row->origin;
    curve->repeat = row->repeat;
    curve->pass = pass;
    curve->region = row->region;
    curve->domain = row->domain;
    curve->intervals_per_point = 1;
    return curve;
}

static struct point joined(struct point first, struct point second)
{
    if (second.values) {
        first.least = first.values ? fmin(first.least, second.least) : second.least;
        first.most = first.values ? fmax(first.most, second.most) : second.most;
    }
    first.end = second.end;
    first.sum += second.sum;
    first.values += second.values;
    first.intervals += second.intervals;
    return first;
}

static void curve_add(struct curve *curve, struct point point)
{
    if (curve->count && curve->points[curve->count - 1].intervals < curve->intervals_per_point) {
        curve->points[curve->count - 1] = joined(curve->points[curve->count - 1], point);
        return;
    }
    if (curve->count == MOST_POINTS) {
        curve->count /= 2;
        curve->intervals_per_point *= 2;
        for (size_t i = 0; i < curve->count; i++)
            curve->points[i] = joined(curve->points[2 * i], curve->points[2 * i + 1]);
    }
    curve->points[curve->count++] = point;
}

static struct point point_of(const struct report_row *row, const struct curve *curve)
{
    const double seconds = (double)row->span_ns / (double)NS_PER_SECOND;
    struct point point = { .end = (double)row->time_ns / (double)NS_PER_SECOND, .intervals = 1 };

    point.start = curve->count ? curve->points[curve->count - 1].end : fmax(0, point.end - seconds);
    if (status_has_value(row->status) && (!row->accumulates || seconds > 0)) {
        point.least = point.most = point.sum = (double)row->value / (row->accumulates ? seconds : 1);
        point.values = 1;
    }
    return point;
}

void timeline_add(struct timeline *timeline, const struct result *result, const struct rows *rows)
{
    /* Metrics come last in the rows, but have the first claim to a track. */
    for (int counts = 0; counts <= 1; counts++)
        for (size_t i = 0; i < rows->count; i++) {
            const struct report_row *row = &rows->items[i];
            struct timeline_track *track =
                row->is_count == counts && !row->hidden ? track_for(timeline, result, row) : NULL;
            struct curve *curve = track ? curve_for(track, row, result->multiplexed ? ANY_PASS : row->pass) : NULL;

            if (curve)
                curve_add(curve, point_of(row, curve));
        }
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; timeline && i < timeline->count; i++) {
        free(timeline->tracks[i].curves);
        free(timeline->tracks[i].name);
        free(timeline->tracks[i].unit);
    }
    free(timeline);
}
