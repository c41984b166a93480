#include "cli/views/records.h"

#include "cli/results/codes.h"
#include "cli/results/values/findings.h"

#include <math.h>
#include <stdlib.h>

struct destination {
    const struct result *result;
    record_visitor *visit;
    void *context;
    char *general_codes;
};

static struct record record_of(const struct destination *destination, const struct row *row)
{
    return (struct record){ .row = row,
                            .value = row->value,
                            .whole = row->whole,
                            .status = row->status,
                            .general_codes = destination->general_codes };
}

static void visit_rows(const struct destination *destination, const struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct record record = record_of(destination, &rows->items[i]);

        if (!record.row->hidden)
            destination->visit(destination->context, destination->result, &record);
    }
}

void records_of_interval(const struct result *result, const struct interval *interval, record_visitor *visit,
                         void *context)
{
    const struct destination destination = {
        result, visit, context, findings_general_codes(result, &result->notes, interval->counts, interval->count)
    };

    visit_rows(&destination, &interval->rows);
    free(destination.general_codes);
}

/* `label` points into `record`. */
static void visit_spread(const struct destination *destination, struct record *record, const char **label,
                         const struct spread *spread, bool with_deviation)
{
    const bool whole = record->whole;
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
        record->value = statistics[i].value;
        record->whole = statistics[i].whole || (whole && record->value == roundl(record->value));
        destination->visit(destination->context, destination->result, record);
    }
}

static void visit_summary(const struct destination *destination, const struct row *row, bool repeated)
{
    const bool merged = destination->result->origin_count > 1;
    struct record record = record_of(destination, row);

    record.over_ranks = merged ? "total" : NULL;
    if (repeated)
        visit_spread(destination, &record, &record.over_repeats, &row->repeats, row->repeats.count != 1);
    else if (merged)
        destination->visit(destination->context, destination->result, &record);
    if (!row->ranks.count)
        return;
    record = record_of(destination, row);
    record.over_repeats = repeated ? "all" : NULL;
    record.status = row->ranks.scaled ? COUNT_SCALED : COUNT_OK;
    visit_spread(destination, &record, &record.over_ranks, &row->ranks, false);
}

void records_of_totals(const struct result *result, const struct totals *totals, enum report_scope scope,
                       record_visitor *visit, void *context)
{
    const struct destination destination = {
        result, visit, context, findings_general_codes(result, &totals->notes, result->counts, result->count_count)
    };
    const bool repeated = result_extent(result).repeats > 1;

    if (repeated || result->origin_count > 1) {
        struct rows detail = { 0 };

        rows_in_detail(&detail, result, scope);
        visit_rows(&destination, &detail);
        rows_release(&detail);
        for (size_t i = 0; i < totals->summary.count; i++)
            if (!totals->summary.items[i].hidden)
                visit_summary(&destination, &totals->summary.items[i], repeated);
    } else {
        visit_rows(&destination, &totals->summary);
    }
    free(destination.general_codes);
}

char *record_codes(const struct record *record)
{
    char *codes = NULL;

    codes_add(&codes, record->row->codes);
    codes_add(&codes, record->general_codes);
    return codes;
}
