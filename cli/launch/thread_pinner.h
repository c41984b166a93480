/* Gives each new thread of a workload a CPU of its own. It traces the workload, so static programs are no different. */
#ifndef CLI_LAUNCH_THREAD_PINNER_H
#define CLI_LAUNCH_THREAD_PINNER_H

#include "base/cpuset.h"

#include <jansson.h>
#include <sys/types.h>

struct thread_pinner;

/* `workload` must not have executed yet. NULL on failure. */
struct thread_pinner *thread_pinner_attach(pid_t workload, const struct cpuset *cpus, struct error *err);

/* Takes what wait() said of any thread, and lets a stopped one go on. */
void thread_pinner_notice(struct thread_pinner *pinner, pid_t thread, int status);

/* A new reference to the first 4096 threads to end, each as
 * { "pid", "tid", "name", "cpu": the one it was given or null, "cpus": the list it was allowed when it ended }. */
json_t *thread_pinner_records(const struct thread_pinner *pinner);

void thread_pinner_free(struct thread_pinner *pinner); /* takes NULL */

#endif
