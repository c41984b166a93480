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

/* Pairs its item of side A with an unpaired one of B that is another event, where a known mistake explains that. */
bool pair_by_mistake(struct pair *pair);

/* Names the differences between the two set-ups; for a lone item, what a senseless raw code may have meant. */
void pair_find_causes(struct pair *pair, long double tolerance);

/* Appends its rows, over the places and boxes that both items have. */
void pair_add_rows(struct pair *pair, enum report_scope scope, struct comparison *comparison);

#endif
