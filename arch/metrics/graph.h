/* Formulas as one graph of values, in which a part that several name is there once. What is known before anything is
 * counted is folded, so a branch that is not taken drops out, with its events and its faults. */
#ifndef ARCH_METRICS_GRAPH_H
#define ARCH_METRICS_GRAPH_H

#include "arch/metrics/expression.h"

struct graph_node {
    struct postfix_step step;
    size_t taken[MOST_TAKEN]; /* earlier nodes */
    size_t fault;             /* 0, or the caller's number for why it has no value */
    bool known;
    long double value; /* if it is known */
};

/* Start with { 0 }, and free `nodes`. */
struct graph {
    struct graph_node *nodes;
    size_t count;
};

/* Each returns the index of the node that has the value, which may be an earlier one. */
size_t graph_add(struct graph *graph, struct postfix_step step, const size_t *taken);
size_t graph_add_number(struct graph *graph, double number);
size_t graph_add_fault(struct graph *graph, size_t fault);
size_t graph_add_census(struct graph *graph, enum postfix_kind kind, size_t operand); /* of the node of an operand */

/* `operands` are the nodes of the expression's operands. */
size_t graph_add_expression(struct graph *graph, const struct expression *expression, const size_t *operands);

/* All that a node without a fault depends on, each part once. It may exceed an expression's limits. */
struct expression *graph_extract(const struct graph *graph, size_t root);

#endif
