#include "cli/measure/sampling/energy.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/sampling/fault.h"

#define LONGEST_UPDATE_NS (20 * NS_PER_MS) /* RAPL's counters are updated about once a millisecond */
#define LEAST_WATTS 0.1

static bool had_time_to_tick(const struct count *count)
{
    return count->counted_ns >= LONGEST_UPDATE_NS &&
           (double)count->counted_ns / NS_PER_SECOND * LEAST_WATTS >= count->scale;
}

static bool any_moved(const struct count *counts, size_t count, uint32_t event)
{
    for (size_t i = 0; i < count; i++)
        if (counts[i].event == event && counts[i].value)
            return true;
    return false;
}

void energy_mark_still(struct result *result, struct count *counts, size_t count)
{
    ARRAY_FOR_EACH (struct count, still, counts, count) {
        const struct result_event *event = &result->events[still->event];

        if (still->value || !status_has_value(still->status) || !text_equal(event->unit, "J") ||
            !had_time_to_tick(still))
            continue;
        /* A core that sleeps draws nothing, and one that counts shows that the counters work. */
        if (still->place.scope == SCOPE_CORE && any_moved(counts, count, still->event))
            continue;
        fault_mark(still, FAULT_ENERGY_STILL);
        fault_note(&result->notes, FAULT_ENERGY_STILL,
                   "%s stood still on socket %u: the board does not measure that domain, or it was powered off",
                   event->name, still->place.cpu.socket);
    }
}
