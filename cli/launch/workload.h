/* Starts the workload pinned, holds it until counting has begun, and sees it to its end. */
#ifndef CLI_LAUNCH_WORKLOAD_H
#define CLI_LAUNCH_WORKLOAD_H

#include "base/note.h"
#include "cli/launch/caller.h"
#include "cli/launch/descendants.h"
#include "cli/launch/launcher.h"

#include <jansson.h>
#include <limits.h>
#include <sys/types.h>

struct workload_options {
    char *const *argv;           /* NULL: no workload; it then "ends" when a signal asks msrstat to stop */
    const struct cpuset *cpus;   /* NULL: not pinned */
    const struct caller *caller; /* NULL: privileges stay */
    bool pin_threads;
    const struct cpu_order *order; /* with pin_threads: `cpus` as the threads get them */
    const char *variable;          /* one more "NAME=VALUE" for its environment, or NULL */
    char path[PATH_MAX];           /* of the program; workload_check finds it */
};

struct thread_pinner;

struct cpu_time {
    uint64_t user_ns, system_ns;
};

struct workload {
    pid_t pid; /* 0: none */
    bool ended;
    bool cut_short;  /* workload_finish ended it, unasked by any signal */
    int exit_status; /* 128 + N for a signal; 126 or 127 if it could not be run; 0 while it runs */

    /* From workload_take_stock. */
    struct cpu_time time;             /* of all its processes, while it was counted */
    bool paused;                      /* msrstat was stopped and continued since the release */
    bool outlasted_counting;          /* its first process did */
    size_t still_running;             /* of all its processes */
    struct cpuset allowed_at_the_end; /* to its first process, and to the threads that still ran */

    struct launcher *launcher;
    int gate; /* the socket on which the child waits */
    bool released, started;
    int start_failure; /* an errno */
    const char *program;
    struct thread_pinner *pinner;
    struct family family;
    struct cpu_time time_before;
    struct launcher_signal stop_request;
    bool descendants_asked;
};

/* Finds what can be known before anything is written: a program that is missing (*exit_status 127) or cannot be run
 * (126); CPUs that a cpuset forbids (125). `allowed` is this process's affinity. */
bool workload_check(struct workload_options *options, const struct cpuset *allowed, int *exit_status,
                    struct error *err);

/* Once workload_check has passed: forks and pins the child, which then waits. It dies if msrstat does. */
bool workload_prepare(struct workload *workload, struct launcher *launcher, const struct workload_options *options,
                      struct error *err);

/* One system call. */
void workload_release(struct workload *workload);

/* Call it when the launcher's descriptor is readable: passes signals on and pins new threads. Returns true when
 * counting should stop: the workload has ended, or a signal has asked msrstat to stop. */
bool workload_attend(struct workload *workload);

/* Attends to it until counting should stop, or until an absolute deadline. */
bool workload_await(struct workload *workload, uint64_t deadline_ns, struct error *err);

/* After the release: whether its program was executed. It waits up to a second to learn that. */
bool workload_has_started(struct workload *workload);

/* Forgets the CPU time that it has used so far. */
void workload_reset_time(struct workload *workload);

/* Call it right after the last read of the counters. */
void workload_take_stock(struct workload *workload);

/*
 * Call it with the registers restored. Fails if the workload could not be executed. One that still runs gets SIGTERM,
 * and SIGKILL after ten seconds. But after a signal to msrstat only a second signal kills it, and if it takes its time
 * it is left as the launcher's `lingering`, so that the result need not wait.
 * With pin_threads, *threads gets where each thread ran (thread_pinner.h); else NULL.
 */
bool workload_finish(struct workload *workload, json_t **threads, struct error *err);

/* Returns its exit status. */
int workload_await_lingering(struct launcher *launcher);

#endif
