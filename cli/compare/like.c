#include "cli/compare/like.h"

#include "arch/events/translate.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/compare/hidden_rows.h"
#include "cli/compare/machine.h"
#include "cli/compare/verdicts.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/formats/foreign/programmed.h"
#include "cli/formats/load.h"

#include <stdlib.h>

/* With no `wanted`, whether it names anything at all. */
static bool spells(const struct speller *speller, const char *spelling, const struct event *wanted, struct error *why)
{
    struct event_list events = { 0 };
    char *formula = NULL;
    bool found = spelling_resolve(speller, spelling, &events, &formula, why) && !wanted;

    for (size_t i = 0; wanted && i < events.count; i++)
        found |= event_same(&events.items[i], wanted);
    event_list_free(&events);
    free(formula);
    return found;
}

/* The file's own name if that will do. LIKWID's mean user mode there, but both modes here. */
static char *spell_exactly(const struct speller *speller, const struct event *event)
{
    char *candidates[] = { xstrdup(event->name), xasprintf("%s:u", event->name),
                           translate_event(speller, event, TOOL_PERF) };
    char *chosen = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++)
        if (!chosen && candidates[i] && spells(speller, candidates[i], event, &(struct error){ 0 }))
            chosen = candidates[i];
        else
            free(candidates[i]);
    return chosen;
}

static void add_event(struct like *like, const struct speller *speller, const struct result_event *stored)
{
    struct event_list events = { 0 };
    struct error why = { 0 };
    const struct event *event = programmed_event(speller, &like->stored, stored, &events);
    char *spelling = event                                       ? spell_exactly(speller, event)
                     : spells(speller, stored->name, NULL, &why) ? xstrdup(stored->name)
                                                                 : NULL;

    if (spelling)
        *ARRAY_APPEND(like->events, like->event_count) = spelling;
    else
        notes_add(&like->notes, NOTE_WARNING, "event-left-out", "left out: %s",
                  error_is_set(&why) ? why.cause : stored->name);
    event_list_free(&events);
}

static void choose_events(struct like *like, const struct speller *speller)
{
    char *software;
    size_t length;
    FILE *list = xmemstream(&software, &length);

    for (size_t i = 0; i < like->stored.event_count; i++) {
        const struct result_event *stored = &like->stored.events[i];

        if (spelling_is_software(stored->name))
            fprintf(list, "%s%s", ftell(list) ? ", " : "", stored->name);
        else if (!stored->derived)
            add_event(like, speller, stored);
    }
    fclose(list);
    if (length)
        notes_add(&like->notes, NOTE_INFO, "left-to-perf", "left to perf, as software events: %s", software);
    free(software);
}

/* Those that its heading names, or else those of its rows. Of several hosts, the first stands for all. */
static void choose_cpus(struct like *like)
{
    const struct result *stored = &like->stored;
    struct cpuset cpus = { 0 };

    ARRAY_FOR_EACH (const struct origin, origin, stored->origins, stored->origin_count) {
        struct cpuset named = { 0 };

        if (origin->cpus && text_equal(origin->host, stored->origins->host) &&
            cpuset_parse(&named, origin->cpus, &(struct error){ 0 }))
            cpuset_unite(&cpus, &named);
    }
    const bool in_heading = cpuset_count(&cpus) > 0;

    for (size_t i = 0; !in_heading && i < stored->count_count; i++) {
        const struct count *count = &stored->counts[i];

        if (count->place.scope == SCOPE_CPU && count->place.cpu.id < MAX_CPUS &&
            text_equal(stored->origins[count->origin].host, stored->origins->host))
            cpuset_add(&cpus, count->place.cpu.id);
    }
    like->on_every_cpu = notes_have(&stored->notes, NOTE_SYSTEM_WIDE) ||
                         (!cpuset_count(&cpus) && notes_have(&stored->notes, NOTE_PER_CPU));
    like->cpus = cpuset_count(&cpus) && !like->on_every_cpu ? cpuset_format(&cpus) : NULL;
}

/* A result of msrstat holds codes, which mean other events on another CPU. Other tools' results hold names. */
static bool check_processor(struct like *like, struct machine *machine, struct error *err)
{
    const struct origin *origin = like->stored.origins;

    if (origin->processor && !text_equal(origin->processor, machine->signature.brand))
        notes_add(&like->notes, NOTE_WARNING, "other-processor", "A was measured on %s, and B on %s", origin->processor,
                  machine->signature.brand);
    if (compared_machine_adopt(machine, origin->machine, like->path, err))
        return true;
    error_remedy(err, "name the events with -e, and then use 'msrstat compare --by-name'");
    return false;
}

bool like_load(struct like *like, const char *path, struct machine *machine, const struct speller *speller,
               struct error *err)
{
    like->path = path;
    if (!result_load(&like->stored, path, machine, err) || !check_processor(like, machine, err))
        return false;
    choose_events(like, speller);
    choose_cpus(like);
    return like->event_count ||
           error_set(
               err, REMEDY("give a result with hardware events of this CPU, or name events with -e in place of --like"),
               "%s has no event that msrstat can count here%s%s", path, like->notes.count ? "; " : "",
               like->notes.count ? like->notes.items[like->notes.count - 1].text : "");
}

bool like_check_cpus(const struct like *like, const struct machine *machine, struct error *err)
{
    struct cpuset missing = { 0 };

    if (like->cpus && !cpuset_parse(&missing, like->cpus, err))
        return false;
    cpuset_subtract(&missing, &machine->online);
    return !cpuset_count(&missing) ||
           error_set(err, REMEDY("choose other CPUs with -C or -a"),
                     "%s was counted on CPU %u, which is not online here", like->path, cpuset_next(&missing, 0));
}

static bool took_other_time(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct compared_value *sides = comparison->rows[i].sides;

        if (row_has_rates(&comparison->rows[i]) && durations_differ(sides[SIDE_A].seconds, sides[SIDE_B].seconds, 0))
            return true;
    }
    return false;
}

void like_compare(const struct like *like, const struct result *measured, const struct speller *speller,
                  long double tolerance, enum basis basis, struct comparison *comparison)
{
    struct compare_options options = {
        .sides = { { like->path, &like->stored, speller, true }, { "msrstat", measured, speller, true } },
        .tolerance = tolerance,
        .basis = basis == BASIS_AUTO ? BASIS_COUNT : basis,
        .independent = true,
        .metrics = like->stored.metrics.count && measured->metrics.count,
    };

    comparison_make(comparison, &options);
    if (basis == BASIS_AUTO && took_other_time(comparison)) {
        comparison_free(comparison);
        options.basis = BASIS_RATE;
        comparison_make(comparison, &options);
        notes_add(&comparison->notes, NOTE_INFO, "by-rate",
                  "the durations differ, so rates are compared; if both did the same work, give --basis count");
    }
    for (size_t i = comparison->count; i-- > 0;)
        if (comparison->rows[i].verdict == VERDICT_ONLY_A &&
            spelling_is_software(comparison->rows[i].sides[SIDE_A].name))
            comparison_remove_row(comparison, i);
    comparison_drop_hidden(comparison, SIDE_B, measured);
    notes_add_all(&comparison->notes, &like->notes);
}

void like_free(struct like *like)
{
    for (size_t i = 0; i < like->event_count; i++)
        free(like->events[i]);
    free(like->events);
    free(like->cpus);
    notes_free(&like->notes);
    result_free(&like->stored);
}
