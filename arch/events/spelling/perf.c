/* perf's syntax: rNNN and pmu/terms/. PCM's terms are nearly the same, and come through here too. */
#include "arch/events/spelling/dialects.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_BOX = 9999
};

static bool is_name_or_box(struct spelling_parse *parse, const char *name, const char *pmu_name)
{
    const size_t length = strlen(pmu_name);
    uint64_t box;

    if (strncasecmp(name, pmu_name, length) != 0)
        return false;
    name += length;
    if (!*name || text_equal(name, "*") || text_equal(name, "_*"))
        return true;
    if (!text_to_number_in_base(name + (*name == '_'), 10, &box) || box > MAX_BOX)
        return false;
    parse->event.box = (int32_t)box;
    return true;
}

bool perf_names_pmu(struct spelling_parse *parse, const char *name)
{
    const struct unit *unit = reading_unit(parse);
    const char *short_name = text_after(unit->perf_name, "uncore_");

    return (text_equal_any_case(name, "cpu") && pmu_is_core(parse->event.pmu)) ||
           is_name_or_box(parse, name, unit->perf_name) || is_name_or_box(parse, name, unit->name) ||
           (short_name && is_name_or_box(parse, name, short_name));
}

/* Sets the control from a number, as perf does or, where `is_register`, with its own mode bits. */
static void set_config(struct spelling_parse *parse, uint64_t config, bool is_register)
{
    const struct unit *unit = reading_unit(parse);
    const uint64_t modes = unit_mode_mask(unit);
    const uint64_t harmless = unit_role_mask(unit, FIELD_ENABLE) | unit_role_mask(unit, FIELD_INTERRUPT);
    const uint64_t kept = unit->max_counters == 0 ? UINT64_MAX
                          : is_register           ? unit_defined_mask(unit) & ~harmless
                                                  : unit_role_mask(unit, FIELD_FORMAT);
    /* A whole register value, enabled in both modes, loses nothing by perf's masking. */
    const uint64_t lost = config & ~kept & ~harmless & ((config & modes) == modes ? ~modes : UINT64_MAX);

    parse->is_raw = true;
    parse->raw = config;
    parse->event.encoding.control = config & kept;
    if (lost)
        notes_add(&parse->event.notes, NOTE_WARNING, "bits-dropped",
                  "bits 0x%" PRIx64 " of 0x%" PRIx64
                  " are no part of an event on %s, and are dropped as perf drops them",
                  config & ~kept, config, unit->perf_name);
}

static bool is_raw(const char *word, const char **digits)
{
    const bool has_r = *word == 'r' || *word == 'R', has_0x = strncasecmp(word + has_r, "0x", 2) == 0;

    *digits = word + has_r + (has_0x ? 2 : 0);
    return (has_r || has_0x) && **digits && !(*digits)[strspn(*digits, "0123456789abcdefABCDEF")];
}

enum outcome perf_read_raw(struct spelling_parse *parse, const char *word)
{
    const char *digits;
    uint64_t config;

    if (!is_raw(word, &digits) || !(parse->pmu_named || pmu_is_core(parse->event.pmu)))
        return ABSENT;
    if (!text_to_number_in_base(digits, 16, &config))
        return found_if(error_set(parse->err, REMEDY("write at most 16 hexadecimal digits"),
                                  "the code is too wide for a register of 64 bits"));
    set_config(parse, config, *word == '0' && (config & unit_role_mask(reading_unit(parse), FIELD_ENABLE)));
    return FOUND;
}

struct term {
    const char *key, *value; /* value is NULL for a bare word */
};

static bool term_number(struct spelling_parse *parse, struct term term, uint64_t *number)
{
    *number = 1;
    return !term.value || text_to_number(term.value, number) || term_is_no_number(term.key, term.value, parse->err);
}

static bool is_for_sampling(const char *key)
{
    return text_equal(key, "period") || text_equal(key, "freq") || text_equal(key, "metric-id");
}

static bool names_an_event(const struct unit *unit, struct term term)
{
    return !term.value && !unit_field(unit, term.key) && !text_equal(term.key, "fixed");
}

static bool set_label(struct spelling_parse *parse, const char *label)
{
    const size_t length = strlen(label), quotes = length > 1 && *label == '\'' && label[length - 1] == '\'';

    free(parse->event.name);
    parse->event.name = xstrndup(label + quotes, length - 2 * quotes);
    return *parse->event.name || error_set(parse->err, REMEDY("give a name, or leave it out"), "name= is empty");
}

static bool apply_term(struct spelling_parse *parse, struct term term)
{
    const char *config = text_after(term.key, "config");
    uint64_t value;

    if (term.value && text_equal(term.key, "name"))
        return set_label(parse, term.value);
    if (!term_number(parse, term, &value))
        return false;
    if (is_for_sampling(term.key) || text_equal(term.key, "config") || text_equal(term.key, "fixed"))
        return true;
    if (config && config[0] >= '1' && config[0] <= '4' && !config[1])
        return pcm_set_extra(parse, (unsigned)(config[0] - '0'), value);
    return codec_set(reading_unit(parse), term.key, value, &parse->event.encoding, parse->err);
}

struct terms {
    struct term *items;
    size_t count;
};

static const struct term *terms_find(const struct terms *terms, const char *key)
{
    for (size_t i = 0; i < terms->count; i++)
        if (text_equal_any_case(terms->items[i].key, key))
            return &terms->items[i];
    return NULL;
}

static bool terms_parse(struct terms *terms, const struct words *words, struct error *err)
{
    for (size_t i = 0; i < words->count; i++) {
        char *rest = words->items[i];
        /* A name may have modifiers with values of their own: cycles:c=1. */
        const bool has_value = rest[strcspn(rest, ":=")] == '=';
        const char *key = has_value ? text_trim(strsep(&rest, "=")) : rest;

        if (!*key && !has_value)
            continue;
        if (terms_find(terms, key))
            return error_set(err, REMEDY("keep one of them"), "%.80s is given twice", key);
        *ARRAY_APPEND(terms->items, terms->count) = (struct term){ key, has_value ? text_trim(rest) : NULL };
    }
    return true;
}

/* The term that says which event it is; the others then change its fields. */
static enum outcome read_base(struct spelling_parse *parse, const struct terms *terms)
{
    const struct term *config = terms_find(terms, "config"), *name = NULL;
    uint64_t value = 0;

    for (size_t i = 0; i < terms->count; i++) {
        if (!names_an_event(reading_unit(parse), terms->items[i]))
            continue;
        if (name || config)
            return found_if(error_set(parse->err, REMEDY("give each event its own PMU/.../"),
                                      "'%.80s' is no field of %s, and the event is named already", terms->items[i].key,
                                      reading_unit(parse)->perf_name));
        name = &terms->items[i];
    }
    if (name)
        return spelling_read(parse, name->key);
    if (config && !term_number(parse, *config, &value))
        return REFUSED;
    if (terms_find(terms, "fixed"))
        return pcm_read_fixed(parse, value);
    if (config)
        set_config(parse, value, parse->tool == TOOL_PCM);
    return FOUND;
}

static bool gives_an_event(const struct unit *unit, const struct terms *terms)
{
    for (size_t i = 0; i < terms->count; i++)
        if (names_an_event(unit, terms->items[i]))
            return true;
    return terms_find(terms, "config") || terms_find(terms, "fixed") || terms_find(terms, "event") ||
           terms_find(terms, "umask");
}

enum outcome perf_read_terms(struct spelling_parse *parse, const char *text)
{
    struct words words = words_split(text, ",");
    struct terms terms = { 0 };
    enum outcome outcome = terms_parse(&terms, &words, parse->err) ? read_base(parse, &terms) : REFUSED;

    for (size_t i = 0; outcome == FOUND && i < terms.count; i++) {
        const struct term term = terms.items[i];

        if (names_an_event(reading_unit(parse), term))
            continue;
        outcome = found_if(parse->formula ? error_set(parse->err, REMEDY("use its events one by one"),
                                                      "a sum of events takes no terms")
                                          : apply_term(parse, term));
    }
    if (outcome == FOUND && !gives_an_event(reading_unit(parse), &terms))
        outcome = found_if(
            error_set(parse->err, REMEDY("put a name or event=CODE between the slashes"), "no event is given"));
    free(terms.items);
    words_free(&words);
    return outcome;
}
