#include "cli/views/page/gallery.h"

#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"

#include <math.h>
#include <stdlib.h>

/* Less than a pixel of a chart's height. */
#define INVISIBLE_SHARE 0.005

/* Of two charts that say the same, the one on the earlier shelf stays. */
enum shelf {
    SHELF_HEADLINES,
    SHELF_METRICS,
    SHELF_VOLUMES,
    SHELF_EVENTS,
    SHELVES
};

struct chart_subject chart_subject_of(const struct result *result, const struct report_row *row)
{
    return (struct chart_subject){ .kind = row->kind,
                                   .item = row->item,
                                   .core_type = row->core_type,
                                   .is_count = row->is_count,
                                   .accumulates = row->accumulates,
                                   .name = describe_name(result, row),
                                   .unit = xstrdup(row->unit) };
}

void chart_subject_rename(struct chart_subject *subject, const char *name)
{
    free(subject->name);
    subject->name = xstrdup(name);
}

void chart_subject_free(struct chart_subject *subject)
{
    free(subject->name);
    free(subject->unit);
    free(subject->codes);
}

static enum shelf shelf_of(const struct page *page, const struct chart_subject *subject)
{
    if (headlines_have(&page->headlines, subject->kind, subject->item))
        return SHELF_HEADLINES;
    return subject->is_count ? SHELF_EVENTS : subject->accumulates ? SHELF_VOLUMES : SHELF_METRICS;
}

/* 0 if it has no value at all. */
static double greatest_size(const struct picture *picture)
{
    double most = 0;

    for (size_t i = 0; i < picture->count; i++)
        most = fmax(most, fabs(picture->values[i]));
    return most;
}

static bool is_uniform(const struct picture *picture)
{
    const double margin = INVISIBLE_SHARE / 2 * greatest_size(picture);

    for (size_t i = 0; i < picture->count; i++)
        if (!(fabs(picture->values[i] - picture->values[0]) <= margin))
            return false;
    return true;
}

static bool uses_event(const struct result *result, const struct chart_subject *subject, size_t event)
{
    if (subject->kind != ROW_METRIC)
        return subject->kind == ROW_EVENT && subject->item == event;
    const struct event_set *operands = &result->metrics.items[subject->item].operands;

    for (size_t i = 0; i < operands->count; i++)
        if (operands->items[i] == event)
            return true;
    return false;
}

static bool have_same_events(const struct result *result, const struct chart_subject *a, const struct chart_subject *b)
{
    for (size_t event = 0; event < result->event_count; event++)
        if (uses_event(result, a, event) != uses_event(result, b, event))
            return false;
    return a->core_type == b->core_type;
}

/* Whether a is `factor` times b to that power, as far as an eye can tell. With NAN, any one factor will do. */
static bool follows(const struct picture *a, const struct picture *b, double power, double factor)
{
    const double most = greatest_size(a);

    for (size_t i = 0; i < a->count && isnan(factor); i++)
        if (fabs(a->values[i]) == most)
            factor = a->values[i] / pow(b->values[i], power);
    for (size_t i = 0; i < a->count; i++) {
        const double difference = fabs(a->values[i] - factor * pow(b->values[i], power));

        if (!(isnan(a->values[i]) && isnan(b->values[i])) && !(difference <= INVISIBLE_SHARE * most))
            return false;
    }
    return true;
}

/* Any two flat lines are in proportion, so that alone makes no repetition. */
static bool repeats(const struct result *result, const struct picture *a, const struct picture *b)
{
    if (a->count != b->count)
        return false;
    if (have_same_events(result, a->subject, b->subject))
        return follows(a, b, 1, NAN) || follows(a, b, -1, NAN);
    return text_equal(a->subject->unit, b->subject->unit) && follows(a, b, 1, 1);
}

static void print_codes(FILE *out, const struct chart_subject *subject)
{
    html_print_remarks(out, subject->codes, codes_warn(subject->codes));
}

/* Whether a picture adds to those that were kept; else `why_not` gets the reason. */
static bool is_new(const struct result *result, const struct picture *picture, const struct picture *kept,
                   size_t kept_count, FILE *why_not)
{
    const bool is_empty = greatest_size(picture) == 0;
    const bool is_plain = is_empty || (picture->needs_variety && is_uniform(picture));
    size_t twin = 0;
    bool has_value = false;

    while (!is_plain && twin < kept_count && !repeats(result, picture, &kept[twin]))
        twin++;
    if (!is_plain && twin == kept_count)
        return true;
    for (size_t i = 0; i < picture->count; i++)
        has_value |= !isnan(picture->values[i]);
    html_print_between(why_not, "<li>", picture->subject->name, " ");
    if (is_empty)
        fputs(has_value ? "is 0 wherever it has a value" : "has no value", why_not);
    else if (is_plain)
        html_print_owned(why_not, "is about ",
                         xasprintf("%s%s%s%s", number_readable(picture->values[0], false).text,
                                   picture->subject->unit[0] ? " " : "", picture->subject->unit,
                                   picture->per_second ? " per second" : ""),
                         " throughout");
    else
        html_print_between(why_not, "follows ", kept[twin].subject->name, "");
    print_codes(why_not, picture->subject);
    fputs("</li>\n", why_not);
    return false;
}

static void print_figures(const struct page *page, const struct picture *pictures, size_t count)
{
    FILE *out = page->sections.out;

    fputs("<div class=\"charts\">\n", out);
    ARRAY_FOR_EACH (const struct picture, picture, pictures, count) {
        fprintf(out, "<figure class=\"card%s\">", picture->is_wide ? " wide" : "");
        html_print_between(out, "<figcaption><b>", picture->subject->name, "</b> ");
        html_print_between(out, "<small>", picture->subject->unit, picture->per_second ? " per second" : "");
        fputs("</small>", out);
        print_codes(out, picture->subject);
        fputs("</figcaption>\n", out);
        picture->draw(out, page->result, picture->data);
        fputs("</figure>\n", out);
    }
    fputs("</div>\n", out);
}

static void print_folded(const struct page *page, const char *summary, const struct picture *pictures, size_t count)
{
    if (count == 0)
        return;
    fprintf(page->sections.out, "<details><summary>%s (%zu)</summary>\n", summary, count);
    print_figures(page, pictures, count);
    fputs("</details>\n", page->sections.out);
}

void gallery_add(struct page *page, const char *heading, struct picture *pictures, size_t count)
{
    struct picture *kept = xcalloc(count + 1, sizeof *kept);
    size_t kept_count = 0, ends[SHELVES], length;
    char *reasons;
    FILE *why_not = xmemstream(&reasons, &length);

    for (enum shelf shelf = 0; shelf < SHELVES; shelf++) {
        for (size_t i = 0; i < count; i++)
            if (shelf_of(page, pictures[i].subject) == shelf &&
                is_new(page->result, &pictures[i], kept, kept_count, why_not))
                kept[kept_count++] = pictures[i];
        ends[shelf] = kept_count;
    }
    fclose(why_not);
    if (count && heading)
        sections_begin(&page->sections, heading);
    if (ends[SHELF_HEADLINES])
        print_figures(page, kept, ends[SHELF_HEADLINES]);
    print_folded(page, "Other metrics", kept + ends[SHELF_HEADLINES], ends[SHELF_VOLUMES] - ends[SHELF_HEADLINES]);
    print_folded(page, "Raw events", kept + ends[SHELF_VOLUMES], ends[SHELF_EVENTS] - ends[SHELF_VOLUMES]);
    if (kept_count < count)
        fprintf(page->sections.out,
                "<details%s><summary>Not drawn (%zu)</summary><ul class=\"card\">\n%s</ul></details>\n",
                kept_count ? "" : " open", count - kept_count, reasons);
    for (size_t i = 0; i < count; i++)
        free(pictures[i].values);
    free(pictures);
    free(reasons);
    free(kept);
}
