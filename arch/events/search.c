#include "arch/events/search.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define WILDCARDS "*?["

/* Tools differ in what they put between an event and its umask. */
static char *with_plain_separators(const char *text)
{
    char *copy = xstrdup(text);

    for (char *separator = copy; (separator = strpbrk(separator, ".:"));)
        *separator = '_';
    return copy;
}

void search_add(struct search *search, const char *text, const char *separators)
{
    char *copy = xstrdup(text), *rest = copy;

    for (const char *word; (word = strsep(&rest, strpbrk(text, WILDCARDS) ? "" : separators));)
        if (*word)
            *ARRAY_APPEND(search->words, search->count) = with_plain_separators(word);
    free(copy);
}

static bool is_in_any(const char *word, const char *const *texts)
{
    bool found = false;

    for (; !found && *texts; texts++) {
        char *plain = with_plain_separators(*texts);

        found = strpbrk(word, WILDCARDS) ? fnmatch(word, plain, FNM_CASEFOLD) == 0 : strcasestr(plain, word) != NULL;
        free(plain);
    }
    return found;
}

bool search_finds(const struct search *search, const char *const *texts)
{
    for (size_t i = 0; i < search->count; i++)
        if (!is_in_any(search->words[i], texts))
            return false;
    return true;
}

void search_free(struct search *search)
{
    for (size_t i = 0; i < search->count; i++)
        free(search->words[i]);
    free(search->words);
    *search = (struct search){ 0 };
}
