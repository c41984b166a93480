/* What regions.c keeps while the workload runs, and collect.c sums afterwards. Private to this folder. */
#ifndef CLI_MARKER_LEDGER_H
#define CLI_MARKER_LEDGER_H

#include "base/host.h"
#include "cli/marker/channel.h"
#include "cli/marker/regions.h"

/* Who reads a count source for regions. */
struct reader {
    enum {
        READ_BY_NOBODY,
        READ_BY_THREADS,
        READ_BY_LAUNCHER
    } kind;
    uint32_t sum;    /* by threads: which of a record's sums */
    bool has_total;  /* by threads, in a run long enough for the counter to wrap: */
    uint64_t total;  /* all that it counted */
    uint32_t domain; /* of the count source's scope */
};

/* One region on a count source that the launcher reads. It counts while any thread is inside, so nothing counts twice.
 */
struct account {
    uint64_t inside;
    uint64_t value, ns; /* less the readings at entry, plus those at exit */
    bool unread;
};

struct regions {
    struct region_options options;
    struct channel channel;
    const struct cpu **cpus; /* in the order of the shared memory */
    uint32_t cpu_count;
    struct reader *readers;                        /* by count source */
    struct account *accounts[MSRSTAT_MAX_REGIONS]; /* by region, once it is entered, and then by count source */
    uint64_t opened_ns;                            /* by the workload's clock */
    bool unpinned;                                 /* a simulated thread had several CPUs */
};

static inline bool may_wrap_in(const struct plan_counter *counter, uint64_t ns)
{
    return counter->poll_seconds && ns > counter->poll_seconds * NS_PER_SECOND;
}

static inline bool source_covers(const struct regions *regions, size_t source, const struct cpu *cpu)
{
    return cpu_domain(cpu, regions->options.plan->sources[source].scope) == regions->readers[source].domain;
}

/* What a region has counted of an event so far, in the event's unit, on the count sources that cover a CPU; or NaN. */
double region_so_far(struct regions *regions, uint32_t region, const struct cpu *cpu, size_t event);

#endif
