/* Finding things by words, in any order. */
#ifndef ARCH_EVENTS_SEARCH_H
#define ARCH_EVENTS_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

/* Start with { 0 }, which finds everything. */
struct search {
    char **words;
    size_t count;
};

/* Adds the words of `text`, which any of `separators` divides. A text with a wildcard is one word. */
void search_add(struct search *search, const char *text, const char *separators);

/* Whether every word is in one of `texts`, which NULL ends. Letter case does not count, and '.', ':' and '_' are alike.
 * A word with a wildcard must match the whole of a text. */
bool search_finds(const struct search *search, const char *const *texts);
#define SEARCH_FINDS(search, ...) search_finds(search, (const char *const[]){ __VA_ARGS__, NULL })

void search_free(struct search *search);

#endif
