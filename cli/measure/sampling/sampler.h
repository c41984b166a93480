/* Reads a programmed plan's counters, and finds out which of them can no longer be trusted. */
#ifndef CLI_MEASURE_SAMPLING_SAMPLER_H
#define CLI_MEASURE_SAMPLING_SAMPLER_H

#include "cli/measure/sampling/cpu_readers.h"
#include "cli/measure/sampling/total.h"

struct sampler;

/* Adds the CPUs through which the plan's counters are read. */
void sampler_add_cpus(struct cpuset *cpus, const struct plan *plan);

/* `readers` may be NULL. Faults are explained in `notes`. The arguments must outlast the sampler. */
struct sampler *sampler_new(struct access *access, struct cpu_readers *readers, const struct plan *plan,
                            struct notes *notes);
void sampler_free(struct sampler *sampler); /* takes NULL */

/* Reads each counter once, and nothing else. */
void sampler_begin(struct sampler *sampler);

/* Reads each counter, checks the controls, and zeroes what would otherwise saturate or lose precision. */
void sampler_sample(struct sampler *sampler);

/* Reads each counter, and only then the controls. It writes nothing. */
void sampler_end(struct sampler *sampler);

/* When gauges and narrow counters must be read next, or NO_DEADLINE; and reading just those. */
uint64_t sampler_poll_due(const struct sampler *sampler);
void sampler_poll(struct sampler *sampler);

/* Reads one count source's counter now. */
void sampler_refresh(struct sampler *sampler, const struct count_source *source);

/* Checks the controls of one count source's counter now. */
void sampler_check(struct sampler *sampler, const struct count_source *source);

/* From the beginning to the last read of a count source that has a counter. Its fault is the one that the counter has
 * now. */
struct total sampler_total(const struct sampler *sampler, const struct count_source *source);

/* A fault stays until the counter is restarted, which succeeds if its guards hold again and it can be read. The plan's
 * faulty counters may have been replaced in between. */
enum fault sampler_fault(const struct sampler *sampler, size_t counter);
void sampler_restart_faulty(struct sampler *sampler);

/* A reading of every counter, which another process can count from. */
struct snapshot {
    struct reading *readings; /* by counter; not ok where its controls had changed */
    uint64_t *cpu_epochs;     /* by counter */
    uint64_t suspended_ns;
};

/* Room for a plan's counters. */
void snapshot_allocate(struct snapshot *snapshot, const struct plan *plan);

void sampler_capture(struct sampler *sampler, struct snapshot *snapshot);
void sampler_resume(struct sampler *sampler, const struct snapshot *snapshot);

/* Adds what was counted up to a snapshot that another sampler has just captured. */
void sampler_advance_to(struct sampler *sampler, const struct snapshot *snapshot);

/* Updates the snapshot from which the sampler was resumed to the readings at which its totals end. */
void sampler_mark(const struct sampler *sampler, struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

#endif
