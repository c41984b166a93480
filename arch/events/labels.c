#include "arch/events/labels.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

static bool repeats(const struct event_list *events, size_t before, const struct event *event)
{
    ARRAY_FOR_EACH (const struct event, earlier, events->items, before)
        if (!earlier->hidden && event_same(earlier, event) && text_equal(earlier->name, event->name))
            return true;
    return false;
}

void event_list_drop_repeats(struct event_list *events, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < events->count; i++)
        if (repeats(events, first, &events->items[i]))
            event_free(&events->items[i]);
        else
            events->items[kept++] = events->items[i];
    events->count = kept;
}

static bool clash(const struct event *a, const struct event *b)
{
    return text_equal(a->name, b->name) && (a->pmu == b->pmu || !pmu_is_core(a->pmu) || !pmu_is_core(b->pmu));
}

/* Counts the earlier events that clash with this one, those of a hybrid CPU's second core type aside. */
static unsigned earlier_namesakes(const struct event_list *events, const struct event *event)
{
    unsigned count = 0;
    const struct pmu *core = pmu_is_core(event->pmu) ? event->pmu : NULL;

    for (const struct event *earlier = events->items; earlier < event; earlier++) {
        if (!clash(earlier, event))
            continue;
        if (!core && pmu_is_core(earlier->pmu))
            core = earlier->pmu;
        count += earlier->pmu == core || !pmu_is_core(earlier->pmu);
    }
    return count;
}

void event_list_name_apart(struct event_list *events)
{
    /* From the end, so that the earlier ones still have the names that they were given. */
    for (size_t i = events->count; i-- > 0;) {
        struct event *event = &events->items[i];
        const unsigned namesakes = earlier_namesakes(events, event);

        if (namesakes == 0)
            continue;
        char *given = event->name;

        event->name = xasprintf("%s #%u", given, namesakes + 1);
        notes_add(&event->notes, NOTE_INFO, "renamed", "another event is called %s too, so this one is %s", given,
                  event->name);
        free(given);
    }
}
