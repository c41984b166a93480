#include "cli/formats/foreign/programmed.h"

#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Without the "#2" of an event that is listed twice, and with perf's "NAME [PMU]" as PMU/NAME/. */
static char *spelling_of(const char *name)
{
    const char *again = strstr(name, " #"), *pmu = strstr(name, " [");

    if (pmu && strchr(pmu, ']'))
        return xasprintf("%.*s/%.*s/", (int)strcspn(pmu + 2, "]"), pmu + 2, (int)(pmu - name), name);
    return xstrndup(name, again ? (size_t)(again - name) : strlen(name));
}

static const struct event *recorded_event(const struct speller *speller, const struct result_event *stored,
                                          struct event_list *events)
{
    struct pmu *pmu = machine_pmu(speller->machine, stored->pmu);

    if (!pmu)
        return NULL;
    *ARRAY_APPEND(events->items, events->count) =
        (struct event){ .name = xstrdup(stored->name), .pmu = pmu, .box = stored->box, .encoding = stored->encoding };
    return events->items;
}

static struct event *only_event(const struct event_list *events, enum core_type core_type)
{
    struct event *found = NULL;

    for (size_t i = 0; i < events->count; i++) {
        if (events->items[i].lacking || (core_type != CORE_ANY && events->items[i].pmu->source->core_type != core_type))
            continue;
        if (found)
            return NULL;
        found = &events->items[i];
    }
    return found;
}

const struct event *programmed_event(const struct speller *speller, const struct result *result,
                                     const struct result_event *stored, struct event_list *events)
{
    if (stored->perf)
        return recorded_event(speller, stored, events);
    char *spelling = spelling_of(stored->name), *formula = NULL;
    struct error unknown = { 0 };
    struct event *event =
        spelling_resolve(speller, spelling, events, &formula, &unknown) ? only_event(events, stored->core_type) : NULL;

    free(formula);
    free(spelling);
    if (event && notes_have(&event->notes, "likwid-modes") && notes_have(&result->notes, NOTE_FROM_LIKWID)) {
        event->encoding.control &= ~unit_role_mask(event->pmu->unit, FIELD_KERNEL);
        notes_free(&event->notes);
    }
    return event;
}
