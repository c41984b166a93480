#include "cli/commands/explain/explain.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"

#include <stdlib.h>

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_line(const char *label, const char *text, FILE *out)
{
    if (!text)
        return;
    fprintf(out, "  %-10s", label);
    text_print_safe(out, text);
    fputc('\n', out);
}

static void print_prose(const char *label, const char *text, FILE *out)
{
    char first[16];

    snprintf(first, sizeof first, "  %-10s", label);
    if (text)
        paragraph_print(text, first, "            ", out);
}

/* Most fields are 0, and would hide the few that are not. */
static void print_fields(const json_t *fields, FILE *out)
{
    static const struct column columns[] = { { "field", COLUMN_TEXT },
                                             { "bits", COLUMN_TEXT },
                                             { "value", COLUMN_TEXT } };
    struct table table = { LIST(columns, column_count, columns), .indent = "  " };
    char *zeros;
    size_t length;
    FILE *zero_list = xmemstream(&zeros, &length);

    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = text_of(field, "name");

        if (text_equal(text_of(field, "value"), "0x0") && !text_equal(name, "event") && !text_equal(name, "umask")) {
            fprintf(zero_list, "%s%s", ftell(zero_list) ? ", " : "", name);
            continue;
        }
        table_add_text(&table, name);
        table_add(&table, "%s%s", text_of(field, "bits"),
                  text_equal(text_of(field, "register"), "control") ? "" : " of config1");
        table_add_text(&table, text_of(field, "value"));
    }
    fclose(zero_list);
    if (table.cell_count > 0) {
        fputc('\n', out);
        table_print(&table, TABLE_TEXT, out);
    }
    if (*zeros)
        paragraph_print(zeros, "  left at 0: ", "    ", out);
    free(zeros);
    table_free(&table);
}

static void print_value(const json_t *explanation, const char *key, const char *meaning, FILE *out)
{
    if (text_of(explanation, key))
        fprintf(out, "  %-10s%s (%s)\n", key, text_of(explanation, key), meaning);
}

static void print_text(const json_t *explanation, FILE *out)
{
    const char *event = text_of(explanation, "event"), *unit = text_of(explanation, "unit");
    struct notes notes = { 0 };

    text_print_safe(out, text_of(explanation, "name"));
    fprintf(out, " on %s\n\n", text_of(explanation, "cpu"));
    print_prose("write", text_of(explanation, "write"), out);
    print_line("formula", text_of(explanation, "formula"), out);
    print_line("counts", event, out);
    print_prose(event ? "" : "counts", text_of(explanation, "description"), out);
    if (unit)
        fprintf(out, "  %-10s%s (%s), counted per %s\n", "pmu", text_of(explanation, "pmu"), unit,
                text_of(explanation, "scope"));
    print_line("counters", text_of(explanation, "counters"), out);
    print_value(explanation, "control", "the register's value", out);
    print_value(explanation, "config", "config= in perf, on this PMU", out);
    print_value(explanation, "config1", "the second register, or the filters", out);
    print_fields(json_object_get(explanation, "fields"), out);
    if (text_of(explanation, "config"))
        fputc('\n', out);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        print_line(tool_title(tool), text_of(explanation, tool_keys[tool]), out);
    notes_from_json(&notes, json_object_get(explanation, "notes"));
    if (notes.count > 0)
        fputc('\n', out);
    notes_print(&notes, "", out);
    notes_free(&notes);
}

/* `key` of each object in an array, with `value_key` after an equals sign unless that is NULL. */
static char *joined(const json_t *array, const char *key, const char *value_key, const char *separator)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);

        fprintf(out, "%s%s%s%s", i ? separator : "", text_of(item, key), value_key ? "=" : "",
                value_key ? text_of(item, value_key) : "");
    }
    fclose(out);
    return text;
}

static void print_csv(const json_t *explanations, FILE *out)
{
    static const struct column columns[] = {
        { .name = "name" },    { .name = "cpu" },         { .name = "pmu" },     { .name = "scope" },
        { .name = "event" },   { .name = "description" }, { .name = "formula" }, { .name = "write" },
        { .name = "control" }, { .name = "config" },      { .name = "config1" }, { .name = "counters" },
        { .name = "perf" },    { .name = "libpfm4" },     { .name = "likwid" },  { .name = "pcm" },
        { .name = "wrmsr" },   { .name = "fields" },      { .name = "notes" },   { .name = "note_texts" },
    };
    struct table table = { LIST(columns, column_count, columns) };

    for (size_t i = 0; i < json_array_size(explanations); i++) {
        const json_t *explanation = json_array_get(explanations, i), *notes = json_object_get(explanation, "notes");
        char *lists[] = { joined(json_object_get(explanation, "fields"), "name", "value", ","),
                          joined(notes, "code", NULL, " "), joined(notes, "text", NULL, " | ") };

        for (size_t column = 0; column < ARRAY_SIZE(columns) - ARRAY_SIZE(lists); column++)
            table_add_text(&table, text_of(explanation, columns[column].name));
        for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
            table_add_text(&table, lists[list]);
            free(lists[list]);
        }
    }
    table_print(&table, TABLE_CSV, out);
    table_free(&table);
}

/* Always one object, so that a script that asks about one event need not know whether the CPU is hybrid. */
static void print_json(const json_t *explanations, FILE *out)
{
    json_t *first = json_deep_copy(json_array_get(explanations, 0)), *more = json_array();

    for (size_t i = 1; i < json_array_size(explanations); i++)
        json_array_append(more, json_array_get(explanations, i));
    json_object_set_new(first, "more", more);
    json_print_new(first, JSON_INDENT(2), out);
}

void explanations_print(const json_t *explanations, enum table_format format, FILE *out)
{
    if (format == TABLE_JSON)
        print_json(explanations, out);
    else if (format == TABLE_CSV)
        print_csv(explanations, out);
    for (size_t i = 0; format == TABLE_TEXT && i < json_array_size(explanations); i++) {
        if (i > 0)
            fputc('\n', out);
        print_text(json_array_get(explanations, i), out);
    }
}
