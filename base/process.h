/* What /proc says of a process. Processes are real on a simulated machine too, so this is not behind host.h. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t id, parent;
    char name[16];
    uint64_t user_ns, system_ns; /* with those of the children that it has waited for; in steps of 10 ms */
    uint64_t caught_signals;     /* bit N - 1 is set if it has a handler for signal N */
};

/* False if there is no such process. */
bool process_read(struct process *process, pid_t id);

/* A file of /proc/ID/, followed by two zero bytes, so that an environment ends with an empty entry. The caller frees
 * it. NULL if it cannot be opened. */
char *process_read_file(pid_t id, const char *name);

#endif
