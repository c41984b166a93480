/* Reads a programmed plan's counters, and finds out which of them can no longer be trusted. */
#ifndef CLI_MEASURE_SAMPLING_SAMPLER_H
#define CLI_MEASURE_SAMPLING_SAMPLER_H

#include "cli/measure/sampling/crew.h"
#include "cli/measure/sampling/fault.h"

struct sampler;

/* Adds the CPUs through which the plan's counters are read. */
void sampler_add_cpus(struct cpuset *cpus, const struct plan *plan);

/* `crew` may be NULL. Faults are explained in `notes`. All must outlast it. */
struct sampler *sampler_new(struct access *access, struct crew *crew, const struct plan *plan, struct notes *notes);
void sampler_free(struct sampler *sampler); /* takes NULL */

/* Reads each counter once, and nothing else. */
void sampler_begin(struct sampler *sampler);

/* Reads each counter, checks the controls, and zeroes what would otherwise saturate or lose precision. */
void sampler_sample(struct sampler *sampler);

/* Reads each counter, and only then the controls. It writes nothing. */
void sampler_end(struct sampler *sampler);

/* When narrow counters must be read next, or NO_DEADLINE; and reading just those. */
uint64_t sampler_poll_due(const struct sampler *sampler);
void sampler_poll(struct sampler *sampler);

/* Reads one tally's counter now; top-down shares are then zeroed. */
void sampler_refresh(struct sampler *sampler, const struct tally *tally);

struct total {
    uint64_t value, counted_ns;
    enum fault fault;
    const char *note; /* a code, or NULL */
};

/* From the beginning to the last read of a tally that has a counter. */
struct total sampler_total(const struct sampler *sampler, const struct tally *tally);

/* A beginning that another process can count from. */
struct moment {
    struct reading *readings; /* by counter; not ok where its controls had changed */
    uint64_t *cpu_epochs;     /* by counter */
    uint64_t suspended_ns;
};

/* Room for a plan's counters. */
void moment_allocate(struct moment *moment, const struct plan *plan);

void sampler_capture(struct sampler *sampler, struct moment *moment);
void sampler_resume(struct sampler *sampler, const struct moment *moment);

/* Counts on to a moment that another sampler has just captured. */
void sampler_advance_to(struct sampler *sampler, const struct moment *moment);

/* Brings the moment at which it was resumed up to where its totals end. */
void sampler_mark(const struct sampler *sampler, struct moment *moment);

void moment_free(struct moment *moment);

#endif
