/* A comparison as text, CSV or JSON. */
#include "cli/compare/comparison.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/number.h"
#include "cli/print/prose.h"
#include "cli/results/codes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const verdict_names[VERDICTS] = { "agree",      "differ", "other-event", "no-value",
                                                     "other-unit", "only-a", "only-b" };

static const struct column columns[] = {
    { "region", COLUMN_TEXT },  { "scope", COLUMN_TEXT },     { "a", COLUMN_TEXT },        { "a_value", COLUMN_NUMBER },
    { "b", COLUMN_TEXT },       { "b_value", COLUMN_NUMBER }, { "unit", COLUMN_TEXT },     { "ratio", COLUMN_NUMBER },
    { "verdict", COLUMN_TEXT }, { "causes", COLUMN_TEXT },    { "a_status", COLUMN_TEXT }, { "b_status", COLUMN_TEXT },
    { "perf", COLUMN_TEXT },
};

static const char *heading_for_people(const char *name)
{
    return text_equal(name, "a") ? "A" : text_equal(name, "b") ? "B" : text_ends_with(name, "_value") ? "value" : name;
}

static void add_scope(struct table *table, struct domain domain, bool brief)
{
    if (domain.box >= 0)
        table_add(table, "%s box%d", domain_name(domain).text, domain.box);
    else
        table_add_text(table, brief && domain.level == LEVEL_TOTAL ? NULL : domain_name(domain).text);
}

static void add_value(struct table *table, const struct compared_value *side, bool whole, bool brief)
{
    const long double value = whole ? roundl(side->value) : side->value;

    table_add_text(table, side->name);
    if (side->name && status_has_value(side->status))
        table_add_text(table, (brief ? number_readable : number_exact)(value, whole).text);
    else if (side->name && brief)
        table_add(table, "<%s>", status_name(side->status));
    else
        table_add_text(table, NULL);
}

static void add_row(struct table *table, const struct compared_row *row, bool simulated, bool brief)
{
    const struct compared_value *a = &row->sides[SIDE_A], *b = &row->sides[SIDE_B];
    const bool whole = !row->unit[0] && row->verdict != VERDICT_OTHER_UNIT;
    char *causes = NULL;

    table_add_text(table, row->region);
    add_scope(table, row->domain, brief);
    add_value(table, a, whole, brief);
    add_value(table, b, whole, brief);
    table_add_text(table, row->unit);
    if (row->verdict <= VERDICT_DIFFER && a->value > 0)
        table_add(table, brief ? "%.4Lf" : "%.9Lg", b->value / a->value);
    else
        table_add_text(table, NULL);
    table_add_text(table, verdict_names[row->verdict]);
    codes_add(&causes, row->causes);
    codes_add(&causes, simulated && !brief ? "simulated" : NULL);
    table_add_text(table, causes);
    table_add_text(table, a->name && !brief ? status_name(a->status) : NULL);
    table_add_text(table, b->name && !brief ? status_name(b->status) : NULL);
    table_add_text(table, brief ? NULL : row->perf);
    free(causes);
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

static void print_tally(const struct comparison *comparison, FILE *out)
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
    print_tally(comparison, out);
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
    json_object_set_new(json, "rows", table_to_json(table));
    json_object_set_new(json, "notes", notes_to_json(&comparison->notes));
    json_print_new(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15), out);
}

void comparison_print(const struct comparison *comparison, enum table_format format, FILE *out)
{
    struct column headed[ARRAY_SIZE(columns)];
    struct table table = { LIST(columns, column_count, headed) };

    memcpy(headed, columns, sizeof headed);
    for (size_t i = 0; format == TABLE_TEXT && i < ARRAY_SIZE(headed); i++)
        headed[i].name = heading_for_people(headed[i].name);
    for (size_t i = 0; i < comparison->count; i++)
        add_row(&table, &comparison->rows[i], comparison->simulated, format == TABLE_TEXT);
    if (format == TABLE_TEXT)
        print_text(comparison, &table, out);
    else if (format == TABLE_JSON)
        print_json(comparison, &table, out);
    else
        table_print(&table, format, out);
    table_free(&table);
}
