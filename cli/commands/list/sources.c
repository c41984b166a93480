#include "cli/commands/list/topics.h"

#include "base/memory.h"

bool list_sources(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },
        { "version", COLUMN_TEXT },
        { "part", COLUMN_TEXT },
    };
    struct catalogue *catalogue = catalogue_open(&listing->opened.machine);
    struct catalogue_source source;

    (void)err;
    listing->table = (struct table){ LIST(columns, column_count, columns) };
    for (size_t i = 0; catalogue_source(catalogue, i, &source); i++)
        if (SEARCH_FINDS(&listing->search, source.name, source.version, source.part)) {
            table_add_text(&listing->table, source.name);
            table_add_text(&listing->table, source.version);
            table_add_text(&listing->table, source.part);
        }
    catalogue_close(catalogue);
    return true;
}
