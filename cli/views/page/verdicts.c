/* The verdicts on memory and on the roofs: in words, and as a roofline plot. */
#include "base/text.h"
#include "cli/print/number.h"
#include "cli/results/codes.h"
#include "cli/views/page/chart.h"
#include "cli/views/page/page.h"

#include <math.h>
#include <stdlib.h>

#define PLOT_RIGHT (WIDE_WIDTH - 20)
#define PLOT_BOTTOM 380.0
#define LINE_HEIGHT 12.0
#define SAME_ROOF 0.02 /* roofs that differ by less are drawn once */

enum {
    MOST_OPEN_VERDICTS = 4,
    MOST_LABELLED_POINTS = 12,
    MOST_POINTS_DRAWN = 1024,
    MOST_ROOFS = 8,
    COLOURS = 8
};

/* Of many verdicts on the whole run, the first of each kind stands for the others. */
static bool is_in_the_open(const struct verdicts *verdicts, const struct verdict *verdict)
{
    size_t of_run = 0;
    bool is_first = true;

    for (const struct verdict *other = verdicts->items; !verdict->region && other < verdicts->items + verdicts->count;
         other++) {
        of_run += !other->region;
        is_first &= other >= verdict || other->region || !text_equal(other->code, verdict->code);
    }
    return !verdict->region && (of_run <= MOST_OPEN_VERDICTS || is_first);
}

void page_print_verdicts(const struct verdicts *verdicts, FILE *out)
{
    size_t folded = 0;

    for (size_t i = 0; i < verdicts->count; i++)
        if (is_in_the_open(verdicts, &verdicts->items[i]))
            html_print_between(out, "<p class=\"card verdict\">", verdicts->items[i].text, ".</p>\n");
        else
            folded++;
    if (folded == 0)
        return;
    fprintf(out, "<details><summary>Verdicts on other places and regions (%zu)</summary><ul class=\"card\">\n", folded);
    for (size_t i = 0; i < verdicts->count; i++)
        if (!is_in_the_open(verdicts, &verdicts->items[i]))
            html_print_between(out, "<li>", verdicts->items[i].text, ".</li>\n");
    fputs("</ul></details>\n", out);
}

/* ---- The plot. Both axes are in powers of ten. */

struct plot {
    const struct verdict **verdicts;
    size_t count;
    struct axis intensity, flops;
    bool has_hosts, has_places;
};

static bool is_drawable(double flops, double bandwidth)
{
    return flops > 0 && bandwidth > 0 && isnormal(flops / bandwidth);
}

static bool has_roofs(const struct verdict *verdict)
{
    return verdict->has_point && is_drawable(verdict->point.peak_flops, verdict->point.peak_bandwidth);
}

static void make_room(struct plot *plot, double flops, double bandwidth)
{
    plot->intensity.low = fmin(plot->intensity.low, floor(log10(flops / bandwidth) - 0.2));
    plot->intensity.high = fmax(plot->intensity.high, ceil(log10(flops / bandwidth) + 0.4));
    plot->flops.low = fmin(plot->flops.low, floor(log10(flops) - 0.2));
    plot->flops.high = fmax(plot->flops.high, ceil(log10(flops) + 0.1));
}

static struct plot plot_of(const struct verdicts *verdicts)
{
    struct plot plot = { .intensity = { INFINITY, -INFINITY, 1 }, .flops = { INFINITY, -INFINITY, 1 } };

    plot.verdicts = xcalloc(verdicts->count, sizeof(const struct verdict *));
    for (size_t i = 0; i < verdicts->count && plot.count < MOST_POINTS_DRAWN; i++) {
        const struct verdict *verdict = &verdicts->items[i];

        if (!is_drawable(verdict->point.flops, verdict->point.bandwidth))
            continue;
        plot.verdicts[plot.count++] = verdict;
        plot.has_places |= domain_compare(verdict->domain, plot.verdicts[0]->domain) != 0;
        plot.has_hosts |= verdict->host && plot.verdicts[0]->host && !text_equal(verdict->host, plot.verdicts[0]->host);
        make_room(&plot, verdict->point.flops, verdict->point.bandwidth);
        if (has_roofs(verdict))
            make_room(&plot, verdict->point.peak_flops, verdict->point.peak_bandwidth);
    }
    return plot;
}

static double x_of(const struct plot *plot, double intensity)
{
    return axis_position(plot->intensity, log10(intensity), LEFT, PLOT_RIGHT);
}

static double y_of(const struct plot *plot, double flops)
{
    return axis_position(plot->flops, log10(flops), PLOT_BOTTOM, TOP);
}

static void print_axes(FILE *out, const struct plot *plot)
{
    for (long power = lround(plot->flops.low); power <= lround(plot->flops.high); power++) {
        const double value = pow(10, (double)power), y = y_of(plot, value);

        fprintf(out, "<line x1=\"%.0f\" x2=\"%.0f\" y1=\"%.1f\" y2=\"%.1f\"/>", LEFT, PLOT_RIGHT, y, y);
        chart_print_label(out, "end", LEFT - 6, y + 4, chart_tick(value).text);
    }
    for (long power = lround(plot->intensity.low); power <= lround(plot->intensity.high); power++) {
        const double value = pow(10, (double)power), x = x_of(plot, value);

        fprintf(out, "<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%.0f\" y2=\"%.0f\"/>", x, x, TOP, PLOT_BOTTOM);
        chart_print_label(out, "middle", x, PLOT_BOTTOM + 18, chart_tick(value).text);
    }
}

static bool have_same_roofs(const struct roofline_point *a, const struct roofline_point *b)
{
    return fabs(a->peak_flops / b->peak_flops - 1) < SAME_ROOF &&
           fabs(a->peak_bandwidth / b->peak_bandwidth - 1) < SAME_ROOF;
}

static const char *region_name(const struct result *result, uint32_t region)
{
    return region ? result->regions[region - 1].name : "the whole run";
}

/* Regions differ in their cores, clocks and precisions, and so in their roofs. Those with room get a label. */
static void print_roofs(FILE *out, const struct result *result, const struct plot *plot)
{
    const struct roofline_point *drawn[MOST_ROOFS];
    size_t count = 0;

    for (size_t i = 0; i < plot->count && count < MOST_ROOFS; i++) {
        const struct roofline_point *point = &plot->verdicts[i]->point;
        bool is_new = has_roofs(plot->verdicts[i]);

        for (size_t j = 0; is_new && j < count; j++)
            is_new = !have_same_roofs(point, drawn[j]);
        if (!is_new)
            continue;
        const double foot = fmax(pow(10, plot->intensity.low), pow(10, plot->flops.low) / point->peak_bandwidth);
        const double top = y_of(plot, point->peak_flops);

        fprintf(out, "<path class=\"roof c%u%s\" d=\"M%.1f %.1fL%.1f %.1fH%.0f\"/>\n",
                plot->verdicts[i]->region % COLOURS, count ? " pale" : "", x_of(plot, foot),
                y_of(plot, foot * point->peak_bandwidth), x_of(plot, point->peak_flops / point->peak_bandwidth), top,
                PLOT_RIGHT);
        bool has_room = true;

        for (size_t j = 0; j < count; j++)
            has_room &= fabs(y_of(plot, drawn[j]->peak_flops) - top) > LINE_HEIGHT;
        char *label =
            xasprintf("%s GB/s and %s GFLOP/s for %s", number_readable(point->peak_bandwidth, false).text,
                      number_readable(point->peak_flops, false).text, region_name(result, plot->verdicts[i]->region));

        if (has_room)
            chart_print_label(out, "end ink", PLOT_RIGHT - 4, top - 6, label);
        free(label);
        drawn[count++] = point;
    }
    if (count == 0)
        chart_print_label(out, "end", PLOT_RIGHT - 4, TOP + 14, "the roofs are not known");
}

static void print_points(FILE *out, const struct result *result, const struct plot *plot)
{
    double xs[MOST_LABELLED_POINTS], ys[MOST_LABELLED_POINTS];

    for (size_t i = 0; i < plot->count; i++) {
        const struct verdict *verdict = plot->verdicts[i];
        const double intensity = verdict->point.flops / verdict->point.bandwidth;
        const double x = x_of(plot, intensity), y = y_of(plot, verdict->point.flops);
        char *name = xasprintf("%s%s%s%s%s", region_name(result, verdict->region), plot->has_hosts ? ", " : "",
                               plot->has_hosts && verdict->host ? verdict->host : "", plot->has_places ? ", " : "",
                               plot->has_places ? domain_name(verdict->domain).text : "");

        fprintf(out, "<circle class=\"c%u\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\">", verdict->region % COLOURS, x, y,
                verdict->region ? 5 : 7);
        html_print_between(out, "<title>", name, ": ");
        fprintf(out, "%s GFLOP/s at %s FLOP/B</title></circle>\n", number_readable(verdict->point.flops, false).text,
                number_readable(intensity, false).text);
        if (plot->count <= MOST_LABELLED_POINTS) {
            xs[i] = x;
            ys[i] = y + 4;
            for (size_t step = 0; step < i * i; step++) /* below any label that is in the way */
                if (fabs(xs[step % i] - x) < 20 * LETTER_WIDTH && fabs(ys[step % i] - ys[i]) < LINE_HEIGHT)
                    ys[i] = ys[step % i] + LINE_HEIGHT + 1;
            chart_print_label(out, "start ink", x + 10, ys[i], name);
        }
        free(name);
    }
}

static char *codes_of_figures(const struct rows *rows)
{
    char *codes = NULL;

    ARRAY_FOR_EACH (const struct report_row, row, rows->items, rows->count)
        if (!row->is_count &&
            (text_after(row->name, "flops") || text_after(row->name, "intensity") ||
             text_after(row->name, "peak_flops") || text_has_word("mem_bandwidth mem_peak", row->name)))
            page_gather_codes(&codes, row);
    return codes;
}

void page_add_roofline(struct page *page, const struct verdicts *verdicts)
{
    const struct plot plot = plot_of(verdicts);
    FILE *out = page->sections.out;
    char *codes = codes_of_figures(&page->whole);

    if (plot.count) {
        sections_begin(&page->sections, "Roofline");
        fputs("<figure class=\"card roofline\"><figcaption><b>GFLOP/s</b> <small>against FLOP per byte of memory "
              "traffic</small>",
              out);
        html_print_remarks(out, codes, codes_warn(codes));
        fputs("</figcaption>\n", out);
        chart_begin(out, WIDE_WIDTH, PLOT_BOTTOM + 24);
        print_axes(out, &plot);
        print_roofs(out, page->result, &plot);
        print_points(out, page->result, &plot);
        fputs("</svg>\n<p class=\"legend\">", out);
        for (uint32_t region = 0;
             plot.count > MOST_LABELLED_POINTS && region <= MIN(page->result->region_count, COLOURS - 1); region++) {
            fprintf(out, "<small><span class=\"swatch c%u\"></span> ", region);
            html_print_between(out, "", region_name(page->result, region), "</small>");
        }
        fputs("</p></figure>\n", out);
    }
    free(codes);
    free(plot.verdicts);
}
