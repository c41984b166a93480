#include "cli/results/codes.h"

#include "base/label.h"
#include "base/memory.h"
#include "base/note_code.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CODES = 4096 /* bytes; keeps a file of countless codes from taking quadratic time */
};

bool codes_have(const char *codes, const char *code)
{
    return codes && text_has_word(codes, code);
}

bool codes_warn(const char *codes)
{
    while (codes && *codes) {
        const size_t length = strcspn(codes, " ");
        const struct note_code *known = note_code_find(label_of("%.*s", (int)length, codes).text);

        if (!known || known->level == NOTE_WARNING)
            return true;
        codes += length + (codes[length] == ' ');
    }
    return false;
}

void codes_add(char **codes, const char *more)
{
    while (more && *more && (!*codes || strlen(*codes) < LONGEST_CODES)) {
        const size_t length = strcspn(more, " ");

        if (length && !(*codes && text_has_word_of_length(*codes, more, length))) {
            char *longer = xasprintf("%s%s%.*s", *codes ? *codes : "", *codes ? " " : "", (int)length, more);

            free(*codes);
            *codes = longer;
        }
        more += length + (more[length] == ' ');
    }
}

void codes_remove(char **codes, const char *code)
{
    char *all = *codes;

    *codes = NULL;
    for (char *rest = all; rest;) {
        const char *word = strsep(&rest, " ");

        codes_add(codes, text_equal(word, code) ? NULL : word);
    }
    free(all);
}

void codes_add_notes(char **codes, const struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        codes_add(codes, notes->items[i].code);
}
