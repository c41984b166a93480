#include "cli/views/page/chart.h"

#include "base/memory.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"
#include "cli/views/page/html.h"

#include <math.h>
#include <string.h>

#define BAR_PITCH 18.0

enum {

    MOST_LABELLED_BARS = 24, /* more stand side by side, as columns */
    MOST_TITLED_BARS = 128,  /* more are too thin to point at */
    LONGEST_LABEL = 32
};

struct axis axis_for(double least, double most)
{
    const double low = fmax(fmin(least, 0), -1e300), high = fmin(fmax(most, 0), 1e300);
    const double rough = high - low > 1e-300 ? (high - low) / AXIS_STEPS : 0.2;
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    const struct axis axis = { floor(low / step) * step, ceil(high / step) * step, step };

    return axis.high > axis.low ? axis : (struct axis){ 0, 1, step };
}

double axis_position(struct axis axis, double value, double from, double to)
{
    return from + (to - from) * fmin(fmax((value - axis.low) / (axis.high - axis.low), 0), 1);
}

double axis_height(struct axis axis, double value)
{
    return axis_position(axis, value, BOTTOM, TOP);
}

struct label chart_tick(double value)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
    size_t prefix = 0;

    for (; fabs(value) >= 1000 && fabs(value) < 1e21 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        value /= 1000;
    return label_of("%g%s", value + 0, prefixes[prefix]);
}

void chart_begin(FILE *out, double width, double height)
{
    fprintf(out, "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\">\n", width, height);
}

void chart_print_grid(FILE *out, struct axis axis)
{
    for (long tick = lround(axis.low / axis.step); tick <= lround(axis.high / axis.step); tick++) {
        const double value = (double)tick * axis.step, y = axis_height(axis, value);

        fprintf(out, "<line x1=\"%.0f\" x2=\"%.0f\" y1=\"%.1f\" y2=\"%.1f\"/>", LEFT, RIGHT, y, y);
        chart_print_label(out, "end", LEFT - 6, y + 4, chart_tick(value).text);
    }
}

static double value_of(const struct bar *bar)
{
    return status_has_value(bar->row->status) ? (double)bar->row->value : 0;
}

static bool has_warning(const struct bar *bar)
{
    return bar->row->status == COUNT_SCALED || codes_warn(bar->row->codes);
}

static char *describe_bar(const struct bar *bar)
{
    return xasprintf("%s: %s%s%s", bar->label, describe_value(bar->row).text, bar->row->codes ? " " : "",
                     bar->row->codes ? bar->row->codes : "");
}

static void print_bar(FILE *out, const struct bar *bar, double x, double y, double width, double height, bool titled)
{
    fprintf(out, "<rect%s x=\"%.1f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\"",
            !status_has_value(bar->row->status) ? " class=\"invalid\""
            : has_warning(bar)                  ? " class=\"doubt\""
                                                : "",
            x, y, width, height);
    if (titled)
        html_print_owned(out, "><title>", describe_bar(bar), "</title></rect>\n");
    else
        fputs("/>", out);
}

void chart_print_label(FILE *out, const char *anchor, double x, double y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", anchor, x, y);
    html_print_text(out, text);
    fputs("</text>\n", out);
}

/* A column with no value is marked over its whole height, so that it does not pass for a zero. */
static void print_columns(FILE *out, const struct bar *bars, size_t count, struct axis axis, double label_width)
{
    const double pitch = (RIGHT - LEFT) / (double)count, zero = axis_height(axis, 0);
    const size_t label_every = (size_t)ceil((label_width + 16) / pitch);

    chart_begin(out, WIDTH, HEIGHT);
    chart_print_grid(out, axis);
    for (size_t i = 0; i < count; i++) {
        const double x = LEFT + pitch * (double)i, y = axis_height(axis, value_of(&bars[i]));
        const bool valid = status_has_value(bars[i].row->status);

        print_bar(out, &bars[i], x, valid ? fmin(y, zero) : TOP, pitch * (pitch > 3 ? 0.8 : 1),
                  valid ? fabs(zero - y) : BOTTOM - TOP, count <= MOST_TITLED_BARS);
        if (i % label_every == 0 && x + label_width <= WIDTH)
            chart_print_label(out, "start", x, HEIGHT - 6, bars[i].label);
    }
}

static void print_rows(FILE *out, const struct bar *bars, size_t count, struct axis axis, double label_width)
{
    const double left = label_width + 8, right = WIDTH - 130, zero = axis_position(axis, 0, left, right);

    chart_begin(out, WIDTH, BAR_PITCH * (double)count + 4);
    for (size_t i = 0; i < count; i++) {
        const double x = axis_position(axis, value_of(&bars[i]), left, right), y = BAR_PITCH * (double)i + 4;

        chart_print_label(out, "end", left - 6, y + 10, bars[i].label);
        print_bar(out, &bars[i], fmin(x, zero), y, fabs(x - zero), BAR_PITCH - 5, true);
        chart_print_label(out, "start", fmax(x, zero) + 6, y + 10,
                          label_of("%s%s", describe_value(bars[i].row).text, has_warning(&bars[i]) ? " *" : "").text);
    }
}

/* Columns have no room for their values. */
static void print_extremes(FILE *out, const struct bar *bars, size_t count)
{
    const struct bar *lowest = NULL, *highest = NULL;

    ARRAY_FOR_EACH (const struct bar, bar, bars, count)
        if (status_has_value(bar->row->status)) {
            lowest = lowest && value_of(lowest) <= value_of(bar) ? lowest : bar;
            highest = highest && value_of(highest) >= value_of(bar) ? highest : bar;
        }
    if (!lowest || !highest)
        return;
    html_print_owned(out, "<p class=\"legend\"><span>lowest ", describe_bar(lowest), "</span>");
    html_print_owned(out, "<span>highest ", describe_bar(highest), "</span></p>\n");
}

void chart_print_bars(FILE *out, const struct bar *bars, size_t count)
{
    double least = 0, most = 0, label_width = 0;

    for (size_t i = 0; i < count; i++) {
        least = fmin(least, value_of(&bars[i]));
        most = fmax(most, value_of(&bars[i]));
        label_width = fmax(label_width, LETTER_WIDTH * (double)strnlen(bars[i].label, LONGEST_LABEL));
    }
    (count > MOST_LABELLED_BARS ? print_columns : print_rows)(out, bars, count, axis_for(least, most), label_width);
    fputs("</svg>\n", out);
    if (count > MOST_LABELLED_BARS)
        print_extremes(out, bars, count);
}
