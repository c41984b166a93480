#include "cli/results/result.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

static const char *const status_names[] = {
    [COUNT_OK] = "ok",
    [COUNT_SCALED] = "scaled",
    [COUNT_NOT_COUNTED] = "not-counted",
    [COUNT_UNAVAILABLE] = "unavailable",
    [COUNT_DISTURBED] = "disturbed",
    [COUNT_OVERFLOWED] = "overflowed",
};

const char *status_name(enum count_status status)
{
    return status_names[status];
}

bool status_from_name(const char *name, enum count_status *status)
{
    for (size_t i = 0; i < ARRAY_SIZE(status_names); i++)
        if (text_equal_any_case(name, status_names[i])) {
            *status = (enum count_status)i;
            return true;
        }
    return false;
}

struct place place_known_as(unsigned scope, uint32_t id)
{
    return (struct place){ .scope = id == UNKNOWN_ID ? SCOPE_CPU : scope,
                           .cpu = { .id = scope == SCOPE_CPU ? id : UNKNOWN_ID,
                                    .core = scope == SCOPE_CORE ? id : UNKNOWN_ID,
                                    .l3 = scope == SCOPE_L3 ? id : UNKNOWN_ID,
                                    .node = scope == SCOPE_NODE ? id : UNKNOWN_ID,
                                    .socket = scope == SCOPE_SOCKET ? id : UNKNOWN_ID },
                           .box = ALL_BOXES,
                           .numa = scope == LEVEL_NUMA ? id : UNKNOWN_ID };
}

const char *result_keep_code(struct result *result, const char *code)
{
    enum {
        MOST_SEARCHED = 64 /* real files have a few codes; a file of many must not take quadratic time */
    };

    if (!code || !code[0])
        return NULL;
    for (size_t i = 0; i < result->code_count && i < MOST_SEARCHED; i++)
        if (text_equal(result->codes[i], code))
            return result->codes[i];
    return *ARRAY_APPEND(result->codes, result->code_count) = xstrdup(code);
}

static void origin_free(struct origin *origin)
{
    free(origin->host);
    free(origin->job);
    free(origin->command);
    free(origin->cpus);
    free(origin->core_cpus);
    free(origin->l3_cpus);
    free(origin->socket_cpus);
    free(origin->processor);
    free(origin->started);
    free(origin->ended);
    json_decref(origin->places);
    json_decref(origin->machine);
    json_decref(origin->setup);
    json_decref(origin->threads);
}

void result_event_free(struct result_event *event)
{
    free(event->name);
    free(event->pmu);
    free(event->perf);
    free(event->unit);
    notes_free(&event->notes);
}

void result_forget_description(struct result *result)
{
    for (size_t i = 0; i < result->origin_count; i++)
        origin_free(&result->origins[i]);
    for (size_t i = 0; i < result->event_count; i++)
        result_event_free(&result->events[i]);
    for (size_t i = 0; i < result->region_count; i++)
        free(result->regions[i].name);
    free(result->simulation);
    free(result->origins);
    free(result->events);
    metric_list_free(&result->metrics);
    free(result->regions);
    free(result->executions);
    notes_free(&result->notes);
    *result = (struct result){ .counts = result->counts,
                               .count_count = result->count_count,
                               .codes = result->codes,
                               .code_count = result->code_count };
}

void result_free(struct result *result)
{
    result_forget_description(result);
    for (size_t i = 0; i < result->code_count; i++)
        free(result->codes[i]);
    free(result->codes);
    free(result->counts);
    *result = (struct result){ 0 };
}
