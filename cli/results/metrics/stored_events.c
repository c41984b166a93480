#include "cli/results/metrics/stored_events.h"

#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* perf prints the CAS counts of memory controllers in MiB, at 64 bytes each. */
#define LINES_PER_MIB ((1 << 20) / 64.0)

enum modes {
    IN_USER = 1,
    IN_KERNEL = 2,
    IN_BOTH = IN_USER | IN_KERNEL
};

/* What is counted. Two with the same key differ at most in box and modes. */
struct counted {
    char *key; /* NULL where it is not known */
    int32_t box;
    enum modes modes;
    double factor; /* from a stored value to msrstat's own unit */
};

enum way {
    BY_NAME,
    BY_ENCODING,
    WAYS
};

struct stored_event {
    struct counted counted[WAYS];
    bool has_value; /* or may have one: some count of it is neither unavailable nor left out */
};

struct finder {
    const struct result *result;
    const struct speller *speller;
    struct stored_event *events;
    struct cpuset cpus;
    struct counting_site site;
};

/* Cuts perf's box number out of "uncore_imc_3/.../" or "NAME [uncore_imc_3]". */
static int32_t cut_box(char *name)
{
    char *bracket = strstr(name, " ["), *end = bracket ? strchr(bracket, ']') : strchr(name, '/'), *digits = end;

    while (digits && digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == end || digits == name || digits[-1] != '_' || end - digits > 4)
        return ALL_BOXES;
    const int32_t box = (int32_t)strtol(digits, NULL, 10);

    if (bracket)
        *bracket = '\0';
    else
        memmove(digits - 1, end, strlen(end) + 1);
    return box;
}

static struct counted counted_by_name(const char *name)
{
    struct counted counted = { .key = xstrdup(name), .modes = IN_BOTH, .factor = 1 };

    counted.box = cut_box(counted.key);
    const size_t length = strlen(counted.key);
    char *last = counted.key + length - (length > 0);

    if (length > 2 && strchr("uk", *last) && strchr(":/", last[-1])) {
        counted.modes = *last == 'u' ? IN_USER : IN_KERNEL;
        last[-(last[-1] == ':')] = '\0';
    }
    return counted;
}

static struct counted counted_by_encoding(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const bool user = event->encoding.control & unit_role_mask(unit, FIELD_USER);
    const bool kernel = event->encoding.control & unit_role_mask(unit, FIELD_KERNEL);

    return (struct counted){ .key = translate_key(speller, event),
                             .box = event->box,
                             .modes = user == kernel ? IN_BOTH
                                      : user         ? IN_USER
                                                     : IN_KERNEL,
                             .factor = 1 };
}

/* 0 if a formula over the event cannot take the stored value. */
static double factor_to_own_unit(const struct result_event *stored, const struct event *event)
{
    const struct free_counter *counter = unit_free_counter(event->pmu->unit, event->encoding.control);

    /* perf gives in MiB what memory controllers count in lines. */
    if (text_equal(stored->unit, "MiB") && (strstr(stored->name, "/cas_count_") || (counter && !counter->unit_name)))
        return LINES_PER_MIB;
    return text_equal(stored->unit, counter && counter->unit_name ? counter->unit_name : "");
}

/* A file that gives no encodings is taken at its names' word. */
static struct counted counted_by_spelling(const struct speller *speller, const struct result_event *stored)
{
    struct counted counted = { 0 };
    struct event_list meanings = { 0 };
    char *sum = NULL;

    spelling_resolve(speller, stored->name, &meanings, &sum, &(struct error){ 0 });
    for (const struct event *event = meanings.items; meanings.count && event < meanings.items + meanings.count; event++)
        if (!counted.key && !event->lacking && text_equal(stored->pmu, event->pmu->unit->perf_name) &&
            factor_to_own_unit(stored, event) != 0) {
            counted = counted_by_encoding(speller, event);
            counted.factor = factor_to_own_unit(stored, event);
        }
    event_list_free(&meanings);
    free(sum);
    return counted;
}

static struct counted counted_on_machine(const struct speller *speller, const struct result_event *stored)
{
    const struct event event = { .pmu = machine_pmu(speller->machine, stored->pmu),
                                 .box = stored->box,
                                 .encoding = stored->encoding };

    if (!event.pmu || stored->derived)
        return (struct counted){ 0 };
    return stored->perf ? counted_by_encoding(speller, &event) : counted_by_spelling(speller, stored);
}

static bool is_like(const struct counted *stored, const char *key, enum modes modes)
{
    return stored->key && stored->modes == modes && text_equal_any_case(stored->key, key);
}

/* One search: among the events of a core type, for those that count `wanted` in these modes. */
struct search {
    const struct finder *finder;
    enum way way;
    const struct counted *wanted;
    enum core_type core_type;
};

static const struct counted *match(const struct search *search, size_t event, enum modes modes)
{
    const struct counted *stored = &search->finder->events[event].counted[search->way];

    return search->finder->result->events[event].core_type == search->core_type &&
                   is_like(stored, search->wanted->key, modes)
               ? stored
               : NULL;
}

static void add_term(struct candidate *candidate, const struct search *search, size_t event)
{
    *ARRAY_APPEND(candidate->events.items, candidate->events.count) = event;
    candidate->factor = search->finder->events[event].counted[search->way].factor;
    candidate->pmu = search->finder->result->events[event].pmu;
    candidate->core_type = search->core_type;
}

static bool take_whole(struct candidate *candidate, const struct search *search, enum modes modes)
{
    for (size_t i = 0; i < search->finder->result->event_count; i++) {
        const struct counted *stored = match(search, i, modes);

        if (stored && stored->box == search->wanted->box) {
            add_term(candidate, search, i);
            return true;
        }
    }
    return false;
}

static void note_boxes(struct candidate *candidate, const char *name, const struct cpuset *summed, struct cpuset *empty)
{
    cpuset_subtract(empty, summed);
    char *with = cpuset_format(summed), *without = cpuset_format(empty);

    notes_add(&candidate->notes, NOTE_INFO, "boxes-summed", "%.200s is the sum of the result's boxes %s%s%s", name,
              with, *without ? "; left out as unavailable: " : "", without);
    free(without);
    free(with);
}

/* Each box once. One that is unavailable throughout, as an empty channel is, adds nothing; any other gap in a box is a
 * gap in the sum. */
static bool take_boxes(struct candidate *candidate, const struct search *search, const char *name)
{
    const struct result_event *events = search->finder->result->events;
    struct cpuset summed = { 0 }, empty = { 0 };

    for (size_t i = 0; search->wanted->box == ALL_BOXES && i < search->finder->result->event_count; i++) {
        const struct counted *stored = match(search, i, search->wanted->modes);
        const bool has_value = search->finder->events[i].has_value;

        if (!stored || stored->box < 0 || stored->box >= MAX_CPUS || cpuset_has(&summed, (uint32_t)stored->box) ||
            (has_value && candidate->events.count &&
             !text_equal(events[i].unit, events[*candidate->events.items].unit)))
            continue;
        cpuset_add(has_value ? &summed : &empty, (uint32_t)stored->box);
        if (has_value)
            add_term(candidate, search, i);
    }
    if (candidate->events.count)
        note_boxes(candidate, name, &summed, &empty);
    return candidate->events.count > 0;
}

/* The two modes add up to the whole; one alone stands in for it, with a warning. */
static bool take_modes(struct candidate *candidate, const struct search *search, const char *name)
{
    if (search->wanted->modes != IN_BOTH)
        return false;
    const bool user = take_whole(candidate, search, IN_USER), kernel = take_whole(candidate, search, IN_KERNEL);

    if (user != kernel)
        notes_add(&candidate->notes, NOTE_WARNING, user ? "user-only" : "kernel-only",
                  "%.200s was counted in %s mode only, and the metrics over it take that count", name,
                  user ? "user" : "kernel");
    return user || kernel;
}

/* With `in_parts`, what the result has only box by box or mode by mode serves too. */
static void add_candidate(struct candidates *found, const struct search *search, const char *name, bool in_parts)
{
    struct candidate candidate = { 0 };

    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].core_type == search->core_type)
            return;
    if (take_whole(&candidate, search, search->wanted->modes) ||
        (in_parts && (take_boxes(&candidate, search, name) || take_modes(&candidate, search, name))))
        *ARRAY_APPEND(found->items, found->count) = candidate;
}

static void find_by_encoding(const struct finder *finder, const char *name, struct candidates *found)
{
    struct event_list events = { 0 };

    spelling_resolve(finder->speller, name, &events, &found->formula, &(struct error){ 0 });
    for (size_t i = 0; i < events.count; i++) {
        if (events.items[i].lacking)
            continue;
        const struct counted wanted = counted_by_encoding(finder->speller, &events.items[i]);

        add_candidate(found, &(struct search){ finder, BY_ENCODING, &wanted, events.items[i].pmu->source->core_type },
                      name, true);
        free(wanted.key);
    }
    event_list_free(&events);
}

static void find_by_name(const struct finder *finder, const char *name, struct candidates *found, bool in_parts)
{
    const struct counted wanted = counted_by_name(name);

    for (unsigned type = 0; type < CORE_TYPES; type++)
        add_candidate(found, &(struct search){ finder, BY_NAME, &wanted, type }, name, in_parts);
    free(wanted.key);
}

/* Merged results can mean different events by one name. */
static bool is_ambiguous(const struct result *result, const char *name, const struct candidates *found)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct result_event *taken = &result->events[found->items[i].events.items[0]];

        for (const struct result_event *other = taken + 1; other < result->events + result->event_count; other++)
            if (other->core_type == taken->core_type && text_equal_any_case(other->name, name) &&
                !(other->perf && taken->perf && text_equal(other->perf, taken->perf)))
                return true;
    }
    return false;
}

static bool not_counted(const struct result *result, const char *name, struct error *err)
{
    char *names;
    size_t length;
    FILE *out = xmemstream(&names, &length);

    for (size_t i = 0; i < result->event_count; i++) {
        fprintf(out, "%s%s", i ? ", " : "", result->events[i].name);
        if (result->events[i].unit[0])
            fprintf(out, " (in %s)", result->events[i].unit);
    }
    fclose(out);
    error_record(err, REMEDY(""), "the result has no count of '%.200s'", name);
    error_remedy(err, "measure again with that event, or use those it has: %.300s%s", names, length > 300 ? "..." : "");
    free(names);
    return false;
}

static bool find_stored(void *context, const char *name, struct candidates *found, struct error *err)
{
    const struct finder *finder = context;

    find_by_name(finder, name, found, false);
    if (is_ambiguous(finder->result, name, found))
        return error_set(err, REMEDY("report the results one at a time, or name the event by its perf string"),
                         "the result has several events called '%.200s'", name);
    if (found->count == 0 && finder->speller)
        find_by_encoding(finder, name, found);
    if (found->count == 0 && !found->formula)
        find_by_name(finder, name, found, true);
    return found->count || found->formula || not_counted(finder->result, name, err);
}

/* The boxes that have counts, where the result tells them apart; else the machine's. */
static bool count_boxes(void *context, const struct candidate *candidate, size_t *boxes, struct error *err)
{
    const struct finder *finder = context;
    const struct stored_event *first = &finder->events[candidate->events.items[0]];
    struct pmu *pmu = finder->speller ? machine_pmu(finder->speller->machine, candidate->pmu) : NULL;

    *boxes = candidate->events.count;
    if (first->counted[BY_NAME].box != ALL_BOXES || finder->result->events[candidate->events.items[0]].box != ALL_BOXES)
        return true;
    if (!pmu)
        return error_set(err, REMEDY("name the machine with --model or --machine, or write the number itself"),
                         "the file does not say how many boxes counted");
    return constant_boxes(&finder->site, pmu, boxes, err);
}

void stored_events_open(struct event_source *source, const struct result *result, const struct speller *speller)
{
    struct finder *finder = xcalloc(1, sizeof *finder);
    const char *cpus = result->origins[0].cpus;

    *finder = (struct finder){ result, speller, .events = xcalloc(result->event_count, sizeof *finder->events) };
    finder->site.machine = speller ? speller->machine : NULL;
    if (cpus && cpuset_parse(&finder->cpus, cpus, &(struct error){ 0 }))
        finder->site.cpus = &finder->cpus;
    for (size_t i = 0; i < result->event_count; i++) {
        finder->events[i].counted[BY_NAME] = counted_by_name(result->events[i].name);
        if (speller)
            finder->events[i].counted[BY_ENCODING] = counted_on_machine(speller, &result->events[i]);
    }
    for (size_t i = 0; i < result->count_count; i++)
        finder->events[result->counts[i].event].has_value |=
            !result->counts[i].left_out && result->counts[i].status != COUNT_UNAVAILABLE;
    *source = (struct event_source){ find_stored, count_boxes, .context = finder, .site = &finder->site };
}

void stored_events_close(struct event_source *source)
{
    struct finder *finder = source->context;

    for (size_t i = 0; i < finder->result->event_count; i++)
        for (unsigned way = 0; way < WAYS; way++)
            free(finder->events[i].counted[way].key);
    free(finder->events);
    free(finder);
}
