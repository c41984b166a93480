/* Whether a thread works or sleeps, from one look to the next. */
#ifndef CLI_LAUNCH_THREAD_ACTIVITY_H
#define CLI_LAUNCH_THREAD_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Start with { 0 }. A thread that works now and then is neither busy nor idle. */
struct thread_activity {
    bool is_busy, is_idle;
    bool is_runnable;
    bool is_computing; /* it is runnable, and its time since the last look was all in user mode */
    uint32_t last_cpu;
    uint64_t looked_ns, used_ns, system_ns;
};

/* A thread that has gone is idle. */
void thread_activity_update(struct thread_activity *activity, pid_t process, pid_t thread);

#endif
