#include "cli/commands/status/formats.h"

#include "arch/pmu/generation.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands/labels.h"
#include "cli/print/prose.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const state_names[] = {
    [COUNTER_FREE] = "free",         [COUNTER_STOPPED] = "stopped",       [COUNTER_BLOCKED] = "blocked",
    [COUNTER_COUNTING] = "counting", [COUNTER_UNREADABLE] = "unreadable",
};

static bool is_shown(const struct status_row *row, bool show_free)
{
    return row->state != COUNTER_FREE || show_free;
}

/* Adds the columns pmu, counter, state, control, event and perf. */
static void add_setting(struct table *table, const struct status_row *row, bool terse)
{
    const struct unit *unit = row->at.pmu->unit;
    const bool fixed = row->at.index >= FIRST_FIXED_COUNTER;

    table_add_text(table, printed_pmu_label(unit, row->at.instance).text);
    table_add(table, "%s%u", fixed ? "fixed" : "", row->at.index % FIRST_FIXED_COUNTER);
    if (terse && row->blocker)
        table_add(table, "%s by the %s", state_names[row->state], row->blocker);
    else
        table_add_text(table, state_names[row->state]);
    table_add_text(table, row->state == COUNTER_UNREADABLE ? NULL : label_of("0x%" PRIx64, row->control).text);
    table_add_text(table, row->event);
    table_add_text(table, terse && row->perf && text_equal(row->perf, row->event) ? NULL : row->perf);
}

/* ---- For people: counters that are set alike on several CPUs make one line */

struct likeness {
    const struct status_row *row;
    struct cpuset domains;
};

static bool set_alike(const struct status_row *a, const struct status_row *b)
{
    return a->at.pmu == b->at.pmu && a->at.instance->box == b->at.instance->box && a->at.index == b->at.index &&
           a->state == b->state && a->control == b->control && a->encoding.extra == b->encoding.extra &&
           a->blocker == b->blocker && text_equal(a->detail.text, b->detail.text);
}

static void print_settings(const struct status_report *report, bool show_free, FILE *out)
{
    static const struct column columns[] = {
        { "where", COLUMN_TEXT },   { "pmu", COLUMN_TEXT },   { "counter", COLUMN_TEXT }, { "state", COLUMN_TEXT },
        { "control", COLUMN_TEXT }, { "event", COLUMN_TEXT }, { "perf", COLUMN_TEXT },    { "owner", COLUMN_TEXT },
    };
    struct table table = { LIST(columns, column_count, columns), .indent = "  " };
    struct likeness *kinds = NULL;
    size_t count = 0;

    ARRAY_FOR_EACH (const struct status_row, row, report->rows, report->count) {
        size_t kind = 0;

        if (!is_shown(row, show_free))
            continue;
        while (kind < count && !set_alike(kinds[kind].row, row))
            kind++;
        if (kind == count)
            ARRAY_APPEND(kinds, count)->row = row;
        cpuset_add(&kinds[kind].domains, row->at.instance->domain);
    }
    for (size_t i = 0; i < count; i++) {
        char *domains = cpuset_format(&kinds[i].domains);

        table_add(&table, "%s %s", scope_name(kinds[i].row->at.pmu->unit->scope), domains);
        add_setting(&table, kinds[i].row, true);
        table_add_text(&table, kinds[i].row->detail.text);
        free(domains);
    }
    if (count) {
        table_print(&table, TABLE_TEXT, out);
        fputc('\n', out);
    }
    table_free(&table);
    free(kinds);
}

static void print_totals(const struct status_report *report, FILE *out)
{
    for (size_t first = 0, end = 0; first < report->count; first = end) {
        const struct pmu *pmu = report->rows[first].at.pmu;
        size_t in_use = 0;
        size_t unreadable = 0;

        for (; end < report->count && report->rows[end].at.pmu == pmu; end++) {
            in_use += report->rows[end].owner != NULL;
            unreadable += report->rows[end].state == COUNTER_UNREADABLE;
        }
        fprintf(out, "  %s: %zu of %zu counters in use%s\n", pmu->unit->perf_name, in_use, end - first,
                unreadable ? label_of(", %zu unreadable", unreadable).text : "");
    }
}

static void print_text(const struct status_report *report, bool show_free, FILE *out)
{
    fprintf(out, "Counters of %s\n\n", printed_machine_label(report->machine).text);
    print_settings(report, show_free, out);
    print_totals(report, out);
    fputs(report->notes.count ? "\n" : "", out);
    notes_print(&report->notes, "", out);
}

/* ---- For programs */

static const struct column all_columns[] = {
    { "scope", COLUMN_TEXT },   { "pmu", COLUMN_TEXT },    { "counter", COLUMN_TEXT }, { "state", COLUMN_TEXT },
    { "control", COLUMN_TEXT }, { "event", COLUMN_TEXT },  { "perf", COLUMN_TEXT },    { "value", COLUMN_TEXT },
    { "owner", COLUMN_TEXT },   { "detail", COLUMN_TEXT },
};

static struct table full_table(const struct status_report *report, bool show_free)
{
    struct table table = { LIST(columns, column_count, all_columns) };

    ARRAY_FOR_EACH (const struct status_row, row, report->rows, report->count) {
        if (!is_shown(row, show_free))
            continue;
        table_add_text(&table, printed_scope_label(report->machine, row->at.pmu->unit->scope, row->cpu).text);
        add_setting(&table, row, false);
        table_add_text(&table, row->has_value ? label_of("0x%" PRIx64, row->value).text : NULL);
        table_add_text(&table, row->owner);
        table_add(&table, "%s%s%s", row->detail.text, row->blocker ? "; stopped by the " : "",
                  row->blocker ? row->blocker : "");
    }
    return table;
}

/* A note is a row whose state is its level. */
static void print_csv(const struct status_report *report, bool show_free, FILE *out)
{
    struct table table = full_table(report, show_free);

    ARRAY_FOR_EACH (const struct note, note, report->notes.items, report->notes.count) {
        const char *level = note->level == NOTE_WARNING ? "warning" : "note";

        for (size_t i = 0; i + 1 < ARRAY_SIZE(all_columns); i++)
            table_add_text(&table, text_equal(all_columns[i].name, "state") ? level : NULL);
        table_add(&table, "%s [%s]", note->text, note->code);
    }
    table_print(&table, TABLE_CSV, out);
    table_free(&table);
}

static void print_json(const struct status_report *report, bool show_free, FILE *out)
{
    struct table table = full_table(report, show_free);
    json_t *json = stored_new("msrstat-status", 1);

    json_object_set_new(json, "model", json_text(report->machine->generation->name));
    json_object_set_new(json, "counters", table_to_json(&table));
    json_object_set_new(json, "notes", notes_to_json(&report->notes));
    json_print_new(json, JSON_INDENT(2), out);
    table_free(&table);
}

void status_print(const struct status_report *report, bool show_free, enum table_format format, FILE *out)
{
    if (format == TABLE_TEXT)
        print_text(report, show_free, out);
    else if (format == TABLE_CSV)
        print_csv(report, show_free, out);
    else
        print_json(report, show_free, out);
}
