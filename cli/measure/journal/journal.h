/* What one run has changed, or is about to: all that another process needs to put it back. */
#ifndef CLI_MEASURE_JOURNAL_JOURNAL_H
#define CLI_MEASURE_JOURNAL_JOURNAL_H

#include "base/cpuset.h"
#include "cli/measure/journal/stored.h"

struct journal_entry {
    struct guard ours;        /* the register, our bits of it, and what we set them to */
    uint64_t old;             /* of those bits */
    uint64_t blind;           /* bits that cannot be read back, and so are assumed to be still ours */
    uint64_t release;         /* a strobe without which clearing them has no effect, or 0 */
    struct reg canonical_reg; /* see canonical_reg.h */
    bool shared;              /* other runs may rely on the same bits; the last to leave puts them back */
    bool is_counter;          /* its value moves, so `owner` says whether it is still ours */
    struct guard owner;       /* its control as it was when the counter was loaded; a mask of 0: none */
    /* If not 0, the entry has nothing to undo: `ours` are bits of a gate that we opened, and `owner` is a control
     * behind that gate, as we left it. The gate stays open if another program has since changed the control and set
     * one of these bits. */
    uint64_t run_bits;
};

/* Start with { 0 }. Entries are undone from the last to the first. */
struct journal {
    char boot[BOOT_ID_SIZE];
    uint64_t pid;
    bool started; /* by `msrstat start`, so it stays in force with no process */
    bool applied; /* every entry was written and none is undone yet, so what differs now is someone else's doing */
    struct journal_entry *entries;
    size_t entry_count;
    uint64_t *holdings; /* hashes of what this run counts for its whole job (ranks.h) */
    size_t holding_count;
    uint64_t rank;       /* of this run */
    struct cpuset zones; /* where this run may write (zones.h) */
};

json_t *journal_to_json(const struct journal *journal);

/* Call journal_free whatever it returns. */
bool journal_from_json(struct journal *journal, const json_t *json, struct error *err);

/* Drops each entry from `first` up to `first_new` that a later one on the same bits can stand in for, so that setting a
 * register again and again does not lengthen the journal. All entries must have been written. */
void journal_fold(struct journal *journal, size_t first, size_t first_new);

void journal_free(struct journal *journal);

#endif
