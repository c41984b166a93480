/* Which sub-NUMA cluster a box lies in. The only source is perf, after Linux 6.12 (tools/perf/arch/x86/util/pmu.c). */
#include "arch/pmu/clusters.h"

#include "arch/intel/intel.h"
#include "base/memory.h"
#include "base/text.h"

static const struct layout {
    const struct generation *generation;
    unsigned clusters;
    uint8_t of_pair[3]; /* channels come in pairs, which go round the clusters in this order */
} layouts[] = {
    { &intel_sapphirerapids, 2, { 0, 1 } },
    { &intel_emeraldrapids, 2, { 0, 1 } },
    { &intel_graniterapids, 2, { 1, 0 } },
    { &intel_graniterapids, 3, { 1, 0, 2 } },
};

/* Each cluster has an equal run of the socket's slices. */
static bool cluster_of_slice(const struct pmu *pmu, const struct instance *slice, unsigned clusters, unsigned *cluster)
{
    unsigned slices = 0, highest = 0;

    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].domain == slice->domain) {
            slices++;
            highest = MAX(highest, pmu->instances[i].box);
        }
    if (slices != highest + 1 || slices % clusters)
        return false;
    *cluster = slice->box * clusters / slices;
    return true;
}

bool cluster_of_box(const struct machine *machine, const struct pmu *pmu, const struct instance *box, unsigned clusters,
                    unsigned *cluster)
{
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
        if (layout->generation != machine->generation || layout->clusters != clusters)
            continue;
        if (text_equal(pmu->unit->perf_name, "uncore_cha"))
            return cluster_of_slice(pmu, box, clusters, cluster);
        *cluster = layout->of_pair[box->box / 2 % clusters];
        return text_equal(pmu->unit->perf_name, "uncore_imc");
    }
    return false;
}
