#include "arch/events/intent.h"

#include "arch/events/spelling/dialects.h"
#include "arch/pmu/codec.h"

#include <inttypes.h>
#include <stdlib.h>

struct search {
    const struct speller *speller;
    const struct unit *given_unit;
    uint64_t code;
    struct intents found;
};

static uint64_t format_bits(const struct unit *unit, uint64_t control)
{
    return control & unit_role_mask(unit, FIELD_FORMAT);
}

static void consider(struct search *search, struct pmu *pmu, uint64_t control)
{
    const struct unit *unit = pmu->unit;
    struct intent intent = { .pmu = pmu, .encoding = { .control = control } };
    struct catalogue_entry entry;

    intent.slips = (unit == search->given_unit ? 0 : SLIP_WRONG_PMU) |
                   (control == format_bits(unit, search->code) ? 0 : SLIP_MISPLACED_BITS);
    codec_complete(unit, &intent.encoding);
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].pmu == pmu && search->found.items[i].encoding.control == intent.encoding.control)
            return;
    if (intent.slips && search->found.count < MAX_INTENTS &&
        catalogue_name_of(search->speller->catalogue, unit, intent.encoding, &entry)) {
        intent.name = entry.name;
        search->found.items[search->found.count++] = intent;
    }
}

static void read_on(struct search *search, struct pmu *pmu)
{
    const struct unit *unit = pmu->unit;
    const struct field *event = unit_field(unit, "event"), *umask = unit_field(unit, "umask");

    if (!event || unit->max_counters == 0)
        return;
    if (!(search->code & ~unit_defined_mask(unit)))
        consider(search, pmu, format_bits(unit, search->code));
    for (unsigned event_bits = 8; umask && event_bits <= 16; event_bits += 4) {
        struct encoding encoding = { 0 };
        struct error too_wide = { 0 };

        if (field_set(event, search->code & low_bits(event_bits), &encoding, &too_wide) &&
            field_set(umask, search->code >> event_bits, &encoding, &too_wide))
            consider(search, pmu, encoding.control);
    }
}

/* A code that names an event where it was sent, with no bit lost, was sent to the right place. */
static bool makes_sense(const struct search *search)
{
    const struct unit *unit = search->given_unit;
    const struct encoding encoding = { .control = format_bits(unit, search->code) };
    struct catalogue_entry entry;

    return !(search->code & ~unit_defined_mask(unit)) &&
           catalogue_name_of(search->speller->catalogue, unit, encoding, &entry);
}

struct intents intents_of_code(const struct speller *speller, const struct unit *unit, uint64_t code)
{
    const struct machine *machine = speller->machine;
    struct search search = { .speller = speller, .given_unit = unit, .code = code };

    if (makes_sense(&search))
        return search.found;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i].unit == unit)
            read_on(&search, &machine->pmus[i]);
    /* Short codes mean something on most units, so the right unit's reading stands alone. */
    if (search.found.count == 0)
        for (size_t i = 0; i < machine->pmu_count; i++)
            if (machine->pmus[i].unit->scope != unit->scope)
                read_on(&search, &machine->pmus[i]);
    return search.found;
}

struct intents intents_of_spelling(const struct speller *speller, const char *spelling)
{
    struct intents intents = { 0 };
    enum outcome outcome = ABSENT;

    for (size_t i = 0; outcome != FOUND && i < speller->machine->pmu_count; i++) {
        struct error ignored = { 0 };
        struct spelling_parse parse = reading_start(speller, &speller->machine->pmus[i], &ignored);

        outcome = spelling_read(&parse, spelling);
        if (outcome == FOUND && parse.is_raw)
            intents = intents_of_code(speller, reading_unit(&parse), parse.raw);
        reading_free(&parse);
    }
    return intents;
}

void intents_note(const struct intents *intents, struct notes *notes)
{
    for (size_t i = 0; i < intents->count; i++) {
        const struct intent *intent = &intents->items[i];
        const struct unit *unit = intent->pmu->unit;
        char *perf = codec_perf_string(unit, ALL_BOXES, intent->encoding);

        const char *lead = i ? "or else" : "the likely intent is";

        if (intent->slips & SLIP_MISPLACED_BITS)
            notes_add(notes, NOTE_WARNING, "likely-intent",
                      "%s %s (%s): that register splits its fields, so its raw code is 0x%" PRIx64, lead, perf,
                      intent->name, format_bits(unit, intent->encoding.control));
        else
            notes_add(notes, NOTE_WARNING, "likely-intent", "%s %s (%s): the same code, on another PMU", lead, perf,
                      intent->name);
        free(perf);
    }
}
