/* The parts of a page that give values as numbers: the headline figures, the regions and the tables. */
#include "cli/results/codes.h"
#include "cli/results/values/levels.h"
#include "cli/views/describe.h"
#include "cli/views/page/page.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_OPEN_TABLE = 60 /* in rows */
};

void page_gather_codes(char **codes, const struct report_row *row)
{
    codes_add(codes, row->status == COUNT_OK ? NULL : status_name(row->status));
    codes_add(codes, row->codes);
}

void page_print_remarks(FILE *out, const struct result *result, const struct report_row *row, bool with_pass)
{
    char *remarks = describe_remarks(result, row, with_pass);

    html_print_remarks(out, remarks, row->status != COUNT_OK || codes_warn(row->codes));
    free(remarks);
}

void page_print_value(FILE *out, const struct report_row *row)
{
    html_print_between(out, status_has_value(row->status) ? "<span>" : "<span class=\"warning\">",
                       describe_value(row).text, "</span>");
}

static bool is_same_item(const struct report_row *a, const struct report_row *b)
{
    return a->kind == b->kind && a->item == b->item && a->core_type == b->core_type;
}

static void print_range(FILE *out, const struct spread *spread, bool whole)
{
    fprintf(out, "%s &ndash; ", number_readable(spread->least, whole).text);
    fputs(number_readable(spread->most, whole).text, out);
}

/* Another tool's metric may be known only place by place. It then has a range in place of a total. */
static void print_tile(FILE *out, const struct result *result, const struct report_row *rows, size_t count)
{
    const bool has_places = count > 1 && rows->domain.level != LEVEL_TOTAL;
    struct spread places = { 0 };
    char *codes = NULL;

    for (size_t i = 0; has_places && i < count; i++) {
        page_gather_codes(&codes, &rows[i]);
        if (status_has_value(rows[i].status))
            spread_add(&places, rows[i].value);
    }
    html_print_owned(out, "<div class=\"card tile\"><small>", describe_name(result, rows), "</small><b>");
    if (places.count)
        print_range(out, &places, rows->whole);
    else
        page_print_value(out, rows);
    html_print_between(out, " <small>", rows->unit, "</small></b>");
    if (has_places)
        fprintf(out, "<small>over %zu places</small>", count);
    if (rows->ranks.count > 1) {
        fputs("<small>ranks: ", out);
        print_range(out, &rows->ranks, rows->whole);
        fputs("</small>", out);
    }
    if (has_places)
        html_print_remarks(out, codes, codes_warn(codes));
    else
        page_print_remarks(out, result, rows, count > 1);
    fputs("</div>\n", out);
    free(codes);
}

void page_print_tiles(const struct page *page, FILE *out)
{
    const struct rows *rows = &page->whole;

    fputs("<div class=\"tiles\">\n", out);
    for (size_t first = 0, end = 0; first < rows->count && !rows->items[first].region; first = end) {
        const struct report_row *row = &rows->items[first];

        while (end < rows->count && !rows->items[end].region && is_same_item(&rows->items[end], row))
            end++;
        if (headlines_have(&page->headlines, row->kind, row->item))
            print_tile(out, page->result, row, end - first);
    }
    fputs("</div>\n", out);
}

/* ---- Regions side by side */

struct region_column {
    const struct report_row *first;
    long double most; /* a full bar */
};

static bool is_in_region_table(const struct page *page, const struct report_row *row)
{
    return row->region && row->domain.level == LEVEL_TOTAL &&
           (row->kind == ROW_CALLS || headlines_have(&page->headlines, row->kind, row->item));
}

static struct region_column *region_columns(const struct page *page, size_t *count)
{
    struct region_column *columns = NULL;

    for (size_t i = 0; i < page->whole.count; i++) {
        const struct report_row *row = &page->whole.items[i];
        size_t column = 0;

        if (!is_in_region_table(page, row))
            continue;
        while (column < *count && !is_same_item(columns[column].first, row))
            column++;
        if (column == *count)
            ARRAY_APPEND(columns, *count)->first = row;
        if (status_has_value(row->status))
            columns[column].most = fmaxl(columns[column].most, row->value);
    }
    return columns;
}

static void print_region_cell(const struct page *page, const struct region_column *column,
                              const struct report_row *rows, size_t count)
{
    FILE *out = page->sections.out;
    const struct report_row *row = rows;

    while (row < rows + count && !(is_in_region_table(page, row) && is_same_item(row, column->first)))
        row++;
    fputs("<td>", out);
    if (row < rows + count) {
        page_print_value(out, row);
        if (status_has_value(row->status) && column->most > 0)
            html_print_bar(out, 0, (double)(row->value / column->most), "c0");
        page_print_remarks(out, page->result, row, false);
    }
    fputs("</td>", out);
}

static size_t region_end(const struct rows *rows, size_t first)
{
    size_t end = first;

    while (end < rows->count && rows->items[end].region == rows->items[first].region)
        end++;
    return end;
}

void page_add_regions(struct page *page)
{
    const struct rows *rows = &page->whole;
    FILE *out = page->sections.out;
    size_t count = 0;
    struct region_column *columns = region_columns(page, &count);

    if (!columns)
        return;
    sections_begin(&page->sections, "Regions");
    fputs("<div class=\"card\"><table class=\"regions\">\n<tr><th>region</th><th>seconds</th>", out);
    for (size_t i = 0; i < count; i++) {
        html_print_owned(out, "<th>", describe_name(page->result, columns[i].first), " ");
        html_print_between(out, "<br>", columns[i].first->unit, "</th>");
    }
    fputs("</tr>\n", out);
    for (size_t first = 0, end; first < rows->count; first = end) {
        const struct report_row *row = &rows->items[first];

        end = region_end(rows, first);
        if (!row->region)
            continue;
        html_print_between(out, "<tr><td>", page->result->regions[row->region - 1].name, "</td>");
        fprintf(out, "<td>%s</td>", number_readable((long double)row->span_ns / 1e9L, false).text);
        for (size_t i = 0; i < count; i++)
            print_region_cell(page, &columns[i], row, end - first);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    page_add_region_bars(page);
    free(columns);
}

/* ---- Every value */

struct table_form {
    bool passes, places, ranks;
};

static void print_number_cell(FILE *out, const char *text)
{
    html_print_between(out, "<td class=\"number\">", text, "</td>");
}

static void print_table_row(FILE *out, const struct result *result, const struct report_row *row,
                            struct table_form form)
{
    const long double spread[] = { row->ranks.least, row->ranks.mean, row->ranks.most };

    html_print_owned(out, "<tr><td>", describe_name(result, row), "</td>");
    if (form.places)
        html_print_owned(out, "<td>", describe_host_and_place(result, row), "</td>");
    fputs("<td class=\"number\">", out);
    page_print_value(out, row);
    fputs("</td>", out);
    for (size_t i = 0; form.ranks && i < ARRAY_SIZE(spread); i++)
        print_number_cell(out, row->ranks.count ? number_readable(spread[i], row->whole).text : "");
    html_print_between(out, "<td class=\"faint\">", row->unit, "</td>");
    print_number_cell(out, number_readable((long double)row->span_ns / 1e9L, false).text);
    fputs("<td>", out);
    page_print_remarks(out, result, row, form.passes);
    fputs("</td></tr>\n", out);
}

static size_t count_shown(const struct rows *rows, bool counts)
{
    size_t shown = 0;

    for (size_t i = 0; i < rows->count; i++)
        shown += !rows->items[i].hidden && rows->items[i].is_count == counts;
    return shown;
}

/* The counts or the metrics among the rows of one region. */
static void print_table(const struct page *page, const struct rows *rows, bool counts, struct table_form form)
{
    const size_t shown = count_shown(rows, counts);
    const uint32_t region = rows->items->region;
    const bool is_open = !region && shown <= LONGEST_OPEN_TABLE && (!counts || count_shown(rows, false) == 0);
    FILE *out = page->sections.out;

    if (shown == 0)
        return;
    fprintf(out, "<details%s><summary>%s", is_open ? " open" : "", counts ? "Raw events" : "Metrics");
    if (region)
        html_print_between(out, " of region ", page->result->regions[region - 1].name, "");
    fprintf(out, " (%zu)</summary><div class=\"card\"><table>\n<tr><th>name</th>%s<th class=\"number\">%s</th>", shown,
            form.places ? "<th>where</th>" : "", page->result->origin_count > 1 ? "total" : "value");
    if (form.ranks)
        fputs("<th class=\"number\">min</th><th class=\"number\">mean</th><th class=\"number\">max</th>", out);
    fputs("<th>unit</th><th class=\"number\">seconds</th><th>remarks</th></tr>\n", out);
    for (size_t i = 0; i < rows->count; i++)
        if (!rows->items[i].hidden && rows->items[i].is_count == counts)
            print_table_row(out, page->result, &rows->items[i], form);
    fputs("</table></div></details>\n", out);
}

void page_add_tables(struct page *page, const struct rows *rows, enum report_scope scope)
{
    const struct table_form form = { .passes = result_extent(page->result).passes > 1,
                                     .places = rows_have_places(rows, scope),
                                     .ranks = page->result->origin_count > 1 && scope == REPORT_TOTAL };

    sections_begin(&page->sections, "All values");
    for (size_t first = 0, end; first < rows->count; first = end) {
        end = region_end(rows, first);
        for (int counts = 0; counts <= 1; counts++)
            print_table(page, &(struct rows){ &rows->items[first], end - first }, counts, form);
    }
}
