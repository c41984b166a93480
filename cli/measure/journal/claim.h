/*
 * The registers that one process has changed: its journal, its guardian, and the lock that it shares with other
 * runs. Holding that lock is called having the turn. Every write that must be undone goes through here, between
 * claim_take_turn and claim_end_turn.
 */
#ifndef CLI_MEASURE_JOURNAL_CLAIM_H
#define CLI_MEASURE_JOURNAL_CLAIM_H

#include "cli/launch/workload.h"
#include "cli/measure/journal/guardian.h"
#include "cli/measure/journal/survey.h"

struct claim {
    struct access *access;
    struct notes *notes;             /* gets notes on dead runs and on journals that are not replayed */
    const struct launcher *launcher; /* whose workloads the guardian ends, or NULL */
    struct state state;
    uint64_t id;
    struct journal journal;
    struct guardian guardian;
    struct survey others;  /* as they were when this turn began; after the first turn, only the neighbours */
    struct regmap distant; /* for survey_neighbours */
    uint64_t alone_since;  /* the number of arrivals when it last found no neighbour; or 0 */
    bool has_had_turn, has_file;
    bool has_turn;
    struct reg
        reads_zero; /* after a failed claim_apply: a register that was written and read back 0; else its bytes are 0 */
    struct guard refused; /* the bits that the latest claim_apply could not write; a mask of 0: none */
    bool stale;           /* the journal has changed since it was stored */
};

/* The claim covers every zone until the caller narrows journal.zones. On success, call claim_close. */
bool claim_open(struct claim *claim, struct access *access, struct notes *notes, struct error *err);

/* Starts the guardian. Call it before the first write, and before any thread starts. */
bool claim_guard(struct claim *claim, const struct launcher *launcher, struct error *err);

/* Waits until no other run is writing in our zones, and puts back what dead ones have left. Does nothing if it is
 * our turn already. Only the first turn may change the kernel's switches or the holdings. */
bool claim_take_turn(struct claim *claim, enum patience patience, struct error *err);
bool claim_end_turn(struct claim *claim, struct error *err);

/* Journals the whole plan, then applies its set-up. Even on failure there may be something to undo. */
bool claim_apply(struct claim *claim, const struct machine *machine, const struct plan *plan, struct error *err);
bool claim_apply_closing(struct claim *claim, const struct plan *plan, struct error *err);

/* Takes a turn, and undoes all but the journal's first `keep` entries. */
bool claim_undo(struct claim *claim, size_t keep, struct error *err);

/* Undoes another run's journal, and removes it or stores what remains. */
bool claim_undo_other(struct claim *claim, struct surveyed *run, struct error *err);

/* Lets the set-up outlast this process. */
bool claim_leave_standing(struct claim *claim, struct error *err);

/* Undoes what is left in the journal, unless claim_leave_standing was called. */
bool claim_close(struct claim *claim, struct error *err);

#endif
