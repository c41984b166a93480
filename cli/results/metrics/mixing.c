#include "cli/results/metrics/mixing.h"

#include "base/map.h"
#include "base/memory.h"

#include <stdlib.h>

struct host_cpus {
    struct cpuset counted; /* by the metric's finest events */
    struct cpuset sharing; /* the units of its coarsest */
};

struct mixture {
    const struct result *result;
    enum scope finest, coarsest;
    struct map host_numbers;
    struct host_cpus *hosts;
    size_t host_count;
};

static bool is_operand(const struct metric *metric, const struct count *count)
{
    for (size_t i = 0; i < metric->operands.count; i++)
        if (metric->operands.items[i] == count->event)
            return true;
    return false;
}

static struct host_cpus *host_of(struct mixture *mixture, const struct origin *origin)
{
    const size_t index = *map_enter_text(&mixture->host_numbers, origin->host, mixture->host_count);

    if (index == mixture->host_count)
        ARRAY_APPEND(mixture->hosts, mixture->host_count);
    return &mixture->hosts[index];
}

static bool add_list(struct cpuset *cpus, const char *list)
{
    struct cpuset more = { 0 };
    const bool known = list && cpuset_parse(&more, list, &(struct error){ 0 });

    cpuset_unite(cpus, &more);
    return known;
}

static const char *sharers_of(const struct origin *origin, enum scope scope)
{
    return scope == SCOPE_CORE ? origin->core_cpus : scope == SCOPE_L3 ? origin->l3_cpus : origin->socket_cpus;
}

/* False if it is not known which CPUs the count is of. */
static bool take_count(struct mixture *mixture, const struct count *count)
{
    const struct origin *origin = &mixture->result->origins[count->origin];
    struct host_cpus *host = host_of(mixture, origin);

    if (count->place.scope == mixture->coarsest)
        return add_list(&host->sharing, sharers_of(origin, mixture->coarsest));
    if (count->place.scope != mixture->finest)
        return true;
    if (count->place.scope != SCOPE_CPU)
        return add_list(&host->counted, sharers_of(origin, mixture->finest));
    if (count->place.cpu.id < MAX_CPUS)
        cpuset_add(&host->counted, count->place.cpu.id);
    return true;
}

/* All boxes of a shared unit cover the same CPUs, so only the first is checked. */
static bool is_further_box(const struct count *count, const struct count *before)
{
    return before && count->place.scope != SCOPE_CPU && count->place.scope == before->place.scope &&
           count->origin == before->origin;
}

static bool covers_all_sharers(struct mixture *mixture, const struct metric *metric, const struct count *counts,
                               size_t count)
{
    const struct count *before = NULL;

    ARRAY_FOR_EACH (const struct count, each, counts, count) {
        const bool of_its_type = metric->core_type == CORE_ANY || each->place.scope > SCOPE_CORE ||
                                 each->place.cpu.type == metric->core_type;

        if (!of_its_type || !is_operand(metric, each) || is_further_box(each, before))
            continue;
        if (!take_count(mixture, each))
            return false;
        before = each;
    }
    ARRAY_FOR_EACH (struct host_cpus, host, mixture->hosts, mixture->host_count) {
        cpuset_subtract(&host->sharing, &host->counted);
        if (cpuset_count(&host->sharing))
            return false;
    }
    return true;
}

bool metric_mixes_scopes(const struct metric *metric, const struct result *result, const struct count *counts,
                         size_t count)
{
    struct mixture mixture = { .result = result, .finest = SCOPE_SOCKET, .coarsest = SCOPE_CPU };

    ARRAY_FOR_EACH (const struct count, each, counts, count)
        if (is_operand(metric, each)) {
            mixture.finest = MIN(each->place.scope, mixture.finest);
            mixture.coarsest = MAX(each->place.scope, mixture.coarsest);
        }
    /* Most sockets are one node, and a result does not say which are not. */
    if (mixture.finest >= mixture.coarsest || mixture.finest >= SCOPE_NODE)
        return false;
    const bool covered = covers_all_sharers(&mixture, metric, counts, count);

    map_free(&mixture.host_numbers);
    free(mixture.hosts);
    return !covered;
}
