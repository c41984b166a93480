/* One counter register over time: turns its readings into a total that does not wrap. */
#ifndef CLI_MEASURE_SAMPLING_TRACK_H
#define CLI_MEASURE_SAMPLING_TRACK_H

#include "arch/access/access.h"
#include "cli/measure/sampling/fault.h"

enum {
    SHARE_BYTES = 8
};

struct track {
    const struct plan_counter *counter;
    uint64_t last, last_ns; /* the reading before */
    uint64_t total, counted_ns;
    enum fault fault; /* the first; it stays */
    const char *note; /* a code for its counts, or NULL */
    struct {
        uint64_t last, total;
    } shares[SHARE_BYTES]; /* of a shares register, in slots */
};

/* For each of these, `slots` is the track of a shares register's slots counter, which is fed first; else NULL. */
void track_begin(struct track *track, const struct reading *reading, const struct track *slots);
void track_advance(struct track *track, const struct reading *reading, const struct track *slots, struct notes *notes);

/* Whether it is time for the counter's `rearm`; and, after that, the fact that it now starts from 0. */
bool track_wants_rearm(const struct track *track);
void track_zeroed(struct track *track, uint64_t now_ns);

/* When it should be read again, with time to spare; or NO_DEADLINE. */
uint64_t track_poll_due(const struct track *track);

#endif
