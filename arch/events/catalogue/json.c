/* Reads event JSON as Linux perf and Intel's perfmon repository write it. */
#include "arch/events/catalogue/table.h"

#include "arch/events/cpu_key.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 64 << 20,
    MOST_FILES = 1000,
    MOST_EVENTS = 200000,
    LONGEST_NAME = 200,
    FIXED_CLOCK_EVENT = 0xff,
};

struct synonym {
    const char *theirs, *ours;
};

/* Any other Unit is a PMU's name as it stands, or with uncore_ before it. */
static const struct synonym pmu_names[] = {
    { "core", "cpu" },          { "L3PMC", "amd_l3" },    { "DFPMC", "amd_df" },
    { "UMCPMC", "amd_umc" },    { "CBO", "uncore_cbox" }, { "QPI LL", "uncore_qpi" },
    { "UPI LL", "uncore_upi" }, { "SBO", "uncore_sbox" }, { "MCHBM", "uncore_hbm" },
};

static const struct synonym field_names[] = {
    { "EdgeDetect", "edge" },         { "Invert", "inv" },
    { "AnyThread", "any" },           { "Equal", "eq" },
    { "RdWrMask", "rdwrmask" },       { "EnAllCores", "enallcores" },
    { "EnAllSlices", "enallslices" }, { "SliceId", "sliceid" },
    { "ThreadMask", "threadmask" },   { "PortMask", "ch_mask" },
    { "FCMask", "fc_mask" },
};

struct reader {
    struct rows *rows;
    const struct machine *machine;
    const char *core_pmu;  /* of the file that is being read */
    size_t foreign, unfit; /* events of units that the machine lacks, and ones that do not fit their unit */
    struct error first_unfit;
};

/* In any letter case: a "Umask" that went unseen would select another event. */
static const json_t *member(const json_t *event, const char *key)
{
    const union {
        const json_t *given;
        json_t *iterable; /* Jansson's iterator only reads it */
    } object = { event };
    const char *found;
    json_t *value;

    json_object_foreach(object.iterable, found, value)
    {
        if (text_equal_any_case(found, key))
            return value;
    }
    return NULL;
}

static const char *text_of(const json_t *event, const char *key)
{
    const char *text = json_string_value(member(event, key));

    return !text || text_equal(text, "null") || text_equal(text, "na") ? "" : text;
}

/* Of a list, as in "0xB7, 0xBB", the first. An absent number is 0. */
static bool number_of(const json_t *event, const char *key, uint64_t *number, struct error *err)
{
    const json_t *json = member(event, key);
    const char *text = text_of(event, key);
    char *first = xstrndup(text, strcspn(text, ","));
    bool ok = true;

    *number = 0;
    if (*text)
        ok = text_to_number(text_trim(first), number);
    else if (json && !json_is_string(json) && !json_is_null(json))
        ok = json_to_number(json, number);
    free(first);
    return ok || error_set(err, "", "its %s is not a number", key);
}

static bool set_unless_zero(struct catalogue_row *row, const char *field, uint64_t value, struct error *err)
{
    return !value || codec_set(row->unit, field, value, &row->encoding, err);
}

struct design {
    char name[DESIGN_NAME_SIZE];
    enum core_type type; /* CORE_ANY: there is none */
};

/* Intel's files for hybrid CPUs say only in their names which core they describe, as in arrowlake_lioncove_core.json.
 */
static struct design design_of(const char *path)
{
    const char *file = basename(path);
    struct design design = { .type = CORE_ANY };

    for (unsigned type = 0; type < CORE_TYPES; type++)
        for (size_t i = 0; i < ARRAY_SIZE(core_types[type].design_endings); i++) {
            const char *ending = core_types[type].design_endings[i];
            const char *found = ending ? strstr(file, ending) : NULL, *start = found;

            if (!found || found[strlen(ending)] != '_')
                continue;
            while (start > file && start[-1] != '_')
                start--;
            snprintf(design.name, sizeof design.name, "%.*s%s", (int)(found - start), start, ending);
            design.type = (enum core_type)type;
        }
    return design;
}

/* Empty if the file is for a core that the machine lacks. */
static const char *core_pmu(const struct machine *machine, const char *path)
{
    const struct design design = design_of(path);

    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        if (pmu->source->design && text_equal(pmu->source->design, design.name))
            return pmu->unit->perf_name;
    if (!machine_pmu(machine, "cpu"))
        return design.type == CORE_ANY ? "" : core_types[design.type].pmu;
    if (design.type == CORE_ANY || cpu_key_matches("@unknown", machine, CORE_ANY))
        return "cpu";
    return cpu_key_matches("@small", machine, CORE_ANY) == (design.type == core_type_named("small")) ? "cpu" : "";
}

/* An unknown model has one core PMU for all its cores, where one design's codes would hide another's. */
static bool check_design(struct reader *reader, const char *path, struct error *err)
{
    char *const loaded = reader->rows->design;
    const struct design design = design_of(path);

    if (design.type == CORE_ANY || !cpu_key_matches("@unknown", reader->machine, CORE_ANY))
        return true;
    if (*loaded && !text_equal(loaded, design.name))
        return error_set(err, REMEDY("name only the file of one core design, and choose its CPUs with -C"),
                         "%s is for %s cores, but events for %s cores are loaded too, and msrstat does not know which "
                         "cores of this model are which",
                         path, design.name, loaded);
    memcpy(loaded, design.name, sizeof design.name);
    reader->rows->core_type = design.type;
    return true;
}

static bool is_called(const struct unit *unit, const char *name)
{
    const char *box = text_after(unit->perf_name, "uncore_");

    for (size_t i = 0; i < ARRAY_SIZE(pmu_names); i++)
        if (text_equal(unit->perf_name, pmu_names[i].ours) && text_equal_any_case(name, pmu_names[i].theirs))
            return true;
    return text_equal(name, unit->perf_name) || (box && text_equal_any_case(name, box));
}

static const struct unit *unit_of(const struct reader *reader, const json_t *event)
{
    const struct machine *machine = reader->machine;
    const char *name = text_of(event, "Unit");

    if (!*name)
        name = reader->core_pmu;
    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        if (!pmu->unit->free_counter_count && is_called(pmu->unit, name))
            return pmu->unit;
    return NULL;
}

/* The umask's bits from 8 up. Where an event has port and class masks, Intel's UMaskExt only repeats those. */
static bool read_umask_extension(const json_t *event, uint64_t *extension, struct error *err)
{
    uint64_t ports, classes;

    if (!number_of(event, member(event, "UMask2") ? "UMask2" : "UMaskExt", extension, err) ||
        !number_of(event, "PortMask", &ports, err) || !number_of(event, "FCMask", &classes, err))
        return false;
    if (ports || classes)
        *extension = 0;
    return true;
}

static bool read_code(struct catalogue_row *row, const json_t *event, struct error *err)
{
    const char *counter = text_of(event, "Counter");
    const char *fixed = text_after(counter, "Fixed counter ");
    uint64_t code, extension, umask, umask_extension;

    if (!number_of(event, "EventCode", &code, err) || !number_of(event, "ExtSel", &extension, err) ||
        !number_of(event, "UMask", &umask, err) || !read_umask_extension(event, &umask_extension, err))
        return false;
    if (!member(event, "EventCode") && !umask && !*counter)
        return error_set(err, "", "it has no EventCode");
    if (text_equal(counter, "FIXED"))
        return set_unless_zero(row, "event", FIXED_CLOCK_EVENT, err);
    /* Nehalem's and Westmere's files give no umask, and number the fixed counters from 1, as the pseudo-events do. */
    if (fixed && !umask && !text_to_number(fixed, &umask))
        return error_set(err, "", "its Counter is not a fixed counter's number");
    if (umask_extension >> 56 || extension >> 1)
        return error_set(err, "", "its UMaskExt or ExtSel is too wide");
    umask |= umask_extension << 8;
    /* The older PCUs have no umask: its top two bits choose what is occupied. */
    if (!unit_field(row->unit, "umask") && unit_field(row->unit, "occ_sel") && !(umask & 0x3f)) {
        if (!set_unless_zero(row, "occ_sel", umask >> 6, err))
            return false;
        umask = 0;
    }
    return set_unless_zero(row, "event", code | extension << 8, err) && set_unless_zero(row, "umask", umask, err);
}

static bool read_modifiers(struct catalogue_row *row, const json_t *event, struct error *err)
{
    uint64_t value;

    for (size_t i = 0; i < ARRAY_SIZE(field_names); i++)
        if (!number_of(event, field_names[i].theirs, &value, err) ||
            !set_unless_zero(row, field_names[i].ours, value, err))
            return false;
    return number_of(event, "CounterMask", &value, err) &&
           set_unless_zero(row, unit_field(row->unit, "cmask") ? "cmask" : "thresh", value, err);
}

static bool read_second_register(struct catalogue_row *row, const json_t *event, struct error *err)
{
    const struct second_register *second = unit_second_register(row->unit, row->encoding.control);
    uint64_t address, value;

    if (!number_of(event, "MSRIndex", &address, err) || !number_of(event, "MSRValue", &value, err))
        return false;
    if (!address || !value)
        return true;
    if (!second || (address != second->slots[0].address && address != second->slots[1].address))
        return error_set(err, "", "this CPU does not pair its code with MSR %#" PRIx64, address);
    return set_unless_zero(row, second->field, value, err);
}

/* perf gives terms, or all of config1. Intel names the register ("Filter1"), and gives its value apart. */
static bool read_filter(struct catalogue_row *row, const json_t *event, struct error *err)
{
    const char *filter = text_of(event, "Filter");
    const char *config1 = text_after(filter, "config1=");
    uint64_t value, defined = 0;

    if (!config1 && strchr(filter, '='))
        return codec_set_terms(row->unit, filter, &row->encoding, err);
    if (!number_of(event, "FILTER_VALUE", &value, err))
        return false;
    if (config1 && !text_to_number(config1, &value))
        return error_set(err, "", "its Filter is not a number");
    if (text_equal(filter, "Filter1"))
        value <<= 32;
    for (size_t i = 0; i < row->unit->field_count; i++)
        if (row->unit->fields[i].in_extra)
            defined |= field_mask(&row->unit->fields[i]);
    row->encoding.extra |= value;
    return !(value & ~defined) || error_set(err, "", "its filter value %#" PRIx64 " has reserved bits", value);
}

/* 0 for a fixed counter, which the event's code implies. */
static uint64_t counters_of(const json_t *event)
{
    const char *without_smt = text_of(event, "CounterHTOff");
    char *list = xstrdup(*without_smt ? without_smt : text_of(event, "Counter"));
    uint64_t counters = 0, index;

    for (char *rest = list; rest;)
        if (text_to_number(text_trim(strsep(&rest, ",")), &index) && index < FIRST_FIXED_COUNTER)
            counters |= BIT(index);
    free(list);
    return counters;
}

/* A copy that fits a table's column; without `blank`, white space is dropped. */
static char *column_text(const char *text, const char *blank)
{
    char *copy = xstrdup(text);
    size_t length = 0;

    for (; *text; text++)
        if ((unsigned char)*text > ' ')
            copy[length++] = *text;
        else if (*blank)
            copy[length++] = *blank;
    copy[length] = '\0';
    return copy;
}

static bool is_plain_name(const char *name)
{
    const size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:=-");

    return length <= LONGEST_NAME && name[length] == '\0';
}

static void read_event(struct reader *reader, const json_t *event)
{
    const char *name = text_of(event, "EventName"), *errata = text_of(event, "Errata");
    const char *brief = text_of(event, "BriefDescription");
    struct catalogue_row fitted = { .unit = unit_of(reader, event) };
    struct error why = { 0 };

    if (!*name) /* a metric, or a list of counters */
        return;
    if (!fitted.unit || text_equal(text_of(event, "CounterType"), "FREERUN")) {
        reader->foreign++;
        return;
    }
    if (!is_plain_name(name))
        error_record(&why, "", "a name has at most %d letters, digits and _ . : = -", LONGEST_NAME);
    if (error_is_set(&why) || !read_code(&fitted, event, &why) || !read_modifiers(&fitted, event, &why) ||
        !read_second_register(&fitted, event, &why) || !read_filter(&fitted, event, &why)) {
        if (reader->unfit++ == 0)
            error_record(&reader->first_unfit, "", "%.80s: %s", name, why.cause);
        return;
    }
    struct catalogue_row *row = rows_add(reader->rows, name, fitted.unit);

    row->encoding = fitted.encoding;
    row->counters = counters_of(event);
    row->deprecated = text_equal(text_of(event, "Deprecated"), "1");
    row->errata = column_text(text_equal(errata, "0") ? "" : errata, "");
    row->scale = column_text(text_of(event, "ScaleUnit"), "");
    row->description = column_text(*brief ? brief : text_of(event, "PublicDescription"), " ");
}

static bool read_events(struct reader *reader, const char *path, const json_t *json, struct error *err)
{
    const json_t *events = json_is_object(json) ? json_object_get(json, "Events") : json;

    if (reader->rows->count + json_array_size(events) > MOST_EVENTS)
        return error_set(err, REMEDY("name only the files for this CPU"), "%s: more events than the limit of %d", path,
                         MOST_EVENTS);
    reader->core_pmu = core_pmu(reader->machine, path);
    for (size_t i = 0; i < json_array_size(events); i++)
        read_event(reader, json_array_get(events, i));
    return true;
}

static bool read_file(struct reader *reader, const char *path, struct error *err)
{
    json_t *json = json_read_file(path, LARGEST_FILE, err);
    const bool ok = json && check_design(reader, path, err) && read_events(reader, path, json, err);

    json_decref(json);
    return ok;
}

static int is_json_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".json");
}

static bool read_path(struct reader *reader, const char *path, struct error *err)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_json_file, alphasort);

    if (count < 0)
        return read_file(reader, path, err);
    bool ok = count <= MOST_FILES || error_set(err, REMEDY("name the folder for this CPU"),
                                               "%s has more JSON files than the limit of %d", path, MOST_FILES);

    for (int i = 0; i < count; i++) {
        char *file = xasprintf("%s/%s", path, entries[i]->d_name);

        ok = ok && read_file(reader, file, err);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/*
 * A list of all the counters is no constraint. perf's files list those that a core has with SMT on, and drop
 * CounterHTOff, so 0-3 also means all where no event of the unit names a higher one.
 */
static void drop_full_counter_lists(struct rows *rows, size_t first, const struct unit *unit)
{
    uint64_t named = 0;

    for (size_t i = first; i < rows->count; i++)
        if (rows->items[i].unit == unit)
            named |= rows->items[i].counters;
    for (size_t i = first; i < rows->count; i++) {
        struct catalogue_row *row = &rows->items[i];

        if (row->unit == unit &&
            (!(low_bits(unit->max_counters) & ~row->counters) || (row->counters == 0xf && named == 0xf)))
            row->counters = 0;
    }
}

bool rows_read_json(struct rows *rows, const struct machine *machine, const char *path, struct notes *notes,
                    struct error *err)
{
    struct reader reader = { .rows = rows, .machine = machine };
    const size_t first = rows->count;

    if (!read_path(&reader, path, err))
        return false;
    if (rows->count == first && reader.unfit)
        return error_set(err, REMEDY("check that the file is for this CPU"), "%s: no event can be used: %s", path,
                         reader.first_unfit.cause);
    if (rows->count == first && reader.foreign)
        return error_set(err, REMEDY("check that the file is for this CPU; 'msrstat list units' shows its units"),
                         "%s: no event names a unit of this CPU", path);
    if (rows->count == first)
        return error_set(err, REMEDY("name a file or folder of perf's or Intel's event JSON"),
                         "%s has no event: no entry with an EventName", path);
    for (size_t i = 0; i < machine->pmu_count; i++)
        drop_full_counter_lists(rows, first, machine->pmus[i].unit);
    if (reader.foreign)
        notes_add(notes, NOTE_INFO, "events-json-units",
                  "%s: left out %zu of its events, for units that msrstat lacks here", path, reader.foreign);
    if (reader.unfit)
        notes_add(notes, NOTE_WARNING, "events-json-unfit",
                  "%s: left out %zu of its events that do not fit this CPU, first %s", path, reader.unfit,
                  reader.first_unfit.cause);
    return true;
}
