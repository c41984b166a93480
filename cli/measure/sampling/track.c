#include "cli/measure/sampling/track.h"

#include "base/host.h"

#include <inttypes.h>

enum {
    WHOLE_SHARE = 255,
    NARROWEST_WRITABLE = 40, /* narrower counters are read-only, so going back is a wrap */
};

static uint64_t safe_gap_ns(const struct plan_counter *counter)
{
    return counter->poll_seconds ? counter->poll_seconds * NS_PER_SECOND : UINT64_MAX;
}

static uint64_t slots_in_share(uint64_t slots, uint64_t shares, unsigned byte)
{
    return slots * (shares >> (8 * byte) & WHOLE_SHARE) / WHOLE_SHARE;
}

void track_begin(struct track *track, const struct reading *reading, const struct track *slots)
{
    track->last = reading->value & low_bits(track->counter->width);
    track->last_ns = reading->time_ns;
    for (unsigned i = 0; slots && i < SHARE_BYTES; i++)
        track->shares[i].last = slots_in_share(slots->last, reading->value, i);
}

/*
 * The most that a count is believed to have grown across a wrap. A turn takes poll_seconds or longer; a second is added
 * since a reading is timed a moment after it is taken. Between two polls no counter goes half way round. Across a
 * longer gap one could, but a write is far likelier.
 */
static uint64_t greatest_step(const struct plan_counter *counter, uint64_t gap_ns)
{
    const uint64_t full = low_bits(counter->width);
    const uint64_t seconds = gap_ns / NS_PER_SECOND + 2;

    return seconds < counter->poll_seconds / 2 ? full / counter->poll_seconds * seconds : full / 2;
}

static enum fault judge(const struct track *track, const struct reading *reading, struct notes *notes)
{
    const struct plan_counter *counter = track->counter;
    const uint64_t full = low_bits(counter->width);
    const uint64_t value = reading->value & full;
    const uint64_t gap_ns = reading->time_ns - track->last_ns;
    const bool saturates = counter->overflow == OVERFLOW_SATURATES;

    if (saturates && (value == full || reading->value & (full + 1))) {
        fault_note(notes, FAULT_SATURATED, "%s reached its greatest value and stuck there",
                   reg_name(counter->reg).text);
        return FAULT_SATURATED;
    }
    if (!saturates && gap_ns > safe_gap_ns(counter)) {
        fault_note(notes, FAULT_UNSEEN_WRAP,
                   "%s was not read for %" PRIu64 " s; after %" PRIu32 " s it may have wrapped unseen",
                   reg_name(counter->reg).text, gap_ns / NS_PER_SECOND, counter->poll_seconds);
        return FAULT_UNSEEN_WRAP;
    }
    const bool too_far = ((value - track->last) & full) > greatest_step(counter, gap_ns);

    if (value < track->last && (saturates || (too_far && counter->width >= NARROWEST_WRITABLE))) {
        fault_note(notes, FAULT_COUNTER_CHANGED, "%s went back from %" PRIu64 " to %" PRIu64 ": someone wrote to it",
                   reg_name(counter->reg).text, track->last, value);
        return FAULT_COUNTER_CHANGED;
    }
    return FAULT_NONE;
}

/* Shares are rounded to 255ths, so one may seem to shrink. */
static void add_shares(struct track *track, const struct reading *reading, const struct track *slots)
{
    for (unsigned i = 0; i < SHARE_BYTES; i++) {
        const uint64_t now = slots_in_share(slots->last, reading->value, i);

        if (now > track->shares[i].last)
            track->shares[i].total += now - track->shares[i].last;
    }
}

void track_advance(struct track *track, const struct reading *reading, const struct track *slots, struct notes *notes)
{
    if (!track->fault)
        track->fault = slots ? slots->fault : judge(track, reading, notes);
    if (track->fault)
        return;
    if (slots)
        add_shares(track, reading, slots);
    else
        track->total += (reading->value - track->last) & low_bits(track->counter->width);
    track->counted_ns += reading->time_ns - track->last_ns;
    track_begin(track, reading, slots);
}

bool track_wants_rearm(const struct track *track)
{
    const struct plan_counter *counter = track->counter;

    return !track->fault && counter->rearm.count &&
           (counter->slots != NO_INDEX || track->last > low_bits(counter->width) / 2);
}

void track_zeroed(struct track *track, uint64_t now_ns)
{
    track->last = 0;
    track->last_ns = now_ns;
    for (unsigned i = 0; i < SHARE_BYTES; i++)
        track->shares[i].last = 0;
}

uint64_t track_poll_due(const struct track *track)
{
    if (track->fault || !track->counter->poll_seconds)
        return NO_DEADLINE;
    return track->last_ns + safe_gap_ns(track->counter) / 2;
}
