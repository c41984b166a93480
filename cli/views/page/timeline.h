/* Each metric's and event's course over time, thinned as it grows so that it never takes more than fixed room. */
#ifndef CLI_VIEWS_PAGE_TIMELINE_H
#define CLI_VIEWS_PAGE_TIMELINE_H

#include "cli/results/values/rows.h"

enum {
    MOST_POINTS = 512,
    MOST_TRACKS = 64,
    MOST_CURVES = 6
};

/* Neighbouring intervals. A point with no values is a gap. */
struct point {
    double start, end; /* seconds */
    double least, most, sum;
    uint64_t values, intervals;
};

/* One origin, repeat and pass; in another tool's file, also one of its runs and places. */
struct curve {
    uint32_t origin, repeat, pass, region;
    struct domain domain;
    uint64_t intervals_per_point;
    struct point points[MOST_POINTS];
    size_t count;
};

/* One metric or event. Counts and volumes are per second, since intervals differ in length. */
struct timeline_track {
    enum row_kind kind;
    size_t item;
    enum core_type core_type;
    char *name, *unit;
    bool per_second;
    struct curve *curves;
    size_t curve_count;
    bool more_curves;
};

struct timeline {
    struct timeline_track tracks[MOST_TRACKS];
    size_t count;
};

/* Takes the rows of one interval, summed to the total. */
void timeline_add(struct timeline *timeline, const struct result *result, const struct rows *rows);

/* Takes NULL. */
void timeline_free(struct timeline *timeline);

#endif
