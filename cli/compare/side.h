/* One result, as the things that it counted. */
#ifndef CLI_COMPARE_SIDE_H
#define CLI_COMPARE_SIDE_H

#include "cli/compare/comparison.h"

enum modes {
    MODE_USER = 1,
    MODE_KERNEL = 2,
};

/* A value at the finest place that the file has. */
struct piece {
    uint32_t cpu, socket; /* or UNKNOWN_ID */
    int32_t box;          /* or ALL_BOXES */
    enum count_status status;
    long double value, coverage;
};

/* One event in one region; or several that are the same but for their box. */
struct item {
    const char *name, *unit, *region;
    size_t event_count;
    struct event event; /* with no texts; its pmu is NULL if it is not known what it programs */
    char *key;          /* what it programs, whatever its modes; or else its name */
    char *perf;
    unsigned modes; /* 0 if the unit has none */
    uint64_t span_ns;
    struct piece *pieces;
    size_t piece_count;
    char *codes; /* of its rows */
    bool gauge;  /* its pieces are averaged, and it has no span, since a level has no rate */
    bool paired;
};

struct side {
    const struct compared *source;
    const char *letter;   /* "A" */
    const char **regions; /* for each of the result's, the name by which it pairs */
    struct item *items;
    size_t count;
    json_t *by_key; /* from a region and a key to the indices of the items */
};

void side_open(struct side *side, const struct compared *source, const struct result *other, const char *letter);
void side_close(struct side *side);

/* The indices of the items with that key in that region; NULL if there is none. */
const json_t *side_find(const struct side *side, const char *region, const char *key);

/* An item's key for any spelling; NULL if it names no event. The caller frees it. */
char *key_of_spelling(const struct speller *speller, const char *spelling);

#endif
