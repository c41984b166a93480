/* The workload's process, from fork to exec. */
#ifndef CLI_LAUNCH_CHILD_H
#define CLI_LAUNCH_CHILD_H

#include "cli/launch/workload.h"

struct child {
    const struct launcher *launcher;
    const struct workload_options *options;
    int gate;
};

/* Sends an errno through the gate, 0 when it is ready; waits for a byte; executes; and sends an errno if that fails. */
_Noreturn void child_run(const struct child *child);

#endif
