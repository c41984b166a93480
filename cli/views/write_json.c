/* One JSON object, with a line for each count, value and interval, so that it can be written as it grows. */
#include "cli/views/writer.h"

#include "base/host.h"
#include "base/json.h"
#include "base/version.h"
#include "cli/results/stored/counts.h"
#include "cli/results/stored/stored.h"
#include "cli/views/describe.h"
#include "cli/views/flat_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII)
#define VALUE_FLAGS (DUMP_FLAGS | JSON_REAL_PRECISION(15))

struct list {
    FILE *out;
    const char *separator; /* between items */
    size_t count;
};

static void dump_new(FILE *out, json_t *json, size_t flags)
{
    json_dumpf(json, out, flags);
    json_decref(json);
}

static void list_add_new(struct list *list, json_t *json, size_t flags)
{
    fputs(list->separator + (list->count++ == 0), list->out);
    dump_new(list->out, json, flags);
}

static json_t *seconds_to_json(uint64_t ns)
{
    return json_real((double)ns / (double)NS_PER_SECOND);
}

static json_t *value_to_json(const struct report_row *row)
{
    const long double rounded = roundl(row->value);

    if (!status_has_value(row->status))
        return json_null();
    if (row->whole && rounded >= 0 && rounded <= (long double)UINT64_MAX)
        return json_exact((uint64_t)rounded);
    return json_real((double)row->value);
}

static json_t *label_to_json(const char *label, int64_t number)
{
    return label ? json_string(label) : number < 0 ? json_null() : json_integer(number);
}

static json_t *codes_to_json(const struct report_row *row)
{
    char *codes = row->codes ? xstrdup(row->codes) : NULL;
    json_t *array = json_array();

    for (char *rest = codes; rest;)
        json_array_append_new(array, json_text(strsep(&rest, " ")));
    free(codes);
    return array;
}

static void add_row(void *context, const struct result *result, const struct report_row *row)
{
    const int32_t rank = row->origin == ALL_ORIGINS ? -1 : result->origins[row->origin].rank;
    const char *bus = describe_bus(result, row);
    char *pmu = describe_pmu(row);
    json_t *json = json_object();

    json_object_set_new(json, "host", json_text(row->host));
    json_object_set_new(json, "rank", label_to_json(row->over_ranks, rank));
    json_object_set_new(json, "repeat", label_to_json(row->over_repeats, (int64_t)row->repeat + 1));
    json_object_set_new(json, "pass", label_to_json(NULL, row->pass == ANY_PASS ? -1 : (int64_t)row->pass + 1));
    json_object_set_new(json, "time", row->interval ? seconds_to_json(row->time_ns) : json_null());
    json_object_set_new(json, "region", json_text(row->region ? result->regions[row->region - 1].name : NULL));
    json_object_set_new(json, "scope", json_string(domain_name(row->domain).text));
    json_object_set_new(json, "pmu", json_text(pmu));
    if (bus)
        json_object_set_new(json, "bus", json_text(bus));
    json_object_set_new(json, "name", json_text(row->name));
    json_object_set_new(json, "value", value_to_json(row));
    json_object_set_new(json, "unit", json_text(row->unit));
    json_object_set_new(json, "seconds", seconds_to_json(row->span_ns));
    json_object_set_new(json, "status", json_string(status_name(row->status)));
    if (row->status == COUNT_SCALED)
        json_object_set_new(json, "coverage", json_real((double)row->coverage));
    json_object_set_new(json, "notes", codes_to_json(row));
    list_add_new(context, json, VALUE_FLAGS);
    free(pmu);
}

static void begin(FILE *out)
{
    fprintf(out, "{\"format\": \"%s\", \"version\": %d, \"msrstat\": \"%s\",\n", RESULT_FORMAT, RESULT_VERSION,
            MSRSTAT_VERSION);
}

void json_write_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                         const struct rows *rows)
{
    struct list values = { state->out, ", ", 0 }, counts = values;

    if (state->intervals == 0) {
        begin(state->out);
        fputs("\"start\": ", state->out);
        dump_new(state->out, description_to_json(result), DUMP_FLAGS);
        fputs(",\n\"intervals\": [\n", state->out);
    }
    fprintf(state->out, "%c{\"values\": [", state->intervals ? ',' : ' ');
    flat_table_of_interval(result, frame, rows, add_row, &values);
    fputs("], \"counts\": [", state->out);
    for (size_t i = 0; i < frame->count; i++)
        list_add_new(&counts, count_to_json(frame, i), DUMP_FLAGS);
    fputs("]}\n", state->out);
}

static void print_description(FILE *out, const struct result *result, const struct notes *notes)
{
    json_t *description = description_to_json(result);
    const char *key;
    json_t *member;

    json_object_set_new(description, "notes", notes_to_json(notes));
    json_object_foreach(description, key, member)
    {
        struct list list = { out, ",\n  ", 0 };

        fprintf(out, "\"%s\": %s", key, json_is_array(member) ? "[" : "");
        for (size_t i = 0; i < json_array_size(member); i++)
            list_add_new(&list, json_incref(json_array_get(member, i)), DUMP_FLAGS);
        if (!json_is_array(member))
            json_dumpf(member, out, DUMP_FLAGS);
        fputs(json_is_array(member) ? "],\n" : ",\n", out);
    }
    json_decref(description);
}

void json_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    struct list values = { state->out, ",\n  ", 0 }, counts = values;

    if (state->intervals == 0)
        begin(state->out);
    else
        fputs("],\n", state->out);
    fputs("\"values\": [", state->out);
    flat_table_of_totals(result, totals, state->scope, add_row, &values);
    fputs("],\n", state->out);
    print_description(state->out, result, &totals->notes);
    fputs("\"counts\": [", state->out);
    for (size_t i = 0; i < result->count_count; i++)
        list_add_new(&counts, count_to_json(&(struct frame){ .counts = result->counts }, i), DUMP_FLAGS);
    fputs("]}\n", state->out);
}
