/* Two items that are, or were meant to be, the same event. */
#ifndef CLI_COMPARE_PAIR_H
#define CLI_COMPARE_PAIR_H

#include "cli/compare/side.h"
#include "cli/results/codes.h"

struct pair {
    const struct side *sides;  /* both */
    struct item *items[SIDES]; /* one may be NULL */
    bool other_event;
    unsigned right; /* with other_event: the side whose event is taken to be the one that was meant */
    char *causes;
    struct notes *notes;
};

/* Adds a cause to the pair, and the note that explains it. */
#define pair_blame(pair, level, code, ...)                                                                             \
    (codes_add(&(pair)->causes, (code)), notes_add((pair)->notes, (level), (code), __VA_ARGS__))

/* Looks among B's unpaired items for one that a known mistake made of A's item, or the reverse, and pairs the two. */
bool pair_by_mistake(struct pair *pair);

/* Names the differences between the two set-ups. For an unpaired raw code that is no event, it suggests one. */
void pair_find_causes(struct pair *pair, long double tolerance);

/* Appends its rows, over the places and boxes that both items have. */
void pair_add_rows(struct pair *pair, enum report_scope scope, struct comparison *comparison);

#endif
