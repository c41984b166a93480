#include "cli/measure/journal/zones.h"

#include <string.h>

struct cpuset zones_everywhere(void)
{
    struct cpuset zones;

    memset(zones.words, 0xff, sizeof zones.words);
    return zones;
}

static bool counts_beyond_cores(const struct event_selection *selection)
{
    for (size_t i = 0; i < selection->events.count; i++)
        if (event_scope(&selection->events.items[i]) > SCOPE_CORE && !(selection->ceded && selection->ceded[i]))
            return true;
    return false;
}

/* Cores are numbered up from the lowest zone, and sockets down from the highest. If the two overlap, runs merely
 * wait longer than they need to. */
struct cpuset zones_of_selection(const struct event_selection *selection)
{
    const bool with_sockets = counts_beyond_cores(selection);
    struct cpuset cpus = selection->cpus, zones = selection->prefetch.reached; /* a core has the number of a CPU */

    cpuset_unite(&cpus, &selection->elsewhere.cpus);
    CPUSET_FOR_EACH (id, &cpus) {
        const struct cpu *cpu = machine_cpu(selection->machine, id);

        cpuset_add(&zones, cpu->core % MAX_CPUS);
        if (with_sockets)
            cpuset_add(&zones, MAX_CPUS - 1 - cpu->socket % MAX_CPUS);
    }
    return zones;
}

bool zones_meet(const struct cpuset *a, const struct cpuset *b)
{
    struct cpuset both = *a;

    cpuset_intersect(&both, b);
    return cpuset_next(&both, 0) < MAX_CPUS;
}
