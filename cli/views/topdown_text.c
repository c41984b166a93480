#include "cli/views/topdown_text.h"

#include "arch/metrics/tree.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"

#include <math.h>
#include <stdlib.h>

static void add_part(FILE *out, const char *kind, const char *name)
{
    if (name)
        fprintf(out, "%s%s%s", ftell(out) ? ", " : "", kind, name);
}

char *topdown_title(const struct result *result, const struct topdown_tree *tree)
{
    const struct report_row *row = tree->nodes->row;
    char *text, *place = row->domain.level == LEVEL_TOTAL ? NULL : describe_host_and_place(result, row);
    size_t length;
    FILE *out = xmemstream(&text, &length);

    add_part(out, "", place);
    add_part(out, "", describe_core_type(result, row));
    add_part(out, "region ", row->region ? result->regions[row->region - 1].name : NULL);
    fclose(out);
    free(place);
    return text;
}

bool topdown_has_code(const char *code)
{
    return text_equal(code, NOTE_BOTTLENECK);
}

void topdown_add_notes(struct notes *notes, const struct result *result, const struct rows *rows)
{
    struct topdown_trees trees = topdown_trees_of(result, rows);

    notes_drop(notes, topdown_has_code);
    for (size_t i = 0; i < trees.count; i++) {
        char *title = topdown_title(result, &trees.items[i]), *verdict = topdown_verdict(&trees.items[i]);

        notes_add(notes, NOTE_INFO, NOTE_BOTTLENECK, "%s%s%s", title, *title ? ": " : "", verdict);
        free(verdict);
        free(title);
    }
    topdown_trees_free(&trees);
}

void topdown_hide_rows(const struct topdown_trees *trees, struct rows *rows)
{
    ARRAY_FOR_EACH (const struct topdown_tree, tree, trees->items, trees->count)
        for (size_t i = 0; i < tree->count; i++)
            rows->items[tree->nodes[i].row - rows->items].hidden = true;
}

static void add_node(struct table *table, const struct result *result, const struct topdown_tree *tree,
                     const struct topdown_node *node)
{
    struct report_row row = *node->row;

    row.codes = NULL;
    codes_add(&row.codes, node->row->codes);
    codes_remove(&row.codes, NOTE_OVER);
    codes_remove(&row.codes, NOTE_BOTTLENECK);
    codes_remove(&row.codes, NOTE_BY_CORE);
    char *remarks = describe_remarks(result, &row, false);

    table_add(table, "%*s%s", 2 * (int)(node->level - 1), "", row.name);
    if (status_has_value(row.status))
        table_add(table, "%.1Lf %s", roundl(10 * row.value) / 10 + 0, row.unit); /* adding 0 turns -0 into 0 */
    else
        table_add_text(table, describe_value(&row).text);
    table_add_text(table, node == tree->bottleneck ? "<== the bottleneck" : node->is_over ? "high" : NULL);
    table_add_text(table, remarks);
    free(remarks);
    free(row.codes);
}

static void print_tree(const struct topdown_tree *tree, const struct result *result, size_t columns, FILE *out)
{
    static const struct column layout[] = {
        { "", COLUMN_TEXT }, { "", COLUMN_NUMBER }, { "", COLUMN_TEXT }, { "", COLUMN_TEXT }
    };
    struct table table = { LIST(columns, column_count, layout), .indent = " ", .no_heading = true };
    char *title = topdown_title(result, tree), *verdict = topdown_verdict(tree);

    if (*title) {
        fputs("\n Top-down on ", out);
        text_print_safe(out, title);
        fputs(":\n", out);
    }
    for (size_t i = 0; i < tree->count; i++)
        add_node(&table, result, tree, &tree->nodes[i]);
    fputc('\n', out);
    table_print(&table, TABLE_TEXT, out);
    fputc('\n', out);
    paragraph_print_within(verdict, " ", " ", columns, out);
    table_free(&table);
    free(verdict);
    free(title);
}

void topdown_print(const struct topdown_trees *trees, const struct result *result, size_t columns, FILE *out)
{
    for (size_t i = 0; i < trees->count; i++)
        print_tree(&trees->items[i], result, columns, out);
}
