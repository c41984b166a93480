/* What the two halves of the binder share: names.c puts formulas into the graph, and binder.c takes metrics out. */
#ifndef ARCH_METRICS_BINDER_BINDING_H
#define ARCH_METRICS_BINDER_BINDING_H

#include "arch/metrics/binder.h"
#include "arch/metrics/graph.h"

#define NO_NODE SIZE_MAX

enum {
    MOST_EVENT_NAMES = 4096 /* different ones, in one group */
};

/* What the source said of an event's name, or the machine of a constant's. Each is asked once. */
struct lookup {
    struct candidates found;
    struct postfix_step constant;
    struct error *failure;               /* or NULL */
    const struct syntax_tree *expansion; /* of found.formula */
};

/* An operand in the graph. */
struct leaf {
    size_t event;
    const struct candidate *candidate; /* NULL if the event is an earlier metric's operand */
    const char *pmu;                   /* if it is of one core type */
};

/* Why a term has no value. It matters only if a metric still depends on the term after folding. */
struct fault {
    char *cause, *remedy; /* NULL for a metric that is left out on this CPU */
    const struct syntax_tree *tree;
    const struct term *term;
};

/* The graph as one core type sees it. */
struct view {
    enum core_type type;
    struct graph graph;
    size_t *tree_nodes;   /* by tree of the group: its node, once it has one */
    size_t *metric_nodes; /* likewise by earlier metric */
    bool *entered;        /* by tree: it is being put in, so to meet it again is a cycle */
};

struct binder {
    const struct group *group;
    const struct event_source *source;
    struct metric_list *metrics;
    size_t earlier; /* how many of them the formulas may name */
    struct notes *notes;
    bool *formula_rescales, *earlier_rescales; /* for each of either kind, what rescales_event says */
    struct view views[CORE_TYPES];
    struct forest expansions;
    struct map lookup_numbers;
    struct lookup **lookups;
    size_t lookup_count;
    struct leaf *leaves;
    size_t leaf_count;
    struct fault *faults; /* a node's fault is an index + 1 */
    size_t fault_count;
    unsigned depth;
    size_t steps; /* of all metrics so far */
};

/* The node of one of the group's trees. */
size_t binder_node_of(struct binder *binder, struct view *view, const struct syntax_tree *tree);

#endif
