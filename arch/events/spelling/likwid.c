/* LIKWID's syntax: EVENT:COUNTER:OPTION=VALUE. The counter picks the unit and the box; the scheduler picks the rest. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool likwid_is_counter(const char *word)
{
    struct rules rules = rules_open("likwid_counters", NULL, NULL);

    return rules_next(&rules, word);
}

/* Removes each such word after the first, and says whether there was one. */
static bool take_word(struct words *words, const char *word)
{
    const size_t before = words->count;

    words->count = 1;
    for (size_t i = 1; i < before; i++)
        if (!text_equal_any_case(words->items[i], word))
            words->items[words->count++] = words->items[i];
    return words->count < before;
}

static enum outcome read_generic(struct spelling_parse *parse, const struct words *words)
{
    bool ok = words->count > 1 || error_set(parse->err, REMEDY("add :CONFIG=CODE:UMASK=CODE"), "no event is given");

    for (size_t i = 1; ok && i < words->count; i++)
        ok = modifier_apply(parse, words->items[i]);
    return found_if(ok);
}

static enum outcome read_event(struct spelling_parse *parse, struct words *words)
{
    const uint64_t modes = unit_mode_mask(reading_unit(parse));
    const bool with_kernel = take_word(words, "KERNEL");
    const enum outcome outcome =
        text_equal_any_case(words->items[0], "GENERIC_EVENT") ? read_generic(parse, words) : names_read(parse, words);

    if (reading_unit(parse)->numbered && reading_unit(parse)->scope == SCOPE_NODE)
        notes_add(&parse->event.notes, NOTE_WARNING, "likwid-box",
                  "these boxes are numbered on through the sockets, as in perf, so this is one channel of the first "
                  "socket; LIKWID counts that channel on each. Without the counter, all channels count");
    if (with_kernel)
        parse->event.encoding.control |= modes;
    else if (modes && !(parse->event.encoding.control & modes))
        notes_add(&parse->event.notes, NOTE_INFO, "likwid-modes",
                  "user and kernel mode both count; LIKWID counts user mode only, as :u does");
    return outcome;
}

/* The current line's first pattern is that of general counters, and ends with the counter's number. */
static uint64_t general_counter_named(const struct rules *rules, const char *counter)
{
    const char *digits = counter + strlen(counter);
    uint64_t number;

    while (digits > counter && isdigit((unsigned char)digits[-1]))
        digits--;
    if (!text_to_number_in_base(digits, 10, &number) || number >= FIRST_FIXED_COUNTER)
        return 0;
    char *general = rules_spell(rules, rules->number, (unsigned)number);
    const bool is_general = text_equal_any_case(general, counter);

    free(general);
    return is_general ? BIT(number) : 0;
}

enum outcome likwid_read(struct spelling_parse *parse, struct words *words)
{
    struct rules rules = rules_open("likwid_counters", parse->speller->machine, parse->event.pmu);
    const char *counter = words->items[1];
    struct pmu_rule rule;

    while (rules_next(&rules, counter))
        if (rules_name_pmu(&rules, parse->event.pmu, &rule)) {
            parse->tool = TOOL_LIKWID;
            parse->pmu_named = true;
            parse->event.box = rule.box;
            parse->event.named_counter = general_counter_named(&rules, counter);
            snprintf(parse->prefix, sizeof parse->prefix, "%s", rule.prefix ? rule.prefix : "");
            take_word(words, counter);
            return read_event(parse, words);
        }
    return ABSENT;
}

static const struct option_name options[] = {
    { "cmask", ":THRESHOLD=" }, { "thresh", ":THRESHOLD=" }, { "edge", ":EDGEDETECT" },           { "inv", ":INVERT" },
    { "any", ":ANYTHREAD" },    { "in_tx", ":IN_TRANS" },    { "in_tx_cp", ":IN_TRANS_ABORTED" }, { 0 },
};

/* LIKWID's number for the counter, where the event has no choice; else the first that it may use. */
static char *spell_counter(struct rules *rules, const struct event *event, struct pmu_rule *rule)
{
    const struct unit *unit = event->pmu->unit;
    const uint64_t control = event->encoding.control;
    const uint64_t general = event->counters & unit_constraint(unit, control).counters & GENERAL_COUNTERS;
    const struct free_counter *free_counter = unit_free_counter(unit, control);
    const int fixed = unit_fixed_index(unit, control), share = unit_share_index(unit, control);
    const int32_t box = event->box < 0 ? 0 : event->box;

    if (free_counter) {
        struct rules counters = rules_open("likwid_free_counters", rules->machine, event->pmu);

        return rules_next(&counters, free_counter->name) ? xstrdup(counters.definition) : NULL;
    }
    char *first = rules_spell_pmu(rules, event->pmu, box, general ? lowest_bit(general) : 0, rule);

    if (!first || (fixed < 0 && share < 0))
        return first;
    free(first);
    /* The table gives a unit's general counters first, then its fixed ones, then its shares. */
    return rules_spell_other(rules, fixed >= 0 ? 1 : 2, box, (unsigned)(fixed >= 0 ? fixed : share));
}

static bool print_generic(const struct event *event, const char *counter, FILE *out)
{
    const struct unit *unit = event->pmu->unit;
    const struct field *code = unit_field(unit, "event"), *umask = unit_field(unit, "umask");

    if (!umask || !pmu_is_core(event->pmu) || unit_second_register(unit, event->encoding.control) ||
        !text_after(counter, "PMC"))
        return false;
    fprintf(out, "GENERIC_EVENT:%s:CONFIG=0x%" PRIx64 ":UMASK=0x%" PRIx64, counter, field_get(code, event->encoding),
            field_get(umask, event->encoding));
    return true;
}

static bool print_event(const struct speller *speller, const struct event *event, const char *counter,
                        const char *prefix, FILE *out)
{
    const struct unit *unit = event->pmu->unit;
    const bool user = event->encoding.control & unit_role_mask(unit, FIELD_USER);
    const bool kernel = event->encoding.control & unit_role_mask(unit, FIELD_KERNEL);
    const struct foreign_name found = foreign_name_of(speller, event, TOOL_LIKWID, prefix);
    bool ok = found.name || print_generic(event, counter, out);

    for (const char *letter = found.name; letter && *letter; letter++)
        fputc(*letter == '.' ? '_' : toupper((unsigned char)*letter), out);
    if (found.name)
        fprintf(out, ":%s", counter);
    free(found.name);
    ok = ok && foreign_options(unit, found.rest, options, out);
    if (kernel)
        fputs(":KERNEL", out);
    return ok && (user || !kernel); /* it cannot leave user mode out */
}

char *likwid_spell(const struct speller *speller, const struct event *event)
{
    struct rules rules = rules_open("likwid_counters", speller->machine, event->pmu);
    struct rules limits = rules_open("likwid_limits", speller->machine, event->pmu);
    struct pmu_rule rule = { 0 };

    if (rules_next(&limits, "unsupported"))
        return NULL;
    char *counter = spell_counter(&rules, event, &rule), *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);
    const bool ok = counter && print_event(speller, event, counter, rule.prefix, out);

    fclose(out);
    free(counter);
    if (ok)
        return text;
    free(text);
    return NULL;
}
