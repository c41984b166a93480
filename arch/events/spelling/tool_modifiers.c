/* Reads tool_modifiers.txt, whose head describes its steps. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t extra_mask(const struct unit *unit)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < unit->field_count; i++)
        if (unit->fields[i].in_extra)
            mask |= field_mask(&unit->fields[i]);
    return mask;
}

/* A field with no parts where the unit has none of that name. */
static struct field field_named(const struct unit *unit, const char *name, uint64_t control)
{
    const struct field *field = unit_field(unit, name);
    const uint64_t filter = unit_filter_mask(unit, (struct encoding){ .control = control });

    if (text_after(name, "config"))
        return (struct field){ name, { BITS(63, 0) }, .in_extra = text_equal(name, "config1") };
    if (text_equal(name, "filter") && filter)
        return (
            struct field){ name, { { (uint8_t)lowest_bit(filter), (uint8_t)bit_count(filter) } }, .in_extra = true };
    return field ? *field : (struct field){ 0 };
}

static bool lacks_bits(const struct spelling_parse *parse, const char *key)
{
    return error_set(parse->err, REMEDY("check the event and the value; 'msrstat list units' shows the unit's fields"),
                     "%.80s sets bits that this event of %s does not have", key, reading_unit(parse)->perf_name);
}

static bool take_step(struct spelling_parse *parse, const char *key, char *step, uint64_t value)
{
    struct encoding *encoding = &parse->event.encoding;
    char *rest = step + strcspn(step, "@+=|");
    const char sign = *rest;
    const uint64_t number = sign ? strtoull(rest + 1, NULL, 0) : 0;
    const unsigned width = sign == '@' || sign == '+' ? (unsigned)strtoul(strchr(rest, '/') + 1, NULL, 10) : 64;

    *rest = '\0';
    const struct field field = field_named(reading_unit(parse), step, encoding->control);

    if (!field.name)
        return lacks_bits(parse, key);
    if (value > low_bits(width))
        return error_set(parse->err, REMEDY("check the value"), "%.80s=0x%" PRIx64 " is too wide for its %u bits", key,
                         value, width);
    const uint64_t before = field_get(&field, *encoding);

    if (sign == '=' || sign == '|')
        value = number | (sign == '|' ? before : 0);
    else if (sign)
        value = (sign == '@' ? before & ~(low_bits(width) << number) : before) | value << number;
    return field_set(&field, value, encoding, parse->err);
}

static bool take_steps(struct spelling_parse *parse, const char *key, char *steps, uint64_t value)
{
    const struct unit *unit = reading_unit(parse);
    const struct encoding *encoding = &parse->event.encoding;
    const bool first = !parse->tool_modified;

    if (text_equal(steps, "unprogrammed"))
        return error_set(parse->err, REMEDY("set that register with a --recipe, or count without the option"),
                         "msrstat does not program the part of %s that %.80s sets", unit->perf_name, key);
    parse->tool_modified = true;
    while (steps) {
        char *step = strsep(&steps, " ");

        if (*step == '&')
            value &= strtoull(step + 1, NULL, 0);
        else if (!text_after(step, "if=") && (*step != '?' || first) &&
                 !take_step(parse, key, step + (*step == '?'), value))
            return false;
    }
    return !(encoding->control & ~unit_defined_mask(unit) || encoding->extra & ~extra_mask(unit)) ||
           lacks_bits(parse, key);
}

enum outcome tool_modifier_apply(struct spelling_parse *parse, const char *key, uint64_t value)
{
    struct rules rules = rules_open("tool_modifiers", parse->speller->machine, parse->event.pmu);

    while (rules_next(&rules, key)) {
        char *steps = rules.definition;
        const char *pmu = strsep(&steps, " "), *condition = text_after(steps, "if=");

        if (text_equal(pmu, reading_unit(parse)->perf_name) &&
            (!condition || parse->event.encoding.control & strtoull(condition, NULL, 0)))
            return found_if(take_steps(parse, key, steps, value));
    }
    return ABSENT;
}
