#include "cli/views/flat_table.h"

#include "cli/results/codes.h"
#include "cli/results/values/findings.h"

#include <math.h>
#include <stdlib.h>

struct flat_table {
    const struct result *result;
    row_writer *write;
    void *context;
    char *general_codes[2]; /* outside regions, and inside */
};

static struct flat_table table_open(const struct result *result, const struct notes *notes, const struct frame *frame,
                                    row_writer *write, void *context)
{
    return (struct flat_table){ result,
                                write,
                                context,
                                { findings_general_codes(result, notes, frame, false),
                                  frame->interval ? NULL : findings_general_codes(result, notes, frame, true) } };
}

static void table_close(struct flat_table *table)
{
    free(table->general_codes[false]);
    free(table->general_codes[true]);
}

static void add_row(const struct flat_table *table, struct report_row row)
{
    char *general = table->general_codes[row.region && !row.interval], *joined = NULL;

    if (row.hidden)
        return;
    if (row.codes) {
        codes_add(&joined, row.codes);
        codes_add(&joined, general);
    }
    row.codes = joined ? joined : general;
    table->write(table->context, table->result, &row);
    free(joined);
}

static void add_rows(const struct flat_table *table, const struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        add_row(table, rows->items[i]);
}

void flat_table_of_interval(const struct result *result, const struct frame *frame, const struct rows *rows,
                            row_writer *write, void *context)
{
    struct flat_table table = table_open(result, &result->notes, frame, write, context);

    add_rows(&table, rows);
    table_close(&table);
}

/* `label` points into `row`. */
static void add_spread(const struct flat_table *table, struct report_row *row, const char **label,
                       const struct spread *spread, bool with_deviation)
{
    const bool whole = row->whole;
    const struct {
        const char *name;
        long double value;
        bool whole;
    } statistics[] = { { "min", spread->least, whole },
                       { "mean", spread->mean, false },
                       { "max", spread->most, whole },
                       { "stddev", spread->deviation, false } };

    for (size_t i = 0; i < 3U + with_deviation; i++) {
        *label = statistics[i].name;
        row->value = statistics[i].value;
        row->whole = statistics[i].whole || (whole && row->value == roundl(row->value));
        add_row(table, *row);
    }
}

static void add_summary(const struct flat_table *table, const struct report_row *summary, bool repeated)
{
    struct report_row row = *summary;

    row.over_ranks = table->result->origin_count > 1 ? "total" : NULL;
    if (repeated)
        add_spread(table, &row, &row.over_repeats, &summary->repeats, summary->repeats.count != 1);
    else
        add_row(table, row);
    if (!summary->ranks.count)
        return;
    row = *summary;
    row.over_repeats = repeated ? "all" : NULL;
    row.status = summary->ranks.scaled ? COUNT_SCALED : COUNT_OK;
    add_spread(table, &row, &row.over_ranks, &summary->ranks, false);
}

void flat_table_of_totals(const struct result *result, const struct totals *totals, enum report_scope scope,
                          row_writer *write, void *context)
{
    const struct frame whole = { .counts = result->counts, .count = result->count_count };
    struct flat_table table = table_open(result, &totals->notes, &whole, write, context);
    const bool repeated = result_extent(result).repeats > 1;

    if (repeated || result->origin_count > 1) {
        struct rows detail = { 0 };

        rows_in_detail(&detail, result, scope);
        add_rows(&table, &detail);
        rows_release(&detail);
    }
    for (size_t i = 0; i < totals->summary.count; i++) {
        struct report_row row = totals->summary.items[i];

        row.codes = NULL;
        codes_add(&row.codes, totals->summary.items[i].codes);
        verdicts_add_codes(&totals->verdicts, &row, &row.codes);
        add_summary(&table, &row, repeated);
        free(row.codes);
    }
    table_close(&table);
}
