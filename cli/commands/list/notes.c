#include "cli/commands/list/topics.h"

#include "cli/print/prose.h"

#include <fnmatch.h>
#include <string.h>

bool list_notes(struct listing *listing, struct error *err)
{
    const char *pattern = listing->pattern ? listing->pattern : "";

    (void)err;
    listing->table = note_code_table();
    for (const struct note_code *code = note_codes; code->name; code++)
        if (fnmatch(pattern, code->name, FNM_CASEFOLD) == 0 || strcasestr(code->name, pattern) ||
            strcasestr(code->meaning, pattern))
            note_code_add_row(&listing->table, code);
    return true;
}
