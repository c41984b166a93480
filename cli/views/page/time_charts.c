/* Draws a timeline: a few lanes as curves, and many as a heat map. */
#include "cli/views/page/chart.h"
#include "cli/views/page/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HEAT_LEFT 150.0
#define HEAT_RIGHT (WIDE_WIDTH - 20)
#define TALLEST_LANE 18.0
#define USUAL_HEAT_HEIGHT 256.0
#define LABEL_PITCH 16.0

enum {
    MOST_CURVES = 8,
    MOST_HEAT_CELLS = 32768, /* beyond that, neighbours in time are joined */
    HEAT_LEVELS = 8,
    HEAT_SPOILT = HEAT_LEVELS,
    HEAT_NONE
};

/* Names only what tells it from the track's other lanes. */
static char *describe_lane(const struct result *result, const struct timeline_track *track, const struct lane *lane)
{
    const struct origin *origin = &result->origins[lane->origin];
    bool origins = false, places = false, repeats = false, passes = false;
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    ARRAY_FOR_EACH (const struct lane, other, track->lanes, track->lane_count) {
        origins |= other->origin != lane->origin;
        places |= other->origin == lane->origin && domain_compare(other->domain, lane->domain) != 0;
        repeats |= other->repeat != lane->repeat;
        passes |= other->pass != lane->pass;
    }
    if (origins && origin->rank >= 0)
        fprintf(out, " rank %d", origin->rank);
    else if (origins)
        fprintf(out, " %s (%u)", origin->host, lane->origin + 1);
    if (places || lane->domain.level <= SCOPE_CORE)
        fprintf(out, " %s", domain_name(lane->domain).text);
    if (lane->region)
        fprintf(out, " %s", result->regions[lane->region - 1].name);
    if (repeats)
        fprintf(out, " run %u", lane->repeat + 1);
    if (passes && lane->pass != ANY_PASS)
        fprintf(out, " pass %u", lane->pass + 1);
    fclose(out);
    return text;
}

static struct axis time_axis(const struct timeline_track *track)
{
    struct axis time = axis_for(0, track->end_seconds);

    time.high = track->end_seconds > 0 ? track->end_seconds : time.high;
    return time;
}

static void print_times(FILE *out, struct axis time, double left, double right, double y)
{
    for (int tick = 0; tick * time.step <= time.high * (1 + 1e-9); tick++)
        chart_print_label(out, "middle", axis_position(time, tick * time.step, left, right), y,
                          label_of("%g s", tick * time.step).text);
}

static double start_of(const struct timeline_track *track, size_t point)
{
    return point == track->length ? RIGHT
                                  : axis_position(time_axis(track), (double)point * track->point_seconds, LEFT, RIGHT);
}

/* Steps, since a value is of a whole interval; a gap where there is none. */
static void print_curve(FILE *out, const struct timeline_track *track, size_t lane, struct axis values)
{
    const struct point *points = track->lanes[lane].points;

    for (size_t i = 0; i < track->length; i++)
        if (points[i].is_spoilt)
            fprintf(out, "<rect class=\"invalid\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\"/>",
                    start_of(track, i), TOP, start_of(track, i + 1) - start_of(track, i), BOTTOM - TOP);
    fprintf(out, "<path class=\"range c%zu\" d=\"", lane);
    for (size_t i = 0; i < track->length; i++)
        if (points[i].least < points[i].most)
            fprintf(out, "M%.1f %.1fH%.1fV%.1fH%.1fZ", start_of(track, i), axis_height(values, points[i].least),
                    start_of(track, i + 1), axis_height(values, points[i].most), start_of(track, i));
    fprintf(out, "\"/>\n<path class=\"curve c%zu\" d=\"", lane);
    for (size_t i = 0; i < track->length; i++)
        if (points[i].seconds > 0)
            fprintf(out, "%c%.1f %.1fH%.1f", i && points[i - 1].seconds > 0 ? 'L' : 'M', start_of(track, i),
                    axis_height(values, points[i].mean), start_of(track, i + 1));
    fputs("\"/>\n", out);
}

/* Of all the track's points. */
static struct point overall(const struct timeline_track *track)
{
    struct point all = { 0 };

    for (size_t i = 0; i < track->lane_count; i++)
        for (size_t j = 0; j < track->length; j++)
            all = point_joined(all, track->lanes[i].points[j]);
    return all;
}

static void draw_curves(FILE *out, const struct result *result, const void *data)
{
    const struct timeline_track *track = data;
    const struct point all = overall(track);
    const struct axis values = axis_for(all.least, all.most);

    chart_begin(out, WIDTH, HEIGHT);
    chart_print_grid(out, values);
    print_times(out, time_axis(track), LEFT, RIGHT, HEIGHT - 6);
    for (size_t i = 0; i < track->lane_count; i++)
        print_curve(out, track, i, values);
    fputs("</svg>\n<p class=\"legend\">", out);
    for (size_t i = 0; track->lane_count > 1 && i < track->lane_count; i++) {
        fprintf(out, "<small><span class=\"key c%zu\"></span>", i);
        html_print_owned(out, "", describe_lane(result, track, &track->lanes[i]), "</small>");
    }
    fputs(all.is_spoilt ? "<small><span class=\"swatch spoilt\"></span> disturbed or overflowed</small></p>\n"
                        : "</p>\n",
          out);
}

/* ---- Heat maps */

struct heat_map {
    const struct timeline_track *track;
    size_t points_per_cell, columns;
    struct axis values;
    unsigned char *levels; /* lane by lane */
};

static struct point cell_of(const struct heat_map *map, size_t lane, size_t column)
{
    struct point cell = { 0 };

    for (size_t i = 0; i < map->points_per_cell; i++)
        cell = point_joined(cell, map->track->lanes[lane].points[column * map->points_per_cell + i]);
    return cell;
}

/* Round steps that need not start at 0, since clocks differ by little. */
static struct axis scale_for(double least, double most)
{
    const double range = fmax(most - least, fabs(most) / 100);
    double step = axis_for(0, range * AXIS_STEPS / HEAT_LEVELS).step;

    if ((floor(least / step) + HEAT_LEVELS) * step < most)
        step = axis_for(0, range * AXIS_STEPS / (HEAT_LEVELS - 1)).step;
    return (struct axis){ floor(least / step) * step, (floor(least / step) + HEAT_LEVELS) * step, step };
}

static struct heat_map heat_map_of(const struct timeline_track *track)
{
    struct heat_map map = { .track = track, .points_per_cell = 1 };
    struct point all = { 0 };

    while (track->length * track->lane_count > MOST_HEAT_CELLS * map.points_per_cell)
        map.points_per_cell *= 2;
    map.columns = (track->length + map.points_per_cell - 1) / map.points_per_cell;
    map.levels = xcalloc(track->lane_count, map.columns);
    for (size_t i = 0; i < track->lane_count * map.columns; i++) {
        struct point cell = cell_of(&map, i / map.columns, i % map.columns);

        cell.least = cell.most = cell.mean;
        all = point_joined(all, cell);
    }
    map.values = scale_for(all.least, all.most);
    for (size_t i = 0; i < track->lane_count * map.columns; i++) {
        const struct point cell = cell_of(&map, i / map.columns, i % map.columns);
        const double level = fmin(axis_position(map.values, cell.mean, 0, HEAT_LEVELS), HEAT_LEVELS - 1);

        map.levels[i] = cell.is_spoilt ? HEAT_SPOILT : cell.seconds > 0 ? (unsigned char)level : HEAT_NONE;
    }
    return map;
}

static struct label level_class(unsigned level)
{
    return level < HEAT_LEVELS ? label_of("h%u", level) : label_of(level == HEAT_SPOILT ? "spoilt" : "none");
}

/* One path for all its cells, with neighbours in a lane as one stroke. */
static void print_level(FILE *out, const struct heat_map *map, unsigned level)
{
    fprintf(out, "<path class=\"cells %s\" d=\"", level_class(level).text);
    for (size_t lane = 0; lane < map->track->lane_count; lane++) {
        const unsigned char *levels = &map->levels[lane * map->columns];

        for (size_t start = 0, end = 0; start < map->columns; start = end) {
            while (end < map->columns && levels[end] == levels[start])
                end++;
            if (levels[start] == level)
                fprintf(out, "M%zu %zuh%zu", start, lane, end - start);
        }
    }
    fputs("\"/>\n", out);
}

static void print_scale(FILE *out, const struct heat_map *map)
{
    const double step = map->values.step;

    fputs("<p class=\"legend\">", out);
    for (unsigned level = 0; level <= HEAT_NONE; level++) {
        if (!memchr(map->levels, (int)level, map->track->lane_count * map->columns))
            continue;
        fprintf(out, "<small><span class=\"swatch %s\"></span> ", level_class(level).text);
        if (level < HEAT_LEVELS)
            fprintf(out, "%s&ndash;%s</small>", chart_tick(map->values.low + step * level).text,
                    chart_tick(map->values.low + step * (level + 1)).text);
        else
            fputs(level == HEAT_SPOILT ? "disturbed or overflowed</small>" : "no value</small>", out);
    }
    if (map->track->has_more_lanes)
        fprintf(out, "<small>Only the first %zu rows are drawn.</small>", map->track->lane_count);
    fputs("</p>\n", out);
}

static void draw_heat_map(FILE *out, const struct result *result, const void *data)
{
    const struct timeline_track *track = data;
    const struct heat_map map = heat_map_of(track);
    const double lanes = (double)track->lane_count;
    const double pitch = fmin(fmax(floor(USUAL_HEAT_HEIGHT / lanes), 1), TALLEST_LANE);
    const double columns =
        fmin(track->end_seconds / (track->point_seconds * (double)map.points_per_cell), (double)map.columns);
    const size_t label_every = (size_t)exp2(ceil(log2(fmax(LABEL_PITCH / pitch, lanes / 24))));

    chart_begin(out, WIDE_WIDTH, TOP + pitch * lanes + 24);
    fprintf(out,
            "<svg x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 -.5 %g %.0f\" "
            "preserveAspectRatio=\"none\">\n",
            HEAT_LEFT, TOP, HEAT_RIGHT - HEAT_LEFT, pitch * lanes, columns, lanes);
    for (unsigned level = 0; level <= HEAT_NONE; level++)
        print_level(out, &map, level);
    fputs("</svg>\n", out);
    for (size_t i = 0; i < track->lane_count; i += label_every) {
        char *label = describe_lane(result, track, &track->lanes[i]);

        chart_print_label(out, "end", HEAT_LEFT - 6, TOP + pitch * ((double)i + 0.5) + 4, label);
        free(label);
    }
    print_times(out, time_axis(track), HEAT_LEFT, HEAT_RIGHT, TOP + pitch * lanes + 18);
    fputs("</svg>\n", out);
    print_scale(out, &map);
    free(map.levels);
}

/* ---- The sections */

static struct picture picture_of(const struct timeline_track *track, bool is_heat_map)
{
    struct picture picture = { .subject = &track->subject,
                               .per_second = track->subject.accumulates,
                               .is_wide = is_heat_map,
                               .needs_variety = is_heat_map,
                               .values = xcalloc(track->lane_count * track->length, sizeof *picture.values),
                               .draw = is_heat_map ? draw_heat_map : draw_curves,
                               .data = track };

    ARRAY_FOR_EACH (const struct lane, lane, track->lanes, track->lane_count)
        for (size_t i = 0; i < track->length; i++)
            picture.values[picture.count++] = lane->points[i].seconds > 0 ? lane->points[i].mean : NAN;
    return picture;
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;
    const int orders[] = { ORDER(a->rank, b->rank), ORDER(a->origin, b->origin), ORDER(a->repeat, b->repeat),
                           ORDER(a->region, b->region), ORDER(a->pass, b->pass) };

    for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
        if (orders[i])
            return orders[i];
    return domain_compare(a->domain, b->domain);
}

/* Where each socket or rank has only one CPU, its own lane has shown the same. */
static bool tells_cpus_apart(const struct timeline *timeline, const struct timeline_track *by_cpu)
{
    size_t lanes = 0;

    for (size_t i = 0; i < timeline->by_socket.count; i++) {
        const struct timeline_track *track = &timeline->by_socket.items[i];

        if (track->subject.kind == by_cpu->subject.kind && track->subject.item == by_cpu->subject.item)
            for (size_t j = 0; j < track->lane_count; j++)
                lanes += track->lanes[j].repeat == 0;
    }
    return by_cpu->lane_count > lanes;
}

static void add_section(struct page *page, const struct timeline *timeline, const struct timeline_tracks *tracks,
                        const char *heading)
{
    const bool is_by_cpu = tracks == &timeline->by_cpu;
    struct picture *pictures = NULL;
    size_t count = 0;

    for (size_t i = 0; i < tracks->count; i++) {
        const struct timeline_track *track = &tracks->items[i];

        qsort(track->lanes, track->lane_count, sizeof *track->lanes, compare_lanes);
        if (!is_by_cpu || tells_cpus_apart(timeline, track))
            *ARRAY_APPEND(pictures, count) = picture_of(track, is_by_cpu || track->lane_count > MOST_CURVES);
    }
    gallery_add(page, heading, pictures, count);
    if (count && tracks->has_more)
        fprintf(page->sections.out,
                "<p class=\"legend\">Only the first %zu metrics and events are followed here.</p>\n", tracks->count);
}

void page_add_timeline(struct page *page, struct timeline *timeline)
{
    add_section(page, timeline, &timeline->by_socket, "Over time");
    add_section(page, timeline, &timeline->by_cpu, "CPUs over time");
}
