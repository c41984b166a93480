/* The directory that all runs share: their files, the locks that they take in turn, and a lock for each that shows
 * it alive. */
#ifndef CLI_MEASURE_JOURNAL_STATE_H
#define CLI_MEASURE_JOURNAL_STATE_H

#include "base/cpuset.h"
#include "base/json.h"

#include <signal.h>

/* A forked child inherits the locks, which then last until both processes have released them. */
struct state {
    int directory, locks;
    int zones;   /* a file of its own, since the kernel searches all of a file's locks on every call */
    uint64_t id; /* from state_enrol */
    bool has_common;
    sigset_t mask_before_turn;
};

/* For `writing` it makes the directory; otherwise it may be read-only. Refuses one that another user could write to. */
bool state_open(struct state *state, bool writing, struct error *err);
void state_close(struct state *state);

enum patience {
    PATIENCE_BRIEF,        /* a second */
    PATIENCE_UNTIL_SIGNAL, /* a minute, unless this process is told to end */
    PATIENCE_FULL,
};

/* Locks all of these zones (zones.h) or none, and with `common` also what all runs share: the kernel's switches and the
 * ranks' holdings. Until state_unlock, Ctrl-Z has to wait. */
bool state_lock(struct state *state, const struct cpuset *zones, bool common, enum patience patience,
                struct error *err);
void state_unlock(const struct state *state);

/* Gives this process an id greater than those of earlier runs. The id counts as alive until state_close. */
bool state_enrol(struct state *state, uint64_t *id, struct error *err);

/* Call state_announce before storing a new journal. The number of arrivals then changes; 0 means that it is not
 * known. */
bool state_announce(const struct state *state, struct error *err);
uint64_t state_last_arrival(const struct state *state);

/* Whether another run with this id is alive. */
bool state_is_alive(const struct state *state, uint64_t id);

/* Replaces a file atomically. Only one process at a time may store under a name. */
bool state_store(const struct state *state, const char *name, const json_t *json, struct error *err);

/* Tries whether a file can be stored. */
bool state_has_room(const struct state *state, struct error *err);

bool state_has(const struct state *state, const char *name);

/* NULL if it is missing or torn, or if anyone but this user could have written it. */
json_t *state_load(const struct state *state, const char *name, struct error *err);

bool state_remove(const struct state *state, const char *name, struct error *err);

/* For a file that this process stored last, and of which there is thus no draft to remove. */
bool state_remove_stored(const struct state *state, const char *name, struct error *err);

#endif
