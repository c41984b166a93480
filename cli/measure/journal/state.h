/* The directory where runs meet: a lock that they take in turn, a sign of life for each, and their files. */
#ifndef CLI_MEASURE_JOURNAL_STATE_H
#define CLI_MEASURE_JOURNAL_STATE_H

#include "base/cpuset.h"
#include "base/json.h"

#include <signal.h>

/* The lock and the sign of life pass to a forked child, and last until both processes have let go. */
struct state {
    int directory, locks;
    int zones;   /* locked apart from the signs of life, as the kernel goes through all of a file's locks each time */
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

/* Gives this process an id, greater than those of earlier runs, that is alive until state_close. */
bool state_enrol(struct state *state, uint64_t *id, struct error *err);

/* Call the first before a new journal is stored. The second then gives another number than before; 0 is "unknown". */
bool state_announce(const struct state *state, struct error *err);
uint64_t state_last_arrival(const struct state *state);

/* Whether another run that lives has this id. */
bool state_is_alive(const struct state *state, uint64_t id);

/* Replaces a file atomically. Only one process at a time may store under a name. */
bool state_store(const struct state *state, const char *name, const json_t *json, struct error *err);

/* Tries whether a file can be stored. */
bool state_has_room(const struct state *state, struct error *err);

bool state_has(const struct state *state, const char *name);

/* NULL if it is missing or torn, or if anyone but this user could have written it. */
json_t *state_load(const struct state *state, const char *name, struct error *err);

bool state_remove(const struct state *state, const char *name, struct error *err);

#endif
