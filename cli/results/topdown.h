/* The top-down tree and its bottleneck (docs/topdown.md), as a function of a result's rows alone. */
#ifndef CLI_RESULTS_TOPDOWN_H
#define CLI_RESULTS_TOPDOWN_H

#include "cli/results/values/rows.h"

#define NOTE_BOTTLENECK "bottleneck"

struct topdown_node {
    const struct report_row *row; /* its name, value in percent, status and codes */
    const struct topdown_node *parent;
    unsigned level; /* from 1 */
    bool is_over;   /* its threshold, as its ancestors are */
};

/* The tree of one place, core type, region and host. The row of its first node says which. */
struct topdown_tree {
    struct topdown_node *nodes; /* each is followed by its descendants */
    size_t count;
    const struct topdown_node *bottleneck; /* or NULL */
};

struct topdown_trees {
    struct topdown_tree *items;
    size_t count;
};

/* None unless the result was measured or reported with --topdown. They point into the rows. */
struct topdown_trees topdown_trees_of(const struct result *result, const struct rows *rows);
void topdown_trees_free(struct topdown_trees *trees);

/* Whole sentences: which node is the bottleneck, what that means and what to try; or why there is none. The caller
 * frees them. */
char *topdown_verdict(const struct topdown_tree *tree);

/* Gives the row of each bottleneck the code NOTE_BOTTLENECK, and marks the shares that cannot be. */
void topdown_mark(const struct result *result, struct rows *rows);

/* The most by which a node of level 1 differs between passes, in points, and its name; NAN if fewer than two have it.
 */
double topdown_drift(const struct result *result, const char **name);

#endif
