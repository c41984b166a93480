#include "arch/events/annotate.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/event.h"
#include "arch/pmu/label.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

char *annotate_event(struct catalogue *catalogue, const struct unit *unit, struct encoding encoding)
{
    const bool user = encoding.control & unit_role_mask(unit, FIELD_USER);
    const bool kernel = encoding.control & unit_role_mask(unit, FIELD_KERNEL);
    const char *mode = user ? ":u" : ":k";
    const struct free_counter *free_running = unit_free_counter(unit, encoding.control);
    struct catalogue_entry entry;

    if (free_running)
        return xasprintf("%s/%s/", unit->perf_name, free_running->name);
    if (catalogue_name_of(catalogue, unit, encoding, &entry))
        return xasprintf("%s%s", entry.name, user == kernel ? "" : mode);
    return codec_perf_string(unit, ALL_BOXES, encoding);
}

/* Text that is a list. */
struct phrases {
    FILE *out;
    const char *separator;
    char *text;
    size_t length;
    bool any;
};

static void phrases_open(struct phrases *phrases, const char *separator)
{
    *phrases = (struct phrases){ .separator = separator };
    phrases->out = xmemstream(&phrases->text, &phrases->length);
}

static FILE *next_phrase(struct phrases *phrases)
{
    fputs(phrases->any ? phrases->separator : "", phrases->out);
    phrases->any = true;
    return phrases->out;
}

static char *phrases_close(struct phrases *phrases, const char *if_none)
{
    fputs(phrases->any ? "" : if_none, phrases->out);
    fclose(phrases->out);
    return phrases->text;
}

char *annotate_fields(const struct unit *unit, struct encoding encoding)
{
    struct phrases fields;

    phrases_open(&fields, ",");
    ARRAY_FOR_EACH (const struct field, field, unit->fields, unit->field_count) {
        const uint64_t value = field_get(field, encoding);

        if (value && field_applies(unit, field, encoding.control))
            fprintf(next_phrase(&fields), field_width(field) == 1 ? "%s=%" PRIu64 : "%s=0x%" PRIx64, field->name,
                    value);
    }
    return phrases_close(&fields, "");
}

static void check_reserved(uint64_t value, uint64_t defined, const struct unit_register *target, struct notes *traps)
{
    if (value & ~defined)
        notes_add(traps, NOTE_WARNING, "reserved-bits",
                  "bits 0x%" PRIx64 " of %s are reserved: the write may fail, or the counter count something else",
                  value & ~defined, register_label(target).text);
}

static void check_interrupt(bool set, const struct unit_register *target, struct notes *traps)
{
    if (set)
        notes_add(traps, NOTE_WARNING, "interrupt-bit",
                  "%s gets the interrupt bit: an overflow raises an interrupt that nobody expects; clear that bit",
                  register_label(target).text);
}

static char *describe_control(struct catalogue *catalogue, const struct unit_register *target, uint64_t mask,
                              uint64_t value, struct notes *traps)
{
    const struct unit *unit = target->pmu->unit;
    const uint64_t modes = unit_mode_mask(unit);
    const bool runs = value & control_run_bits(unit, target->index);
    const struct encoding encoding = { .control = value };

    check_reserved(value, unit_defined_mask(unit) | unit->control_strobes, target, traps);
    check_interrupt(runs && value & unit_role_mask(unit, FIELD_INTERRUPT), target, traps);
    if (unit_defined_mask(unit) & MASK(31, 0) & ~mask)
        return xasprintf("bits 0x%" PRIx64 " become 0x%" PRIx64, mask, value);
    if (value == 0)
        return xstrdup("off");
    if (control_merges(unit, value))
        return xstrdup("merge with the counter before");
    if (runs && modes && !(value & modes))
        notes_add(traps, NOTE_WARNING, "no-mode", "%s has neither the user nor the kernel bit, so it counts nothing",
                  register_label(target).text);
    char *fields = annotate_fields(unit, encoding);
    char *event = annotate_event(catalogue, unit, encoding);
    char *text = xasprintf("%s (%s)%s%s", event, fields, value & unit->control_strobes ? ", reset its counter" : "",
                           runs ? "" : ", not enabled");

    free(event);
    free(fields);
    return text;
}

static char *describe_fixed_control(struct catalogue *catalogue, const struct unit_register *target, uint64_t mask,
                                    uint64_t value, struct notes *traps)
{
    const struct unit *unit = target->pmu->unit;
    uint64_t defined = 0;
    struct phrases counters;

    phrases_open(&counters, ", ");
    for (unsigned i = 0; i < unit->fixed_count; i++) {
        const struct fixed_counter *fixed = &unit->fixed[i];
        const uint64_t run_bits = control_run_bits(unit, FIRST_FIXED_COUNTER + i);

        if (fixed->control != unit->fixed[target->index - FIRST_FIXED_COUNTER].control)
            continue;
        defined |= run_bits | fixed->any_thread | fixed->interrupt;
        if (!(value & mask & run_bits))
            continue;
        char *event = annotate_event(catalogue, unit, fixed_decode(unit, i, value));

        fprintf(next_phrase(&counters), "%s counts %s", counter_label(FIRST_FIXED_COUNTER + i).text, event);
        check_interrupt(value & fixed->interrupt, target, traps);
        free(event);
    }
    check_reserved(value, defined, target, traps);
    return phrases_close(&counters, "off");
}

static char *describe_gate(const struct unit_register *target, uint64_t mask, uint64_t value, struct notes *traps)
{
    const struct gate *gate = &target->pmu->unit->gates[target->index];
    const uint64_t counters = target->instance->counters;
    const uint64_t freeze = gate->kind == GATE_FREEZE ? gate->bits : gate->frozen;
    struct phrases effects;

    phrases_open(&effects, ", ");
    if (gate->kind == GATE_COUNTER_BITS) {
        if (value & ~counters)
            notes_add(traps, NOTE_WARNING, "reserved-bits",
                      "bits 0x%" PRIx64 " of %s are for counters that this CPU lacks or that cannot be trusted: the "
                      "write may fail",
                      value & ~counters, register_label(target).text);
        if (value)
            fprintf(next_phrase(&effects), "enable %s", counters_label(value).text);
        if (value & BIT(SHARES_COUNTER))
            fprintf(next_phrase(&effects), "and the %s", counter_label(SHARES_COUNTER).text);
        return phrases_close(&effects, mask & counters & ~value ? "stop counting" : "no change");
    }
    if (mask & freeze)
        fputs(value & freeze ? "freeze" : "unfreeze", next_phrase(&effects));
    if (value & gate->reset_controls)
        fputs("reset the controls", next_phrase(&effects));
    if (value & gate->reset_counters)
        fputs("reset the counters", next_phrase(&effects));
    return phrases_close(&effects, "no change");
}

static char *describe_filter(const struct unit_register *target, uint64_t value)
{
    char *fields = annotate_fields(target->pmu->unit, (struct encoding){ .extra = value << 32 * target->index });

    if (*fields)
        return fields;
    free(fields);
    return xstrdup("no field set");
}

char *annotate_write(struct catalogue *catalogue, const struct unit_register *target, uint64_t mask, uint64_t value,
                     struct notes *traps)
{
    const struct unit *unit = target->pmu->unit;

    value &= mask;
    switch (target->role) {
    case REGISTER_CONTROL:
        return describe_control(catalogue, target, mask, value, traps);
    case REGISTER_FIXED_CONTROL:
        return describe_fixed_control(catalogue, target, mask, value, traps);
    case REGISTER_GATE:
        return describe_gate(target, mask, value, traps);
    case REGISTER_FILTER:
        return describe_filter(target, value);
    case REGISTER_SECOND:
        if (unit->second_registers[target->index / 2].valid)
            check_reserved(value, unit->second_registers[target->index / 2].valid, target, traps);
        return xasprintf("%s=0x%" PRIx64, unit->second_registers[target->index / 2].field, value);
    case REGISTER_COUNTER:
        check_reserved(value, low_bits(counter_width(unit, target->instance, target->index)), target, traps);
        return xasprintf("start from %" PRIu64, value);
    case REGISTER_FREE_GATE:
        return xstrdup(value & unit->free_counters[target->index].gate_bit ? "let it run" : "stop it");
    default:
        return xasprintf("becomes 0x%" PRIx64, value);
    }
}
