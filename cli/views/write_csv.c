#include "cli/views/writer.h"

#include "cli/print/csv.h"
#include "cli/results/codes.h"
#include "cli/views/describe.h"
#include "cli/views/records.h"

#include <stdlib.h>

static void print_field(FILE *out, const char *text)
{
    csv_print_text(out, text ? text : "");
    fputc(',', out);
}

/* The label, or else the number unless it is negative. */
static void print_label(FILE *out, const char *label, int64_t number)
{
    if (label || number < 0)
        print_field(out, label);
    else
        fprintf(out, "%lld,", (long long)number);
}

static void print_notes(FILE *out, const struct record *record)
{
    const struct row *row = record->row;
    char *codes = record_codes(record);
    char coverage[32];

    if (row->status == COUNT_SCALED && row->coverage < 1) {
        snprintf(coverage, sizeof coverage, "coverage=%.1Lf%%", 100 * row->coverage);
        codes_add(&codes, coverage);
    }
    if (!row->is_count && row->pmu[0])
        codes_add(&codes, "metric"); /* else its empty PMU tells it from an event */
    csv_print_text(out, codes ? codes : "");
    free(codes);
}

static void print_record(void *context, const struct result *result, const struct record *record)
{
    FILE *out = context;
    const struct row *row = record->row;
    char *pmu = describe_pmu(row);

    print_field(out, row->host);
    print_label(out, record->over_ranks, row->origin == ALL_ORIGINS ? -1 : result->origins[row->origin].rank);
    print_label(out, record->over_repeats, (int64_t)row->repeat + 1);
    print_label(out, NULL, row->pass == ANY_PASS ? -1 : (int64_t)row->pass + 1);
    print_field(out, row->interval ? number_of_seconds(row->time_ns).text : NULL);
    print_field(out, row->region ? result->regions[row->region - 1].name : NULL);
    print_field(out, domain_name(row->domain).text);
    print_field(out, pmu);
    print_field(out, row->name);
    fprintf(out, "%s,", status_has_value(record->status) ? number_exact(record->value, record->whole).text : "");
    print_field(out, row->unit);
    print_field(out, number_of_seconds(row->span_ns).text);
    print_field(out, status_name(record->status));
    print_notes(out, record);
    fputc('\n', out);
    free(pmu);
}

static void begin(const struct sheet *sheet)
{
    if (sheet->intervals == 0)
        fputs("host,rank,repeat,pass,time,region,scope,pmu,name,value,unit,seconds,status,notes\n", sheet->out);
}

void csv_write_interval(struct sheet *sheet, const struct result *result, const struct interval *interval)
{
    begin(sheet);
    records_of_interval(result, interval, print_record, sheet->out);
}

void csv_write_totals(struct sheet *sheet, const struct result *result, struct totals *totals)
{
    begin(sheet);
    records_of_totals(result, totals, sheet->scope, print_record, sheet->out);
}
