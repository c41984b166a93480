/* One stretch of counting, from programming to restoring: of one pass, or of several sets in rotation. */
#ifndef CLI_MEASURE_RUN_COUNTING_H
#define CLI_MEASURE_RUN_COUNTING_H

#include "cli/measure/sampling/sampler.h"
#include "cli/measure/session.h"
#include "cli/results/frame.h"

struct counting_set;

struct counting {
    struct pmu_session *session;
    uint32_t repeat;
    struct counting_set *sets;
    size_t set_count;
    size_t active;
    struct plan *plan;       /* of the active set */
    struct plan replanned;   /* what `plan` points to once the sets have rotated */
    struct sampler *sampler; /* NULL while nothing counts */
    struct cpu_readers *readers;
    struct cpuset cpus;                     /* through which any set is read */
    uint64_t *cpu_epochs;                   /* of those CPUs, in order, at the latest sample; NULL with one set */
    uint64_t begin_ns, interval_ns, now_ns; /* of the first sample, the last interval's end, and the latest sample */
    uint32_t intervals;
    bool has_begun;
};

/* Programs the first of these passes, having tried each of the others. Call counting_close whatever it returns. */
bool counting_program(struct counting *counting, struct pmu_session *session, uint32_t repeat, uint32_t first_pass,
                      size_t pass_count, struct error *err);

/* Starts threads, so fork first. Its last act is the first read. */
void counting_begin(struct counting *counting);

/* Forgets what has been counted so far. */
void counting_begin_again(struct counting *counting);

/* Reads the counters, and programs again those that have had a fault. */
void counting_sample(struct counting *counting);

/* Ends the active set's slice and programs the next. One that cannot be programmed loses its slice, with a note. */
void counting_rotate(struct counting *counting);

/* Its first act is the last read. */
void counting_end(struct counting *counting);

/* The counts up to the latest sample: since the last call, or since the beginning. The caller frees them. */
struct frame counting_take_interval(struct counting *counting);
struct frame counting_take_whole(struct counting *counting);

/* Applies a recipe's closing lines, if counting ever began, and restores the registers. */
bool counting_close(struct counting *counting, struct error *err);

#endif
