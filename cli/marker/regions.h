/* The launcher's end of msrstat.h: answers a workload's threads, and sums their regions. It trusts nothing they wrote.
 */
#ifndef CLI_MARKER_REGIONS_H
#define CLI_MARKER_REGIONS_H

#include "cli/results/result.h"

#include <sys/types.h>

struct region_options {
    const struct machine *machine;
    const struct cpuset *cpus;
    const struct plan *plan;     /* must outlast the regions */
    const struct result *result; /* for its events, which the plan's count sources index */
    uid_t workload_uid;
    bool rdpmc;    /* the kernel now lets every process use RDPMC */
    bool device;   /* the workload may open the MSR devices itself, to read */
    bool rotating; /* the plan changes during the run, so regions get calls and time only */
    /* Reads a count source's counter now, and gives all that it has counted since counting began, and for how long. */
    bool (*read_total)(void *context, size_t source, uint64_t *total, uint64_t *counted_ns);
    /* Has read_total fail from now on if someone else has changed the counter's controls. */
    void (*check_controls)(void *context, size_t source);
    void *context;
};

/* One region on one count source. */
struct region_count {
    size_t region; /* an index into `names` */
    size_t source;
    uint64_t value, counted_ns;
    uint64_t calls;    /* by the threads on the count source's CPUs */
    const char *fault; /* NULL, or the code of the note that says why `value` is no count */
};

/* Start with { 0 }. */
struct region_counts {
    char **names;
    size_t name_count;
    struct region_count *items;
    size_t count;
};

struct regions;

/* NULL, with a note, where the kernel offers no shared memory. The other functions accept NULL. */
struct regions *regions_open(const struct region_options *options, struct notes *notes);

/* "NAME=VALUE" for the workload's environment. */
const char *regions_variable(const struct regions *regions);

/* Readable when regions_attend has something to do; negative for NULL. */
int regions_descriptor(const struct regions *regions);
void regions_attend(struct regions *regions);

/* Whether the workload has begun a region so far. */
bool regions_have_begun(const struct regions *regions);

/* Call it just before the last read of the counters: marks do nothing afterwards. */
void regions_end(struct regions *regions);

/* Call it after regions_end. A count is only as good as its count source's over the whole run. */
void regions_collect(struct regions *regions, struct region_counts *counts, struct notes *notes);

void regions_close(struct regions *regions);
void region_counts_free(struct region_counts *counts);

#endif
