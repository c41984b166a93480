#include "arch/events/catalogue.h"

#include "arch/events/catalogue/checkout.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/event.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct catalogue {
    const struct machine *machine;
    struct event_table built_in, descriptions, loaded;
    struct event_table vendor; /* read only for its descriptions */
    struct rows loaded_rows;
    char **kept; /* the texts that entries point into */
    size_t kept_count;
};

/* An entry with the texts that it points into. */
struct parsed {
    struct catalogue_entry entry;
    char *line, *terms;
};

struct catalogue *catalogue_open(const struct machine *machine)
{
    struct catalogue *catalogue = xcalloc(1, sizeof *catalogue);
    char *path = xasprintf("arch/events/tables/%s.tsv", generation_with_events(machine->generation)->name);

    catalogue->machine = machine;
    catalogue->built_in = event_table_embedded(path);
    catalogue->descriptions = event_table_embedded("arch/events/descriptions.tsv");
    catalogue->loaded = (struct event_table){ .begin = catalogue->built_in.end, .end = catalogue->built_in.end };
    catalogue->vendor = catalogue->loaded;
    free(path);
    return catalogue;
}

void catalogue_close(struct catalogue *catalogue)
{
    if (!catalogue)
        return;
    for (size_t i = 0; i < catalogue->kept_count; i++)
        free(catalogue->kept[i]);
    free(catalogue->kept);
    rows_free(&catalogue->loaded_rows);
    free(catalogue);
}

static const char *keep(struct catalogue *catalogue, char *text)
{
    *ARRAY_APPEND(catalogue->kept, catalogue->kept_count) = text;
    return text;
}

static char *copy_to_line_end(const char *text)
{
    return xstrndup(text, strcspn(text, "\n"));
}

static struct event_table table_of(struct catalogue *catalogue, struct rows *rows)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    rows_write(rows, true, out);
    fclose(out);
    return (struct event_table){ .begin = keep(catalogue, text), .end = text + length };
}

bool catalogue_load_json(struct catalogue *catalogue, const char *path, struct notes *notes, struct error *err)
{
    if (!rows_read_json(&catalogue->loaded_rows, catalogue->machine, path, notes, err))
        return false;
    catalogue->loaded = table_of(catalogue, &catalogue->loaded_rows);
    return true;
}

bool catalogue_source(struct catalogue *catalogue, size_t index, struct catalogue_source *source)
{
    for (const char *line = catalogue->built_in.head; line < catalogue->built_in.begin; line = event_table_next(line)) {
        const char *columns = text_after(line, EVENT_SOURCE_LINE);

        if (!columns || index-- > 0)
            continue;
        char *rest = copy_to_line_end(columns);

        source->name = keep(catalogue, strsep(&rest, "\t"));
        source->version = strsep(&rest, "\t");
        source->part = rest;
        return true;
    }
    return false;
}

bool catalogue_load_descriptions(struct catalogue *catalogue, const char *checkout, struct error *err)
{
    struct rows rows = { 0 };
    const bool ok = checkout_read_sources(&rows, catalogue, catalogue->machine, checkout, err);

    if (ok)
        catalogue->vendor = table_of(catalogue, &rows);
    rows_free(&rows);
    return ok;
}

bool catalogue_check_cpus(const struct catalogue *catalogue, const struct cpuset *cpus, struct error *err)
{
    const struct machine *machine = catalogue->machine;
    const enum core_type type = catalogue->loaded_rows.core_type;

    for (const struct cpu *cpu = machine->cpus; type != CORE_ANY && cpu < machine->cpus + machine->cpu_count; cpu++)
        if (cpu->type != CORE_ANY && cpu->type != type && cpuset_has(cpus, cpu->id))
            return error_set(err, REMEDY("choose CPUs of that type with -C; 'msrstat list cpus' shows each CPU's type"),
                             "the loaded events are for %s cores, and CPU %u is of another type",
                             catalogue->loaded_rows.design, cpu->id);
    return true;
}

static struct parsed parse(const char *line)
{
    struct parsed parsed = { .line = copy_to_line_end(line) };
    char *columns[EVENT_COLUMN_COUNT];
    char *const end = parsed.line + strlen(parsed.line);
    char *rest = parsed.line, *unit_name;

    for (size_t i = 0; i < EVENT_COLUMN_COUNT; i++)
        columns[i] = rest ? strsep(&rest, "\t") : end;
    parsed.terms =
        xasprintf("event=0x%s%s%s%s%s", columns[EVENT_COLUMN_EVENT], *columns[EVENT_COLUMN_UMASK] ? ",umask=0x" : "",
                  columns[EVENT_COLUMN_UMASK], *columns[EVENT_COLUMN_TERMS] ? "," : "", columns[EVENT_COLUMN_TERMS]);
    const double scale = strtod(columns[EVENT_COLUMN_SCALE], &unit_name);

    parsed.entry = (struct catalogue_entry){
        .name = columns[EVENT_COLUMN_NAME],
        .pmu = columns[EVENT_COLUMN_PMU],
        .terms = parsed.terms,
        .counters = *columns[EVENT_COLUMN_COUNTERS] ? strtoull(columns[EVENT_COLUMN_COUNTERS], NULL, 16) : UINT64_MAX,
        .scale = scale,
        .unit_name = unit_name,
        .errata = columns[EVENT_COLUMN_ERRATA],
        .description = columns[EVENT_COLUMN_DESCRIPTION],
        .is_default = strchr(columns[EVENT_COLUMN_FLAGS], '*'),
        .deprecated = strchr(columns[EVENT_COLUMN_FLAGS], '!'),
        .implied_umask = strtoull(columns[EVENT_COLUMN_IMPLIED_UMASK], NULL, 16),
    };
    return parsed;
}

/* A numbered family of events, such as one a channel, is described once, under its name without the number. */
static const char *own_description(struct catalogue *catalogue, const char *name)
{
    char *stem = xstrdup(name);
    const char *description = "";

    for (size_t length = strlen(stem); length > 0; stem[--length] = '\0') {
        const char *line = event_table_seek(catalogue->descriptions, stem);

        if (line < catalogue->descriptions.end && event_table_compare(line, stem) == 0) {
            description = keep(catalogue, copy_to_line_end(line + length + 1));
            break;
        }
        if (stem[length - 1] < '0' || stem[length - 1] > '9')
            break;
    }
    free(stem);
    return description;
}

/* The line with this name and PMU, or NULL. */
static const char *line_of(struct event_table table, const char *pmu, const char *name)
{
    for (const char *line = event_table_seek(table, name); line < table.end && event_table_compare(line, name) == 0;
         line = event_table_next(line))
        if (event_table_compare(strchrnul(line, '\t') + 1, pmu) == 0)
            return line;
    return NULL;
}

static struct catalogue_entry parse_and_keep(struct catalogue *catalogue, const char *line)
{
    const struct parsed parsed = parse(line);

    keep(catalogue, parsed.line);
    keep(catalogue, parsed.terms);
    return parsed.entry;
}

static const char *description_of(struct catalogue *catalogue, const char *pmu, const char *name)
{
    const char *own = own_description(catalogue, name);
    const char *vendors_line = *own ? NULL : line_of(catalogue->vendor, pmu, name);

    return vendors_line ? parse_and_keep(catalogue, vendors_line).description : own;
}

const char *catalogue_description_of_code(struct catalogue *catalogue, const struct unit *unit,
                                          struct encoding encoding)
{
    char *code = codec_perf_string(unit, ALL_BOXES, encoding);
    char *key = xasprintf("%s/%s", generation_with_events(catalogue->machine->generation)->name, code);
    const char *description = own_description(catalogue, key);

    free(key);
    free(code);
    return description;
}

static struct catalogue_entry lasting_entry(struct catalogue *catalogue, const char *line)
{
    struct catalogue_entry entry = parse_and_keep(catalogue, line);

    if (!*entry.description)
        entry.description = description_of(catalogue, entry.pmu, entry.name);
    return entry;
}

/* Whether a loaded event has this built-in line's name and unit. */
static bool is_hidden(const struct catalogue *catalogue, const char *line)
{
    return line_of(catalogue->loaded, strchrnul(line, '\t') + 1, line) != NULL;
}

static void walk(struct catalogue *catalogue, const char *name, bool whole, catalogue_visitor *visit, void *context)
{
    struct event_table built_in = catalogue->built_in, loaded = catalogue->loaded;

    built_in.begin = event_table_seek(built_in, name);
    loaded.begin = event_table_seek(loaded, name);
    if (strpbrk(name, "\t\n")) /* these end a name in a table */
        return;
    while (built_in.begin < built_in.end || loaded.begin < loaded.end) {
        const bool loaded_first = built_in.begin == built_in.end ||
                                  (loaded.begin < loaded.end && event_table_compare(loaded.begin, built_in.begin) <= 0);
        struct event_table *table = loaded_first ? &loaded : &built_in;
        const char *line = table->begin;

        if (!event_table_has_prefix(line, name) || (whole && event_table_compare(line, name) != 0))
            return;
        table->begin = event_table_next(line);
        if (!loaded_first && is_hidden(catalogue, line))
            continue;
        const struct catalogue_entry entry = lasting_entry(catalogue, line);

        /* A shared table may have events for a unit that this generation lacks. */
        if (machine_pmu(catalogue->machine, entry.pmu) && !visit(&entry, context))
            return;
    }
}

void catalogue_find(struct catalogue *catalogue, const char *name, catalogue_visitor *visit, void *context)
{
    walk(catalogue, name, true, visit, context);
}

void catalogue_with_prefix(struct catalogue *catalogue, const char *prefix, catalogue_visitor *visit, void *context)
{
    walk(catalogue, prefix, false, visit, context);
}

bool catalogue_encode(const struct catalogue_entry *entry, const struct unit *unit, struct encoding *encoding,
                      struct error *err)
{
    *encoding = (struct encoding){ 0 };
    return codec_set_terms(unit, entry->terms, encoding, err);
}

/* What an encoding counts: with the unit's defaults, without what says how, and in a second register's first slot. */
static struct encoding essence(const struct unit *unit, struct encoding encoding)
{
    const struct second_register *second = unit_second_register(unit, encoding.control);

    if (second)
        encoding.control = (encoding.control & ~second->mask) | second->slots[0].select;
    codec_complete(unit, &encoding);
    encoding.control &= unit_role_mask(unit, FIELD_FORMAT);
    return encoding;
}

struct naming {
    const struct unit *unit;
    struct encoding wanted;
    const char *best;
    size_t best_cost;
};

/* A current name is best, then a whole event's, then a short one. */
static void consider(struct naming *naming, const char *line)
{
    const struct parsed parsed = parse(line);
    const size_t cost = strlen(parsed.entry.name) + (parsed.entry.deprecated ? 4096 : 0) +
                        (parsed.entry.implied_umask & 0xf ? 2048 : 0);
    struct encoding encoding;
    struct error ignored = { 0 };

    if ((!naming->best || cost < naming->best_cost) &&
        catalogue_encode(&parsed.entry, naming->unit, &encoding, &ignored)) {
        encoding = essence(naming->unit, encoding);
        if (encoding_equal(encoding, naming->wanted)) {
            naming->best = line;
            naming->best_cost = cost;
        }
    }
    free(parsed.line);
    free(parsed.terms);
}

/* Only the lines that start with the right unit, event and umask are parsed. */
static void search(const struct catalogue *catalogue, const struct event_table *table, struct naming *naming)
{
    const uint64_t umask = unit_field_value(naming->unit, "umask", naming->wanted);
    char *columns = xasprintf("\t%s\t%" PRIx64 "%s%.0" PRIx64, naming->unit->perf_name,
                              unit_field_value(naming->unit, "event", naming->wanted), umask ? "\t" : "", umask);

    for (const char *rest = table->begin, *line;
         (line = memmem(rest, (size_t)(table->end - rest), columns, strlen(columns))); rest = event_table_next(line)) {
        while (line > rest && line[-1] != '\n')
            line--;
        if (table == &catalogue->loaded || !is_hidden(catalogue, line))
            consider(naming, line);
    }
    free(columns);
}

bool catalogue_name_of(struct catalogue *catalogue, const struct unit *unit, struct encoding encoding,
                       struct catalogue_entry *entry)
{
    struct naming naming = { .unit = unit, .wanted = essence(unit, encoding) };

    search(catalogue, &catalogue->loaded, &naming);
    search(catalogue, &catalogue->built_in, &naming);
    if (naming.best)
        *entry = lasting_entry(catalogue, naming.best);
    return naming.best;
}
