#include "arch/pmu/codec.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const struct field *unit_field(const struct unit *unit, const char *name)
{
    for (size_t i = 0; i < unit->field_count; i++)
        if (text_equal_any_case(unit->fields[i].name, name))
            return &unit->fields[i];
    return NULL;
}

uint64_t unit_role_mask(const struct unit *unit, enum field_role role)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < unit->field_count; i++)
        if (unit->fields[i].role == role && !unit->fields[i].in_extra)
            mask |= field_mask(&unit->fields[i]);
    return mask;
}

uint64_t unit_mode_mask(const struct unit *unit)
{
    return unit_role_mask(unit, FIELD_USER) | unit_role_mask(unit, FIELD_KERNEL);
}

uint64_t unit_field_mask(const struct unit *unit, const char *name)
{
    const struct field *field = unit_field(unit, name);

    return field ? field_mask(field) : 0;
}

uint64_t unit_field_value(const struct unit *unit, const char *name, struct encoding encoding)
{
    const struct field *field = unit_field(unit, name);

    return field ? field_get(field, encoding) : 0;
}

uint64_t unit_code_mask(const struct unit *unit)
{
    return unit_field_mask(unit, "event") | unit_field_mask(unit, "umask");
}

uint64_t unit_defined_mask(const struct unit *unit)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < unit->field_count; i++)
        if (!unit->fields[i].in_extra)
            mask |= field_mask(&unit->fields[i]);
    return mask;
}

uint64_t field_mask(const struct field *field)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < ARRAY_SIZE(field->parts); i++)
        mask |= low_bits(field->parts[i].width) << field->parts[i].low;
    return mask;
}

unsigned field_width(const struct field *field)
{
    return bit_count(field_mask(field));
}

uint64_t field_get(const struct field *field, struct encoding encoding)
{
    const uint64_t word = field->in_extra ? encoding.extra : encoding.control;
    uint64_t value = 0;
    unsigned filled = 0;

    for (size_t i = 0; i < ARRAY_SIZE(field->parts) && field->parts[i].width; i++) {
        value |= (word >> field->parts[i].low & low_bits(field->parts[i].width)) << filled;
        filled += field->parts[i].width;
    }
    return value;
}

bool field_set(const struct field *field, uint64_t value, struct encoding *encoding, struct error *err)
{
    const unsigned width = field_width(field);
    uint64_t *word = field->in_extra ? &encoding->extra : &encoding->control;
    unsigned taken = 0;

    if (value > low_bits(width)) {
        error_record(err, "", "%s=0x%" PRIx64 " is too wide for a field of %u bit%s", field->name, value, width,
                     width == 1 ? "" : "s");
        error_remedy(err, "use at most 0x%" PRIx64 ", or check that the code is meant for this unit", low_bits(width));
        return false;
    }
    *word &= ~field_mask(field);
    for (size_t i = 0; i < ARRAY_SIZE(field->parts) && field->parts[i].width; i++) {
        *word |= (value >> taken & low_bits(field->parts[i].width)) << field->parts[i].low;
        taken += field->parts[i].width;
    }
    return true;
}

static bool unknown_field(const struct unit *unit, const char *name, struct error *err)
{
    const char *separator = "";

    error_record(err, REMEDY("its fields are "), "%s has no field '%.80s'", unit->perf_name, name);
    for (size_t i = 0; i < unit->field_count; i++)
        if (unit->fields[i].role == FIELD_FORMAT) {
            error_remedy(err, "%s%s%s", err->remedy, separator, unit->fields[i].name);
            separator = ", ";
        }
    return false;
}

bool codec_set(const struct unit *unit, const char *name, uint64_t value, struct encoding *encoding, struct error *err)
{
    const struct field *field = unit_field(unit, name);

    return field ? field_set(field, value, encoding, err) : unknown_field(unit, name, err);
}

bool term_is_no_number(const char *name, const char *text, struct error *err)
{
    return error_set(err, REMEDY("write it in decimal, or in hexadecimal after 0x"),
                     "the value of %.80s, '%.80s', is not a 64-bit number", name, text);
}

static bool set_term(const struct unit *unit, char *term, struct encoding *encoding, struct error *err)
{
    const char *name = text_trim(strsep(&term, "="));
    uint64_t value = 1;

    if (term && !text_to_number(text_trim(term), &value))
        return term_is_no_number(name, term, err);
    return codec_set(unit, name, value, encoding, err);
}

bool codec_set_terms(const struct unit *unit, const char *terms, struct encoding *encoding, struct error *err)
{
    char *copy = xstrdup(terms);
    bool ok = true;

    for (char *rest = copy; ok && rest && *rest;)
        ok = set_term(unit, strsep(&rest, ","), encoding, err);
    free(copy);
    return ok;
}

void codec_complete(const struct unit *unit, struct encoding *encoding)
{
    const uint64_t modes = unit_mode_mask(unit);

    encoding->control |= unit_role_mask(unit, FIELD_ENABLE);
    if (!(encoding->control & modes))
        encoding->control |= modes;
    for (size_t i = 0; i < unit->filter_rule_count; i++) {
        const struct filter_rule *rule = &unit->filter_rules[i];

        if ((encoding->control & rule->mask) == rule->match && !(encoding->extra & rule->bits))
            encoding->extra |= rule->fallback;
    }
    if (unit->complete)
        unit->complete(encoding);
}

struct constraint unit_constraint(const struct unit *unit, uint64_t control)
{
    struct constraint special = { 0 };

    if (unit->constrain && unit->constrain(control, &special))
        return special;
    for (size_t i = 0; i < unit->constraint_count; i++) {
        const struct constraint *constraint = &unit->constraints[i];
        const uint64_t code = control & constraint->mask;

        if (code == constraint->first || (code > constraint->first && code <= constraint->last))
            return *constraint;
    }
    return (struct constraint){ .counters = GENERAL_COUNTERS };
}

const struct second_register *unit_second_register(const struct unit *unit, uint64_t control)
{
    for (size_t i = 0; i < unit->second_register_count; i++) {
        const struct second_register *second = &unit->second_registers[i];

        for (size_t slot = 0; slot < ARRAY_SIZE(second->slots); slot++)
            if (second->slots[slot].address && (control & second->mask) == second->slots[slot].select)
                return second;
    }
    return NULL;
}

const struct free_counter *unit_free_counter(const struct unit *unit, uint64_t control)
{
    for (size_t i = 0; i < unit->free_counter_count; i++)
        if (unit->free_counters[i].select == control)
            return &unit->free_counters[i];
    return NULL;
}

unsigned second_register_slot(const struct second_register *second, uint64_t control)
{
    return (control & second->mask) == second->slots[0].select ? 0 : 1;
}

int unit_second_index(const struct unit *unit, uint64_t control)
{
    const struct second_register *second = unit_second_register(unit, control);

    return second ? 2 * (int)(second - unit->second_registers) + (int)second_register_slot(second, control) : -1;
}

uint64_t unit_filter_mask(const struct unit *unit, struct encoding encoding)
{
    uint64_t mask = encoding.extra;

    if (!unit->filters[0])
        return 0;
    for (size_t i = 0; i < unit->filter_rule_count; i++)
        if ((encoding.control & unit->filter_rules[i].mask) == unit->filter_rules[i].match)
            mask |= unit->filter_rules[i].bits;
    for (size_t i = 0; i < unit->field_count; i++)
        if (unit->fields[i].in_extra && field_get(&unit->fields[i], encoding))
            mask |= field_mask(&unit->fields[i]);
    return unit->filters[1] ? mask : mask & MASK(31, 0);
}

int unit_fixed_index(const struct unit *unit, uint64_t control)
{
    const uint64_t code = control & unit_code_mask(unit);

    for (size_t i = 0; i < unit->fixed_count; i++)
        if (code == unit->fixed[i].select && !(unit->missing_counters & FIXED_COUNTER(i)))
            return (int)i;
    return -1;
}

int unit_share_index(const struct unit *unit, uint64_t control)
{
    const uint64_t code = control & unit_code_mask(unit);

    for (unsigned i = 0; unit->shares.address && i < unit->shares.share_count; i++)
        if (code == unit->shares.first_select + ((uint64_t)i << 8))
            return (int)i;
    return -1;
}

bool fixed_can_count(const struct unit *unit, unsigned index, uint64_t control)
{
    uint64_t sayable = unit_code_mask(unit) | unit_role_mask(unit, FIELD_ENABLE) | unit_mode_mask(unit) |
                       unit_role_mask(unit, FIELD_INTERRUPT);

    if (unit->fixed[index].any_thread)
        sayable |= unit_field_mask(unit, "any");
    return !(control & ~sayable);
}

uint64_t fixed_encode(const struct unit *unit, unsigned index, uint64_t control)
{
    const struct fixed_counter *fixed = &unit->fixed[index];

    return fixed->enable | (control & unit_role_mask(unit, FIELD_USER) ? fixed->user : 0) |
           (control & unit_role_mask(unit, FIELD_KERNEL) ? fixed->kernel : 0) |
           (control & unit_field_mask(unit, "any") ? fixed->any_thread : 0);
}

struct encoding fixed_decode(const struct unit *unit, unsigned index, uint64_t value)
{
    const struct fixed_counter *fixed = &unit->fixed[index];
    const bool runs = value & (fixed->enable | fixed->user | fixed->kernel);

    return (struct encoding){ .control = fixed->select | (runs ? unit_role_mask(unit, FIELD_ENABLE) : 0) |
                                         (value & fixed->user ? unit_role_mask(unit, FIELD_USER) : 0) |
                                         (value & fixed->kernel ? unit_role_mask(unit, FIELD_KERNEL) : 0) |
                                         (value & fixed->any_thread ? unit_field_mask(unit, "any") : 0) |
                                         (value & fixed->interrupt ? unit_role_mask(unit, FIELD_INTERRUPT) : 0) };
}

bool control_merges(const struct unit *unit, uint64_t control)
{
    return unit->merge_control && (control & unit->merge_control) == unit->merge_control;
}

bool field_applies(const struct unit *unit, const struct field *field, uint64_t control)
{
    if (!field->in_extra || unit->second_register_count == 0)
        return true;
    const struct second_register *second = unit_second_register(unit, control);

    return text_equal(field->name, (second ? second : &unit->second_registers[0])->field);
}

char *codec_perf_string(const struct unit *unit, int32_t box, struct encoding encoding)
{
    const bool user = encoding.control & unit_role_mask(unit, FIELD_USER);
    const bool kernel = encoding.control & unit_role_mask(unit, FIELD_KERNEL);
    const char *separator = "/";
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    fputs(unit->perf_name, out);
    if (box >= 0 && unit->numbered)
        fprintf(out, "_%d", box);
    for (size_t i = 0; i < unit->field_count; i++) {
        const struct field *field = &unit->fields[i];
        const uint64_t value = field_get(field, encoding);

        if (field->role == FIELD_FORMAT && (value || i == 0) && field_applies(unit, field, encoding.control)) {
            fprintf(out, "%s%s=0x%" PRIx64, separator, field->name, value);
            separator = ",";
        }
    }
    fputc('/', out);
    if (user != kernel)
        fputc(user ? 'u' : 'k', out);
    fclose(out);
    return text;
}
