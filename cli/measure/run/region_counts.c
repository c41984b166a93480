#include "cli/measure/run/region_counts.h"

#include "arch/access/access.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/user.h"

#include <stdlib.h>
#include <unistd.h>

static bool read_total(void *context, size_t index, uint64_t *value, uint64_t *counted_ns)
{
    const struct counting *counting = context;

    if (!counting->sampler || counting->set_count > 1 || counting->plan->sources[index].counter == NO_INDEX)
        return false;
    sampler_refresh(counting->sampler, &counting->plan->sources[index]);
    const struct total total = sampler_total(counting->sampler, &counting->plan->sources[index]);

    *value = total.value;
    *counted_ns = total.counted_ns;
    return !total.fault;
}

static void check_controls(void *context, size_t index)
{
    const struct counting *counting = context;

    if (counting->sampler)
        sampler_check(counting->sampler, &counting->plan->sources[index]);
}

struct regions *regions_for(struct counting *counting, const struct measure_options *options)
{
    const struct measurement_spec *spec = &counting->session->spec;
    const struct caller *caller = options->workload.caller;

    if (!options->workload.argv)
        return NULL;
    const struct region_options region_options = {
        .machine = spec->machine,
        .cpus = spec->cpus,
        .plan = counting->plan,
        .result = counting->session->result,
        .workload_uid = caller ? caller->uid : own_user(),
        .rdpmc = options->settings.rdpmc,
        .device = !caller && !access_uses_msr_safe(spec->access),
        .rotating = counting->set_count > 1,
        .read_total = read_total,
        .check_controls = check_controls,
        .context = counting,
    };

    return regions_open(&region_options, &counting->session->result->notes);
}

static uint32_t region_number(struct result *result, const char *name)
{
    size_t index = 0;

    while (index < result->region_count && !text_equal(result->regions[index].name, name))
        index++;
    if (index == result->region_count)
        ARRAY_APPEND(result->regions, result->region_count)->name = xstrdup(name);
    return (uint32_t)index + 1;
}

static struct count count_in_region(const struct result *result, struct count whole, const struct region_count *part,
                                    uint32_t region)
{
    struct count count =
        count_of_total(result, whole, (struct total){ .value = part->value, .counted_ns = part->counted_ns });

    count.region = region;
    count.calls = part->calls;
    count.span_ns = count.counted_ns = part->counted_ns;
    if (status_has_value(whole.status) && part->fault) {
        count.status = text_equal(part->fault, "region-multiplexed") ? COUNT_NOT_COUNTED : COUNT_DISTURBED;
        count.note = part->fault;
        count.value = 0;
    }
    return count;
}

void regions_take_counts(struct regions *regions, struct result *result, struct frame *whole)
{
    struct region_counts found = { 0 };

    regions_collect(regions, &found, &result->notes);
    uint32_t *numbers = xcalloc(found.name_count, sizeof *numbers);

    for (size_t i = 0; i < found.name_count; i++)
        numbers[i] = region_number(result, found.names[i]);
    for (size_t i = 0; i < found.count; i++) {
        const struct region_count *part = &found.items[i];
        const struct count count = count_in_region(result, whole->counts[part->source], part, numbers[part->region]);

        *ARRAY_APPEND(whole->counts, whole->count) = count;
    }
    free(numbers);
    region_counts_free(&found);
}
