#include "cli/views/page/bars.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/views/describe.h"
#include "cli/views/page/chart.h"
#include "cli/views/page/html.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BAR_CHARTS = 96, /* in a section */
    MOST_BARS = 1024      /* in a chart; beyond that they are thinner than a pixel */
};

/* Where each channel is an event of its own, their names differ only in a number: this gives the name with '*' for the
 * last number in it. */
static char *family_of(const char *name, size_t *start, size_t *length)
{
    size_t end = strlen(name);

    while (end > 0 && !isdigit((unsigned char)name[end - 1]))
        end--;
    for (*start = end; *start > 0 && isdigit((unsigned char)name[*start - 1]);)
        --*start;
    *length = end - *start;
    return xasprintf("%.*s*%s", (int)*start, name, name + end);
}

static bool is_numbered_channel(const struct report_row *row)
{
    return row->kind == ROW_EVENT && row->is_count && row->domain.box < 0 && row->domain.level > SCOPE_CORE &&
           (strcasestr(row->name, "channel") || strcasestr(row->name, "_cs")) && strpbrk(row->name, "0123456789");
}

struct figure {
    char *title;
    struct bar *bars;
    size_t count;
};

struct figures {
    struct figure items[MOST_BAR_CHARTS];
    size_t count;
};

/* Frees `title`, and takes `label` over. An event that several passes counted is drawn from the first. */
static void add_bar(struct figures *figures, char *title, char *label, const struct report_row *row)
{
    struct figure *figure = figures->items;

    while (figure < figures->items + figures->count && !text_equal(figure->title, title))
        figure++;
    if (figure == figures->items + figures->count && figures->count < MOST_BAR_CHARTS)
        figures->items[figures->count++].title = xstrdup(title);
    if (figure == figures->items + figures->count ||
        (figure->count && text_equal(figure->bars[figure->count - 1].label, label)))
        free(label);
    else
        *ARRAY_APPEND(figure->bars, figure->count) = (struct bar){ label, row };
    free(title);
}

static void add_row_as_bar(struct figures *figures, const struct result *result, const struct report_row *row)
{
    char *label = describe_host_and_place(result, row);
    size_t start, length;

    if (!is_numbered_channel(row)) {
        add_bar(figures, describe_name(result, row), label, row);
        return;
    }
    char *family = family_of(row->name, &start, &length);
    char pass[24] = ""; /* passes differ in length, which must not look like a difference between channels */

    if (row->pass && row->pass != ANY_PASS && !result->multiplexed)
        snprintf(pass, sizeof pass, ", pass %u", row->pass + 1);
    add_bar(figures, family, xasprintf("%s channel %.*s%s", label, (int)length, row->name + start, pass), row);
    free(label);
}

static void add_rank_as_bar(struct figures *figures, const struct result *result, const struct report_row *row)
{
    const struct origin *origin = &result->origins[row->origin];

    add_bar(figures, describe_name(result, row),
            origin->rank < 0 ? xasprintf("%s (%u)", origin->host, row->origin + 1) : xasprintf("rank %d", origin->rank),
            row);
}

/* Frees the figures. A bar with nothing beside it is not drawn. */
static void print_section(FILE *out, const char *heading, struct figures *figures)
{
    bool begun = false;

    for (struct figure *figure = figures->items; figure < figures->items + figures->count; figure++) {
        if (figure->count > 1 && figure->count <= MOST_BARS) {
            if (!begun)
                fprintf(out, "<h2>%s</h2>\n<div class=\"charts\">\n", heading);
            begun = true;
            html_begin_figure(out, xstrdup(figure->title), figure->bars->row->unit, "");
            chart_print_bars(out, figure->bars, figure->count);
            fputs("</figure>\n", out);
        }
        for (size_t i = 0; i < figure->count; i++)
            free(figure->bars[i].label);
        free(figure->bars);
        free(figure->title);
    }
    fputs(begun ? "</div>\n" : "", out);
}

/* Metrics come before counts, here and below. */
void bars_print_ranks(FILE *out, const struct result *result)
{
    struct figures figures = { 0 };
    struct rows rows = { 0 };

    if (result->origin_count == 1)
        return;
    rows_in_detail(&rows, result, REPORT_TOTAL);
    for (int counts = 0; counts <= 1; counts++)
        for (const struct report_row *row = rows.items; row < rows.items + rows.count; row++)
            if (!row->region && !row->repeat && !row->hidden && row->is_count == counts)
                add_rank_as_bar(&figures, result, row);
    print_section(out, "By rank", &figures);
    rows_release(&rows);
}

void bars_print_places(FILE *out, const struct result *result, const struct rows *each)
{
    struct figures own = { 0 }, shared = { 0 };

    for (int counts = 0; counts <= 1; counts++)
        for (const struct report_row *row = each->items; row < each->items + each->count; row++)
            if (!row->region && row->is_count == counts)
                add_row_as_bar(row->domain.level > SCOPE_CORE ? &shared : &own, result, row);
    print_section(out, "By CPU", &own);
    print_section(out, "By channel, box and socket", &shared);
}
