#include "cli/compare/side.h"

#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/formats/foreign/programmed.h"
#include "cli/results/codes.h"

#include <stdlib.h>
#include <string.h>

/* Where the rows of one of the result's events go. */
struct slot {
    struct item model;
    bool begun;
    uint32_t region, pass;
    size_t item;
};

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

static char *index_key(const char *region, const char *key)
{
    return xasprintf("%s\n%s", region, key);
}

const json_t *side_find(const struct side *side, const char *region, const char *key)
{
    char *text = index_key(region, key);
    const json_t *found = json_object_get(side->by_key, text);

    free(text);
    return found;
}

static bool takes_box(const struct item *item, const struct item *model)
{
    if (model->event.box == ALL_BOXES || item->event.box == ALL_BOXES || item->modes != model->modes ||
        !text_equal(item->unit, model->unit))
        return false;
    for (size_t i = 0; i < item->piece_count; i++)
        if (item->pieces[i].box == model->event.box)
            return false;
    return true;
}

static size_t item_for(struct side *side, const struct item *model, const char *region)
{
    char *key = index_key(region, model->key);

    if (!json_object_get(side->by_key, key))
        json_object_set_new_nocheck(side->by_key, key, json_array());
    json_t *indices = json_object_get(side->by_key, key);
    const json_t *last = json_array_get(indices, json_array_size(indices) - 1);

    free(key);
    if (last && takes_box(&side->items[json_integer_value(last)], model))
        return (size_t)json_integer_value(last);
    json_array_append_new(indices, json_integer((json_int_t)side->count));
    struct item *item = ARRAY_APPEND(side->items, side->count);

    *item = *model;
    item->key = xstrdup(model->key);
    item->region = region;
    return side->count - 1;
}

/* Only msrstat's own results number cores, caches and nodes as its machines do. */
static uint32_t socket_of(const struct compared *source, struct domain domain)
{
    if (domain.level == SCOPE_SOCKET)
        return domain.id;
    if (!source->knows_topology || domain.level == LEVEL_TOTAL ||
        (domain.level != SCOPE_CPU && !source->result->origins->machine))
        return UNKNOWN_ID;
    const struct machine *machine = source->speller->machine;
    const struct cpu *cpu = domain.level == SCOPE_CPU ? machine_cpu(machine, domain.id) : NULL;

    for (size_t i = 0; domain.level != SCOPE_CPU && !cpu && i < machine->cpu_count; i++)
        if (cpu_domain(&machine->cpus[i], (enum scope)domain.level) == domain.id)
            cpu = &machine->cpus[i];
    return cpu ? cpu->socket : UNKNOWN_ID;
}

static void add_piece(const struct compared *source, struct item *item, int32_t box, const struct report_row *row)
{
    const bool shared = item->event.pmu && item->event.pmu->unit->scope > SCOPE_CPU;
    const bool one_host = row->host && text_equal(row->host, source->result->origins->host);

    if (shared && row->value == 0 && codes_have(row->codes, NOTE_SHOWN_ONCE))
        return;
    *ARRAY_APPEND(item->pieces, item->piece_count) =
        (struct piece){ .cpu = one_host && !shared && row->domain.level == SCOPE_CPU ? row->domain.id : UNKNOWN_ID,
                        .socket = one_host ? socket_of(source, row->domain) : UNKNOWN_ID,
                        .box = row->domain.box >= 0 ? row->domain.box : box,
                        .status = row->status,
                        .value = row->value,
                        .coverage = row->coverage };
}

/* An event that was counted in several passes is taken from the first. */
static void add_row(struct side *side, struct slot *slot, const struct report_row *row)
{
    const struct result *result = side->source->result;

    if (!slot->begun || slot->region != row->region) {
        slot->begun = true;
        slot->region = row->region;
        slot->pass = row->pass;
        slot->item = item_for(side, &slot->model, row->region ? side->regions[row->region - 1] : "");
        side->items[slot->item].event_count++;
    }
    struct item *item = &side->items[slot->item];

    if ((row->pass != slot->pass && !result->multiplexed && result->origin_count == 1) ||
        (!status_has_value(row->status) && row->domain.box >= 0 && codes_have(row->codes, "absent")))
        return;
    item->span_ns = row->span_ns > item->span_ns && !item->gauge ? row->span_ns : item->span_ns;
    codes_add(&item->codes, row->codes);
    add_piece(side->source, item, slot->model.event.box, row);
}

static void complete_item(const struct speller *speller, struct item *item)
{
    struct event event = item->event;

    if (item->piece_count == 0) /* each of LIKWID's columns had 0, so one of them was measured */
        *ARRAY_APPEND(item->pieces, item->piece_count) =
            (struct piece){ .cpu = UNKNOWN_ID,
                            .socket = UNKNOWN_ID,
                            .box = event.box,
                            .status = codes_have(item->codes, NOTE_SHOWN_ONCE) ? COUNT_OK : COUNT_UNAVAILABLE };
    event.box = item->event_count > 1 ? ALL_BOXES : event.box;
    item->perf = event.pmu ? translate_event(speller, &event, TOOL_PERF) : NULL;
}

/* LIKWID knows a nested region by its own name, without those around it, and sums all regions of that name. */
static void shorten_to_likwids(const char **names, size_t count, const struct result *likwid)
{
    json_t *theirs = json_object(), *unique = json_object();

    for (size_t i = 0; i < likwid->region_count; i++)
        json_object_set_new_nocheck(theirs, likwid->regions[i].name, json_true());
    for (size_t i = 0; i < count; i++) {
        const char *innermost = basename(names[i]);

        json_object_set_new_nocheck(unique, innermost, json_boolean(!json_object_get(unique, innermost)));
    }
    for (size_t i = 0; i < count; i++) {
        const char *innermost = basename(names[i]);

        if (!json_object_get(theirs, names[i]) && json_object_get(theirs, innermost) &&
            json_is_true(json_object_get(unique, innermost)))
            names[i] = innermost;
    }
    json_decref(unique);
    json_decref(theirs);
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
    struct slot *slots = xcalloc(result->event_count, sizeof *slots);
    struct rows rows = { 0 };

    *side = (struct side){
        .source = source, .letter = letter, .regions = name_regions(result, other), .by_key = json_object()
    };
    for (size_t i = 0; i < result->event_count; i++)
        slots[i].model = model_of(source, &result->events[i]);
    rows_summarise(&rows, result, REPORT_EACH);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].kind == ROW_EVENT && rows.items[i].is_count &&
            !(rows.items[i].region && text_equal(rows.items[i].name, "calls")))
            add_row(side, &slots[rows.items[i].item], &rows.items[i]);
    for (size_t i = 0; i < side->count; i++)
        complete_item(source->speller, &side->items[i]);
    for (size_t i = 0; i < result->event_count; i++)
        free(slots[i].model.key);
    free(slots);
    rows_release(&rows);
}

void side_close(struct side *side)
{
    for (size_t i = 0; i < side->count; i++) {
        free(side->items[i].key);
        free(side->items[i].perf);
        free(side->items[i].pieces);
        free(side->items[i].codes);
    }
    free(side->items);
    free(side->regions);
    json_decref(side->by_key);
}
