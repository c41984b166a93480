/* The few values that a page opens with, and draws first. */
#ifndef CLI_VIEWS_PAGE_HEADLINES_H
#define CLI_VIEWS_PAGE_HEADLINES_H

#include "cli/results/values/rows.h"

enum {
    MOST_HEADLINES = 24
};

struct headlines {
    struct headline {
        enum row_kind kind;
        size_t item;
        const char *name, *unit; /* the result's */
    } items[MOST_HEADLINES];
    size_t count;
};

/* Those that the groups name. A result that names none gets its first rate or ratio in each unit, or failing that its
 * first events. */
struct headlines headlines_of(const struct result *result);

bool headlines_have(const struct headlines *headlines, enum row_kind kind, size_t item);

#endif
