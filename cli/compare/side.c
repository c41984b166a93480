#include "cli/compare/side.h"

#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/formats/foreign/programmed.h"
#include "cli/results/codes.h"
#include "cli/results/values/findings.h"

#include <stdlib.h>
#include <string.h>

#define ALIKE_KEY "%s\n%s" /* of a region and an item's key */

char *key_of_spelling(const struct speller *speller, const char *spelling)
{
    struct event_list events = { 0 };
    struct error unknown = { 0 };
    char *formula = NULL;
    char *key = spelling_resolve(speller, spelling, &events, &formula, &unknown) && events.count
                    ? translate_key(speller, events.items)
                    : NULL;

    free(formula);
    event_list_free(&events);
    return key;
}

static void model_by_event(struct item *item, const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;

    item->event = (struct event){ .pmu = event->pmu, .box = event->box, .encoding = event->encoding };
    item->key = translate_key(speller, &item->event);
    item->modes = (event->encoding.control & unit_role_mask(unit, FIELD_USER) ? MODE_USER : 0U) |
                  (event->encoding.control & unit_role_mask(unit, FIELD_KERNEL) ? MODE_KERNEL : 0U);
}

/* perf's modifiers are the one part of a name that means the same on every CPU. */
static void model_by_name(struct item *item, const struct result_event *stored)
{
    const size_t length = strlen(item->name);
    const bool user = text_ends_with(item->name, ":u") || text_ends_with(item->name, "/u");
    const bool kernel = text_ends_with(item->name, ":k") || text_ends_with(item->name, "/k");
    const size_t kept = !user && !kernel ? length : length - 1 - (item->name[length - 2] == ':');

    item->event.box = ALL_BOXES;
    item->modes = user ? MODE_USER : kernel ? MODE_KERNEL : MODE_USER | MODE_KERNEL;
    item->key = xasprintf("%u named %.*s", stored->core_type, (int)kept, item->name);
}

static struct item model_of(const struct compared *source, const struct result_event *stored)
{
    struct item item = { .name = stored->name, .unit = stored->unit, .gauge = stored->gauge };
    struct event_list events = { 0 };
    const struct event *event =
        source->speller ? programmed_event(source->speller, source->result, stored, &events) : NULL;

    if (event)
        model_by_event(&item, source->speller, event);
    else
        model_by_name(&item, stored);
    event_list_free(&events);
    return item;
}

/* Frees the key of `named`. */
static bool is_named(struct item *named, const char *key, unsigned modes)
{
    const bool same =
        text_equal(named->key, key) && (named->modes == modes || named->modes == (MODE_USER | MODE_KERNEL));

    free(named->key);
    return same;
}

bool spelling_has_key(const struct speller *speller, const char *spelling, const char *key, unsigned modes)
{
    struct item named = { .name = spelling };
    struct event_list events = { 0 };
    char *formula = NULL;

    model_by_name(&named, &(struct result_event){ .core_type = CORE_ANY });
    bool found = is_named(&named, key, modes);

    if (speller && spelling_resolve(speller, spelling, &events, &formula, &(struct error){ 0 }) && !formula)
        for (size_t i = 0; !found && i < events.count; i++) {
            model_by_event(&named, speller, &events.items[i]);
            found = is_named(&named, key, modes);
        }
    free(formula);
    event_list_free(&events);
    return found;
}

struct item *side_find(const struct side *side, const char *region, const char *key)
{
    char *text = xasprintf(ALIKE_KEY, region, key);
    const size_t *index = map_find_text(&side->first_alike, text);

    free(text);
    return index ? &side->items[*index] : NULL;
}

struct item *side_next_alike(const struct side *side, const struct item *item)
{
    return item->next_alike ? &side->items[item->next_alike] : NULL;
}

const struct item *side_item_of(const struct side *side, size_t event, uint32_t region)
{
    const size_t key[] = { event, region };
    const size_t *index = map_find(&side->by_event, key, sizeof key);

    return index ? &side->items[*index] : NULL;
}

const char *side_region_name(const struct side *side, uint32_t region)
{
    return region ? side->regions[region - 1] : "";
}

static bool takes_box(const struct item *item, const struct item *model)
{
    if (model->event.box == ALL_BOXES || item->event.box == ALL_BOXES || item->modes != model->modes ||
        !text_equal(item->unit, model->unit))
        return false;
    for (size_t i = 0; i < item->values.count; i++)
        if (item->values.items[i].box == model->event.box)
            return false;
    return true;
}

/* The index of the item that an event joins as one more box, or else of a new one. */
static size_t item_for(struct side *side, const struct item *model, const char *region)
{
    size_t *last = map_enter_printed(&side->last_alike, side->count, ALIKE_KEY, region, model->key);

    if (*last < side->count && takes_box(&side->items[*last], model))
        return *last;
    if (*last < side->count)
        side->items[*last].next_alike = side->count;
    else
        map_enter_printed(&side->first_alike, side->count, ALIKE_KEY, region, model->key);
    *last = side->count;
    struct item *item = ARRAY_APPEND(side->items, side->count);

    *item = *model;
    item->key = xstrdup(model->key);
    item->region = region;
    return *last;
}

/* Other tools number cores, caches and nodes in their own way, so of their places only a CPU can be looked up. */
static uint32_t socket_of(const struct compared *source, struct domain domain)
{
    if (domain.level == SCOPE_SOCKET)
        return domain.id;
    if (!source->knows_topology || domain.level > SCOPE_SOCKET ||
        (domain.level != SCOPE_CPU && !source->result->origins->machine))
        return UNKNOWN_ID;
    const struct machine *machine = source->speller->machine;
    const struct cpu *cpu = domain.level == SCOPE_CPU ? machine_cpu(machine, domain.id) : NULL;

    for (size_t i = 0; domain.level != SCOPE_CPU && !cpu && i < machine->cpu_count; i++)
        if (cpu_domain(&machine->cpus[i], (enum scope)domain.level) == domain.id)
            cpu = &machine->cpus[i];
    return cpu ? cpu->socket : UNKNOWN_ID;
}

static size_t *enter_numa_node(struct side *side, size_t event, struct domain domain, uint32_t numa)
{
    const uint32_t key[] = { (uint32_t)event, domain.level, domain.id, (uint32_t)domain.box };

    return map_enter(&side->numa_nodes, key, sizeof key, numa);
}

static void add_value(struct side *side, struct item *item, int32_t box, const struct report_row *row)
{
    const struct compared *source = side->source;
    const uint32_t numa = (uint32_t)*enter_numa_node(side, row->item, row->domain, UNKNOWN_ID);
    const bool shared = item->event.pmu && item->event.pmu->unit->scope > SCOPE_CPU;
    const bool one_host = row->host && text_equal(row->host, source->result->origins->host);

    if (shared && row->value == 0 && codes_have(row->codes, NOTE_SHOWN_ONCE))
        return;
    *ARRAY_APPEND(item->values.items, item->values.count) =
        (struct placed_value){ .cpu =
                                   one_host && !shared && row->domain.level == SCOPE_CPU ? row->domain.id : UNKNOWN_ID,
                               .socket = one_host ? socket_of(source, row->domain) : UNKNOWN_ID,
                               .numa = one_host ? numa : UNKNOWN_ID,
                               .box = row->domain.box >= 0 ? row->domain.box : box,
                               .status = row->status,
                               .value = row->value,
                               .repeat = row->repeat,
                               .span_ns = item->gauge ? 0 : row->span_ns };
}

static void add_row(struct side *side, const struct item *model, const struct report_row *row)
{
    const size_t key[] = { row->item, row->region };
    size_t *index = map_enter(&side->by_event, key, sizeof key, SIZE_MAX);

    if (*index == SIZE_MAX) {
        *index = item_for(side, model, side_region_name(side, row->region));
        side->items[*index].event_count++;
    }
    struct item *item = &side->items[*index];

    if (!status_has_value(row->status) && row->domain.box >= 0 && codes_have(row->codes, "absent"))
        return;
    item->span_ns = row->span_ns > item->span_ns && !item->gauge ? row->span_ns : item->span_ns;
    codes_add(&item->codes, row->codes);
    add_value(side, item, model->event.box, row);
}

static void complete_item(const struct speller *speller, struct item *item)
{
    struct event event = item->event;
    struct compared_value mean = { 0 };

    /* Either no box is fitted, or all of LIKWID's columns had 0; then one of those zeros is a real count. */
    if (item->values.count == 0)
        *ARRAY_APPEND(item->values.items, item->values.count) =
            (struct placed_value){ .cpu = UNKNOWN_ID,
                                   .socket = UNKNOWN_ID,
                                   .numa = UNKNOWN_ID,
                                   .box = event.box,
                                   .span_ns = item->span_ns,
                                   .status = codes_have(item->codes, NOTE_SHOWN_ONCE) ? COUNT_OK : COUNT_UNAVAILABLE };
    repeats_average(&mean, &item->values, item->gauge);
    item->span_ns = (uint64_t)(mean.seconds * NS_PER_SECOND);
    event.box = item->event_count > 1 ? ALL_BOXES : event.box;
    item->perf = event.pmu ? translate_event(speller, &event, TOOL_PERF) : NULL;
}

/* LIKWID knows a nested region by its own name, without those around it, and sums all regions of that name. */
static void shorten_to_likwids(const char **names, size_t count, const struct result *likwid)
{
    struct map theirs = { 0 }, uses = { 0 };

    for (size_t i = 0; i < likwid->region_count; i++)
        map_add_text(&theirs, likwid->regions[i].name);
    for (size_t i = 0; i < count; i++)
        ++*map_enter_text(&uses, basename(names[i]), 0);
    for (size_t i = 0; i < count; i++) {
        const char *innermost = basename(names[i]);

        if (!map_find_text(&theirs, names[i]) && map_find_text(&theirs, innermost) &&
            *map_enter_text(&uses, innermost, 0) == 1)
            names[i] = innermost;
    }
    map_free(&uses);
    map_free(&theirs);
}

static const char **name_regions(const struct result *result, const struct result *other)
{
    const char **names = xcalloc(result->region_count, sizeof *names);

    for (size_t i = 0; i < result->region_count; i++)
        names[i] = result->regions[i].name;
    if (notes_have(&other->notes, NOTE_FROM_LIKWID) && !notes_have(&result->notes, NOTE_FROM_LIKWID))
        shorten_to_likwids(names, result->region_count, other);
    return names;
}

void side_open(struct side *side, const struct compared *source, const struct result *other, const char *letter)
{
    const struct result *result = source->result;
    struct item *models = xcalloc(result->event_count, sizeof *models);
    struct rows rows = { 0 };

    *side = (struct side){ .source = source, .letter = letter, .regions = name_regions(result, other) };
    for (size_t i = 0; i < result->event_count; i++)
        models[i] = model_of(source, &result->events[i]);
    for (size_t i = 0; i < result->count_count; i++) {
        const struct place *place = &result->counts[i].place;

        if (text_equal(result->origins[result->counts[i].origin].host, result->origins->host))
            enter_numa_node(side, result->counts[i].event, domain_around(place, (struct grain){ place->scope, true }),
                            place->numa);
        side->infers_numa |= place->numa_inferred;
    }
    rows_by_repeat(&rows, result, REPORT_EACH);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].kind == ROW_EVENT && rows.items[i].is_count &&
            !(rows.items[i].region && text_equal(rows.items[i].name, "calls")))
            add_row(side, &models[rows.items[i].item], &rows.items[i]);
    for (size_t i = 0; i < side->count; i++)
        complete_item(source->speller, &side->items[i]);
    for (size_t i = 0; i < result->event_count; i++)
        free(models[i].key);
    free(models);
    rows_release(&rows);
}

/* Those that the comparison words as causes of its own are left out. */
void side_pass_on_findings(const struct side *side, const struct rows *rows, struct notes *notes)
{
    struct notes own = { 0 };

    if (rows) {
        findings_in_rows(&own, rows);
    } else {
        findings_in_result(&own, side->source->result);
        findings_in_events(&own, side->source->result);
    }
    for (size_t i = 0; i < own.count && i < MOST_NOTES; i++)
        if ((own.items[i].level == NOTE_WARNING || codes_have("metric-left-out division-by-zero", own.items[i].code)) &&
            !codes_have("likely-intent raw-core-event bits-dropped likwid-groups simulated", own.items[i].code))
            notes_add(notes, own.items[i].level, own.items[i].code, "in %s: %s", side->letter, own.items[i].text);
    notes_free(&own);
}

void side_close(struct side *side)
{
    for (size_t i = 0; i < side->count; i++) {
        free(side->items[i].key);
        free(side->items[i].perf);
        free(side->items[i].values.items);
        free(side->items[i].causes);
        free(side->items[i].codes);
    }
    free(side->items);
    free(side->regions);
    map_free(&side->first_alike);
    map_free(&side->last_alike);
    map_free(&side->by_event);
    map_free(&side->numa_nodes);
}
