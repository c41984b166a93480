/* A plan as a table: text, CSV and JSON. */
#include "arch/events/annotate.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "cli/commands/labels.h"
#include "cli/commands/plan/formats.h"
#include "cli/print/prose.h"
#include "cli/recipe/recipe.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct column columns[] = {
    { "pass", COLUMN_NUMBER }, { "line", COLUMN_NUMBER },  { "op", COLUMN_TEXT },
    { "device", COLUMN_TEXT }, { "address", COLUMN_TEXT }, { "bytes", COLUMN_NUMBER },
    { "value", COLUMN_TEXT },  { "mask", COLUMN_TEXT },    { "meaning", COLUMN_TEXT },
};

struct plan_listing {
    const struct printed_plans *printed;
    bool terse; /* for people: what is obvious is left out */
    size_t pass;
    struct table table;
};

static void add_number(struct table *table, uint64_t number)
{
    table_add_text(table, number ? label_of("%" PRIu64, number).text : NULL);
}

static void add_hex(struct table *table, bool shown, uint64_t number)
{
    table_add_text(table, shown ? label_of("0x%" PRIx64, number).text : NULL);
}

/* A register of no bytes is none. */
static void add_row(struct plan_listing *listing, const char *kind, const struct op *op, const char *meaning)
{
    struct table *table = &listing->table;
    const struct reg reg = op->reg;

    add_number(table, listing->terse ? 0 : listing->pass);
    add_number(table, op->line);
    table_add_text(table, kind);
    if (reg.bytes && reg.space == SPACE_MSR)
        table_add(table, "cpu%" PRIu64, reg.device);
    else if (reg.bytes)
        table_add_text(table, reg.space == SPACE_PCI     ? pci_name(reg.device).text
                              : reg.space == SPACE_HWMON ? "hwmon"
                                                         : "memory");
    else
        table_add_text(table, NULL);
    add_hex(table, reg.bytes, reg.address);
    add_number(table, listing->terse ? 0 : reg.bytes);
    add_hex(table, op_writes(op), op->value);
    add_hex(table, op_writes(op) && (!listing->terse || op->mask != reg_mask(reg)), op->mask);
    table_add_text(table, meaning);
}

static void add_ops(struct plan_listing *listing, const struct ops *ops)
{
    ARRAY_FOR_EACH (const struct op, op, ops->items, ops->count) {
        const char *unwritten = op->save_only ? "save" : "read";

        add_row(listing, op_writes(op) ? "write" : unwritten, op, op->comment);
    }
}

static void add_count(struct plan_listing *listing, const struct plan *plan, const struct count_source *source)
{
    const struct event *event = &listing->printed->events->items[source->event];
    struct op read = { .kind = OP_READ };
    struct unit_register at;
    struct label where = label_of("%s", event->pmu->unit->name);

    if (source->counter != NO_INDEX)
        read.reg = plan->counters[source->counter].reg;
    if (source->counter != NO_INDEX && register_identify(listing->printed->machine, read.reg, &at))
        where = register_label(&at);
    else if (source->instance)
        where = instance_label(event->pmu->unit, source->instance);
    const struct note *label = recipe_label_of(event);
    char *meaning = xasprintf("%s: %s%s%s", where.text, event->name, label ? "  # " : "", label ? label->text : "");

    add_row(listing, source->counter == NO_INDEX ? "unavailable" : "count", &read, meaning);
    free(meaning);
}

static void add_pass(struct plan_listing *listing, size_t index)
{
    const struct printed_plans *printed = listing->printed;
    const struct plan *plan = &printed->plans[index];
    char *cpus = cpuset_format(&printed->pinned);
    const char *on = cpuset_count(&printed->pinned) > 1 ? " on CPUs " : " on CPU ";
    char *meaning = xasprintf("the workload runs%s%s%s%s", *cpus ? on : "", cpus,
                              printed->workload ? ", in place of: " : "", printed->workload ? printed->workload : "");

    listing->pass = printed->first_number + index;
    add_ops(listing, &plan->setup);
    add_row(listing, "wait", &(struct op){ .kind = OP_WAIT, .line = printed->wait_line }, meaning);
    for (size_t i = 0; i < plan->source_count; i++)
        add_count(listing, plan, &plan->sources[i]);
    add_ops(listing, &plan->closing);
    free(meaning);
    free(cpus);
}

static void print_text(struct plan_listing *listing, FILE *out)
{
    const struct printed_plans *printed = listing->printed;

    fprintf(out, "Plan for %s\n", printed_machine_label(printed->machine).text);
    for (size_t i = 0; i < printed->count; i++) {
        if (printed->passes > 1)
            fprintf(out, "\nPass %zu of %zu", printed->first_number + i, printed->passes);
        fputc('\n', out);
        add_pass(listing, i);
        table_print(&listing->table, TABLE_TEXT, out);
        table_free(&listing->table);
    }
    fputs("\nA count is the difference of two reads, before and after the workload; a gauge is the mean of its reads.\n"
          "At the end, everything that was written or saved is put back.\n",
          out);
    fputs(printed->notes.count ? "\n" : "", out);
    notes_print(&printed->notes, "", out);
}

static void print_csv(struct plan_listing *listing, FILE *out)
{
    const struct notes *notes = &listing->printed->notes;

    for (size_t i = 0; i < listing->printed->count; i++)
        add_pass(listing, i);
    listing->pass = 0;
    ARRAY_FOR_EACH (const struct note, note, notes->items, notes->count) {
        char *meaning = xasprintf("%s [%s]", note->text, note->code);

        add_row(listing, note->level == NOTE_WARNING ? "warning" : "note", &(struct op){ .kind = OP_WAIT }, meaning);
        free(meaning);
    }
    table_print(&listing->table, TABLE_CSV, out);
}

struct unit_register printed_counter(const struct printed_plans *printed, const struct plan *plan,
                                     const struct count_source *source)
{
    struct unit_register at;

    return source->counter != NO_INDEX && register_identify(printed->machine, plan->counters[source->counter].reg, &at)
               ? at
               : (struct unit_register){ 0 };
}

struct encoding printed_encoding(const struct printed_plans *printed, const struct plan *plan,
                                 const struct count_source *source)
{
    struct encoding encoding = printed->events->items[source->event].encoding;
    const struct unit_register at = printed_counter(printed, plan, source);

    if (!at.pmu || at.role != REGISTER_COUNTER || at.index >= FIRST_FIXED_COUNTER)
        return encoding;
    const struct plan_counter *counter = &plan->counters[source->counter];
    const struct reg control = control_of(at.pmu->unit, source->instance, source->cpu, at.index);

    for (size_t i = 0; i < counter->guard_count; i++) {
        const struct guard *guard = &plan->guards[counter->guards[i]];

        if (reg_equal(guard->reg, control))
            encoding.control ^= (encoding.control ^ guard->value) & guard->mask;
    }
    return encoding;
}

static json_t *count_to_json(const struct plan_listing *listing, const struct plan *plan,
                             const struct count_source *source)
{
    const struct event *event = &listing->printed->events->items[source->event];
    const struct unit *unit = event->pmu->unit;
    const bool counted = source->counter != NO_INDEX;
    const struct encoding encoding = printed_encoding(listing->printed, plan, source);
    char *fields = annotate_fields(unit, encoding);
    const struct unit_register at = printed_counter(listing->printed, plan, source);
    json_t *json = json_pack("{sI so ss ss so so so so ss}", "pass", (json_int_t)listing->pass, "name",
                             json_text(event->name), "pmu", printed_pmu_label(unit, source->instance).text, "scope",
                             printed_scope_label(listing->printed->machine, source->scope, source->cpu).text, "counter",
                             json_text(at.pmu ? register_label(&at).text : NULL), "address",
                             counted ? json_hex(plan->counters[source->counter].reg.address) : json_null(), "control",
                             json_hex(encoding.control), "extra", json_hex(encoding.extra), "fields", fields);

    const struct note *label = recipe_label_of(event);

    json_object_set_new(json, "label", json_text(label ? label->text : NULL));
    free(fields);
    return json;
}

static void print_json(struct plan_listing *listing, FILE *out)
{
    const struct printed_plans *printed = listing->printed;
    json_t *json = stored_new("msrstat-plan", 1);
    json_t *counts = json_array();

    for (size_t i = 0; i < printed->count; i++) {
        add_pass(listing, i);
        for (size_t source = 0; source < printed->plans[i].source_count; source++)
            json_array_append_new(counts,
                                  count_to_json(listing, &printed->plans[i], &printed->plans[i].sources[source]));
    }
    json_object_set_new(json, "model", json_text(printed->machine->generation->name));
    json_object_set_new(json, "passes", json_integer((json_int_t)printed->passes));
    json_object_set_new(json, "ops", table_to_json(&listing->table));
    json_object_set_new(json, "counts", counts);
    json_object_set_new(json, "notes", notes_to_json(&printed->notes));
    json_print_new(json, JSON_INDENT(2), out);
}

void plan_print_listing(const struct printed_plans *printed, enum table_format format, FILE *out)
{
    struct plan_listing listing = {
        printed, format == TABLE_TEXT, 0, { LIST(columns, column_count, columns), .indent = "  " }
    };

    if (format == TABLE_TEXT)
        print_text(&listing, out);
    else if (format == TABLE_CSV)
        print_csv(&listing, out);
    else
        print_json(&listing, out);
    table_free(&listing.table);
}
