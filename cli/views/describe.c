#include "cli/views/describe.h"

#include "base/host.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t host_count(const struct result *result)
{
    struct map hosts = { 0 };

    for (size_t i = 0; i < result->origin_count; i++)
        map_add_text(&hosts, result->origins[i].host);
    const size_t count = hosts.count;

    map_free(&hosts);
    return count;
}

static void print_origin(FILE *out, const struct origin *origin, const char *command)
{
    if (command)
        fprintf(out, " for %s", command);
    if (origin->cpus)
        fprintf(out, " on %s %s", strpbrk(origin->cpus, ",-") ? "CPUs" : "CPU", origin->cpus);
    if (origin->rank >= 0)
        fprintf(out, ", rank %d", origin->rank);
    if (origin->rank >= 0 && origin->job_size)
        fprintf(out, " of %u", origin->job_size);
    if (origin->rank >= 0 && origin->host[0])
        fprintf(out, " on %s", origin->host);
}

char *describe_run(const struct result *result, const char *command)
{
    const struct extent extent = result_extent(result);
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    fputs(result->simulation ? "Made-up counts" : "Counts", out);
    if (result->origin_count == 1) {
        print_origin(out, result->origins, command);
    } else {
        const size_t hosts = host_count(result);

        fprintf(out, " of %zu results from %zu host%s", result->origin_count, hosts, hosts == 1 ? "" : "s");
    }
    if (result->simulation)
        fprintf(out, " (simulated %s)", result->simulation[0] ? result->simulation : "machine");
    else if (result->origin_count == 1 && result->origins->processor)
        fprintf(out, " (%s)", result->origins->processor);
    if (extent.passes > 1)
        fprintf(out, result->multiplexed ? ", %u sets in rotation" : ", %u passes", extent.passes);
    if (extent.repeats > 1)
        fprintf(out, ", mean of %u runs", extent.repeats);
    fclose(out);
    return text;
}

char *describe_pmu(const struct report_row *row)
{
    return row->domain.box >= 0 && row->pmu[0] ? xasprintf("%s_%d", row->pmu, row->domain.box) : xstrdup(row->pmu);
}

static const char *bus_among(const json_t *boxes, struct domain domain)
{
    for (size_t i = 0; i < json_array_size(boxes); i++) {
        const json_t *box = json_array_get(boxes, i);

        if (json_integer_value(json_object_get(box, "domain")) == domain.id &&
            json_integer_value(json_object_get(box, "box")) == domain.box)
            return json_string_value(json_object_get(box, "root_bus"));
    }
    return NULL;
}

const char *describe_bus(const struct result *result, const struct report_row *row)
{
    const bool of_all = row->origin == ALL_ORIGINS;

    if (row->domain.box < 0 || !text_equal(row->pmu, "uncore_iio") || (of_all && result->origin_count != 1))
        return NULL;
    const json_t *pmus = json_object_get(result->origins[of_all ? 0 : row->origin].machine, "pmus");

    for (size_t i = 0; i < json_array_size(pmus); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(pmus, i), "name"));

        if (name && text_equal(name, row->pmu))
            return bus_among(json_object_get(json_array_get(pmus, i), "instances"), row->domain);
    }
    return NULL;
}

char *describe_place(const struct result *result, const struct report_row *row)
{
    const char *bus = describe_bus(result, row);
    char *pmu = describe_pmu(row);
    char *place = bus                    ? xasprintf("%s %s (bus %.11s)", domain_name(row->domain).text, pmu, bus)
                  : row->domain.box >= 0 ? xasprintf("%s %s", domain_name(row->domain).text, pmu)
                                         : xstrdup(domain_name(row->domain).text);

    free(pmu);
    return place;
}

char *describe_host_and_place(const struct result *result, const struct report_row *row)
{
    char *place = describe_place(result, row);
    char *label = result->origin_count > 1 && row->host ? xasprintf("%s %s", row->host, place) : xstrdup(place);

    free(place);
    return label;
}

const char *describe_core_type(const struct result *result, const struct report_row *row)
{
    const enum core_type type = row->core_type != CORE_ANY ? row->core_type
                                : row->kind == ROW_METRIC  ? result->metrics.items[row->item].core_type
                                : row->kind == ROW_EVENT   ? result->events[row->item].core_type
                                                           : CORE_ANY;

    return type == CORE_ANY ? NULL : row->pmu;
}

bool describe_is_secondary(const struct result *result, const struct report_row *row)
{
    for (size_t i = 0; row->kind == ROW_EVENT && i < result->metrics.count; i++)
        for (size_t j = 0; j < result->metrics.items[i].operands.count; j++)
            if (result->metrics.items[i].operands.items[j] == row->item && !result->metrics.items[i].is_count)
                return true;
    return !row->is_count && row->accumulates;
}

char *describe_name(const struct result *result, const struct report_row *row)
{
    const char *type = describe_core_type(result, row);

    return !type || text_after(row->name, type) ? xstrdup(row->name) : xasprintf("%s (%s)", row->name, type);
}

char *describe_remarks(const struct result *result, const struct report_row *row, bool with_pass)
{
    const bool valid = status_has_value(row->status);
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    if (valid && row->repeats.count > 1 && row->value != 0)
        fprintf(out, "+- %5.2Lf%%  ", 100 * row->repeats.deviation / fabsl(row->value));
    else if (valid && row->repeats.count > 1)
        fprintf(out, "+- %s  ", number_readable(row->repeats.deviation, false).text);
    if (row->status == COUNT_SCALED && row->coverage < 1)
        fprintf(out, "scaled from %.1Lf%% of the time  ", 100 * row->coverage);
    else if (row->status == COUNT_SCALED)
        fputs("scaled  ", out);
    if (with_pass && !result->multiplexed && row->pass != ANY_PASS)
        fprintf(out, "pass %u  ", row->pass + 1);
    if (row->codes)
        fprintf(out, "[%s]", row->codes);
    fclose(out);
    return text_trim(text);
}

struct label describe_value(const struct report_row *row)
{
    if (status_has_value(row->status))
        return number_readable(row->value, row->whole);
    return label_of("<%s>", row->status == COUNT_NOT_COUNTED ? "not counted" : status_name(row->status));
}

struct times describe_times(const struct result *result)
{
    struct times times = { 0 };

    for (size_t i = 0; i < result->execution_count; i++) {
        const struct execution *execution = &result->executions[i];

        spread_add(&times.elapsed, (long double)execution->elapsed_ns / NS_PER_SECOND);
        spread_add(&times.user, (long double)execution->user_ns / NS_PER_SECOND);
        spread_add(&times.system, (long double)execution->system_ns / NS_PER_SECOND);
        if (execution->exit_status) {
            times.failures++;
            times.exit_status = execution->exit_status;
        }
    }
    return times;
}
