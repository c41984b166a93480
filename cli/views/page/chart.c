#include "cli/views/page/chart.h"

#include "base/memory.h"
#include "cli/views/describe.h"
#include "cli/views/page/html.h"

#include <math.h>
#include <string.h>

/* In the units of the view box. */
#define WIDTH 520.0
#define LEFT 52.0
#define RIGHT 508.0
#define TOP 10.0
#define BOTTOM 160.0
#define HEIGHT 184.0
#define BAR_PITCH 18.0
#define LETTER_WIDTH 7.0

enum {
    MOST_LABELLED_BARS = 24, /* more stand side by side, as columns */
    LONGEST_LABEL = 32
};

/* From a round number at or below 0 to one at or above it. */
struct axis {
    double low, high, step;
};

static struct axis axis_for(double least, double most)
{
    const double low = fmax(fmin(least, 0), -1e300), high = fmin(fmax(most, 0), 1e300);
    const double rough = high - low > 1e-300 ? (high - low) / 5 : 0.2;
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    const struct axis axis = { floor(low / step) * step, ceil(high / step) * step, step };

    return axis.high > axis.low ? axis : (struct axis){ 0, 1, step };
}

static double position(struct axis axis, double value, double from, double to)
{
    return from + (to - from) * fmin(fmax((value - axis.low) / (axis.high - axis.low), 0), 1);
}

static double height_of(struct axis axis, double value)
{
    return position(axis, value, BOTTOM, TOP);
}

static void print_tick(FILE *out, double value)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
    size_t prefix = 0;

    for (; fabs(value) >= 1000 && fabs(value) < 1e21 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        value /= 1000;
    fprintf(out, "%g%s", value + 0, prefixes[prefix]);
}

static void begin(FILE *out, double height)
{
    fprintf(out, "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\">\n", WIDTH, height);
}

static void print_grid(FILE *out, struct axis axis)
{
    for (long tick = lround(axis.low / axis.step); tick <= lround(axis.high / axis.step); tick++) {
        const double value = (double)tick * axis.step, y = height_of(axis, value);

        fprintf(out, "<line x1=\"%.0f\" x2=\"%.0f\" y1=\"%.1f\" y2=\"%.1f\"/>", LEFT, RIGHT, y, y);
        fprintf(out, "<text class=\"end\" x=\"%.0f\" y=\"%.1f\">", LEFT - 6, y + 4);
        print_tick(out, value);
        fputs("</text>\n", out);
    }
}

/* Steps, since a value is of a whole interval; a gap where there is none. */
static void print_curve(FILE *out, const struct curve *curve, size_t colour, struct axis time, struct axis values)
{
    fprintf(out, "<path class=\"range c%zu\" d=\"", colour);
    for (const struct point *point = curve->points; point < curve->points + curve->count; point++)
        if (point->values > 1)
            fprintf(out, "M%.1f %.1fH%.1fV%.1fH%.1fZ", position(time, point->start, LEFT, RIGHT),
                    height_of(values, point->least), position(time, point->end, LEFT, RIGHT),
                    height_of(values, point->most), position(time, point->start, LEFT, RIGHT));
    fprintf(out, "\"/>\n<path class=\"c%zu\" d=\"", colour);
    for (const struct point *point = curve->points; point < curve->points + curve->count; point++)
        if (point->values)
            fprintf(out, "%c%.1f %.1fH%.1f", point > curve->points && point[-1].values ? 'L' : 'M',
                    position(time, point->start, LEFT, RIGHT), height_of(values, point->sum / (double)point->values),
                    position(time, point->end, LEFT, RIGHT));
    fputs("\"/>\n", out);
}

void chart_print_timeline(FILE *out, const struct timeline_track *track)
{
    double least = 0, most = 0, end = 0;

    for (const struct curve *curve = track->curves; curve < track->curves + track->curve_count; curve++)
        for (size_t i = 0; i < curve->count; i++) {
            least = fmin(least, curve->points[i].least);
            most = fmax(most, curve->points[i].most);
            end = fmax(end, curve->points[i].end);
        }
    const struct axis values = axis_for(least, most);
    struct axis time = axis_for(0, end);

    time.high = end > 0 ? end : time.high;
    begin(out, HEIGHT);
    print_grid(out, values);
    for (int tick = 0; tick * time.step <= time.high * (1 + 1e-9); tick++)
        fprintf(out, "<text class=\"middle\" x=\"%.1f\" y=\"%.0f\">%g s</text>\n",
                position(time, tick * time.step, LEFT, RIGHT), HEIGHT - 6, tick * time.step);
    for (size_t i = 0; i < track->curve_count; i++)
        print_curve(out, &track->curves[i], i, time, values);
    fputs("</svg>\n", out);
}

static double value_of(const struct bar *bar)
{
    return status_has_value(bar->row->status) ? (double)bar->row->value : 0;
}

static void print_bar(FILE *out, const struct bar *bar, double x, double y, double width, double height)
{
    fprintf(out, "<rect%s x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\"><title>",
            status_has_value(bar->row->status) ? "" : " class=\"invalid\"", x, y, width, height);
    html_print_text(out, bar->label);
    fputs(": ", out);
    html_print_text(out, describe_value(bar->row).text);
    fputs("</title></rect>\n", out);
}

static void print_label(FILE *out, const char *anchor, double x, double y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", anchor, x, y);
    html_print_text(out, text);
    fputs("</text>\n", out);
}

/* A column with no value is marked over its whole height, so that it does not pass for a zero. */
static void print_columns(FILE *out, const struct bar *bars, size_t count, struct axis axis, double label_width)
{
    const double pitch = (RIGHT - LEFT) / (double)count, zero = height_of(axis, 0);
    const size_t label_every = (size_t)ceil((label_width + 16) / pitch);

    begin(out, HEIGHT);
    print_grid(out, axis);
    for (size_t i = 0; i < count; i++) {
        const double x = LEFT + pitch * (double)i, y = height_of(axis, value_of(&bars[i]));
        const bool valid = status_has_value(bars[i].row->status);

        print_bar(out, &bars[i], x, valid ? fmin(y, zero) : TOP, pitch * (pitch > 3 ? 0.8 : 1),
                  valid ? fabs(zero - y) : BOTTOM - TOP);
        if (i % label_every == 0 && x + label_width <= WIDTH)
            print_label(out, "start", x, HEIGHT - 6, bars[i].label);
    }
}

static void print_rows(FILE *out, const struct bar *bars, size_t count, struct axis axis, double label_width)
{
    const double left = label_width + 8, right = WIDTH - 130, zero = position(axis, 0, left, right);

    begin(out, BAR_PITCH * (double)count + 4);
    for (size_t i = 0; i < count; i++) {
        const double x = position(axis, value_of(&bars[i]), left, right), y = BAR_PITCH * (double)i + 4;

        print_label(out, "end", left - 6, y + 10, bars[i].label);
        print_bar(out, &bars[i], fmin(x, zero), y, fabs(x - zero), BAR_PITCH - 5);
        print_label(out, "start", fmax(x, zero) + 6, y + 10, describe_value(bars[i].row).text);
    }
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
}
