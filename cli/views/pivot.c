#include "cli/views/pivot.h"

#include "base/host.h"
#include "base/map.h"
#include "base/text.h"
#include "cli/print/grid.h"
#include "cli/print/prose.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_TABLE = 8 /* lines */
};

/* What is known of a column beside its look. */
struct column_facts {
    struct spread spread;
    bool whole, has_gaps;
    char *codes; /* of its events, which concern all its values */
};

struct pivot_table {
    unsigned level;
    char *box_pmu; /* empty unless its places are boxes */
    struct grid grid;
    struct column_facts *facts; /* by column */
    size_t fact_count;
    struct map columns, lines;
    size_t lines_so_far;
};

static char *safe_owned(char *text)
{
    char *safe = text_safe(text);

    free(text);
    return safe;
}

/* Another tool's metrics cannot be summed, so they keep their places in any scope. */
static bool has_place(const struct pivot *pivot, const struct report_row *row)
{
    return pivot->scope != REPORT_TOTAL || row->domain.level != LEVEL_TOTAL;
}

static char *title_for(const struct pivot *pivot, const struct report_row *row)
{
    const char *place = !has_place(pivot, row) ? "" : row->domain.box >= 0 ? "box" : "place";
    const char *first = row->interval ? "time (s)" : row->region ? "region" : "";

    return xasprintf("%s%s%s", first, *first && *place ? "  " : "", place);
}

static struct pivot_table *table_for(struct pivot *pivot, const struct report_row *row)
{
    const char *box_pmu = row->domain.box >= 0 ? row->pmu : "";

    for (size_t i = 0; i < pivot->table_count; i++)
        if (pivot->tables[i].level == row->domain.level && text_equal(pivot->tables[i].box_pmu, box_pmu))
            return &pivot->tables[i];
    struct pivot_table *table = ARRAY_APPEND(pivot->tables, pivot->table_count);

    table->level = row->domain.level;
    table->box_pmu = xstrdup(box_pmu);
    table->grid = (struct grid){ .title = title_for(pivot, row), .is_timeline = row->interval != 0 };
    return table;
}

static size_t line_for(const struct pivot *pivot, struct pivot_table *table, const struct result *result,
                       const struct report_row *row)
{
    const char *host = result->origin_count > 1 && pivot->scope != REPORT_TOTAL && !row->interval ? row->host : NULL;
    struct grid *grid = &table->grid;
    const size_t line = *map_enter_printed(&table->lines, grid->line_count, "%u %u %d %s", row->region, row->domain.id,
                                           row->domain.box, host ? host : "");

    if (line < grid->line_count)
        return line;
    char *place = !has_place(pivot, row) ? xstrdup("")
                  : host                 ? describe_host_and_place(result, row)
                                         : describe_place(result, row);
    const char *type = describe_core_type(result, row);

    if (type && row->domain.level <= SCOPE_CORE) {
        char *typed = xasprintf("%s (%s)", place, type);

        free(place);
        place = typed;
    }
    const char *gap = *place ? "  " : "";

    ARRAY_APPEND(grid->lines, grid->line_count)->label =
        safe_owned(row->interval ? xasprintf("%8.3Lf%s%s", (long double)row->time_ns / NS_PER_SECOND, gap, place)
                   : row->region ? xasprintf("%s%s%s", result->regions[row->region - 1].name, gap, place)
                                 : xstrdup(place));
    table->lines_so_far++;
    free(place);
    return line;
}

static void add_codes_of_events(char **codes, const struct result *result, const struct report_row *row)
{
    const struct event_set *operands = row->kind == ROW_METRIC ? &result->metrics.items[row->item].operands : NULL;

    if (row->kind == ROW_EVENT)
        codes_add_notes(codes, &result->events[row->item].notes);
    for (size_t i = 0; operands && i < operands->count; i++)
        codes_add_notes(codes, &result->events[operands->items[i]].notes);
}

/* A CPU has one core type, so in a table of CPUs the types share their columns. */
static size_t column_for(struct pivot_table *table, const struct result *result, const struct report_row *row,
                         size_t line, bool with_pass)
{
    struct grid *grid = &table->grid;
    char *name = row->domain.level <= SCOPE_CORE ? xstrdup(row->name) : describe_name(result, row);
    const uint32_t pass = with_pass && row->kind == ROW_EVENT ? row->pass + 1 : 0;
    size_t column;

    /* Two things of one name must not share a cell. */
    for (unsigned namesake = 0;; namesake++) {
        column =
            *map_enter_printed(&table->columns, grid->column_count, "%u %u %s\n%s", namesake, pass, row->unit, name);
        if (column == grid->column_count || !grid_cell(grid, line, column)->value.text[0])
            break;
    }
    if (column == grid->column_count) {
        struct column_facts *facts = ARRAY_APPEND(table->facts, table->fact_count);

        *ARRAY_APPEND(grid->columns, grid->column_count) = (struct grid_column){
            .name = safe_owned(pass ? xasprintf("%s (pass %u)", name, pass) : xstrdup(name)),
            .unit = text_safe(row->unit),
            .is_optional = describe_is_secondary(result, row),
            .mark_width = grid->is_timeline,
        };
        facts->whole = row->whole;
        add_codes_of_events(&facts->codes, result, row);
    }
    free(name);
    return column;
}

/* Those of `codes` that the whole column does not have, safe for a terminal; or NULL. */
static char *own_codes(const char *codes, const char *common)
{
    char *copy = codes ? xstrdup(codes) : NULL, *own = NULL;

    for (char *rest = copy; rest;) {
        const char *code = strsep(&rest, " ");

        codes_add(&own, codes_have(common, code) ? NULL : code);
    }
    free(copy);
    return own ? safe_owned(own) : NULL;
}

static void fill_cell(struct grid_cell *cell, struct column_facts *facts, const struct report_row *row)
{
    const bool valid = status_has_value(row->status);
    char spread[12] = "", share[12] = "";

    cell->value = describe_value(row);
    cell->codes = own_codes(row->codes, facts->codes);
    cell->style = !valid ? STYLE_FAULT : cell->codes || row->status == COUNT_SCALED ? STYLE_DOUBT : STYLE_PLAIN;
    if (valid && row->repeats.count > 1 && row->value != 0)
        snprintf(spread, sizeof spread, " +-%.1f%%",
                 fmin(999, (double)(100 * row->repeats.deviation / fabsl(row->value))));
    if (row->status == COUNT_SCALED)
        snprintf(share, sizeof share, row->coverage < 1 ? " (%.0f%%)" : " (scaled)",
                 floor(100 * (double)row->coverage));
    snprintf(cell->mark, sizeof cell->mark, "%s%s%s", valid && cell->codes ? "*" : "", spread, share);
    if (valid)
        spread_add(&facts->spread, row->value);
    facts->spread.scaled |= row->status == COUNT_SCALED;
    facts->has_gaps |= !valid;
}

static void add_cell(struct pivot *pivot, const struct result *result, const struct report_row *row)
{
    struct pivot_table *table = table_for(pivot, row);
    const size_t line = line_for(pivot, table, result, row);
    const size_t column = column_for(table, result, row, line, pivot->shows_passes && row->pass != ANY_PASS);

    fill_cell(grid_cell(&table->grid, line, column), &table->facts[column], row);
}

void pivot_add(struct pivot *pivot, const struct result *result, const struct report_row *row)
{
    if (row->hidden)
        return;
    add_cell(pivot, result, row);
    if (row->kind != ROW_CALLS)
        return;
    struct report_row seconds = *row;

    seconds.name = "time";
    seconds.unit = "s";
    seconds.whole = false;
    seconds.repeats.count = 0;
    seconds.value = (long double)row->span_ns / NS_PER_SECOND;
    add_cell(pivot, result, &seconds);
}

/* Returns whether it leaves out values that have no number. */
static bool add_summary(struct pivot_table *table)
{
    static const char *const labels[] = { "min", "mean", "max" };
    struct grid *grid = &table->grid;
    bool has_gaps = false;

    for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
        *ARRAY_APPEND(grid->lines, grid->line_count) =
            (struct grid_line){ .label = xstrdup(labels[i]), .is_summary = true };
        for (size_t column = 0; column < grid->column_count; column++) {
            const struct column_facts *facts = &table->facts[column];
            const long double values[] = { facts->spread.least, facts->spread.mean, facts->spread.most };
            struct grid_cell *cell = grid_cell(grid, grid->line_count - 1, column);

            if (facts->spread.count == 0)
                continue;
            cell->value = number_readable(values[i], facts->whole);
            has_gaps |= facts->has_gaps;
            snprintf(cell->mark, sizeof cell->mark, "%s%s", facts->has_gaps ? "*" : "",
                     facts->spread.scaled ? " (scaled)" : "");
        }
    }
    return has_gaps;
}

static void print_remark(const char *text, const struct terminal *terminal, FILE *out)
{
    fputc('\n', out);
    paragraph_print_within(text, " ", "   ", terminal->width, out);
}

static void print_footnotes(const struct pivot_table *table, const struct terminal *terminal, FILE *out)
{
    const char *before = "\n";

    for (size_t i = 0; i < table->fact_count; i++) {
        if (!table->facts[i].codes)
            continue;
        char *line = xasprintf("%s: [%s]", table->grid.columns[i].name, table->facts[i].codes);

        fputs(before, out);
        paragraph_print_within(line, " ", "   ", terminal->width, out);
        before = "";
        free(line);
    }
}

void pivot_print(struct pivot *pivot, bool is_last, const struct terminal *terminal, FILE *out)
{
    ARRAY_FOR_EACH (struct pivot_table, table, pivot->tables, pivot->table_count) {
        const bool is_first = table->grid.line_count == table->lines_so_far;
        const bool has_gaps = is_last && table->lines_so_far >= LONG_TABLE && add_summary(table);

        if (pivot->table_count > 1)
            table->grid.lines_under_heading = 0;
        if (is_first && table->grid.is_timeline)
            print_footnotes(table, terminal, out);
        grid_print(&table->grid, terminal, out);
        if (!table->grid.is_timeline)
            print_footnotes(table, terminal, out);
        if (has_gaps)
            print_remark("* without the values that have no number", terminal, out);
        if (is_last && table->grid.has_left_out)
            print_remark("Some counts and volumes did not fit; a wider terminal or a file shows them.", terminal, out);
        map_free(&table->lines);
    }
}

void pivot_free(struct pivot *pivot)
{
    ARRAY_FOR_EACH (struct pivot_table, table, pivot->tables, pivot->table_count) {
        for (size_t i = 0; i < table->fact_count; i++)
            free(table->facts[i].codes);
        free(table->facts);
        free(table->box_pmu);
        grid_free(&table->grid);
        map_free(&table->columns);
        map_free(&table->lines);
    }
    free(pivot->tables);
    pivot->tables = NULL;
    pivot->table_count = 0;
}
