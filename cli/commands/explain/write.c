/* explain ADDRESS=VALUE */
#include "cli/commands/explain/explain.h"

#include "arch/events/annotate.h"
#include "arch/events/caveats.h"
#include "arch/events/intent.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct write {
    const struct speller *speller;
    const char *text;
    struct unit_register opened;
    uint64_t value;
    char *meaning;
    struct notes traps;
};

static bool parse(const char *text, uint64_t *address, uint64_t *value, struct error *err)
{
    char *copy = xstrdup(text), *rest = copy;
    const bool ok = text_to_number(text_trim(strsep(&rest, "=")), address) && *address <= UINT32_MAX && rest &&
                    text_to_number(text_trim(rest), value);

    free(copy);
    return ok || error_set(err, REMEDY("write an MSR's number and a 64-bit value, as in 0x186=0x4300c0"),
                           "'%.120s' is not ADDRESS=VALUE", text);
}

static void add_event(const struct write *write, struct encoding encoding, json_t *explanations)
{
    const struct speller *speller = write->speller;
    const struct unit *unit = write->opened.pmu->unit;
    struct event_list events = { 0 };
    struct event *event = ARRAY_APPEND(events.items, events.count);
    struct catalogue_entry entry;
    struct error ignored = { 0 };

    *event = (struct event){ .name = xstrdup(write->text),
                             .pmu = write->opened.pmu,
                             .encoding = encoding,
                             .box = unit->numbered ? (int32_t)write->opened.instance->box : ALL_BOXES,
                             .counters = UINT64_MAX };
    event->encoding.control &= unit_defined_mask(unit) & ~unit_role_mask(unit, FIELD_INTERRUPT);
    codec_complete(unit, &event->encoding);
    if (catalogue_name_of(speller->catalogue, unit, event->encoding, &entry))
        event->canonical = xstrdup(entry.name);
    notes_add_all(&event->notes, &write->traps);
    caveats_attach(speller->machine, speller->catalogue, event, true, &ignored);
    if (write->opened.role == REGISTER_CONTROL) {
        const struct intents intents = intents_of_code(speller, unit, write->value);

        intents_note(&intents, &event->notes);
    }
    json_t *explanation = explanation_of_event(speller, event);

    json_object_set_new(explanation, "write", json_text(write->meaning));
    json_array_append_new(explanations, explanation);
    event_list_free(&events);
}

static void add_events(const struct write *write, json_t *explanations)
{
    const struct unit *unit = write->opened.pmu->unit;

    if (write->opened.role == REGISTER_CONTROL && write->value)
        add_event(write, (struct encoding){ .control = write->value }, explanations);
    for (unsigned i = 0; write->opened.role == REGISTER_FIXED_CONTROL && i < unit->fixed_count; i++)
        if (write->value & control_run_bits(unit, FIRST_FIXED_COUNTER + i))
            add_event(write, fixed_decode(unit, i, write->value), explanations);
}

bool explain_write(const struct speller *speller, const char *text, json_t *explanations, struct error *err)
{
    const struct machine *machine = speller->machine;
    const size_t before = json_array_size(explanations);
    struct write write = { .speller = speller, .text = text };
    uint64_t address;

    if (!parse(text, &address, &write.value, err))
        return false;
    if (machine->cpu_count == 0 ||
        !register_identify(machine, reg_msr(machine->cpus[0].id, (uint32_t)address), &write.opened))
        return error_set(err, REMEDY("check --model; give a value for PCI or MMIO space as PMU/config=VALUE/"),
                         "MSR 0x%" PRIx64 " belongs to no counter unit of %s", address, machine->generation->title);
    char *effect = annotate_write(speller->catalogue, &write.opened, UINT64_MAX, write.value, &write.traps);

    write.meaning = xasprintf("%s: %s", register_label(&write.opened).text, effect);
    add_events(&write, explanations);
    if (json_array_size(explanations) == before) {
        json_t *explanation = explanation_new(text);

        json_object_set_new(explanation, "pmu", json_text(write.opened.pmu->unit->perf_name));
        json_object_set_new(explanation, "write", json_text(write.meaning));
        json_object_set_new(explanation, "notes", notes_to_json(&write.traps));
        json_array_append_new(explanations, explanation);
    }
    notes_free(&write.traps);
    free(write.meaning);
    free(effect);
    return true;
}
