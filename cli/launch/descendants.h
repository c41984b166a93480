/* The processes that descend from a workload. msrstat is their subreaper, so an orphan becomes its own child. */
#ifndef CLI_LAUNCH_DESCENDANTS_H
#define CLI_LAUNCH_DESCENDANTS_H

#include <stddef.h>
#include <sys/types.h>

/* The caller frees `items`. */
struct pids {
    pid_t *items;
    size_t count;
};

struct pids threads_of(pid_t process);

/* Makes this process a subreaper. Returns a descriptor that lists its children, negative if the kernel has none. */
int descendants_adopt(pid_t own_id);

struct family {
    int children;          /* from descendants_adopt */
    struct pids strangers; /* the guardian, and what a shell or an earlier run left */
};

/* Call it before a workload starts: every child that msrstat has by then is a stranger to it. */
struct family family_begin(int children);

/* msrstat's descendants, but for the strangers and theirs. */
struct pids descendants_find(const struct family *family);

/* Kills them again and again until there are none: one may start another between being found and being killed. */
void descendants_kill(const struct family *family);

/* The same once msrstat has died, when they no longer descend from it: every process with a variable that ends in
 * `mark`, and its descendants. */
void descendants_kill_marked(const char *mark);

#endif
