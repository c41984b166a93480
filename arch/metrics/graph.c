#include "arch/metrics/graph.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static size_t append(struct graph *graph, struct graph_node node)
{
    *ARRAY_APPEND(graph->nodes, graph->count) = node;
    return graph->count - 1;
}

size_t graph_add_number(struct graph *graph, double number)
{
    return graph_add(graph, (struct postfix_step){ .kind = STEP_NUMBER, .number = number }, NULL);
}

size_t graph_add_fault(struct graph *graph, size_t fault)
{
    return append(graph, (struct graph_node){ .fault = fault });
}

size_t graph_add(struct graph *graph, struct postfix_step step, const size_t *taken)
{
    const size_t count = step_takes(step.kind);
    struct graph_node node = { .step = step, .known = step.kind == STEP_NUMBER, .value = step.number };
    long double values[MOST_TAKEN];

    if (count == 0 || !taken)
        return append(graph, node);
    if (step.kind == STEP_IF && graph->nodes[taken[1]].known)
        return graph->nodes[taken[1]].value != 0 ? taken[0] : taken[2];
    if (step.kind == STEP_IF && graph->nodes[taken[1]].fault)
        return taken[1];
    for (size_t i = 0; i < count; i++) {
        node.taken[i] = taken[i];
        values[i] = graph->nodes[taken[i]].known ? graph->nodes[taken[i]].value : NAN;
    }
    /* What is not known counts as spoilt here, so a value that comes out does not depend on it. */
    node.value = step_apply(step.kind, values);
    node.known = isfinite(node.value);
    for (size_t i = 0; !node.known && i < count; i++)
        if (graph->nodes[taken[i]].fault)
            return taken[i];
    return append(graph, node);
}

size_t graph_add_census(struct graph *graph, enum postfix_kind kind, size_t operand)
{
    const struct postfix_step step = { .kind = kind, .operand = graph->nodes[operand].step.operand };

    return graph_add(graph, step, NULL);
}

size_t graph_add_expression(struct graph *graph, const struct expression *expression, const size_t *operands)
{
    size_t *stack = xcalloc(expression->count, sizeof *stack), *saved = xcalloc(expression->count, sizeof *saved);
    size_t height = 0;

    ARRAY_FOR_EACH (const struct postfix_step, step, expression->steps, expression->count) {
        height -= step_takes(step->kind);
        if (step->kind == STEP_SAVE)
            saved[step->operand] = stack[height];
        else if (step->kind == STEP_LOAD || step->kind == STEP_OPERAND)
            stack[height] = (step->kind == STEP_LOAD ? saved : operands)[step->operand];
        else if (step_takes_census(step->kind))
            stack[height] = graph_add_census(graph, step->kind, operands[step->operand]);
        else
            stack[height] = graph_add(graph, *step, &stack[height]);
        height++;
    }
    const size_t root = stack[0];

    free(saved);
    free(stack);
    return root;
}

/* A step's number is a double, so a known value that needs more digits stays a calculation. */
static struct postfix_step step_of(const struct graph_node *node)
{
    if (node->known && (double)node->value == node->value)
        return (struct postfix_step){ .kind = STEP_NUMBER, .number = (double)node->value };
    return node->step;
}

struct visit {
    size_t uses;
    size_t written; /* how many of the values that it takes */
    size_t saved;   /* its number + 1, once it is */
};

static void count_uses(const struct graph *graph, size_t root, struct visit *visits)
{
    visits[root].uses = 1;
    for (size_t i = root + 1; i-- > 0;)
        for (size_t j = 0; visits[i].uses && j < step_takes(step_of(&graph->nodes[i]).kind); j++)
            visits[graph->nodes[i].taken[j]].uses++;
}

/* It keeps a stack of its own, since a long sum is as deep as it is long. */
struct expression *graph_extract(const struct graph *graph, size_t root)
{
    struct expression *expression = xcalloc(1, sizeof *expression);
    struct visit *visits = xcalloc(root + 1, sizeof *visits);
    size_t *path = xcalloc(root + 1, sizeof *path);
    size_t depth = 0, saved = 0;

    count_uses(graph, root, visits);
    path[depth++] = root;
    while (depth) {
        const struct graph_node *node = &graph->nodes[path[depth - 1]];
        struct visit *visit = &visits[path[depth - 1]];
        const struct postfix_step step =
            visit->saved ? (struct postfix_step){ .kind = STEP_LOAD, .operand = visit->saved - 1 } : step_of(node);

        if (visit->written < step_takes(step.kind)) {
            path[depth++] = node->taken[visit->written++];
            continue;
        }
        depth--;
        *ARRAY_APPEND(expression->steps, expression->count) = step;
        if (visit->uses > 1 && step_takes(step.kind)) {
            *ARRAY_APPEND(expression->steps, expression->count) =
                (struct postfix_step){ .kind = STEP_SAVE, .operand = saved };
            visit->saved = ++saved;
        }
    }
    free(path);
    free(visits);
    return expression;
}
