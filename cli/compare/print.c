/* A comparison as text, CSV or JSON. */
#include "cli/compare/comparison.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/compare/verdicts.h"
#include "cli/compare/wording.h"
#include "cli/print/number.h"
#include "cli/print/prose.h"
#include "cli/results/codes.h"

#include <math.h>
#include <stdlib.h>

static const char *const verdict_names[VERDICTS] = { "agree",      "differ", "other-event", "no-value",
                                                     "other-unit", "only-a", "only-b" };

static const char *const gate_names[] = { NULL, "ok", "noise", "regressed", "undecided" };

static const struct column script_columns[] = {
    { "region", COLUMN_TEXT },
    { "scope", COLUMN_TEXT },
    { "a", COLUMN_TEXT },
    { "a_value", COLUMN_NUMBER },
    { "b", COLUMN_TEXT },
    { "b_value", COLUMN_NUMBER },
    { "unit", COLUMN_TEXT },
    { "ratio", COLUMN_NUMBER },
    { "verdict", COLUMN_TEXT },
    { "causes", COLUMN_TEXT },
    { "a_status", COLUMN_TEXT },
    { "b_status", COLUMN_TEXT },
    { "perf", COLUMN_TEXT },
    { "kind", COLUMN_TEXT },
    { "basis", COLUMN_TEXT },
    { "a_rate", COLUMN_NUMBER },
    { "a_repeats", COLUMN_NUMBER },
    { "a_stddev", COLUMN_NUMBER },
    { "b_rate", COLUMN_NUMBER },
    { "b_repeats", COLUMN_NUMBER },
    { "b_stddev", COLUMN_NUMBER },
    { "rate_ratio", COLUMN_NUMBER },
    { "change_percent", COLUMN_NUMBER },
    { "p_value", COLUMN_NUMBER },
    { "gate", COLUMN_TEXT },
};

/* Those that stay empty are not printed. */
static const struct column text_columns[] = {
    { "region", COLUMN_TEXT },       { "scope", COLUMN_TEXT },    { "A", COLUMN_TEXT },    { "value", COLUMN_NUMBER },
    { "rate", COLUMN_NUMBER },       { "spread", COLUMN_NUMBER }, { "B", COLUMN_TEXT },    { "value", COLUMN_NUMBER },
    { "rate", COLUMN_NUMBER },       { "spread", COLUMN_NUMBER }, { "unit", COLUMN_TEXT }, { "ratio", COLUMN_NUMBER },
    { "rate ratio", COLUMN_NUMBER }, { "change", COLUMN_NUMBER }, { "p", COLUMN_NUMBER },  { "verdict", COLUMN_TEXT },
    { "gate", COLUMN_TEXT },         { "causes", COLUMN_TEXT },
};

static void add_scope(struct table *table, struct domain domain, bool brief)
{
    if (domain.box >= 0)
        table_add(table, "%s box%d", domain_name(domain).text, domain.box);
    else
        table_add_text(table, brief && domain.level == LEVEL_TOTAL ? NULL : domain_name(domain).text);
}

/* Adds a cell, which is empty unless it is `wanted`. */
#define add_if(table, wanted, ...) ((wanted) ? table_add((table), __VA_ARGS__) : table_add_text((table), NULL))

static long double value_ratio(const struct compared_row *row)
{
    const long double a = row->sides[SIDE_A].value;

    return row_is_compared(row) && a > 0 ? row->sides[SIDE_B].value / a : NAN;
}

static long double rate_ratio(const struct compared_row *row)
{
    const long double a = row->sides[SIDE_A].rates.mean;

    return row_has_rates(row) && a > 0 ? row->sides[SIDE_B].rates.mean / a : NAN;
}

static struct change change_if_any(const struct compared_row *row)
{
    return row_is_compared(row) ? row_change(row) : (struct change){ .fraction = NAN };
}

static bool has_value(const struct compared_value *side)
{
    return side->name && status_has_value(side->status);
}

static void add_value(struct table *table, const struct compared_row *row, unsigned side, bool brief)
{
    const struct compared_value *own = &row->sides[side];
    const bool whole = !row->unit[0] && !row->fractional && row->verdict != VERDICT_OTHER_UNIT;

    table_add_text(table, own->name);
    if (has_value(own))
        table_add_text(table,
                       (brief ? number_readable : number_exact)(whole ? roundl(own->value) : own->value, whole).text);
    else if (own->name && brief)
        table_add(table, "<%s>", status_name(own->status));
    else
        table_add_text(table, NULL);
}

static void add_statistics(struct table *table, const struct compared_row *row, unsigned side)
{
    const struct compared_value *own = &row->sides[side];
    const struct spread *sample = row_sample(row, side);

    add_if(table, has_value(own) && own->seconds > 0, "%s", number_exact(own->rates.mean, false).text);
    add_if(table, has_value(own), "%zu", sample->count);
    add_if(table, has_value(own) && sample->count > 1, "%.9Lg", sample->deviation);
}

static void add_script_row(struct table *table, const struct comparison *comparison, const struct compared_row *row)
{
    const struct change change = change_if_any(row);
    char *causes = NULL;

    codes_add(&causes, row->causes);
    codes_add(&causes, comparison->simulated ? "simulated" : NULL);
    table_add_text(table, row->region);
    add_scope(table, row->domain, false);
    add_value(table, row, SIDE_A, false);
    add_value(table, row, SIDE_B, false);
    table_add_text(table, row->unit);
    add_if(table, isfinite(value_ratio(row)), "%.9Lg", value_ratio(row));
    table_add_text(table, verdict_names[row->verdict]);
    table_add_text(table, causes);
    for (unsigned side = 0; side < SIDES; side++)
        table_add_text(table, row->sides[side].name ? status_name(row->sides[side].status) : NULL);
    table_add_text(table, row->perf);
    table_add_text(table, row->metric ? "metric" : "event");
    table_add_text(table, row->by_rate ? "rate" : "count");
    add_statistics(table, row, SIDE_A);
    add_statistics(table, row, SIDE_B);
    add_if(table, isfinite(rate_ratio(row)), "%.9Lg", rate_ratio(row));
    add_if(table, isfinite(change.fraction), "%.9Lg", 100 * change.fraction);
    add_if(table, change.tested, "%.9g", (double)change.p);
    table_add_text(table, gate_names[row->gate]);
    free(causes);
}

/* As in "67.4 M/s". */
static void add_short_rate(struct table *table, long double rate)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T" };
    size_t prefix = 0;

    for (; fabsl(rate) >= 1000 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        rate /= 1000;
    table_add(table, "%s %s/s", number_readable(rate, false).text, prefixes[prefix]);
}

static void add_text_side(struct table *table, const struct compared_row *row, unsigned side, bool with_rate,
                          bool with_spread)
{
    const struct spread *sample = row_sample(row, side);

    add_value(table, row, side, true);
    if (with_rate)
        add_short_rate(table, row->sides[side].rates.mean);
    else
        table_add_text(table, NULL);
    add_if(table, with_spread && has_value(&row->sides[side]) && sample->count > 1, "+-%.2Lf%%",
           sample->mean != 0 ? 100 * sample->deviation / fabsl(sample->mean) : 0);
}

/* With repeats or a gate, the change takes the place of the ratio that the verdict goes by. */
static void add_text_row(struct table *table, const struct comparison *comparison, const struct compared_row *row)
{
    const struct change change = change_if_any(row);
    const bool with_p = change.tested && comparison->independent;
    const bool with_change = with_p || comparison->gate != GATE_NONE;
    const bool with_rates =
        row->by_rate || (row_has_rates(row) && durations_differ(row->sides[SIDE_A].seconds, row->sides[SIDE_B].seconds,
                                                                comparison->tolerance));

    table_add_text(table, row->region);
    add_scope(table, row->domain, true);
    add_text_side(table, row, SIDE_A, with_rates, comparison->independent);
    add_text_side(table, row, SIDE_B, with_rates, comparison->independent);
    table_add_text(table, row->unit);
    add_if(table, !with_change && !row->by_rate && isfinite(value_ratio(row)), "%.4Lf", value_ratio(row));
    add_if(table, with_rates && !(with_change && row->by_rate) && isfinite(rate_ratio(row)), "%.4Lf", rate_ratio(row));
    add_if(table, with_change && row_is_compared(row), "%+.2Lf%%", 100 * change.fraction);
    if (with_p && change.p < 0.001L)
        table_add_text(table, "<0.001");
    else
        add_if(table, with_p, "%.3Lf", change.p);
    table_add_text(table, verdict_names[row->verdict]);
    table_add_text(table, row->gate == GATE_REGRESSED ? "REGRESSED" : gate_names[row->gate]);
    table_add_text(table, row->causes);
}

static void print_right_strings(const struct comparison *comparison, FILE *out)
{
    const char *heading = "\nTo count the same events with perf stat:\n";

    for (size_t i = 0; i < comparison->count; i++) {
        const struct compared_row *row = &comparison->rows[i];

        if (row->verdict != VERDICT_OTHER_EVENT || !row->perf)
            continue;
        fprintf(out, "%s  -e %s\n", heading, row->perf);
        heading = "";
    }
}

static void print_source(const struct comparison *comparison, FILE *out)
{
    static const char *const phrases[VERDICTS] = { "within tolerance", "beyond tolerance", "not the same event",
                                                   "without a value",  "in another unit",  "only in A",
                                                   "only in B" };
    const char *before = "\n";

    for (size_t i = 0; i < VERDICTS; i++)
        if (comparison->verdicts[i]) {
            fprintf(out, "%s%zu %s", before, comparison->verdicts[i], phrases[i]);
            before = ", ";
        }
    fputs(".\n", out);
}

static void print_gate(const struct comparison *comparison, FILE *out)
{
    if (comparison->gate == GATE_REGRESSED)
        fputs("The gate fails: a condition of --fail-if is met.\n", out);
    else if (comparison->gate == GATE_UNDECIDED)
        fputs("The gate fails: a condition of --fail-if cannot be judged.\n", out);
    else if (comparison->gate != GATE_NONE)
        fputs("The gate passes.\n", out);
}

void comparison_print_outcome(const struct comparison *comparison, FILE *out)
{
    print_source(comparison, out);
    print_gate(comparison, out);
}

struct table comparison_table(const struct comparison *comparison)
{
    struct table table = { LIST(columns, column_count, text_columns) };

    for (size_t i = 0; i < comparison->count; i++)
        add_text_row(&table, comparison, &comparison->rows[i]);
    return table;
}

static void print_text(const struct comparison *comparison, const struct table *table, FILE *out)
{
    for (unsigned side = 0; side < SIDES; side++) {
        fputs(side == SIDE_A ? "A: " : "B: ", out);
        text_print_safe(out, comparison->titles[side]);
        fputc('\n', out);
    }
    fprintf(out, "%sThe ratio is B/A, and the tolerance %Lg%%.\n\n",
            comparison->simulated ? "Counts of a simulated machine are made up. " : "", 100 * comparison->tolerance);
    table_print(table, TABLE_TEXT, out);
    comparison_print_outcome(comparison, out);
    if (comparison->notes.count)
        fputc('\n', out);
    notes_print(&comparison->notes, "", out);
    print_right_strings(comparison, out);
}

static void print_json(const struct comparison *comparison, const struct table *table, FILE *out)
{
    json_t *json = stored_new("msrstat-comparison", 1);

    json_object_set_new(json, "a", json_text(comparison->titles[SIDE_A]));
    json_object_set_new(json, "b", json_text(comparison->titles[SIDE_B]));
    json_object_set_new(json, "simulated", json_boolean(comparison->simulated));
    json_object_set_new(json, "tolerance_percent", json_real((double)(100 * comparison->tolerance)));
    json_object_set_new(json, "differs", json_boolean(comparison_differs(comparison)));
    json_object_set_new(json, "gate", json_text(gate_names[comparison->gate]));
    json_object_set_new(json, "rows", table_to_json(table));
    json_object_set_new(json, "notes", notes_to_json(&comparison->notes));
    json_print_new(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15), out);
}

void comparison_print(const struct comparison *comparison, enum table_format format, FILE *out)
{
    struct table table = format == TABLE_TEXT ? comparison_table(comparison)
                                              : (struct table){ LIST(columns, column_count, script_columns) };

    for (size_t i = 0; format != TABLE_TEXT && i < comparison->count; i++)
        add_script_row(&table, comparison, &comparison->rows[i]);
    if (format == TABLE_TEXT)
        print_text(comparison, &table, out);
    else if (format == TABLE_JSON)
        print_json(comparison, &table, out);
    else
        table_print(&table, format, out);
    table_free(&table);
}
