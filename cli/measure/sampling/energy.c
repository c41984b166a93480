#include "cli/measure/sampling/energy.h"

#include "base/host.h"
#include "base/text.h"

#define LONGEST_UPDATE_NS (20 * NS_PER_MS) /* RAPL's counters are updated about once a millisecond */
#define LEAST_WATTS 0.1

static bool had_time_to_tick(const struct track *track, double joules_a_tick)
{
    return track->counted_ns >= LONGEST_UPDATE_NS &&
           (double)track->counted_ns / NS_PER_SECOND * LEAST_WATTS >= joules_a_tick;
}

/* A core that sleeps draws nothing, and a neighbour that counts shows that the counters work. */
static bool another_core_counts(const struct plan *plan, const struct track *tracks, const struct tally *tally)
{
    for (const struct tally *other = plan->tallies; other < plan->tallies + plan->tally_count; other++)
        if (other->event == tally->event && other->counter != NO_INDEX && tracks[other->counter].total)
            return true;
    return false;
}

bool energy_stands_still(const struct plan *plan, const struct track *tracks, const struct tally *tally,
                         struct notes *notes)
{
    const struct track *track = &tracks[tally->counter];

    if (track->total || !tally->unit_name || !text_equal(tally->unit_name, "J") ||
        !had_time_to_tick(track, tally->scale) ||
        (tally->scope == SCOPE_CORE && another_core_counts(plan, tracks, tally)))
        return false;
    fault_note(notes, FAULT_ENERGY_STILL,
               "the energy counter in %s stood still: the board does not measure that domain, or it was powered off",
               reg_name(track->counter->reg).text);
    return true;
}
