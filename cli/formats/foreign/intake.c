#include "cli/formats/foreign/intake.h"

#include "arch/events/intent.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/programmed.h"
#include "cli/results/stored/stored.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool head_has_line(const char *head, bool (*test)(char *line))
{
    char line[LONGEST_ROW + 1];

    while (*head) {
        const size_t length = strcspn(head, "\r\n"), kept = MIN(length, LONGEST_ROW);

        memcpy(line, head, kept);
        line[kept] = '\0';
        if (test(text_trim(line)))
            return true;
        head += length + (head[length] != '\0');
    }
    return false;
}

bool intake_event(struct loading *loading, const char *name, const char *unit, bool derived, uint32_t *index,
                  struct error *err)
{
    struct result *result = loading->result;

    *index = (uint32_t)*map_enter_printed(&loading->events, result->event_count, "%d%s\n%s", derived, unit, name);
    if (*index < result->event_count)
        return true;
    if (result->event_count == MOST_STORED_EVENTS)
        return error_set(err, REMEDY("keep each run in a file of its own"), "more than %d events", MOST_STORED_EVENTS);
    *ARRAY_APPEND(result->events, result->event_count) = (struct result_event){
        .name = xstrdup(name), .pmu = xstrdup(UNKNOWN_PMU), .unit = xstrdup(unit), .box = ALL_BOXES, .derived = derived
    };
    return true;
}

uint32_t intake_origin(struct loading *loading, const char *host, int32_t rank)
{
    struct result *result = loading->result;
    const uint32_t index = (uint32_t)*map_enter_printed(&loading->origins, result->origin_count, "%d %s", rank, host);

    if (index == result->origin_count)
        *ARRAY_APPEND(result->origins, result->origin_count) = (struct origin){ .host = xstrdup(host), .rank = rank };
    return index;
}

char *intake_distinct_name(const char *name, size_t times)
{
    return times > 1 ? xasprintf("%s #%zu", name, times) : xstrdup(name);
}

bool intake_value(const struct result *result, struct count *count, long double value, struct error *err)
{
    const struct result_event *event = &result->events[count->event];
    const bool real = event->unit[0] || event->derived;

    if (!((value >= 0 || event->derived) && fabsl(value) <= (event->derived ? DBL_MAX : (long double)UINT64_MAX)))
        return error_set(err, REMEDY("the tool lost track of that counter; remove the row, or measure again"),
                         "the value of '%.200s' is outside the range of a 64-bit counter", event->name);
    count->value = real ? 1 : (uint64_t)roundl(value);
    count->scale = real ? (double)value : 1;
    return true;
}

long double intake_value_of(const struct result *result, const struct count *count)
{
    return (long double)count->value * (result->events[count->event].unit[0] ? count->scale : 1);
}

/* Formulas take an event that has an encoding to be in msrstat's own unit, so one in MiB gets none. */
static void describe_event(struct result_event *described, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;

    free(described->pmu);
    described->pmu = xstrdup(unit->perf_name);
    described->core_type = event->pmu->source->core_type;
    notes_add_all(&described->notes, &event->notes);
    if (described->derived ||
        (described->unit[0] && !text_equal(described->unit, "Joules") && !text_equal(described->unit, "J")))
        return;
    described->perf = codec_perf_string(unit, event->box, event->encoding);
    described->box = event->box;
    described->encoding = event->encoding;
}

void foreign_describe_events(struct result *result, const struct machine *machine)
{
    const struct speller speller = {
        .machine = machine, .catalogue = catalogue_open(machine), .force = true, .terse = true
    };

    for (size_t i = 0; i < result->event_count; i++) {
        struct event_list events = { 0 };
        const struct event *event = programmed_event(&speller, result, &result->events[i], &events);

        if (event && !result->events[i].perf) {
            const struct intents intents = intents_of_spelling(&speller, result->events[i].name);

            describe_event(&result->events[i], event);
            intents_note(&intents, &result->events[i].notes);
        }
        event_list_free(&events);
    }
    catalogue_close(speller.catalogue);
}
