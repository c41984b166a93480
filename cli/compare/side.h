/* One result, as the things that it counted. */
#ifndef CLI_COMPARE_SIDE_H
#define CLI_COMPARE_SIDE_H

#include "base/map.h"
#include "cli/compare/repeats.h"

enum {
    MOST_NOTES = 512 /* adding a note searches the others, so their number is bounded */
};

enum modes {
    MODE_USER = 1,
    MODE_KERNEL = 2,
};

/* One event in one region. Events that differ only in their box make one item. */
struct item {
    const char *name, *unit, *region;
    size_t event_count;
    struct event event; /* with no texts; its pmu is NULL if it is not known what it programs */
    char *key;          /* what it programs, whatever its modes; or else its name */
    char *perf;
    unsigned modes;   /* 0 if the unit has none */
    uint64_t span_ns; /* the longest of its places, as a mean over the repeats */
    struct placed_values values;
    char *codes; /* of its rows */
    bool gauge;  /* its places are averaged, and it has no span, since a level has no rate */
    bool paired;
    char *causes;      /* that its pairing found */
    size_t next_alike; /* the index of the next item with its region and key; 0 if there is none */
};

struct side {
    const struct compared *source;
    const char *letter;   /* "A" */
    const char **regions; /* for each of the result's, the name by which it pairs */
    struct item *items;
    size_t count;
    struct map first_alike, last_alike; /* from a region and a key to an item's index */
    struct map by_event;                /* from the numbers of a result's event and region to an item's index */
    struct map numa_nodes;              /* from an event and its finest domain */
    bool infers_numa;                   /* for some boxes */
};

void side_open(struct side *side, const struct compared *source, const struct result *other, const char *letter);
void side_close(struct side *side);

/* The first item with that key in that region, and the one after `item`; NULL if there is none. */
struct item *side_find(const struct side *side, const char *region, const char *key);
struct item *side_next_alike(const struct side *side, const struct item *item);

/* `event` and `region` are numbered as in the result's counts. The item may be NULL. */
const struct item *side_item_of(const struct side *side, size_t event, uint32_t region);
const char *side_region_name(const struct side *side, uint32_t region);

/* Repeats the warnings on some of its rows, or with NULL those on the result and its events, naming the side. */
void side_pass_on_findings(const struct side *side, const struct rows *rows, struct notes *notes);

/* An item's key for any spelling; NULL if it names no event. The caller frees it. */
char *key_of_spelling(const struct speller *speller, const char *spelling);

/* Whether a spelling names such an item. One that chooses no mode names every mode. `speller` may be NULL. */
bool spelling_has_key(const struct speller *speller, const char *spelling, const char *key, unsigned modes);

#endif
