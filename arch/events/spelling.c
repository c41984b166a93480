#include "arch/events/spelling.h"

#include "arch/events/caveats.h"
#include "arch/events/caveats/setup.h"
#include "arch/events/intent.h"
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/meaning.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct confirmation {
    const struct event *event;
    bool holds;
};

static bool confirm_name(const struct catalogue_entry *entry, void *context)
{
    struct confirmation *confirmation = context;
    const struct unit *unit = confirmation->event->pmu->unit;
    struct encoding encoding;
    struct error ignored = { 0 };

    confirmation->holds = text_equal(entry->pmu, unit->perf_name) &&
                          catalogue_encode(entry, unit, &encoding, &ignored) &&
                          encodings_agree(unit, encoding, confirmation->event->encoding);
    return !confirmation->holds;
}

/* The name that it was found by no longer holds once a modifier has changed its fields. */
static void name_event(const struct speller *speller, struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct free_counter *counter = unit_free_counter(unit, event->encoding.control);
    struct confirmation confirmation = { .event = event };
    struct catalogue_entry entry;

    if (event->canonical)
        catalogue_find(speller->catalogue, event->canonical, confirm_name, &confirmation);
    if (confirmation.holds)
        return;
    free(event->canonical);
    event->canonical = counter ? xstrdup(counter->name) : NULL;
    if (!counter && catalogue_name_of(speller->catalogue, unit, event->encoding, &entry)) {
        event->canonical = xstrdup(entry.name);
        event->counters &= entry.counters;
    }
}

static void note_raw_code(const struct spelling_parse *parse, struct event *event)
{
    const struct intents intents = intents_of_code(parse->speller, event->pmu->unit, parse->raw);

    if (intents.count > 0 && !parse->pmu_named)
        notes_add(&event->notes, NOTE_WARNING, "raw-core-event", "a raw code with no PMU before it is a core event");
    intents_note(&intents, &event->notes);
}

static bool add_event(const struct spelling_parse *parse, const char *name, struct encoding encoding,
                      struct event_list *events, struct error *err)
{
    const struct speller *speller = parse->speller;
    const struct unit *unit = reading_unit(parse);
    struct event *event = ARRAY_APPEND(events->items, events->count);

    *event = (struct event){ .name = xstrdup(name),
                             .canonical = parse->event.canonical ? xstrdup(parse->event.canonical) : NULL,
                             .pmu = parse->event.pmu,
                             .box = parse->event.box,
                             .encoding = encoding,
                             .counters = parse->event.counters,
                             .named_counter = parse->event.named_counter };
    notes_add_all(&event->notes, &parse->event.notes);
    if (!check_event(event, err))
        return false;
    if (!unit->numbered)
        event->box = ALL_BOXES;
    codec_complete(unit, &event->encoding);
    name_event(speller, event);
    /* Vendors list general counters only; the unit's constraints say when a fixed one will do as well. */
    event->counters |= ~GENERAL_COUNTERS;
    if (parse->is_raw && !speller->terse)
        note_raw_code(parse, event);
    return caveats_attach(speller->machine, speller->catalogue, event, speller->force, err);
}

static bool add_fixed_counters(const struct spelling_parse *parse, struct event_list *events, struct error *err)
{
    const struct unit *unit = reading_unit(parse);
    const char *label = parse->event.name ? parse->event.name : "core/fixed";
    bool ok = true;

    for (unsigned i = 0; ok && i < unit->fixed_count; i++) {
        struct encoding encoding = fixed_decode(unit, i, parse->fixed_control);

        if (!(encoding.control & unit_role_mask(unit, FIELD_ENABLE)))
            continue;
        char *name = xasprintf("%s:%u", label, i);

        encoding.control &= ~unit_role_mask(unit, FIELD_INTERRUPT);
        ok = add_event(parse, name, encoding, events, err);
        free(name);
    }
    return ok;
}

/* What the PMUs made of one spelling. */
struct resolution {
    const char *spelling;
    struct event_list events;
    char *formula;
    const struct pmu *named;
    struct error refusal; /* the first */
};

static bool take_reading(struct spelling_parse *parse, struct resolution *resolution, struct error *err)
{
    if (parse->formula) {
        resolution->formula = xstrdup(parse->formula);
        return true;
    }
    if (parse->fixed_control)
        return add_fixed_counters(parse, &resolution->events, err);
    return add_event(parse, parse->event.name ? parse->event.name : resolution->spelling, parse->event.encoding,
                     &resolution->events, err);
}

static void drop_events(struct event_list *events, size_t kept)
{
    while (events->count > kept)
        event_free(&events->items[--events->count]);
}

static void try_pmu(const struct speller *speller, struct pmu *pmu, struct resolution *resolution)
{
    const size_t before = resolution->events.count;
    struct error err = { 0 };
    struct spelling_parse parse = reading_start(speller, pmu, &err);

    if (spelling_read(&parse, resolution->spelling) == FOUND && !take_reading(&parse, resolution, &err))
        drop_events(&resolution->events, before);
    if (!error_is_set(&resolution->refusal))
        resolution->refusal = err;
    if (parse.pmu_named && !resolution->named)
        resolution->named = pmu;
    reading_free(&parse);
}

static bool has_event_on(const struct event_list *events, const struct pmu *pmu)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].pmu == pmu)
            return true;
    return false;
}

/* A core type without the event must show as unavailable, unless the spelling chose the other type. */
static void add_lacking(const struct speller *speller, struct resolution *resolution)
{
    const struct machine *machine = speller->machine;
    const struct event first = resolution->events.items[0];

    if (!pmu_is_core(first.pmu) || (resolution->named && !text_after(resolution->spelling, "cpu/")))
        return;
    for (size_t i = 0; i < machine->pmu_count; i++) {
        if (!pmu_is_core(&machine->pmus[i]) || has_event_on(&resolution->events, &machine->pmus[i]))
            continue;
        struct event *event = ARRAY_APPEND(resolution->events.items, resolution->events.count);

        *event =
            (struct event){ .name = xstrdup(first.name), .pmu = &machine->pmus[i], .box = ALL_BOXES, .lacking = true };
        if (error_is_set(&resolution->refusal))
            notes_add(&event->notes, NOTE_INFO, "refused-on-core-type", "%s", resolution->refusal.cause);
    }
}

/* One code on both core types, of which only one is known to have such an event. */
static void note_foreign_code(const struct speller *speller, struct event *event, const struct event *other)
{
    struct catalogue_entry ours, theirs;

    if (!event->canonical && encoding_equal(event->encoding, other->encoding) &&
        !setup_plain_entry(speller->catalogue, event, &ours) && setup_plain_entry(speller->catalogue, other, &theirs))
        notes_add(&event->notes, NOTE_WARNING, "code-of-other-core",
                  "this code is %s on %s, but no listed event on %s; a name finds each core type's own code",
                  theirs.name, other->pmu->unit->perf_name, event->pmu->unit->perf_name);
}

static bool resolve(const struct speller *speller, struct resolution *resolution, struct error *err)
{
    const struct machine *machine = speller->machine;
    const struct event_list *found = &resolution->events;

    for (size_t i = 0; i < machine->pmu_count && !resolution->formula; i++)
        if (found->count == 0 || (pmu_is_core(found->items[0].pmu) && pmu_is_core(&machine->pmus[i])))
            try_pmu(speller, &machine->pmus[i], resolution);
    for (size_t i = 0; i < found->count; i++)
        for (size_t other = 0; other < found->count; other++)
            if (found->items[i].pmu != found->items[other].pmu)
                note_foreign_code(speller, &found->items[i], &found->items[other]);
    if (found->count > 0)
        add_lacking(speller, resolution);
    if (found->count > 0 || resolution->formula)
        return true;
    if (error_is_set(&resolution->refusal))
        return error_set(err, resolution->refusal.remedy, "%s", resolution->refusal.cause);
    return suggest_spelling(speller, resolution->spelling, resolution->named, err);
}

bool spelling_resolve(const struct speller *speller, const char *spelling, struct event_list *events, char **formula,
                      struct error *err)
{
    struct resolution resolution = { .spelling = spelling };
    const bool ok = strlen(spelling) > SPELLING_MAX_BYTES
                        ? error_set(err, REMEDY("check the quoting"), "it is longer than %d bytes", SPELLING_MAX_BYTES)
                        : resolve(speller, &resolution, err);

    if (!ok)
        error_context(err, "event '%.120s'", spelling);
    for (size_t i = 0; i < resolution.events.count; i++)
        *ARRAY_APPEND(events->items, events->count) = resolution.events.items[i];
    free(resolution.events.items);
    *formula = resolution.formula;
    return ok;
}
