/* What to try instead of a name that does not exist. */
#include "arch/events/search.h"
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SUGGESTIONS = 4
};

struct ranking {
    const char *wanted;
    struct search words; /* of `wanted`: a name that has them all is like it too */
    size_t limit;        /* the most edits that make a likeness */
    struct {
        char *name;
        size_t cost;
    } best[MAX_SUGGESTIONS + 1];
};

static void rank(struct ranking *ranking, const char *name)
{
    const size_t length = strlen(name), wanted_length = strlen(ranking->wanted);
    const size_t gap = length > wanted_length ? length - wanted_length : wanted_length - length;
    size_t cost = gap <= ranking->limit ? text_distance(ranking->wanted, name) : SIZE_MAX;
    size_t place = MAX_SUGGESTIONS;

    if (cost > ranking->limit) {
        if (wanted_length < 3 || !ranking->words.count || !SEARCH_FINDS(&ranking->words, name))
            return;
        cost = ranking->limit + gap;
    }
    for (size_t i = 0; i < MAX_SUGGESTIONS; i++)
        if (ranking->best[i].name && text_equal(ranking->best[i].name, name))
            return;
    for (; place > 0 && (!ranking->best[place - 1].name || cost < ranking->best[place - 1].cost); place--)
        ranking->best[place] = ranking->best[place - 1];
    ranking->best[place].name = xstrdup(name);
    ranking->best[place].cost = cost;
    free(ranking->best[MAX_SUGGESTIONS].name);
    ranking->best[MAX_SUGGESTIONS].name = NULL;
}

static bool rank_entry(const struct catalogue_entry *entry, void *ranking)
{
    rank(ranking, entry->name);
    return true;
}

static void rank_aliases(struct ranking *ranking, const struct machine *machine)
{
    const char *digits = ranking->wanted + strcspn(ranking->wanted, "0123456789");
    const int32_t number = (int32_t)(strtoul(digits, NULL, 10) % 100);

    for (const char *const *table = alias_tables; *table; table++)
        for (struct rules rules = rules_open(*table, machine, NULL); rules_next(&rules, NULL);) {
            char *name = rules_spell(&rules, number, 0);

            if (!text_equal_any_case(name, ranking->wanted))
                rank(ranking, name);
            free(name);
        }
    for (size_t i = 0; i < machine->pmu_count; i++)
        for (size_t counter = 0; counter < machine->pmus[i].unit->free_counter_count; counter++)
            rank(ranking, machine->pmus[i].unit->free_counters[counter].name);
}

/* False if there is nothing to offer. */
static bool offer(struct ranking *ranking, struct error *err)
{
    size_t count = 0;

    while (ranking->best[count].name)
        count++;
    for (size_t i = 0; i < count; i++) {
        error_remedy(err, "%s%s%s%s", i ? err->remedy : "",
                     i == 0          ? "did you mean "
                     : i + 1 < count ? ", "
                                     : " or ",
                     ranking->best[i].name, i + 1 < count ? "" : "?");
        free(ranking->best[i].name);
    }
    return count > 0;
}

static bool is_alias_elsewhere(const char *name)
{
    for (const char *const *table = alias_tables; *table; table++) {
        struct rules rules = rules_open(*table, NULL, NULL);

        if (rules_next(&rules, name))
            return true;
    }
    return false;
}

/* Says so if the name is the vendor's for an event of a unit that msrstat does not program. */
static bool refuse_other_unit(const struct machine *machine, const char *name, struct error *err)
{
    struct words words = words_split(name, "_.");
    struct rules units = rules_open("other_units", machine, NULL);
    const bool found =
        words.count > 2 && text_equal_any_case(words.items[0], "UNC") && rules_next(&units, words.items[1]);

    words_free(&words);
    if (found)
        error_record(err, REMEDY("count it with perf; 'msrstat list units' shows the units that msrstat programs"),
                     "msrstat does not program the %s counters", units.definition);
    return found;
}

bool spelling_is_software(const char *spelling)
{
    struct rules software = rules_open("perf_software", NULL, NULL);
    char *name = xstrndup(spelling, strcspn(spelling, ":/ "));
    const bool found = text_equal(name, "software") || rules_next(&software, name);

    free(name);
    return found;
}

static bool unknown_name(const struct speller *speller, const char *name, struct error *err)
{
    const char *title = speller->machine->generation->title;
    struct rules software = rules_open("perf_software", NULL, NULL);

    if (rules_next(&software, name))
        return error_set(err, REMEDY("count it with perf; msrstat reads hardware counters only"),
                         "this is one of perf's %s events", software.definition);
    if (refuse_other_unit(speller->machine, name, err))
        return false;
    if (is_alias_elsewhere(name))
        return error_set(err, REMEDY("see 'msrstat list events' and 'msrstat list groups' for what it can count"),
                         "msrstat has no definition of this name for %s", title);
    error_record(err,
                 REMEDY("see 'msrstat list events'; load the vendor's list with --events-json, or give the code as "
                        "PMU/event=CODE,umask=CODE/"),
                 "msrstat knows no such event for %s", title);
    if (text_after(name, "tma_"))
        error_remedy(err, "that is how perf names a metric, which comes with -M; see 'msrstat list metrics'");
    if (speller->terse || text_after(name, "tma_"))
        return false;
    struct ranking ranking = { .wanted = name, .limit = 1 + strlen(name) / 4 };

    search_add(&ranking.words, name, "_.: ");
    catalogue_with_prefix(speller->catalogue, "", rank_entry, &ranking);
    rank_aliases(&ranking, speller->machine);
    search_free(&ranking.words);
    if (offer(&ranking, err))
        error_remedy(err, "%s If not, load the vendor's list with --events-json", err->remedy);
    return false;
}

static bool unknown_pmu(const struct machine *machine, const char *kind, const char *name, struct error *err)
{
    error_record(err, REMEDY("its PMUs are"), "msrstat has no %s '%.80s' on %s", kind, name,
                 machine->generation->title);
    for (size_t i = 0; i < machine->pmu_count; i++)
        error_remedy(err, "%s%s %s", err->remedy, i ? "," : "", machine->pmus[i].unit->perf_name);
    return false;
}

/* The name may be right, and the PMU wrong. */
static bool absent_from(const struct speller *speller, const char *name, const struct pmu *named, struct error *err)
{
    for (size_t i = 0; named && i < speller->machine->pmu_count; i++) {
        struct error ignored = { 0 };
        struct spelling_parse parse = reading_start(speller, &speller->machine->pmus[i], &ignored);
        const enum outcome outcome = spelling_read(&parse, name);

        reading_free(&parse);
        if (outcome == FOUND) {
            error_record(err, "", "%.100s is no event of %s", name, named->unit->perf_name);
            error_remedy(err, "write %s/%.100s/, or the name alone", reading_unit(&parse)->perf_name, name);
            return false;
        }
    }
    return unknown_name(speller, name, err);
}

static bool blame(const struct speller *speller, const char *spelling, const struct words *words,
                  const struct pmu *named, struct error *err)
{
    const char *head = words->items[0];

    if (pcm_is_register_pmu(head))
        return error_set(err, REMEDY("see 'msrstat list units'; a --recipe can read any register"),
                         "that register is not a free-running counter that msrstat knows");
    if (strchr(spelling, '/') && named) {
        size_t i = 1;

        while (i + 1 < words->count && (strchr(words->items[i], '=') || unit_field(named->unit, words->items[i])))
            i++;
        return absent_from(speller, words->items[i], named, err);
    }
    if (strchr(spelling, '/'))
        return unknown_pmu(speller->machine, "PMU", head, err);
    if (words->count > 2 && !*words->items[1])
        return named ? absent_from(speller, words->items[2], named, err)
                     : unknown_pmu(speller->machine, "libpfm4 PMU", head, err);
    if (!named && words->count > 1 && likwid_is_counter(words->items[1]))
        return unknown_pmu(speller->machine, "LIKWID counter", words->items[1], err);
    return absent_from(speller, head, named, err);
}

bool suggest_spelling(const struct speller *speller, const char *spelling, const struct pmu *named, struct error *err)
{
    struct words words = words_split(spelling, strchr(spelling, '/') ? "/,:" : ":");

    blame(speller, spelling, &words, named, err);
    words_free(&words);
    return false;
}

bool suggest_umasks(const struct speller *speller, const char *event, const char *wrong, struct error *err)
{
    if (wrong && modifier_is_plain(wrong))
        wrong = NULL;
    if (wrong)
        error_record(err, REMEDY("see 'msrstat list events'"), "msrstat knows no umask '%.80s' of %.100s", wrong,
                     event);
    else
        error_record(err, REMEDY("see 'msrstat list events'"), "%.100s needs a umask", event);
    if (speller->terse)
        return false;
    char *prefix = xasprintf("%s.", event), *wanted = xasprintf("%s.%s", event, wrong ? wrong : "all");
    struct ranking ranking = { .wanted = wanted, .limit = SPELLING_MAX_BYTES };

    catalogue_with_prefix(speller->catalogue, prefix, rank_entry, &ranking);
    offer(&ranking, err);
    free(prefix);
    free(wanted);
    return false;
}
