#include "cli/measure/sampling/widened_counter.h"

#include "base/host.h"
#include "base/memory.h"

#include <inttypes.h>

enum {
    WHOLE_SHARE = 255,
    NARROWEST_WRITABLE = 40, /* narrower counters are read-only, so going back is a wrap */
};

static uint64_t safe_gap_ns(const struct plan_counter *counter)
{
    return counter->poll_seconds ? counter->poll_seconds * NS_PER_SECOND : UINT64_MAX;
}

static uint64_t field_of(const struct plan_counter *counter, uint64_t value)
{
    return value >> counter->readout.shift & low_bits(counter->width);
}

static unsigned part_count(const struct widened_counter *widened)
{
    return widened->counter->readout.method == READ_SHARES ? MAX_PARTS : 1;
}

static uint64_t decode(const struct widened_counter *widened, uint64_t value, unsigned part)
{
    const uint64_t field = field_of(widened->counter, value);
    const uint64_t base = widened->base ? widened->base->parts[0].last : 0;

    switch (widened->counter->readout.method) {
    case READ_SHARES:
        return base * (value >> (8 * part) & WHOLE_SHARE) / WHOLE_SHARE;
    case READ_BELOW_BASE:
        return base > field ? base - field : 0;
    default:
        return field;
    }
}

void widened_begin(struct widened_counter *widened, uint64_t value, uint64_t time_ns)
{
    widened->last = value;
    widened->last_ns = time_ns;
    for (unsigned i = 0; i < part_count(widened); i++)
        widened->parts[i].last = decode(widened, value, i);
}

/*
 * The largest increase that is accepted as a wrap rather than as someone's write. A counter needs at least poll_seconds
 * to go all the way round; a second is added because a reading is timed just after it is taken. Over a long gap it
 * could go more than half way round, but a write is far likelier.
 */
static uint64_t greatest_step(const struct plan_counter *counter, uint64_t gap_ns)
{
    const uint64_t full = low_bits(counter->width);
    const uint64_t seconds = gap_ns / NS_PER_SECOND + 2;

    return seconds < counter->poll_seconds / 2 ? full / counter->poll_seconds * seconds : full / 2;
}

static enum fault judge(const struct widened_counter *widened, uint64_t reading, uint64_t time_ns, struct notes *notes)
{
    const struct plan_counter *counter = widened->counter;
    const uint64_t full = low_bits(counter->width);
    const uint64_t value = field_of(counter, reading), last = widened->parts[0].last;
    const uint64_t gap_ns = time_ns - widened->last_ns;
    const bool saturates = counter->overflow == OVERFLOW_SATURATES;

    if (saturates && (value == full || reading & (full + 1))) {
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
    const bool too_far = ((value - last) & full) > greatest_step(counter, gap_ns);

    if (value < last && (saturates || (too_far && counter->width >= NARROWEST_WRITABLE))) {
        fault_note(notes, FAULT_COUNTER_CHANGED, "%s went back from %" PRIu64 " to %" PRIu64 ": someone wrote to it",
                   reg_name(counter->reg).text, last, value);
        return FAULT_COUNTER_CHANGED;
    }
    return FAULT_NONE;
}

/* Between two readings a gauge is taken to move evenly. Its first step counts even if it took no time. */
static void add_level(struct widened_counter *widened, uint64_t value, uint64_t time_ns)
{
    const uint64_t ticks = MAX(time_ns / GAUGE_TICK_NS - widened->last_ns / GAUGE_TICK_NS, !widened->counted_ns);

    widened->parts[0].total += (widened->parts[0].last + decode(widened, value, 0)) * ticks;
    widened->counted_ns += ticks * GAUGE_TICK_NS;
}

/* A value that is worked out from a base does not wrap, but rounding can make it seem to shrink. */
static void add_increase(struct widened_counter *widened, uint64_t value, uint64_t time_ns)
{
    for (unsigned i = 0; i < part_count(widened); i++) {
        const uint64_t now = decode(widened, value, i), last = widened->parts[i].last;

        widened->parts[i].total +=
            widened->base ? MAX(now, last) - last : (now - last) & low_bits(widened->counter->width);
    }
    widened->counted_ns += time_ns - widened->last_ns;
}

void widened_advance(struct widened_counter *widened, uint64_t value, uint64_t time_ns, struct notes *notes)
{
    const bool is_gauge = widened->counter->readout.kind == COUNTER_GAUGE;

    if (!widened->fault && widened->base)
        widened->fault = widened->base->fault;
    else if (!widened->fault && !is_gauge)
        widened->fault = judge(widened, value, time_ns, notes);
    if (widened->fault)
        return;
    (is_gauge ? add_level : add_increase)(widened, value, time_ns);
    widened_begin(widened, value, time_ns);
}

struct total widened_total(const struct widened_counter *widened, unsigned part)
{
    return (struct total){ widened->parts[part].total, widened->counted_ns, widened->fault, widened->note };
}

bool widened_needs_zeroing(const struct widened_counter *widened)
{
    const struct plan_counter *counter = widened->counter;

    return !widened->fault && counter->rearm.count &&
           (widened->base || widened->parts[0].last > low_bits(counter->width) / 2);
}

uint64_t widened_poll_due(const struct widened_counter *widened)
{
    if (widened->fault || !widened->counter->poll_seconds)
        return NO_DEADLINE;
    return widened->last_ns + safe_gap_ns(widened->counter) / 2;
}
