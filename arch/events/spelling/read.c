/* Tells the dialects apart. */
#include "arch/events/spelling/dialects.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool apply_modifiers(struct spelling_parse *parse, const char *text)
{
    struct words words = words_split(text + (*text == ':'), ":");
    bool ok = true;

    for (size_t i = 0; ok && *text && i < words.count; i++)
        ok = modifier_apply(parse, words.items[i]);
    words_free(&words);
    return ok;
}

static enum outcome read_terms_and_modifiers(struct spelling_parse *parse, const char *terms, const char *modifiers)
{
    const enum outcome outcome = perf_read_terms(parse, terms);

    if (outcome != FOUND || !*modifiers)
        return outcome;
    if (parse->formula)
        return found_if(error_set(parse->err, REMEDY("put them after its name, as in PAPI_L1_TCM:u"),
                                  "a sum of events takes no modifiers after a slash"));
    return found_if(apply_modifiers(parse, modifiers));
}

/* PMU/TERMS/MODIFIERS, or NAME/TERMS/MODIFIERS. PCM leaves out the second slash. */
static enum outcome read_slashed(struct spelling_parse *parse, const struct words *parts)
{
    const char *head = parts->items[0], *terms = parts->items[1], *modifiers = parts->count > 2 ? parts->items[2] : "";

    if (parts->count > 3)
        return found_if(error_set(parse->err, REMEDY("write PMU/TERMS/, with commas between events"),
                                  "there are more than two slashes"));
    if (pcm_is_register_pmu(head)) {
        parse->pmu_named = true;
        const enum outcome outcome = pcm_read_register(parse, terms);

        return outcome == FOUND ? found_if(apply_modifiers(parse, modifiers)) : outcome;
    }
    if (pcm_names_pmu(parse, head) || perf_names_pmu(parse, head)) {
        parse->pmu_named = true;
        return read_terms_and_modifiers(parse, terms, modifiers);
    }
    struct error ignored = { 0 };
    struct spelling_parse trial = reading_start(parse->speller, parse->event.pmu, &ignored);
    const bool is_name = *head && spelling_read(&trial, head) == FOUND;

    reading_free(&trial);
    if (!is_name)
        return ABSENT;
    char *all = xasprintf("%s,%s", head, terms);
    const enum outcome outcome = read_terms_and_modifiers(parse, all, modifiers);

    free(all);
    return outcome;
}

static enum outcome read_words(struct spelling_parse *parse, struct words *words)
{
    if (words->count > 2 && !*words->items[1]) {
        const struct words rest = { .items = words->items + 2, .count = words->count - 2 };

        if (!libpfm_names_pmu(parse, words->items[0]))
            return ABSENT;
        parse->pmu_named = true;
        return names_read(parse, &rest);
    }
    if (words->count > 1 && likwid_is_counter(words->items[1]))
        return likwid_read(parse, words);
    return names_read(parse, words);
}

enum outcome spelling_read(struct spelling_parse *parse, const char *text)
{
    const bool slashed = strchr(text, '/');
    struct words words = words_split(text, slashed ? "/" : strstr(text, "::") ? ":." : ":");
    const enum outcome outcome = slashed ? read_slashed(parse, &words) : read_words(parse, &words);

    words_free(&words);
    return outcome;
}

struct spelling_parse reading_start(const struct speller *speller, struct pmu *pmu, struct error *err)
{
    return (struct spelling_parse){ .speller = speller,
                                    .event = { .pmu = pmu, .box = ALL_BOXES, .counters = UINT64_MAX },
                                    .err = err };
}

void reading_free(struct spelling_parse *parse)
{
    event_free(&parse->event);
    free(parse->formula);
}
