#include "cli/views/writer.h"

#include "cli/print/csv.h"
#include "cli/results/codes.h"
#include "cli/results/places.h"
#include "cli/views/describe.h"
#include "cli/views/flat_table.h"

#include <stdlib.h>

struct csv_table {
    FILE *out;
    const json_t *places; /* for each origin; NULL for an interval */
    /* An interval has thousands of rows that begin and end alike, so those columns are made once. */
    struct report_row like;
    char *beginning, *ending;
};

static void print_field(FILE *out, const char *text)
{
    if (text && *text)
        csv_print_text(out, text);
    putc_unlocked(',', out);
}

/* The label, or else the number unless it is negative. */
static void print_label(FILE *out, const char *label, int64_t number)
{
    print_field(out, label || number < 0 ? label : number_exact(number, true).text);
}

static void print_notes(FILE *out, const struct report_row *row)
{
    const bool scaled = row->status == COUNT_SCALED && row->coverage < 1;
    const bool looks_like_event = !row->is_count && row->pmu[0];
    char *codes = NULL;
    char coverage[32];

    if (scaled)
        snprintf(coverage, sizeof coverage, "coverage=%.1Lf%%", 100 * row->coverage);
    if (scaled || looks_like_event) {
        codes_add(&codes, row->codes);
        codes_add(&codes, scaled ? coverage : NULL);
        codes_add(&codes, looks_like_event ? "metric" : NULL);
    }
    print_field(out, codes ? codes : row->codes);
    free(codes);
}

/* An event that is a sum of others was counted where they were. */
static const char *places_of(const struct csv_table *table, const struct result *result, const struct report_row *row)
{
    if (row->kind == ROW_CALLS || !row->is_count || row->domain.level != LEVEL_TOTAL || row->region)
        return NULL;
    const struct event_set *terms = row->kind == ROW_METRIC ? &result->metrics.items[row->item].operands : NULL;

    if (terms && terms->count == 0)
        return NULL;
    return places_get(json_array_get(table->places, row->origin), &result->events[terms ? terms->items[0] : row->item]);
}

/* What a merge needs to know of a row's origin. */
static void print_origin(FILE *out, const struct csv_table *table, const struct result *result,
                         const struct report_row *row)
{
    if (row->over_ranks || row->origin == ALL_ORIGINS) {
        fputs(",,,,", out);
        return;
    }
    const struct origin *origin = &result->origins[row->origin];
    const char *places = row->interval ? NULL : places_of(table, result, row);

    print_field(out, origin->job);
    print_label(out, NULL, origin->job_size ? (int64_t)origin->job_size : -1);
    print_field(out, origin->started);
    print_field(out, row->interval ? NULL : origin->ended);
    csv_print_text(out, places ? places : "");
}

static void print_execution(FILE *out, const struct result *result, const struct report_row *row)
{
    print_field(out, row->host);
    print_label(out, row->over_ranks, row->origin == ALL_ORIGINS ? -1 : result->origins[row->origin].rank);
    print_label(out, row->over_repeats, (int64_t)row->repeat + 1);
    print_label(out, NULL, row->pass == ANY_PASS ? -1 : (int64_t)row->pass + 1);
    print_field(out, row->interval ? number_of_seconds(row->time_ns).text : NULL);
    print_field(out, row->region ? result->regions[row->region - 1].name : NULL);
}

static void print_value(FILE *out, const struct report_row *row)
{
    char *pmu = describe_pmu(row);

    print_field(out, domain_name(row->domain).text);
    print_field(out, pmu);
    print_field(out, row->name);
    if (status_has_value(row->status))
        fputs_unlocked(number_exact(row->value, row->whole).text, out); /* a minus sign gets no apostrophe */
    print_field(out, NULL);
    print_field(out, row->unit);
    print_field(out, number_of_seconds(row->span_ns).text);
    print_field(out, status_name(row->status));
    print_notes(out, row);
    free(pmu);
}

static void print_row(void *context, const struct result *result, const struct report_row *row)
{
    const struct csv_table *table = context;

    print_execution(table->out, result, row);
    print_value(table->out, row);
    print_origin(table->out, table, result, row);
    fputc('\n', table->out);
}

static void make_shared_columns(struct csv_table *table, const struct result *result, const struct report_row *row)
{
    size_t length;

    free(table->beginning);
    free(table->ending);
    FILE *out = xmemstream(&table->beginning, &length);

    print_execution(out, result, row);
    fclose(out);
    out = xmemstream(&table->ending, &length);
    print_origin(out, table, result, row);
    fputc('\n', out);
    fclose(out);
    table->like = *row;
}

static void print_interval_row(void *context, const struct result *result, const struct report_row *row)
{
    struct csv_table *table = context;
    const struct report_row *like = &table->like;

    if (!table->beginning || row->origin != like->origin || row->host != like->host || row->repeat != like->repeat ||
        row->pass != like->pass || row->region != like->region)
        make_shared_columns(table, result, row);
    fputs_unlocked(table->beginning, table->out);
    print_value(table->out, row);
    fputs_unlocked(table->ending, table->out);
}

static void begin(const struct writer_state *state)
{
    if (state->intervals == 0)
        fputs("host,rank,repeat,pass,time,region,scope,pmu,name,value,unit,seconds,status,notes,"
              "job,job_size,started,ended,places\n",
              state->out);
}

void csv_write_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                        const struct rows *rows)
{
    struct csv_table table = { .out = state->out };

    begin(state);
    flat_table_of_interval(result, frame, rows, print_interval_row, &table);
    free(table.beginning);
    free(table.ending);
}

void csv_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    json_t *places = places_of_origins(result);

    begin(state);
    flat_table_of_totals(result, totals, state->scope, print_row,
                         &(struct csv_table){ .out = state->out, .places = places });
    json_decref(places);
}
