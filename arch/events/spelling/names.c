/* An event by name: the vendor's, else an alias, else libpfm4's or LIKWID's own; with umasks combined. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/events/spelling/tool_names.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct lookup {
    const struct unit *unit;
    size_t event_length; /* where the umasks of an event are wanted */
    bool any_umask;
    struct meaning meaning;
    bool found;
};

static bool take_entry(const struct catalogue_entry *entry, void *context)
{
    struct lookup *lookup = context;

    lookup->found = meaning_of_entry(lookup->unit, entry, &lookup->meaning);
    return !lookup->found;
}

static bool take_umask(const struct catalogue_entry *entry, void *context)
{
    struct lookup *lookup = context;
    struct meaning meaning;

    if (entry->name[lookup->event_length] != '.' || !(entry->is_default || lookup->any_umask) ||
        !meaning_of_entry(lookup->unit, entry, &meaning))
        return true;
    if (lookup->found)
        meaning_combine(lookup->unit, &lookup->meaning, &meaning);
    else
        lookup->meaning = meaning;
    lookup->found = true;
    return !lookup->any_umask;
}

/* The event's default umasks together, or any one of its umasks. */
static bool find_umasks(const struct spelling_parse *parse, const char *event, bool any_umask, struct meaning *meaning)
{
    struct lookup lookup = { .unit = reading_unit(parse), .event_length = strlen(event), .any_umask = any_umask };
    char *prefix = xasprintf("%s.", event);

    catalogue_with_prefix(parse->speller->catalogue, prefix, take_umask, &lookup);
    free(prefix);
    *meaning = lookup.meaning;
    return lookup.found;
}

static bool find_in_catalogue(const struct spelling_parse *parse, const char *prefix, const char *name,
                              struct meaning *meaning)
{
    struct lookup lookup = { .unit = reading_unit(parse) };
    char *whole = xasprintf("%s%s", prefix, name);

    catalogue_find(parse->speller->catalogue, whole, take_entry, &lookup);
    free(whole);
    *meaning = lookup.meaning;
    return lookup.found;
}

static bool find_vendors(const struct spelling_parse *parse, const char *name, struct meaning *meaning)
{
    const struct unit *unit = reading_unit(parse);

    for (size_t i = 0; i < unit->free_counter_count; i++)
        if (text_equal_any_case(name, unit->free_counters[i].name)) {
            *meaning = (struct meaning){ .encoding = { .control = unit->free_counters[i].select },
                                         .counters = UINT64_MAX,
                                         .canonical = unit->free_counters[i].name };
            return true;
        }
    if (!*parse->prefix)
        return find_in_catalogue(parse, "", name, meaning);
    /* LIKWID leaves the unit's prefix off, and libpfm4 has an older one for the CHA. */
    const char *old_prefix_end = strncasecmp(name, "UNC_", 4) == 0 ? strchr(name + 4, '_') : NULL;

    return find_in_catalogue(parse, parse->prefix, name, meaning) || find_in_catalogue(parse, "", name, meaning) ||
           (old_prefix_end && find_in_catalogue(parse, parse->prefix, old_prefix_end + 1, meaning));
}

/* Where one name has other bits in another tool, says whose were taken. */
static void note_rivals(struct spelling_parse *parse, const char *name, struct encoding taken, const char *whose)
{
    const struct machine *machine = parse->speller->machine;

    for (enum tool tool = TOOL_LIBPFM; tool <= TOOL_LIKWID; tool++) {
        struct meaning rival;
        const bool listed = tool_names_find(machine, parse->event.pmu, tool, name, &rival);

        if (listed ? encodings_agree(reading_unit(parse), taken, rival.encoding)
                   : !tool_names_dispute(machine, parse->event.pmu, tool, name))
            continue;
        char *ours = codec_perf_string(reading_unit(parse), ALL_BOXES, taken);
        char *theirs = listed ? codec_perf_string(reading_unit(parse), ALL_BOXES, rival.encoding)
                              : xstrdup("other bits, in some release,");

        notes_add(&parse->event.notes, tool == parse->tool ? NOTE_WARNING : NOTE_INFO, "name-differs",
                  "taken as %s has it, %s; %s means %s by this name", whose, ours, tool_title(tool), theirs);
        free(ours);
        free(theirs);
    }
}

static bool find_tools(struct spelling_parse *parse, const char *name, struct meaning *meaning, enum tool *tool)
{
    const struct machine *machine = parse->speller->machine;

    *tool = parse->tool == TOOL_LIKWID ? TOOL_LIKWID : TOOL_LIBPFM;
    if (tool_names_find(machine, parse->event.pmu, *tool, name, meaning))
        return true;
    *tool = *tool == TOOL_LIKWID ? TOOL_LIBPFM : TOOL_LIKWID;
    return tool_names_find(machine, parse->event.pmu, *tool, name, meaning);
}

static enum outcome read_definition(struct spelling_parse *parse, const char *definition, struct meaning *meaning)
{
    struct error ignored = { 0 };
    struct spelling_parse inner = reading_start(parse->speller, parse->event.pmu, &ignored);

    if (strchr(definition, ' ')) {
        if (!pmu_is_core(parse->event.pmu))
            return ABSENT;
        parse->formula = xstrdup(definition);
        *meaning = (struct meaning){ 0 };
        return FOUND;
    }
    if (find_in_catalogue(parse, "", definition, meaning))
        return FOUND;
    const enum outcome outcome = spelling_read(&inner, definition);

    *meaning = (struct meaning){ .encoding = inner.event.encoding, .counters = inner.event.counters };
    reading_free(&inner);
    return outcome;
}

/* A result of an older perf, or a run of one beside ours, has counted something else by this name. */
static void note_older_perf(struct spelling_parse *parse, const char *name, struct encoding taken)
{
    struct rules rules = rules_open("perf_old_events", parse->speller->machine, parse->event.pmu);
    struct meaning older;

    if (!rules_next(&rules, name) || read_definition(parse, rules.definition, &older) != FOUND)
        return;
    char *ours = codec_perf_string(reading_unit(parse), ALL_BOXES, taken);
    char *theirs = codec_perf_string(reading_unit(parse), ALL_BOXES, older.encoding);

    notes_add(&parse->event.notes, NOTE_INFO, "name-differs",
              "taken as Intel has corrected it, %s; the perf of Linux 6.12 means %s by this name", ours, theirs);
    free(ours);
    free(theirs);
}

static bool find_alias(struct spelling_parse *parse, const char *name, struct meaning *meaning)
{
    for (const char *const *table = alias_tables; *table; table++) {
        struct rules rules = rules_open(*table, parse->speller->machine, parse->event.pmu);

        while (rules_next(&rules, name))
            if (read_definition(parse, rules.definition, meaning) == FOUND)
                return true;
    }
    return false;
}

/* VTune adds _PS to an event that it samples precisely. */
static bool find_precise(const struct spelling_parse *parse, const char *name, struct meaning *meaning)
{
    const size_t length = strlen(name);

    if (length <= 3 || !text_equal_any_case(name + length - 3, "_PS"))
        return false;
    char *plain = xstrndup(name, length - 3);
    const bool found = find_vendors(parse, plain, meaning);

    free(plain);
    return found;
}

static bool find(struct spelling_parse *parse, const char *name, bool with_notes, struct meaning *meaning)
{
    const char *whose = "the vendor";
    enum tool tool;

    if (!find_vendors(parse, name, meaning) && !find_alias(parse, name, meaning) &&
        !find_precise(parse, name, meaning) && !find_umasks(parse, name, false, meaning)) {
        if (!find_tools(parse, name, meaning, &tool))
            return false;
        whose = tool_title(tool);
        if (with_notes && parse->speller->sources)
            notes_add(&parse->event.notes, NOTE_INFO, "tool-name", "the name and its bits are %s's", whose);
    }
    if (with_notes && !parse->formula) {
        note_rivals(parse, name, meaning->encoding, whose);
        note_older_perf(parse, name, meaning->encoding);
    }
    return true;
}

static bool find_joined(struct spelling_parse *parse, const char *event, const char *umask, bool with_notes,
                        struct meaning *meaning)
{
    char *name = xasprintf("%s.%s", event, umask);
    const bool found = find(parse, name, with_notes, meaning);

    free(name);
    return found;
}

/* libpfm4's EVENT:0x20. */
static bool find_numeric_umask(struct spelling_parse *parse, const char *event, const char *word,
                               struct meaning *meaning)
{
    const struct unit *unit = reading_unit(parse);
    uint64_t umask;

    if (!text_to_number(word, &umask) ||
        !(find_umasks(parse, event, true, meaning) || find(parse, event, false, meaning)))
        return false;
    *meaning = (struct meaning){ .encoding.control = meaning->encoding.control & unit_field_mask(unit, "event"),
                                 .counters = UINT64_MAX };
    return codec_set(unit, "umask", umask, &meaning->encoding, parse->err);
}

/* An event and the umasks found for it so far. */
struct selection {
    char *event;
    bool named_alone; /* the first word is an event by itself */
    size_t umask_count;
    struct meaning meaning;
};

static enum outcome add_umask(struct spelling_parse *parse, struct selection *selection, const char *word)
{
    struct meaning more;

    /* L2_LINES_IN has a umask E, and INST_RETIRED.ANY_P is not INST_RETIRED.ANY:p. */
    if ((modifier_is_plain(word) && (selection->named_alone || selection->umask_count)) || parse->formula ||
        !(find_joined(parse, selection->event, word, true, &more) ||
          find_numeric_umask(parse, selection->event, word, &more)))
        return error_is_set(parse->err) ? REFUSED : ABSENT;
    if (selection->umask_count++ == 0) {
        selection->meaning = more;
        return FOUND;
    }
    notes_add(&parse->event.notes, NOTE_INFO, "umasks-combined",
              "the umasks are ORed, which is right where each has bits of its own, but not where they are numbers");
    return found_if(meaning_combine(reading_unit(parse), &selection->meaning, &more) ||
                    error_set(parse->err, REMEDY("count them as separate events"),
                              "%.80s cannot be combined with the umask before it: they differ in more than the umask",
                              word));
}

/* Umasks that are no names by themselves may be one together: OFFCORE_RESPONSE:DEMAND_DATA_RD:L3_MISS. */
static size_t join_words(struct spelling_parse *parse, const struct words *words, struct meaning *meaning)
{
    char *name = xstrdup(words->items[0]);
    size_t taken = 0;

    for (size_t i = 1; i < words->count && !modifier_is_plain(words->items[i]); i++) {
        char *longer = xasprintf("%s.%s", name, words->items[i]);
        struct meaning found;

        free(name);
        name = longer;
        if (find_vendors(parse, name, &found)) {
            *meaning = found;
            taken = i + 1;
        }
    }
    free(name);
    return taken;
}

static enum outcome select_event(struct spelling_parse *parse, const struct words *words, struct selection *selection,
                                 bool *is_umask)
{
    const char *head = words->items[0];
    struct meaning ignored;

    selection->named_alone = find(parse, head, false, &selection->meaning);
    if (selection->named_alone && strchr(head, '.')) {
        *strrchr(selection->event, '.') = '\0';
        selection->umask_count = 1;
    }
    const size_t own_umasks = selection->umask_count;

    for (size_t i = 1; i < words->count; i++) {
        const enum outcome outcome = add_umask(parse, selection, words->items[i]);

        if (outcome == REFUSED)
            return REFUSED;
        is_umask[i] = outcome == FOUND;
    }
    if (selection->named_alone && !parse->formula && (own_umasks || !selection->umask_count))
        find(parse, head, true, &ignored);
    if (selection->named_alone || selection->umask_count)
        return FOUND;
    const size_t joined = join_words(parse, words, &selection->meaning);

    memset(is_umask, true, joined);
    if (joined || !find_umasks(parse, head, true, &ignored))
        return joined ? FOUND : ABSENT;
    return found_if(suggest_umasks(parse->speller, head, words->count > 1 ? words->items[1] : NULL, parse->err));
}

/* "A + B" with the modifiers on each operand, which stays on its core type where `pmu` is not NULL. */
static char *expand_formula(const char *formula, const struct words *words, const char *pmu)
{
    struct words parts = words_split(formula, " ");
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];

        if (strchr("+-*0123456789", *part)) {
            fprintf(out, strchr("+-*", *part) ? " %s " : "%s", part);
            continue;
        }
        fprintf(out, "{%s%s%s", pmu ? pmu : "", pmu ? "/" : "", part);
        for (size_t word = 1; word < words->count; word++)
            fprintf(out, ":%s", words->items[word]);
        fputs(pmu ? "/}" : "}", out);
    }
    fclose(out);
    words_free(&parts);
    return text;
}

static void settle(struct spelling_parse *parse, const struct words *words, const struct selection *selection)
{
    if (parse->formula) {
        const struct unit *unit = reading_unit(parse);
        char *plain = parse->formula;

        parse->formula = expand_formula(plain, words, text_equal(unit->perf_name, "cpu") ? NULL : unit->perf_name);
        free(plain);
        return;
    }
    parse->event.encoding = selection->meaning.encoding;
    parse->event.counters = selection->meaning.counters;
    parse->event.canonical = selection->meaning.canonical ? xstrdup(selection->meaning.canonical) : NULL;
}

enum outcome names_read(struct spelling_parse *parse, const struct words *words)
{
    struct selection selection = { .event = xstrdup(words->items[0]) };
    bool *is_umask = xcalloc(words->count, sizeof *is_umask);
    enum outcome outcome = perf_read_raw(parse, words->items[0]);

    if (outcome == ABSENT) {
        outcome = select_event(parse, words, &selection, is_umask);
        if (outcome == FOUND)
            settle(parse, words, &selection);
    }
    for (size_t i = 1; outcome == FOUND && i < words->count; i++)
        if (!is_umask[i] && !modifier_apply(parse, words->items[i]))
            outcome = REFUSED;
    free(is_umask);
    free(selection.event);
    return outcome;
}

bool names_encode(const struct speller *speller, struct pmu *pmu, const char *name, struct encoding *encoding)
{
    struct error ignored = { 0 };
    struct spelling_parse parse = reading_start(speller, pmu, &ignored);
    struct meaning meaning = { 0 };
    const bool found = find(&parse, name, false, &meaning) && !parse.formula;

    *encoding = meaning.encoding;
    reading_free(&parse);
    return found;
}
