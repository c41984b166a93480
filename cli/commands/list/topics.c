#include "cli/commands/list/topics.h"

#include "arch/events/free_descriptions.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_EVENT_COLUMN = 42 /* a few names and perf strings are twice as long */
};

/* A cell that only CSV and JSON have. */
static void add_detail(struct listing *listing, const char *text)
{
    table_add_text(&listing->table, listing->brief ? NULL : text);
}

/* Appends a word to a text of words between blanks, which starts as NULL. */
static void append_word(char **words, const char *word)
{
    char *longer = xasprintf("%s%s%s", *words ? *words : "", *words ? " " : "", word);

    free(*words);
    *words = longer;
}

static void add_event(struct listing *listing, const struct catalogue_entry *entry)
{
    if (!SEARCH_FINDS(&listing->search, entry->name, entry->pmu, entry->description))
        return;
    const struct cpuset counters = { { entry->counters == UINT64_MAX ? 0 : entry->counters } };
    char *counter_list = cpuset_format(&counters), scale[32] = "";

    if (entry->scale != 0)
        snprintf(scale, sizeof scale, "%.10g", entry->scale);
    table_add_text(&listing->table, entry->name);
    add_detail(listing, entry->pmu);
    table_add(&listing->table, "%s/%s/", entry->pmu, entry->terms);
    add_detail(listing, counter_list);
    add_detail(listing, scale);
    add_detail(listing, entry->unit_name);
    add_detail(listing, entry->errata);
    add_detail(listing, entry->deprecated ? "yes" : "no");
    table_add(&listing->table, "%s%s", listing->brief && entry->deprecated ? "(deprecated) " : "", entry->description);
    free(counter_list);
}

static bool visit_event(const struct catalogue_entry *entry, void *listing)
{
    add_event(listing, entry);
    return true;
}

static void add_free_counters(struct listing *listing, const struct unit *unit)
{
    for (size_t i = 0; i < unit->free_counter_count; i++) {
        const struct free_counter *counter = &unit->free_counters[i];
        char *name = xasprintf("%s/%s/", unit->perf_name, counter->name);
        char *terms = xasprintf("event=0x%" PRIx64, counter->select);
        const struct catalogue_entry entry = { .name = name,
                                               .pmu = unit->perf_name,
                                               .terms = terms,
                                               .scale = counter->scale,
                                               .unit_name = counter->unit_name,
                                               .description =
                                                   free_counter_description(unit->perf_name, counter->name) };

        add_event(listing, &entry);
        free(terms);
        free(name);
    }
}

bool list_events(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },     { "pmu", COLUMN_TEXT },        { "perf", COLUMN_TEXT },
        { "counters", COLUMN_TEXT }, { "scale", COLUMN_NUMBER },    { "unit", COLUMN_TEXT },
        { "errata", COLUMN_TEXT },   { "deprecated", COLUMN_TEXT }, { "description", COLUMN_TEXT },
    };
    const struct machine *machine = &listing->opened.machine;
    struct catalogue *catalogue = catalogue_from_arguments(&listing->opened, listing->arguments, &listing->notes, err);

    if (!catalogue)
        return false;
    listing->table = (struct table){ LIST(columns, column_count, columns), .widest = WIDEST_EVENT_COLUMN };
    catalogue_with_prefix(catalogue, "", visit_event, listing);
    for (size_t i = 0; i < machine->pmu_count; i++)
        add_free_counters(listing, machine->pmus[i].unit);
    catalogue_close(catalogue);
    return true;
}

static char *metric_names(const struct group *group)
{
    char *names = NULL;

    for (size_t i = 0; i < group->formula_count; i++)
        if (i == 0 || !text_equal(group->formulas[i].name, group->formulas[i - 1].name))
            append_word(&names, group->formulas[i].name);
    return names;
}

static void add_group(struct listing *listing, const struct builtin_group *builtin)
{
    struct group group;
    struct error why = { 0 };
    const bool available = group_load(&group, &listing->opened.machine, builtin->name, &why);
    const char *reason = strstr(why.cause, ": ") ? strstr(why.cause, ": ") + 2 : why.cause;
    char *metrics = metric_names(&group);

    table_add_text(&listing->table, builtin->name);
    table_add_text(&listing->table, available ? "yes" : "no");
    table_add_text(&listing->table, listing->brief && !available ? reason : builtin->summary);
    add_detail(listing, builtin->aliases);
    add_detail(listing, metrics);
    add_detail(listing, reason);
    free(metrics);
    group_free(&group);
}

bool list_groups(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },    { "available", COLUMN_TEXT }, { "summary", COLUMN_TEXT },
        { "aliases", COLUMN_TEXT }, { "metrics", COLUMN_TEXT },   { "reason", COLUMN_TEXT },
    };
    size_t count;
    struct builtin_group *builtins = group_list_builtins(&count);

    (void)err;
    listing->table = (struct table){ LIST(columns, column_count, columns) };
    for (size_t i = 0; i < count; i++)
        if (SEARCH_FINDS(&listing->search, builtins[i].name, builtins[i].summary, builtins[i].aliases))
            add_group(listing, &builtins[i]);
    free(builtins);
    return true;
}

/* Those that any instance has. Where the machine cannot be asked, those of the generation. */
static uint64_t counters_found(const struct pmu *pmu)
{
    const struct unit *unit = pmu->unit;
    uint64_t counters = 0;

    if (error_is_set(&pmu->unavailable))
        return unit->free_counter_count ? low_bits((unsigned)unit->free_counter_count) : unit_counters(unit);
    for (size_t i = 0; i < pmu->instance_count; i++)
        counters |= pmu->instances[i].absent ? 0 : pmu->instances[i].counters;
    return counters;
}

static void add_unit(struct listing *listing, const struct pmu *pmu)
{
    struct table *table = &listing->table;
    const struct unit *unit = pmu->unit;
    const uint64_t counters = counters_found(pmu);
    const unsigned general = unit->free_counter_count ? 0 : bit_count(counters & GENERAL_COUNTERS);
    char *terms = NULL;

    for (size_t i = 0; i < unit->field_count && !unit->free_counter_count; i++)
        if (unit->fields[i].role == FIELD_FORMAT)
            append_word(&terms, unit->fields[i].name);
    for (size_t i = 0; i < unit->free_counter_count; i++)
        if (counters & BIT(i))
            append_word(&terms, unit->free_counters[i].name);
    table_add_text(table, unit->perf_name);
    table_add_text(table, unit->title);
    table_add_text(table, space_name(unit->space));
    table_add_text(table, scope_name(unit->scope));
    table_add(table, "%u", general);
    table_add(table, "%u", bit_count(counters & CONTROLLED_COUNTERS) - general);
    table_add_text(table, terms);
    table_add_text(table, error_is_set(&pmu->unavailable) ? "no" : "yes");
    add_detail(listing, pmu->unavailable.cause);
    if (error_is_set(&pmu->unavailable))
        notes_add(&listing->notes, NOTE_WARNING, "unit-unavailable",
                  "%s; a unit that is not available shows what its generation has", pmu->unavailable.cause);
    free(terms);
}

bool list_units(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "pmu", COLUMN_TEXT },   { "title", COLUMN_TEXT },      { "access", COLUMN_TEXT },
        { "scope", COLUMN_TEXT }, { "counters", COLUMN_NUMBER }, { "fixed", COLUMN_NUMBER },
        { "terms", COLUMN_TEXT }, { "available", COLUMN_TEXT },  { "reason", COLUMN_TEXT },
    };
    struct machine *machine = &listing->opened.machine;

    /* A stored machine may describe only some CPUs, and a container may hide those outside its cpuset. */
    if (machine->origin == MACHINE_PROBED &&
        !machine_probe_cpus(machine, listing->opened.access, &machine->online, &(struct error){ 0 }) &&
        !machine_probe_cpus(machine, listing->opened.access, &machine->allowed, err))
        return false;
    listing->table = (struct table){ LIST(columns, column_count, columns) };
    ARRAY_FOR_EACH (struct pmu, pmu, machine->pmus, machine->pmu_count)
        if (SEARCH_FINDS(&listing->search, pmu->unit->perf_name, pmu->unit->title) &&
            (!machine_probe_pmu(machine, listing->opened.access, pmu) || pmu->instance_count))
            add_unit(listing, pmu);
    return true;
}

static void add_cpu(struct table *table, const struct machine *machine, const struct cpu *cpu)
{
    for (enum scope scope = SCOPE_CPU; scope <= SCOPE_SOCKET; scope++) {
        if (scope == SCOPE_L3 && cpu->lacks_l3)
            table_add_text(table, "");
        else
            table_add(table, "%" PRIu32, cpu_domain(cpu, scope));
    }
    table_add_text(table, cpu->type == CORE_ANY ? "" : core_types[cpu->type].name);
    table_add_text(table, cpuset_has(&machine->allowed, cpu->id) ? "yes" : "no");
}

bool list_cpus(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "cpu", COLUMN_NUMBER },    { "core", COLUMN_NUMBER }, { "l3", COLUMN_NUMBER },    { "node", COLUMN_NUMBER },
        { "socket", COLUMN_NUMBER }, { "type", COLUMN_TEXT },   { "allowed", COLUMN_TEXT },
    };
    struct machine *machine = &listing->opened.machine;
    struct cpu_order order = { 0 };
    const char *list = *listing->patterns;

    if (list && listing->patterns[1])
        return error_set(err, REMEDY("give one list, as in 0-3,8"), "too many arguments: '%.80s'",
                         listing->patterns[1]);
    if (!list)
        cpu_order_add_all(&order, &machine->online);
    else if (!machine_parse_cpu_order(machine, listing->opened.access, list, &order, err))
        return false;
    if (!machine_probe_cpus(machine, listing->opened.access, &order.set, err))
        return false;
    listing->table = (struct table){ LIST(columns, column_count, columns) };
    for (uint32_t place = 0; place < order.count; place++)
        for (size_t i = 0; i < machine->cpu_count; i++)
            if (machine->cpus[i].id == order.cpus[place])
                add_cpu(&listing->table, machine, &machine->cpus[i]);
    char *allowed = cpuset_format(&machine->allowed);

    if (cpuset_count(&machine->allowed) < cpuset_count(&machine->online))
        notes_add(&listing->notes, NOTE_INFO, "cpus-restricted",
                  "%" PRIu32 " CPUs are online, and this process may use %" PRIu32 ": %s",
                  cpuset_count(&machine->online), cpuset_count(&machine->allowed), allowed);
    free(allowed);
    return true;
}

static void add_model(struct listing *listing, const struct vendor *vendor, const struct generation *generation,
                      const struct product *product, const char *name)
{
    const struct generation *described = generation_with_units(generation);
    size_t health_count;
    const struct unit_source *health = vendor->health_units(generation, &health_count);
    char *units = NULL;

    if (!SEARCH_FINDS(&listing->search, name, generation->name, generation->title))
        return;
    for (size_t i = 0; i < described->unit_count; i++) {
        const enum core_type type = described->units[i].core_type;

        if (i == 0 || type == CORE_ANY || product->other_cores[type])
            append_word(&units, described->units[i].unit->perf_name);
    }
    for (size_t i = 0; i < health_count; i++)
        append_word(&units, health[i].unit->perf_name);
    table_add_text(&listing->table, name);
    table_add_text(&listing->table, generation->name);
    table_add(&listing->table, "%s-%" PRIu32 "-%" PRIX32 "-%" PRIX32, vendor->id, product->family, product->model,
              product->stepping);
    table_add_text(&listing->table, generation->title);
    add_detail(listing, product->brand);
    add_detail(listing, units);
    free(units);
}

static void add_generation(struct listing *listing, const struct vendor *vendor, const struct generation *generation)
{
    const struct product first = generation_product(generation);

    add_model(listing, vendor, generation, &first, generation->name);
    for (size_t i = 0; i < generation->product_count; i++)
        if (!text_equal(generation->products[i].name, generation->name))
            add_model(listing, vendor, generation, &generation->products[i], generation->products[i].name);
}

bool list_models(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },  { "generation", COLUMN_TEXT }, { "identity", COLUMN_TEXT },
        { "title", COLUMN_TEXT }, { "brand", COLUMN_TEXT },      { "units", COLUMN_TEXT },
    };

    (void)err;
    listing->table = (struct table){ LIST(columns, column_count, columns) };
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++)
            add_generation(listing, *vendor, (*vendor)->generations[i]);
    return true;
}

bool list_notes(struct listing *listing, struct error *err)
{
    (void)err;
    listing->table = note_code_table();
    for (const struct note_code *code = note_codes; code->name; code++)
        if (SEARCH_FINDS(&listing->search, code->name, code->meaning))
            note_code_add_row(&listing->table, code);
    return true;
}
