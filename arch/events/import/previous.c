#include "arch/events/import/import.h"

#include "base/memory.h"

struct carrier {
    struct rows *rows;
    const struct machine *machine;
    struct error *err;
};

static bool carry(const struct catalogue_entry *entry, void *context)
{
    const struct carrier *carrier = context;
    struct catalogue_row *row = rows_add(carrier->rows, entry->name, machine_pmu(carrier->machine, entry->pmu)->unit);

    row->counters = entry->counters == UINT64_MAX ? 0 : entry->counters;
    row->is_default = entry->is_default;
    row->deprecated = true;
    row->implied_umask = entry->implied_umask;
    row->errata = xstrdup(entry->errata);
    row->scale = entry->scale != 0 ? xasprintf("%.10g%s", entry->scale, entry->unit_name) : NULL;
    return catalogue_encode(entry, row->unit, &row->encoding, carrier->err);
}

/* The importer has that table built in, like msrstat. */
bool previous_add_events(struct rows *rows, const struct machine *machine, struct error *err)
{
    struct catalogue *catalogue = catalogue_open(machine);

    catalogue_with_prefix(catalogue, "", carry, &(struct carrier){ rows, machine, err });
    catalogue_close(catalogue);
    return !error_is_set(err);
}
