#include "cli/results/topdown.h"

#include "arch/metrics/tree.h"
#include "base/map.h"
#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/results/topdown/advice.h"

#include <math.h>
#include <stdlib.h>

#define CLEAR_LEAD 5 /* points; below level 1, two siblings that are closer leave the mark with their parent */
#define ROUNDING 1   /* points by which a share may leave 0 to 100% unremarked */

struct grower {
    const struct result *result;
    const struct rows *rows;
    unsigned *levels;
    size_t *parents;
    struct map row_numbers; /* by key_of */
};

/* The caller frees it. An empty node has one row, which serves every place. */
static char *key_of(const struct grower *grower, const struct report_row *row, size_t item)
{
    const struct domain domain =
        metric_is_empty_node(&grower->result->metrics.items[item]) ? TOTAL_DOMAIN : row->domain;

    return xasprintf("%zu %u %u %u %u %u %s", item, row->origin, row->repeat, row->region, domain.level, domain.id,
                     row->host ? row->host : "");
}

static bool is_node(const struct grower *grower, const struct report_row *row)
{
    return row->kind == ROW_METRIC && grower->levels[row->item];
}

/* The child with the greatest value among those over their thresholds, passing over `other`. */
static const struct topdown_node *greatest_child(const struct topdown_tree *tree, const struct topdown_node *parent,
                                                 const struct topdown_node *other, bool takes_overlapping)
{
    const struct topdown_node *greatest = NULL;

    ARRAY_FOR_EACH (const struct topdown_node, node, tree->nodes, tree->count)
        if (node->parent == parent && node->is_over && node != other &&
            (takes_overlapping || !topdown_overlaps_siblings(node->row->name)) &&
            (!greatest || node->row->value > greatest->row->value))
            greatest = node;
    return greatest;
}

static const struct topdown_node *bottleneck_under(const struct topdown_tree *tree, const struct topdown_node *parent)
{
    const struct topdown_node *first = greatest_child(tree, parent, NULL, false);
    const struct topdown_node *second = greatest_child(tree, parent, first, false);

    if (!first)
        first = greatest_child(tree, parent, NULL, true);
    if (!first || (parent && second && first->row->value - second->row->value <= CLEAR_LEAD))
        return parent;
    return bottleneck_under(tree, first);
}

/* The tree at the place of that row. */
static struct topdown_tree grow(const struct grower *grower, const struct report_row *at)
{
    const struct metric_list *metrics = &grower->result->metrics;
    struct topdown_tree tree = { .nodes = xcalloc(metrics->count, sizeof *tree.nodes) };
    const struct topdown_node **nodes = xcalloc(metrics->count, sizeof(struct topdown_node *));

    for (size_t i = 0; i < metrics->count; i++) {
        if (!grower->levels[i] || metrics->items[i].core_type != metrics->items[at->item].core_type)
            continue;
        const struct topdown_node *parent = grower->levels[i] > 1 ? nodes[grower->parents[i]] : NULL;
        char *key = key_of(grower, at, i);
        const size_t *number = map_find_text(&grower->row_numbers, key);

        free(key);
        if (!number || (grower->levels[i] > 1 && !parent))
            continue;
        const struct report_row *row = &grower->rows->items[*number];

        nodes[i] = &tree.nodes[tree.count];
        tree.nodes[tree.count++] = (struct topdown_node){
            row,
            parent,
            grower->levels[i],
            .is_over =
                status_has_value(row->status) && codes_have(row->codes, NOTE_OVER) && (!parent || parent->is_over),
        };
    }
    free(nodes);
    tree.bottleneck = bottleneck_under(&tree, NULL);
    return tree;
}

/* Whether it is the first node of its core type that can have a value. */
static bool starts_tree(const struct grower *grower, size_t item)
{
    const struct metric *metrics = grower->result->metrics.items;

    for (size_t i = 0; i < item; i++)
        if (grower->levels[i] && metrics[i].core_type == metrics[item].core_type && !metric_is_empty_node(&metrics[i]))
            return false;
    return grower->levels[item] == 1 && !metric_is_empty_node(&metrics[item]);
}

struct topdown_trees topdown_trees_of(const struct result *result, const struct rows *rows)
{
    struct grower grower = { result, rows, metric_levels(&result->metrics),
                             .parents = xcalloc(result->metrics.count, sizeof *grower.parents) };
    struct topdown_trees trees = { 0 };

    for (size_t i = 0; i < result->metrics.count; i++)
        grower.parents[i] = metric_parent(&result->metrics, i);
    for (size_t i = 0; i < rows->count; i++)
        if (is_node(&grower, &rows->items[i])) {
            char *key = key_of(&grower, &rows->items[i], rows->items[i].item);

            map_enter_text(&grower.row_numbers, key, i);
            free(key);
        }
    for (size_t i = 0; i < rows->count; i++)
        if (is_node(&grower, &rows->items[i]) && starts_tree(&grower, rows->items[i].item))
            *ARRAY_APPEND(trees.items, trees.count) = grow(&grower, &rows->items[i]);
    map_free(&grower.row_numbers);
    free(grower.parents);
    free(grower.levels);
    return trees;
}

void topdown_trees_free(struct topdown_trees *trees)
{
    for (size_t i = 0; i < trees->count; i++)
        free(trees->items[i].nodes);
    free(trees->items);
    *trees = (struct topdown_trees){ 0 };
}

static bool is_on_the_way(const struct topdown_node *node, const struct topdown_node *bottleneck)
{
    while (bottleneck && bottleneck != node)
        bottleneck = bottleneck->parent;
    return bottleneck == node;
}

/* The first node without a value that could have drawn the mark elsewhere. */
static const struct topdown_node *unknown_rival(const struct topdown_tree *tree)
{
    ARRAY_FOR_EACH (const struct topdown_node, node, tree->nodes, tree->count)
        if (!status_has_value(node->row->status) && is_on_the_way(node->parent, tree->bottleneck))
            return node;
    return NULL;
}

char *topdown_verdict(const struct topdown_tree *tree)
{
    const struct topdown_node *node = tree->bottleneck, *rival = unknown_rival(tree);
    char *text, *advice = node ? topdown_advice(node->row->name) : NULL;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    if (node)
        fprintf(out, "The bottleneck is %s, at %s%.1Lf%%%s%s.", node->row->name,
                codes_have(node->row->codes, NOTE_TYPICAL_LATENCY) ? "an estimated " : "", node->row->value,
                advice ? ": " : "", advice ? advice : "");
    else
        fputs(rival ? "No bottleneck is known." : "There is no bottleneck: nothing at level 1 is over its threshold.",
              out);
    if (node && greatest_child(tree, node, NULL, false))
        fprintf(out, " Under it, %s leads by too little to be singled out.",
                greatest_child(tree, node, NULL, false)->row->name);
    if (rival)
        fprintf(out, " The cause may lie in %s, which has no value.", rival->row->name);
    fclose(out);
    free(advice);
    return text;
}

void topdown_mark(const struct result *result, struct rows *rows)
{
    struct topdown_trees trees = topdown_trees_of(result, rows);

    ARRAY_FOR_EACH (const struct topdown_tree, tree, trees.items, trees.count)
        ARRAY_FOR_EACH (const struct topdown_node, node, tree->nodes, tree->count) {
            struct report_row *row = &rows->items[node->row - rows->items];

            if (node == tree->bottleneck)
                codes_add(&row->codes, NOTE_BOTTLENECK);
            if (status_has_value(row->status) && (row->value < -ROUNDING || row->value > 100 + ROUNDING))
                codes_add(&row->codes, "impossible-share");
        }
    topdown_trees_free(&trees);
}

/* Adds each node of level 1 that this pass counted whole to its spread. */
static void add_pass(struct spread *spreads, const struct result *result, const unsigned *levels, uint32_t pass)
{
    struct result part = *result;
    struct rows rows = { 0 };

    part.counts = NULL;
    part.count_count = 0;
    for (size_t i = 0; i < result->count_count; i++)
        if (result->counts[i].pass == pass && !result->counts[i].region)
            *ARRAY_APPEND(part.counts, part.count_count) = result->counts[i];
    rows_summarise(&rows, &part, REPORT_TOTAL);
    for (size_t i = 0; i < rows.count; i++) {
        const struct report_row *row = &rows.items[i];

        if (row->kind == ROW_METRIC && levels[row->item] == 1 && status_has_value(row->status))
            spread_add(&spreads[row->item], row->value);
    }
    rows_release(&rows);
    free(part.counts);
}

double topdown_drift(const struct result *result, const char **name)
{
    unsigned *levels = metric_levels(&result->metrics);
    struct spread *spreads = xcalloc(result->metrics.count, sizeof *spreads);
    uint32_t passes = 0;
    double widest = NAN;

    for (size_t i = 0; !passes && i < result->metrics.count; i++)
        passes = levels[i] ? result_extent(result).passes : 0;
    for (uint32_t pass = 0; pass < passes; pass++)
        add_pass(spreads, result, levels, pass);
    for (size_t i = 0; i < result->metrics.count; i++)
        if (spreads[i].count > 1 && (isnan(widest) || spreads[i].most - spreads[i].least > widest)) {
            widest = (double)(spreads[i].most - spreads[i].least);
            *name = result->metrics.items[i].name;
        }
    free(spreads);
    free(levels);
    return widest;
}
