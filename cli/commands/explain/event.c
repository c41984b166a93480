/* The facts about one event, as the JSON object from which every format is printed. */
#include "cli/commands/explain/explain.h"

#include "arch/events/description.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

const char *const tool_keys[TOOL_COUNT] = { "perf", "libpfm4", "likwid", "pcm", "wrmsr" };

json_t *explanation_new(const char *name)
{
    static const char *const keys[] = { "pmu",   "unit",    "scope",  "event",   "description", "formula",
                                        "write", "control", "config", "config1", "counters" };
    json_t *explanation = json_object();

    json_object_set_new(explanation, "name", json_text(name));
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        json_object_set_new(explanation, keys[i], json_null());
    for (size_t i = 0; i < TOOL_COUNT; i++)
        json_object_set_new(explanation, tool_keys[i], json_null());
    json_object_set_new(explanation, "fields", json_array());
    json_object_set_new(explanation, "notes", json_array());
    return explanation;
}

void explanation_take(json_t *explanation, const char *key, char *text)
{
    json_object_set_new(explanation, key, json_text(text));
    free(text);
}

static char *bits_text(const struct field *field)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = ARRAY_SIZE(field->parts); i-- > 0;) {
        const struct bit_range part = field->parts[i];

        if (part.width > 1)
            fprintf(out, "%d:", part.low + part.width - 1);
        if (part.width > 0)
            fprintf(out, "%d%s", part.low, i > 0 ? "," : "");
    }
    fclose(out);
    return text;
}

static void add_fields(json_t *fields, const struct unit *unit, struct encoding encoding)
{
    const struct second_register *second = unit_second_register(unit, encoding.control);

    for (size_t i = 0; i < unit->field_count; i++) {
        const struct field *field = &unit->fields[i];

        if (field->in_extra && unit->second_register_count && !(second && text_equal(second->field, field->name)))
            continue;
        json_t *row = json_pack("{ss so ss}", "name", field->name, "value", json_hex(field_get(field, encoding)),
                                "register", field->in_extra ? "config1" : "control");

        explanation_take(row, "bits", bits_text(field));
        json_array_append_new(fields, row);
    }
}

static char *counters_text(uint64_t counters)
{
    const struct cpuset general = { .words = { counters & GENERAL_COUNTERS } };
    char *text = cpuset_format(&general);

    for (uint64_t rest = counters & ~GENERAL_COUNTERS; rest; rest &= rest - 1) {
        char *longer = xasprintf("%s%s%s", text, *text ? ", " : "", counter_label(lowest_bit(rest)).text);

        free(text);
        text = longer;
    }
    return text;
}

static void add_bits(json_t *explanation, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const uint64_t counters = translate_counters(event);

    json_object_set_new(explanation, "config", json_hex(event->encoding.control & unit_role_mask(unit, FIELD_FORMAT)));
    if (unit_free_counter(unit, event->encoding.control))
        return;
    json_object_set_new(explanation, "control", json_hex(translate_control(event)));
    if (event->encoding.extra)
        json_object_set_new(explanation, "config1", json_hex(event->encoding.extra));
    explanation_take(explanation, "counters", counters ? counters_text(counters) : xstrdup("none"));
    if (!(counters & GENERAL_COUNTERS) && counters)
        return; /* the fields are those of a general counter's control */
    add_fields(json_object_get(explanation, "fields"), unit, event->encoding);
}

json_t *explanation_of_event(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const bool node_wide = unit_constraint(unit, event->encoding.control).flags & CONSTRAINT_NODE_WIDE;
    json_t *explanation = explanation_new(event->name);

    explanation_take(explanation, "pmu",
                     event->box < 0 ? xstrdup(unit->perf_name) : xasprintf("%s_%d", unit->perf_name, event->box));
    json_object_set_new(explanation, "unit", json_text(unit->title));
    json_object_set_new(explanation, "scope", json_text(scope_name(node_wide ? SCOPE_NODE : unit->scope)));
    json_object_set_new(explanation, "event", json_text(event->canonical));
    explanation_take(explanation, "description", event_description(speller->catalogue, event));
    add_bits(explanation, event);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        explanation_take(explanation, tool_keys[tool], translate_event(speller, event, tool));
    json_object_set_new(explanation, "notes", notes_to_json(&event->notes));
    return explanation;
}
