/* The sections of a page that set regions, ranks, CPUs and channels side by side. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/views/describe.h"
#include "cli/views/page/chart.h"
#include "cli/views/page/gallery.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_EQUAL_BARS = 8,  /* more are put in words */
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
    struct chart_subject subject;
    struct bar *bars;
    size_t count;
};

struct figures {
    struct figure items[MOST_BAR_CHARTS];
    size_t count;
};

/* Frees `title`, and takes `label` over. An event that several passes counted is drawn from the first. */
static void add_bar(struct figures *figures, const struct result *result, char *title, char *label,
                    const struct report_row *row)
{
    struct figure *figure = figures->items;

    while (figure < figures->items + figures->count && !text_equal(figure->subject.name, title))
        figure++;
    if (figure == figures->items + figures->count && figures->count < MOST_BAR_CHARTS) {
        figure->subject = chart_subject_of(result, row);
        chart_subject_rename(&figure->subject, title);
        figures->count++;
    }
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

    if (!is_numbered_channel(row)) { /* a CPU is of one core type, so its chart is for all types */
        add_bar(figures, result, row->domain.level <= SCOPE_CORE ? xstrdup(row->name) : describe_name(result, row),
                label, row);
        return;
    }
    char *family = family_of(row->name, &start, &length);
    char pass[24] = ""; /* passes differ in length, which must not look like a difference between channels */

    if (row->pass && row->pass != ANY_PASS && !result->multiplexed)
        snprintf(pass, sizeof pass, ", pass %u", row->pass + 1);
    add_bar(figures, result, family, xasprintf("%s channel %.*s%s", label, (int)length, row->name + start, pass), row);
    free(label);
}

static void add_rank_as_bar(struct figures *figures, const struct result *result, const struct report_row *row)
{
    const struct origin *origin = &result->origins[row->origin];

    add_bar(figures, result, describe_name(result, row),
            origin->rank < 0 ? xasprintf("%s (%u)", origin->host, row->origin + 1) : xasprintf("rank %d", origin->rank),
            row);
}

static void draw_bars(FILE *out, const struct result *result, const void *data)
{
    const struct figure *figure = data;

    (void)result;
    chart_print_bars(out, figure->bars, MIN(figure->count, MOST_BARS));
    if (figure->count > MOST_BARS)
        fprintf(out, "<p class=\"legend\">Only the first %d of %zu are drawn.</p>\n", MOST_BARS, figure->count);
}

static struct picture picture_of(struct figure *figure)
{
    const struct picture picture = { .subject = &figure->subject,
                                     .values = xcalloc(figure->count, sizeof *picture.values),
                                     .count = figure->count,
                                     .needs_variety = figure->count > MOST_EQUAL_BARS,
                                     .draw = draw_bars,
                                     .data = figure };

    for (size_t i = 0; i < figure->count; i++) {
        const struct report_row *row = figure->bars[i].row;

        picture.values[i] = status_has_value(row->status) ? (double)row->value : NAN;
        page_gather_codes(&figure->subject.codes, row);
    }
    return picture;
}

/* Frees the figures. A bar with nothing beside it is not drawn. */
static void add_section(struct page *page, const char *heading, struct figures *figures)
{
    struct picture *pictures = NULL;
    size_t count = 0;

    for (size_t i = 0; i < figures->count; i++)
        if (figures->items[i].count > 1)
            *ARRAY_APPEND(pictures, count) = picture_of(&figures->items[i]);
    gallery_add(page, heading, pictures, count);
    ARRAY_FOR_EACH (struct figure, figure, figures->items, figures->count) {
        for (size_t i = 0; i < figure->count; i++)
            free(figure->bars[i].label);
        free(figure->bars);
        chart_subject_free(&figure->subject);
    }
}

/* A section has room for so many charts: the headlines claim it first, then the other metrics, then the counts. */
enum {
    TURNS = 3
};

static bool has_turn(const struct page *page, const struct report_row *row, int turn)
{
    return (!row->hidden || row->domain.level != LEVEL_TOTAL) &&
           turn == (headlines_have(&page->headlines, row->kind, row->item) ? 0 : 1 + row->is_count);
}

void page_add_region_bars(struct page *page)
{
    const struct result *result = page->result;
    struct figures figures = { 0 };

    for (int turn = 1; turn < TURNS; turn++)
        for (size_t i = 0; i < page->whole.count; i++) {
            const struct report_row *row = &page->whole.items[i];

            if (row->region && row->kind != ROW_CALLS && row->domain.level == LEVEL_TOTAL && has_turn(page, row, turn))
                add_bar(&figures, result, describe_name(result, row), xstrdup(result->regions[row->region - 1].name),
                        row);
        }
    add_section(page, NULL, &figures);
}

/* Files come in the order of their names, which has rank 10 before rank 2. */
static int compare_ranks(const void *left, const void *right, void *origins)
{
    const struct report_row *a = ((const struct bar *)left)->row, *b = ((const struct bar *)right)->row;
    const int32_t a_rank = ((const struct origin *)origins)[a->origin].rank,
                  b_rank = ((const struct origin *)origins)[b->origin].rank;

    return a_rank != b_rank ? ORDER(a_rank, b_rank) : ORDER(a, b);
}

/* Of the first repeat. */
void page_add_ranks(struct page *page)
{
    struct figures figures = { 0 };
    struct rows rows = { 0 };

    if (page->result->origin_count == 1)
        return;
    rows_in_detail(&rows, page->result, REPORT_TOTAL);
    for (int turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < rows.count; i++)
            if (!rows.items[i].region && !rows.items[i].repeat && has_turn(page, &rows.items[i], turn))
                add_rank_as_bar(&figures, page->result, &rows.items[i]);
    for (size_t i = 0; i < figures.count; i++)
        qsort_r(figures.items[i].bars, figures.items[i].count, sizeof(struct bar), compare_ranks,
                page->result->origins);
    add_section(page, "By rank", &figures);
    rows_release(&rows);
}

/* Where each rank has one CPU, its bar says it all. */
static bool ranks_are_cpus(const struct result *result)
{
    for (size_t i = 0; i < result->origin_count; i++)
        if (!result->origins[i].cpus || strpbrk(result->origins[i].cpus, ",-"))
            return false;
    return result->origin_count > 1;
}

void page_add_places(struct page *page)
{
    const bool with_cpus = !ranks_are_cpus(page->result);
    struct figures own = { 0 }, shared = { 0 };

    for (int turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < page->each.count; i++) {
            const struct report_row *row = &page->each.items[i];
            const bool is_shared = row->domain.level > SCOPE_CORE;

            if (!row->region && (is_shared || with_cpus) && has_turn(page, row, turn))
                add_row_as_bar(is_shared ? &shared : &own, page->result, row);
        }
    add_section(page, "By CPU", &own);
    add_section(page, "By channel, box and socket", &shared);
}
