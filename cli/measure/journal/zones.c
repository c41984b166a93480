#include "cli/measure/journal/zones.h"

#include <string.h>

struct cpuset zones_everywhere(void)
{
    struct cpuset zones;

    memset(zones.words, 0xff, sizeof zones.words);
    return zones;
}

static bool counts_beyond_cores(const struct request *request)
{
    for (size_t i = 0; i < request->events.count; i++)
        if (event_scope(&request->events.items[i]) > SCOPE_CORE && !(request->ceded && request->ceded[i]))
            return true;
    return false;
}

/* Cores are numbered up from the lowest zone, and sockets down from the highest. If the two overlap, runs merely
 * wait longer than they need to. */
struct cpuset zones_of_request(const struct request *request)
{
    const bool with_sockets = counts_beyond_cores(request);
    struct cpuset cpus = request->cpus, zones = request->prefetch.reached; /* a core has the number of a CPU */

    cpuset_unite(&cpus, &request->elsewhere.cpus);
    CPUSET_FOR_EACH (id, &cpus) {
        const struct cpu *cpu = machine_cpu(request->machine, id);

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
