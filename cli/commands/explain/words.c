/* Operands that are no events, but words to find events by. */
#include "cli/commands/explain/explain.h"

#include "arch/events/search.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FOUND = 8
};

struct finder {
    struct search search;
    const char *last;
    size_t count;
    FILE *names; /* the first MOST_FOUND */
};

static bool consider(const struct catalogue_entry *entry, void *context)
{
    struct finder *finder = context;

    /* A hybrid CPU has one name once for each type of core. */
    if ((finder->last && text_equal(finder->last, entry->name)) ||
        !SEARCH_FINDS(&finder->search, entry->name, entry->pmu, entry->description))
        return true;
    if (finder->count < MOST_FOUND)
        fprintf(finder->names, "%s%s", finder->count ? ", " : "", entry->name);
    finder->last = entry->name;
    finder->count++;
    return true;
}

static bool is_plain_word(const char *text)
{
    return !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789- ")];
}

/* One word is more likely a misspelt name, and gets suggestions. */
static bool are_words(const struct speller *speller, char *const *operands, struct search *search)
{
    bool all_events = true;

    for (; *operands; operands++) {
        struct error ignored = { 0 };

        if (!is_plain_word(*operands))
            return false;
        all_events = all_events && can_resolve(*speller, *operands, &ignored);
        search_add(search, *operands, " ");
    }
    return !all_events && search->count > 1;
}

bool events_with_words(const struct speller *speller, char *const *operands, char **names, struct error *err)
{
    size_t length;
    struct finder finder = { .names = xmemstream(names, &length) };

    if (are_words(speller, operands, &finder.search))
        catalogue_with_prefix(speller->catalogue, "", consider, &finder);
    fclose(finder.names);
    search_free(&finder.search);
    return finder.count <= MOST_FOUND ||
           error_set(err, REMEDY("add a word, or give the same words to 'msrstat list events' to see them all"),
                     "%zu events have these words, the first of them %.*s", finder.count, (int)strcspn(*names, ","),
                     *names);
}
