/* Gives each new thread of a workload a CPU of its own. It traces the workload, so static programs are no different. */
#ifndef CLI_LAUNCH_THREAD_PINNER_H
#define CLI_LAUNCH_THREAD_PINNER_H

#include "base/cpuset.h"
#include "base/note.h"

#include <jansson.h>
#include <sys/types.h>

struct thread_pinner;

/* `workload` must not have executed yet. NULL on failure. */
struct thread_pinner *thread_pinner_attach(pid_t workload, const struct cpu_order *order, struct error *err);

/* Takes what wait() said of any thread, and lets a stopped one go on. */
void thread_pinner_notice(struct thread_pinner *pinner, pid_t thread, int status);

/* Call it at every SIGCHLD: the pinner's timer sends one when it is time to look which threads are busy. It moves a
 * busy thread from a shared CPU to an idle one, and a program with one thread back to the first CPU. */
void thread_pinner_review(struct thread_pinner *pinner);

/* Warns if busy threads have shared a CPU. */
void thread_pinner_warn(const struct thread_pinner *pinner, struct notes *notes);

/* A new reference to the first 4096 threads to end, each as
 * { "pid", "tid", "name", "cpu": the one it was given or null, "cpus": the list it was allowed when it ended }. */
json_t *thread_pinner_records(const struct thread_pinner *pinner);

void thread_pinner_free(struct thread_pinner *pinner); /* takes NULL */

#endif
