#include "cli/views/live/pane.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/print/number.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_ROW SIZE_MAX

enum {
    HEADING_LINES = 2, /* the name; the unit */
    VALUE_WIDTH = 7,
    WIDEST_NAME = 28,
    GAP = 1,
    LEAST_GRAPH = 15, /* columns for the bar and the history together */
    LONGEST_BAR = 40
};

struct pane_column {
    char *name, *unit;
    size_t width;
    bool is_share;
};

struct pane_line {
    char *label;
    struct domain domain;
    size_t *rows; /* by column */
    size_t row_count;
    double key; /* that it is sorted by */
};

/* ---- Which rows it shows */

static bool reads_shared_unit(const struct result *result, const struct report_row *row, const bool *is_shared)
{
    const struct event_set *operands = row->kind == ROW_METRIC ? &result->metrics.items[row->item].operands : NULL;

    for (size_t i = 0; operands && i < operands->count; i++)
        if (is_shared[operands->items[i]])
            return true;
    return !operands && is_shared[row->item];
}

static size_t column_for(struct pane *pane, struct map *columns, const struct result *result,
                         const struct report_row *row)
{
    char *name = row->domain.level <= SCOPE_CORE ? xstrdup(row->name) : describe_name(result, row);
    const size_t column = *map_enter_printed(columns, pane->column_count, "%s\n%s", name, row->unit);

    if (column == pane->column_count) {
        struct pane_column *added = ARRAY_APPEND(pane->columns, pane->column_count);
        char *unit = xasprintf("%s%s", row->unit, row->accumulates ? "/s" : "");

        *added =
            (struct pane_column){ .name = text_safe(name), .unit = text_safe(unit), .is_share = text_equal(unit, "%") };
        added->width =
            MAX(VALUE_WIDTH, MIN(MAX(terminal_columns(added->name), terminal_columns(added->unit)), WIDEST_NAME));
        free(unit);
    }
    free(name);
    return column;
}

static void add_row(struct pane *pane, struct map *columns, struct map *lines, const struct result *result,
                    size_t index)
{
    const struct report_row *row = &pane->schema.rows.items[index];
    const size_t column = column_for(pane, columns, result, row);
    char *place = describe_place(result, row);
    const size_t number = *map_enter_text(lines, place, pane->line_count);

    if (!pane->lines || number == pane->line_count)
        *ARRAY_APPEND(pane->lines, pane->line_count) =
            (struct pane_line){ .label = text_safe(place), .domain = row->domain };
    struct pane_line *line = &pane->lines[number];

    while (line->row_count <= column)
        *ARRAY_APPEND(line->rows, line->row_count) = NO_ROW;
    line->rows[column] = index;
    free(place);
}

/* Volumes and the counts behind a metric only repeat what the rates and ratios say. */
static void arrange(struct pane *pane, const struct result *result, const struct frame *frame)
{
    const struct rows *rows = &pane->schema.rows;
    bool *is_shared = xcalloc(result->event_count, sizeof *is_shared);
    struct map columns = { 0 }, lines = { 0 };

    for (size_t i = 0; i < frame->count; i++)
        is_shared[frame->counts[i].event] |= frame->counts[i].place.scope > SCOPE_CORE;
    for (int repeats = 0; repeats <= 1 && pane->column_count == 0; repeats++)
        for (int counts = 0; counts <= 1; counts++)
            for (size_t i = 0; i < rows->count; i++) {
                const struct report_row *row = &rows->items[i];

                if (!row->hidden && row->is_count == counts && (repeats || !describe_is_secondary(result, row)) &&
                    reads_shared_unit(result, row, is_shared) == pane->of_shared_units)
                    add_row(pane, &columns, &lines, result, i);
            }
    pane->row_count = rows->count;
    pane->history = xcalloc(rows->count, sizeof *pane->history);
    map_free(&lines);
    map_free(&columns);
    free(is_shared);
}

static void forget_arrangement(struct pane *pane)
{
    for (size_t i = 0; i < pane->column_count; i++) {
        free(pane->columns[i].name);
        free(pane->columns[i].unit);
    }
    for (size_t i = 0; i < pane->line_count; i++) {
        free(pane->lines[i].label);
        free(pane->lines[i].rows);
    }
    free(pane->columns);
    free(pane->lines);
    free(pane->history);
    pane->columns = NULL;
    pane->lines = NULL;
    pane->history = NULL;
    pane->column_count = pane->line_count = pane->row_count = pane->intervals = 0;
}

void pane_clear(struct pane *pane)
{
    forget_arrangement(pane);
    schema_free(&pane->schema);
}

/* Counts are per second, so that a late interval shows no jump. */
static double value_of(const struct report_row *row)
{
    if (!status_has_value(row->status) || (row->accumulates && !row->span_ns))
        return NAN;
    return (double)(row->accumulates ? row->value * NS_PER_SECOND / row->span_ns : row->value);
}

void pane_take(struct pane *pane, const struct result *result, const struct frame *frame)
{
    const struct rows *rows = schema_evaluate(&pane->schema, result, frame);

    if (rows->count != pane->row_count) {
        forget_arrangement(pane);
        arrange(pane, result, frame);
    }
    for (size_t i = 0; i < rows->count; i++)
        pane->history[i][pane->intervals % HISTORY_LENGTH] = (float)value_of(&rows->items[i]);
    pane->intervals++;
}

size_t pane_full_height(const struct pane *pane)
{
    return pane->line_count ? HEADING_LINES + pane->line_count : 0;
}

/* ---- Drawing */

static size_t row_at(const struct pane_line *line, size_t column)
{
    return column < line->row_count ? line->rows[column] : NO_ROW;
}

struct notation {
    const char *prefix;
    double unit;
    int decimals;
};

static struct notation notation_for(double value)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
    double unit = 1;
    size_t prefix = 0;

    for (; fabs(value) / unit >= (prefix ? 1000 : 1e5) && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        unit *= 1000;
    const double size = fabs(value) / unit;

    return (struct notation){ prefixes[prefix], unit,
                              size >= 1000               ? 0
                              : size >= 100              ? 1
                              : size >= 0.1 || size == 0 ? 2
                                                         : 4 };
}

/* Lines are sorted by this, or those that show the same value would change places at every interval. */
static double as_shown(double value)
{
    const struct notation notation = notation_for(value);
    const double steps = pow(10, notation.decimals);

    return round(value / notation.unit * steps) / steps * notation.unit;
}

/* Values with no number come first, since they are what the reader must not miss. */
static int compare_lines(const void *left, const void *right)
{
    const struct pane_line *a = left, *b = right;
    const int order = a->key != b->key ? ORDER(b->key, a->key) : domain_compare(a->domain, b->domain);

    return order ? order : strcmp(a->label, b->label);
}

/* Returns what a full bar stands for. */
static double sort_lines(struct pane *pane)
{
    double most = pane->columns[pane->chosen].is_share ? 100 : 0;

    ARRAY_FOR_EACH (struct pane_line, line, pane->lines, pane->line_count) {
        const size_t row = row_at(line, pane->chosen);
        const double value = row == NO_ROW ? 0 : as_shown(value_of(&pane->schema.rows.items[row]));

        line->key = pane->order == BY_PLACE       ? 0
                    : row == NO_ROW               ? -INFINITY
                    : isnan(value)                ? INFINITY
                    : pane->order == LOWEST_FIRST ? -value
                                                  : value;
        for (size_t i = 0; row != NO_ROW && !pane->columns[pane->chosen].is_share && i < HISTORY_LENGTH; i++)
            most = fmax(most, pane->history[row][i]);
    }
    qsort(pane->lines, pane->line_count, sizeof *pane->lines, compare_lines);
    return most;
}

static struct label short_value(const struct report_row *row)
{
    const double value = as_shown(value_of(row));

    if (isnan(value))
        return status_has_value(row->status) ? label_of("-") : describe_value(row);
    const struct notation notation = notation_for(value);

    return label_of("%.*f%s", notation.decimals, value / notation.unit + 0, notation.prefix);
}

/* Where each column ends on the screen; 0 for one that is out of sight. */
struct placing {
    size_t *ends;
    size_t graph, bar_width, history_width;
    double full_bar;
};

static struct placing place_columns(struct pane *pane, size_t first, size_t end, size_t screen_width)
{
    struct placing placing = { .ends = xcalloc(pane->column_count, sizeof *placing.ends) };
    size_t labels = 0;

    for (size_t i = 0; i < pane->line_count; i++)
        labels = MAX(labels, terminal_columns(pane->lines[i].label));
    for (pane->first_column = MIN(pane->first_column, pane->chosen);; pane->first_column++) {
        placing.graph = labels;
        for (size_t i = 0; i < pane->column_count; i++) {
            size_t width = pane->columns[i].width;

            for (size_t line = first; line < end; line++)
                if (row_at(&pane->lines[line], i) != NO_ROW)
                    width =
                        MAX(width, strlen(short_value(&pane->schema.rows.items[row_at(&pane->lines[line], i)]).text));
            const size_t next = placing.graph + GAP + width + 1;
            const bool follows = i > pane->first_column && placing.ends[i - 1] && next + LEAST_GRAPH <= screen_width;

            placing.ends[i] = i == pane->first_column || follows ? next - 1 : 0;
            placing.graph = placing.ends[i] ? next : placing.graph;
        }
        if (placing.ends[pane->chosen])
            break;
    }
    const size_t room = screen_width > placing.graph + 4 ? screen_width - placing.graph - 4 : 0;

    placing.history_width = MIN(room / 2, HISTORY_LENGTH);
    placing.bar_width = MIN(room - placing.history_width, LONGEST_BAR);
    return placing;
}

static void put_ending_at(struct screen *screen, enum style style, const char *text, size_t end, size_t width)
{
    size_t length = terminal_columns(text);

    for (; length > width; length--) /* the end of a long name tells more than its start */
        for (text++; (*text & 0xc0) == 0x80;)
            text++;
    screen_move_to(screen, end - MIN(end, length));
    screen_put(screen, style, text);
}

static void draw_heading(const struct pane *pane, struct screen *screen, const struct placing *placing, bool has_keys)
{
    static const char *const orders[] = { "highest first", "lowest first", "" };
    size_t hidden = 0;

    for (size_t i = 0; i < pane->column_count; i++) {
        hidden += !placing->ends[i];
        if (placing->ends[i])
            put_ending_at(screen, has_keys && i == pane->chosen ? STYLE_CHOSEN : STYLE_HEADING, pane->columns[i].name,
                          placing->ends[i], pane->columns[i].width);
    }
    screen_move_to(screen, placing->graph + GAP);
    screen_put(screen, STYLE_HEADING, pane->columns[pane->chosen].name);
    screen_end_line(screen);
    for (size_t i = 0; i < pane->column_count; i++)
        if (placing->ends[i])
            put_ending_at(screen, STYLE_FAINT, pane->columns[i].unit, placing->ends[i], pane->columns[i].width);
    screen_move_to(screen, placing->graph + GAP);
    screen_put(screen, STYLE_FAINT, hidden ? label_of("%zu more: < >", hidden).text : orders[pane->order]);
    screen_end_line(screen);
}

static size_t steps_of(double value, double full, size_t steps)
{
    return full > 0 && value > 0 ? (size_t)lround(fmin(value / full, 1) * (double)steps) : 0;
}

static void draw_graph(const struct pane *pane, struct screen *screen, const struct placing *placing, size_t row)
{
    static const char *const heights[2][8] = { { "_", ".", ",", ":", "-", "=", "*", "#" },
                                               { "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587",
                                                 "\u2588" } };
    static const char bar[LONGEST_BAR + 1] = "||||||||||||||||||||||||||||||||||||||||";
    const size_t filled = steps_of(value_of(&pane->schema.rows.items[row]), placing->full_bar, placing->bar_width);

    screen_move_to(screen, placing->graph + GAP);
    screen_put(screen, STYLE_PLAIN, "[");
    screen_put(screen, STYLE_BAR, &bar[LONGEST_BAR - filled]);
    screen_move_to(screen, placing->graph + GAP + 1 + placing->bar_width);
    screen_put(screen, STYLE_PLAIN, "] ");
    for (size_t age = placing->history_width; age > 0; age--) {
        const double value = age > pane->intervals ? NAN : pane->history[row][(pane->intervals - age) % HISTORY_LENGTH];

        screen_put(screen, STYLE_PLAIN,
                   isnan(value) ? " " : heights[screen->has_unicode][steps_of(value, placing->full_bar, 7)]);
    }
}

static void draw_line(const struct pane *pane, struct screen *screen, const struct placing *placing,
                      const struct pane_line *line, char **codes)
{
    screen_put(screen, STYLE_PLAIN, line->label);
    for (size_t i = 0; i < line->row_count; i++) {
        if (line->rows[i] == NO_ROW || !placing->ends[i])
            continue;
        const struct report_row *row = &pane->schema.rows.items[line->rows[i]];
        const bool valid = status_has_value(row->status), estimate = row->status == COUNT_SCALED;
        const bool doubtful = valid && codes_warn(row->codes);

        put_ending_at(screen,
                      !valid                 ? STYLE_FAULT
                      : doubtful || estimate ? STYLE_DOUBT
                                             : STYLE_PLAIN,
                      short_value(row).text, placing->ends[i], SIZE_MAX);
        screen_put(screen, STYLE_DOUBT, estimate ? "~" : doubtful ? "*" : "");
        codes_add(codes, !valid || doubtful ? row->codes : NULL);
    }
    if (row_at(line, pane->chosen) != NO_ROW && placing->bar_width)
        draw_graph(pane, screen, placing, row_at(line, pane->chosen));
    screen_end_line(screen);
}

void pane_draw(struct pane *pane, struct screen *screen, size_t height, bool has_keys, char **codes)
{
    if (pane->line_count == 0 || height <= HEADING_LINES)
        return;
    const size_t room = height - HEADING_LINES, shown = pane->line_count <= room ? pane->line_count : MAX(room - 1, 1);

    pane->chosen = MIN(pane->chosen, pane->column_count - 1);
    pane->first_line = MIN(pane->first_line, pane->line_count - shown);
    const double full_bar = sort_lines(pane);
    struct placing placing = place_columns(pane, pane->first_line, pane->first_line + shown, screen->terminal.width);

    placing.full_bar = full_bar;
    draw_heading(pane, screen, &placing, has_keys);
    for (size_t i = 0; i < shown; i++)
        draw_line(pane, screen, &placing, &pane->lines[pane->first_line + i], codes);
    if (shown < pane->line_count && shown < room) {
        screen_put(
            screen, STYLE_FAINT,
            label_of("%zu to %zu of %zu", pane->first_line + 1, pane->first_line + shown, pane->line_count).text);
        screen_end_line(screen);
    }
    free(placing.ends);
}
