/*
 * The simulated machine: one block of shared memory, without pointers. Zero means "as after boot" nearly everywhere,
 * so a new machine costs only the pages that are used. All of the model runs under the block's lock.
 */
#ifndef TESTS_SIM_STATE_H
#define TESTS_SIM_STATE_H

#include "tests/sim/dump.h"
#include "tests/sim/event.h"
#include "tests/sim/models.h"
#include "tests/sim/options.h"

#include <pthread.h>
#include <sys/types.h>

#define MAX_CELLS 112
#define MAX_COUNTING_CELLS 56
#define MAX_STATE_BOXES ((size_t)5 * MAX_CPUS)
#define MAX_FLOWS 32768
#define MAX_LOG 524288
#define MAX_PROCESSES 1024
#define MAX_THREADS 4096
#define MAX_ALLOWED 4096
#define MAX_VIOLATIONS 64

/* The registers of one core or uncore box. */
struct box {
    bool awake;                              /* false until first used: the cells are not filled in yet */
    uint32_t first_flow;                     /* index into flows; 0 for none */
    uint64_t settled_ns[MAX_COUNTING_CELLS]; /* each counter is right as of its time */
    uint64_t cells[MAX_CELLS];
};

struct flow {
    struct happening what;
    uint64_t per_second;
    uint32_t named_cpu; /* tells apart flows that reach one shared register from several CPUs */
    uint32_t next;
};

enum space {
    SPACE_MSR,
    SPACE_PCI,
    SPACE_MEMORY
};

struct access {
    uint64_t address, value;
    uint32_t target; /* the CPU, the index of the PCI function, or the width in memory */
    pid_t pid;
    char op;
    uint8_t space, error;
};

/* A process that has accessed registers or waited. */
struct process {
    pid_t pid;
    bool accessed, waiting;
    uint64_t deadline_ns, doorbell;
};

struct allowed {
    uint64_t address, write_mask;
};

enum tally {
    READS,
    WRITES,
    REMOTE,
    BATCHES,
    OPENS,
    CPUIDS,
    WAKEUPS,
    TAINTED,
    VIOLATIONS,
    TALLY_COUNT
};
enum activity {
    USER_TIME,
    SYSTEM_TIME,
    IDLE_TIME,
    STEAL_TIME,
    ACTIVITY_COUNT
};

struct state {
    uint64_t magic, id;
    pthread_mutex_t lock;
    struct options options;

    _Atomic uint64_t clock_ns; /* the time, less what has really passed since the origin; read without the lock */
    uint64_t real_origin_ns;
    uint64_t reset_ns, suspended_ns;
    uint32_t changes; /* a futex: goes up when a process begins to wait */

    bool watchdog; /* these two as they are now; the options say what they were found at */
    uint64_t rdpmc;
    bool has_allowlist;
    uint64_t tallies[TALLY_COUNT];
    uint64_t doorbells, affinity_changes;
    uint32_t process_count, thread_count, flow_count, allowed_count;
    size_t log_count;

    struct process processes[MAX_PROCESSES];
    pid_t threads[MAX_THREADS];
    struct cpuset affinities[MAX_THREADS];
    struct allowed allowed[MAX_ALLOWED];
    uint32_t hotplugs[MAX_CPUS];
    uint64_t spent_ns[MAX_CPUS][ACTIVITY_COUNT];
    char violations[MAX_VIOLATIONS][160];
    struct dump dump;
    struct box boxes[MAX_STATE_BOXES];
    struct flow flows[MAX_FLOWS];
    struct access log[MAX_LOG];
};

/* This process's view of it. */
struct sim {
    struct state *state;
    struct options *options;
    struct model model;
    const struct dump *dump; /* NULL on a named machine */
    bool in_file;
    pid_t pid;
    uint64_t now_ns; /* as of taking the lock */
};

extern struct sim sim;

/* A new machine, or the one in the file at `path` (which may be NULL) if that holds one already. */
bool sim_open(const char *description, const char *path, struct error *err);

void sim_lock(void);
void sim_unlock(void);

const char *sim_directory(void);
void sim_empty_directory(void);

/* Records something that real hardware would not forgive. */
void violation(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
