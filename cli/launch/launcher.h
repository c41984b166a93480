/* What msrstat changes in its own process so as to see a workload through, and must undo in that workload. */
#ifndef CLI_LAUNCH_LAUNCHER_H
#define CLI_LAUNCH_LAUNCHER_H

#include "base/cpuset.h"
#include "cli/launch/input.h"

#include <signal.h>
#include <sys/resource.h>

struct workload;

struct launcher {
    int children;   /* from descendants_adopt */
    int descriptor; /* through which signals now arrive: readable when workload_attend has something to do */
    sigset_t inherited_mask;
    struct sigaction inherited_child_action;
    struct rlimit inherited_descriptor_limit;
    bool raised_descriptor_limit;
    struct cpuset inherited_cpus;
    char mark[64];              /* ends a variable in the workload's environment, for the guardian to find it by */
    int stop_signal;            /* the last that asked msrstat to stop, or 0 */
    struct input *input;        /* for a workload that runs more than once; else NULL */
    struct workload *lingering; /* one that was asked to stop and is taking its time, or NULL */
};

/* Blocks every signal that would end msrstat, makes it the subreaper of its descendants, and raises the descriptor
 * limit if it is tight for a device on each of `cpu_count` CPUs. Call it before any register is written and before any
 * thread starts. */
bool launcher_start(struct launcher *launcher, const struct cpuset *inherited_cpus, uint32_t cpu_count,
                    struct error *err);

/* In a child: gives back the signal state and the limit that msrstat inherited. */
void launcher_undo(const struct launcher *launcher);

struct launcher_signal {
    int number;
    bool asks_to_stop;
    bool from_keyboard; /* so the whole foreground process group has it already */
};

/* The next signal that matters, SIGCHLD included; false if none is waiting. */
bool launcher_next_signal(const struct launcher *launcher, struct launcher_signal *received);

/* For the guardian, once msrstat has died: kills what is left of its workloads. */
void launcher_kill_descendants(const struct launcher *launcher);

#endif
