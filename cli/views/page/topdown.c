/* The top-down tree as a picture: each node's bar lies within its parent's. */
#include "cli/views/describe.h"
#include "cli/views/page/page.h"

#include "base/text.h"
#include "cli/views/topdown_text.h"

#include <stdlib.h>

enum {
    MOST_OPEN_TREES = 3,
    MOST_TREES = 64,
    COLOURS = 8
};

/* The metrics of the group topdown, depth first. It has no thresholds, so its tree has no bottleneck. */
static const struct {
    const char *name;
    unsigned level;
} group_nodes[] = {
    { "frontend_bound", 1 },     { "fetch_latency", 2 },  { "fetch_bandwidth", 2 },  { "bad_speculation", 1 },
    { "branch_mispredicts", 2 }, { "machine_clears", 2 }, { "backend_bound", 1 },    { "memory_bound", 2 },
    { "core_bound", 2 },         { "retiring", 1 },       { "light_operations", 2 }, { "heavy_operations", 2 },
    { "smt_contention", 1 },
};

static bool is_in_tree(const struct report_row *row, const struct report_row *root, const char *name)
{
    return !row->is_count && row->region == root->region && domain_compare(row->domain, root->domain) == 0 &&
           text_equal(row->pmu, root->pmu) && text_equal(row->name, name) && text_equal(row->unit, "%");
}

static struct topdown_tree tree_of_group(const struct rows *rows, const struct report_row *root)
{
    struct topdown_tree tree = { .nodes = xcalloc(ARRAY_SIZE(group_nodes), sizeof *tree.nodes) };
    const struct topdown_node *parent = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(group_nodes); i++) {
        const struct report_row *row = rows->items;

        while (row < rows->items + rows->count && !is_in_tree(row, root, group_nodes[i].name))
            row++;
        parent = group_nodes[i].level == 1 ? NULL : parent;
        if (row == rows->items + rows->count || (group_nodes[i].level > 1 && !parent))
            continue;
        tree.nodes[tree.count] = (struct topdown_node){ .row = row, .parent = parent, .level = group_nodes[i].level };
        parent = parent ? parent : &tree.nodes[tree.count];
        tree.count++;
    }
    return tree;
}

static struct topdown_trees trees_of_group(const struct rows *rows)
{
    struct topdown_trees trees = { 0 };

    for (size_t i = 0; i < rows->count && trees.count <= MOST_TREES; i++)
        if (is_in_tree(&rows->items[i], &rows->items[i], group_nodes->name))
            *ARRAY_APPEND(trees.items, trees.count) = tree_of_group(rows, &rows->items[i]);
    return trees;
}

static double share_of(const struct topdown_node *node)
{
    return status_has_value(node->row->status) && node->row->value > 0 ? (double)node->row->value / 100 : 0;
}

/* After its elder siblings. Deep nodes are estimates that may overlap: where there is no room, with its parent. */
static double start_of(const struct topdown_tree *tree, const struct topdown_node *node)
{
    const double base = node->parent ? start_of(tree, node->parent) : 0,
                 room = node->parent ? share_of(node->parent) : 1;
    double before = 0;

    for (const struct topdown_node *elder = tree->nodes; elder < node; elder++)
        before += elder->parent == node->parent ? share_of(elder) : 0;
    return MAX(0, MIN(base + MAX(0, MIN(before, room - share_of(node))), 1 - share_of(node)));
}

static void print_tree(FILE *out, const struct result *result, const struct topdown_tree *tree)
{
    size_t roots = 0;

    html_print_owned(out, "<figure class=\"card tree\"><figcaption><b>", topdown_title(result, tree), "</b>");
    fputs(" <small>the whole width is 100%</small></figcaption><table>\n", out);
    ARRAY_FOR_EACH (const struct topdown_node, node, tree->nodes, tree->count) {
        const double start = start_of(tree, node);

        roots += node->level == 1;
        fprintf(out, "<tr%s><td style=\"padding-left:%upx\">", node == tree->bottleneck ? " class=\"chosen\"" : "",
                18 * (node->level - 1));
        html_print_between(out, "", node->row->name, "</td><td class=\"number\">");
        page_print_value(out, node->row);
        html_print_between(out, " ", node->row->unit, "</td><td class=\"gauge\">");
        html_print_bar(
            out, start, start + share_of(node),
            label_of("c%zu%s", (roots - 1) % COLOURS, node->level == 1 || node->is_over ? "" : " pale").text);
        fputs("</td><td>", out);
        page_print_remarks(out, result, node->row, false);
        fputs("</td></tr>\n", out);
    }
    fputs("</table>\n", out);
    if (tree->bottleneck && tree->nodes->row->region)
        html_print_owned(out, "<p>", topdown_verdict(tree), "</p>\n");
    fputs("</figure>\n", out);
}

void page_add_topdown(struct page *page, FILE *answer)
{
    struct topdown_trees trees = topdown_trees_of(page->result, &page->whole);
    FILE *out = page->sections.out;

    for (size_t i = 0; i < trees.count && i < MOST_OPEN_TREES && !trees.items[i].nodes->row->region; i++) {
        char *title = topdown_title(page->result, &trees.items[i]);

        html_print_between(answer, "<p class=\"card verdict\">", title, *title ? ": " : "");
        html_print_owned(answer, "", topdown_verdict(&trees.items[i]), "</p>\n");
        free(title);
    }
    if (trees.count == 0)
        trees = trees_of_group(&page->whole);
    if (trees.count)
        sections_begin(&page->sections, "Top-down");
    for (size_t i = 0; i < MIN(trees.count, MOST_TREES); i++) {
        fputs(i == MOST_OPEN_TREES ? "<details><summary>More trees</summary>\n" : "", out);
        print_tree(out, page->result, &trees.items[i]);
    }
    if (trees.count > MOST_TREES)
        fprintf(out, "<p class=\"legend\">Only the first %d trees are drawn.</p>\n", MOST_TREES);
    fputs(trees.count > MOST_OPEN_TREES ? "</details>\n" : "", out);
    topdown_trees_free(&trees);
}
