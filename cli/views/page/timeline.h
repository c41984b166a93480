/* Each metric's and event's course over time, thinned as it grows so that it never takes more than fixed room. */
#ifndef CLI_VIEWS_PAGE_TIMELINE_H
#define CLI_VIEWS_PAGE_TIMELINE_H

#include "cli/results/values/schema.h"
#include "cli/views/page/gallery.h"

enum {
    MOST_POINTS = 128,
    MOST_TRACKS = 64,
    MOST_CPU_TRACKS = 4,
    MOST_LANES = 1024, /* of a headline */
    MOST_OTHER_LANES = 64
};

/* The intervals in one stretch of time. */
struct point {
    double least, most, mean;
    float seconds;  /* that have a value; with none, the point is a gap */
    bool is_spoilt; /* one of them was disturbed or overflowed */
};

/* One place in one origin, repeat and pass; in another tool's file, also in one of its runs. */
struct lane {
    int32_t rank;
    uint32_t origin, repeat, pass, region;
    struct domain domain;
    double end_seconds;
    struct point *points; /* MOST_POINTS */
};

/* One metric or event. Counts and volumes are per second, since intervals differ in length. */
struct timeline_track {
    struct chart_subject subject;
    double point_seconds, end_seconds;
    struct lane *lanes;
    size_t lane_count;
    size_t length;    /* the points of each lane that are in use */
    size_t next_lane; /* where a search starts: each interval brings its places in the same order */
    bool has_more_lanes;
};

struct timeline_tracks {
    struct timeline_track *items;
    size_t count;
    bool has_more;
};

struct timeline {
    struct timeline_tracks by_socket, by_cpu;
    struct schema cpu_schema;
};

/* Takes one interval, and its rows by socket. */
void timeline_add(struct timeline *timeline, const struct result *result, const struct frame *frame,
                  const struct rows *rows);

struct point point_joined(struct point first, struct point second);

/* Takes NULL. */
void timeline_free(struct timeline *timeline);

/* The sections that draw it. It sorts the lanes. */
void page_add_timeline(struct page *page, struct timeline *timeline);

#endif
