#include "cli/commands/list/topics.h"

#include "arch/pmu/generation.h"
#include "arch/pmu/prefetch.h"

static void add_rows(struct listing *listing, const struct cpu *cpu, struct prefetchers prefetchers)
{
    const uint32_t address = vendor_find(listing->opened.machine.signature.vendor)->prefetch_control;

    ARRAY_FOR_EACH (const struct prefetcher, each, prefetchers.items, prefetchers.count) {
        if (!SEARCH_FINDS(&listing->search, each->name))
            continue;
        table_add_text(&listing->table, each->name);
        table_add_text(&listing->table, cpu->type == CORE_ANY ? NULL : core_types[cpu->type].name);
        table_add(&listing->table, "0x%x", address);
        table_add(&listing->table, "%u", each->bit);
        table_add_text(&listing->table, each->description);
        if (each->doubt)
            notes_add(&listing->notes, NOTE_INFO, "few-sources", "%s", each->doubt);
    }
}

bool list_prefetchers(struct listing *listing, struct error *err)
{
    static const struct column columns[] = {
        { "name", COLUMN_TEXT },  { "type", COLUMN_TEXT },        { "msr", COLUMN_TEXT },
        { "bit", COLUMN_NUMBER }, { "description", COLUMN_TEXT },
    };
    struct machine *machine = &listing->opened.machine;
    struct prefetchers prefetchers;
    uint64_t listed_types = 0;

    listing->table = (struct table){ LIST(columns, column_count, columns) };
    if (machine->origin == MACHINE_PROBED &&
        !machine_probe_cpus(machine, listing->opened.access, &machine->online, err))
        return false;
    ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count) {
        if (listed_types & BIT(cpu->type))
            continue;
        listed_types |= BIT(cpu->type);
        if (!prefetchers_of(machine, listing->opened.access, cpu, &prefetchers, err))
            return false;
        add_rows(listing, cpu, prefetchers);
    }
    return true;
}
