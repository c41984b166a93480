#include "cli/compare/page.h"

#include "base/text.h"
#include "cli/compare/verdicts.h"
#include "cli/compare/wording.h"
#include "cli/results/codes.h"
#include "cli/views/page/html.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CHANGES_DRAWN = 40
};

struct drawn_change {
    const struct compared_row *row;
    struct change change;
};

static bool is_finding(const struct compared_row *row)
{
    return row->gate == GATE_REGRESSED || row->verdict == VERDICT_DIFFER;
}

/* What failed the gate, and then the greatest. */
static int compare_changes(const void *left, const void *right)
{
    const struct drawn_change *a = left, *b = right;
    const int by_gate = ORDER(b->row->gate == GATE_REGRESSED, a->row->gate == GATE_REGRESSED);
    const int by_size = ORDER(fabsl(b->change.fraction), fabsl(a->change.fraction));

    return by_gate ? by_gate : by_size ? by_size : ORDER(a->row, b->row);
}

static void print_change(FILE *out, const struct drawn_change *drawn, long double greatest, bool with_p)
{
    const struct compared_row *row = drawn->row;
    const bool is_scaled = row->sides[SIDE_A].status == COUNT_SCALED || row->sides[SIDE_B].status == COUNT_SCALED;

    html_print_between(out, "<tr><td>", row->sides[SIDE_A].name, " ");
    html_print_between(out, "<small>", row->region, " ");
    if (row->domain.level != LEVEL_TOTAL)
        fprintf(out, "%s ", domain_name(row->domain).text);
    if (row->domain.box >= 0)
        fprintf(out, "box%d ", row->domain.box);
    fprintf(out, "%s</small></td><td class=\"gauge signed\">", row->by_rate ? "per second" : "");
    html_print_bar(out, 0.5, (double)(0.5L + drawn->change.fraction / greatest / 2), is_finding(row) ? "c1" : "c7");
    if (isfinite(drawn->change.fraction))
        fprintf(out, "</td><td class=\"number\">%+.2Lf%%</td><td>", 100 * drawn->change.fraction);
    else
        fputs("</td><td class=\"number\">from 0</td><td>", out);
    fputs(row->gate == GATE_REGRESSED ? "<b class=\"warning\">regressed</b>" : is_finding(row) ? "differs" : "", out);
    if (with_p && drawn->change.tested && drawn->change.p >= SIGNIFICANT_P)
        html_print_remarks(out, "not significant", false);
    html_print_remarks(out, is_scaled ? "scaled" : NULL, true);
    html_print_remarks(out, row->causes, codes_warn(row->causes));
    fputs("</td></tr>\n", out);
}

static void add_changes(struct sections *sections, const struct comparison *comparison)
{
    struct drawn_change *changes = NULL;
    size_t count = 0;
    long double greatest = fmaxl(comparison->tolerance, 1e-4L);

    ARRAY_FOR_EACH (const struct compared_row, row, comparison->rows, comparison->count)
        if (row_is_compared(row) && fabsl(row_change(row).fraction) > 0)
            *ARRAY_APPEND(changes, count) = (struct drawn_change){ row, row_change(row) };
    if (!changes)
        return;
    qsort(changes, count, sizeof *changes, compare_changes);
    for (size_t i = 0; i < count; i++)
        greatest = fmaxl(greatest, isfinite(changes[i].change.fraction) ? fabsl(changes[i].change.fraction) : 0);
    sections_begin(sections, "Changes from A to B");
    fputs("<div class=\"card\"><table class=\"changes\">\n", sections->out);
    for (size_t i = 0; i < MIN(count, MOST_CHANGES_DRAWN); i++)
        print_change(sections->out, &changes[i], greatest, comparison->independent);
    fputs("</table>\n", sections->out);
    if (count > MOST_CHANGES_DRAWN)
        fprintf(sections->out, "<p class=\"legend\">These are the %d greatest of %zu.</p>\n", MOST_CHANGES_DRAWN,
                count);
    fputs("</div>\n", sections->out);
    free(changes);
}

static void add_right_strings(struct sections *sections, const struct comparison *comparison)
{
    size_t printed = 0;

    for (size_t i = 0; i < comparison->count; i++) {
        if (comparison->rows[i].verdict != VERDICT_OTHER_EVENT || !comparison->rows[i].perf)
            continue;
        if (printed++ == 0)
            sections_begin(sections, "To count the same events with perf stat");
        html_print_between(sections->out, "<p><code>-e ", comparison->rows[i].perf, "</code></p>\n");
    }
}

void comparison_print_as_page(const struct comparison *comparison, FILE *out)
{
    const bool fails =
        comparison->gate == GATE_NONE ? comparison_differs(comparison) : comparison->gate >= GATE_REGRESSED;
    char *title = xasprintf("%s and %s compared", comparison->titles[SIDE_A], comparison->titles[SIDE_B]);
    struct table table = comparison_table(comparison);
    struct sections sections;

    html_begin_page(out, title, comparison->simulated ? "" : NULL);
    fputs("<h1>Comparison</h1>\n<dl>\n", out);
    html_print_fact(out, "A", comparison->titles[SIDE_A]);
    html_print_fact(out, "B", comparison->titles[SIDE_B]);
    html_print_fact(out, "tolerance", label_of("%Lg%%", 100 * comparison->tolerance).text);
    fprintf(out, "</dl>\n<p class=\"card verdict%s\">", fails ? " bad" : "");
    comparison_print_outcome(comparison, out);
    fputs("</p>\n", out);
    html_print_notes(out, &comparison->notes, true);
    sections_open(&sections);
    add_changes(&sections, comparison);
    sections_begin(&sections, "All values");
    html_print_table(sections.out, &table);
    fputs("<p class=\"legend\">The ratio is B/A.</p>\n", sections.out);
    add_right_strings(&sections, comparison);
    sections_close(&sections, &comparison->notes, out);
    html_end_page(out);
    table_free(&table);
    free(title);
}
