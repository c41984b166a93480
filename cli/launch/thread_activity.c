#include "cli/launch/thread_activity.h"

#include "base/host.h"
#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The fields of a stat file, as proc(5) numbers them. */
enum {
    FIELD_PARENT = 4,
    FIELD_USER = 14,
    FIELD_SYSTEM = 15,
    FIELD_PROCESSOR = 39,
};

enum {
    IDLE_BELOW_PERCENT = 10,
    BUSY_FROM_PERCENT = 25,
    BUSY_FROM_TICKS = 2, /* one may be rounding */
};

void thread_activity_update(struct thread_activity *activity, pid_t process, pid_t thread)
{
    const struct thread_activity before = *activity;
    uint64_t fields[FIELD_PROCESSOR + 1];
    struct timespec now;
    char name[32];

    snprintf(name, sizeof name, "task/%d/stat", thread);
    char *text = process_read_file(process, name);
    char *name_end = text ? strrchr(text, ')') : NULL;

    *activity = (struct thread_activity){ .is_idle = true };
    if (!name_end) {
        free(text);
        return;
    }
    const uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    char *rest = name_end + strlen(") R");

    for (int field = FIELD_PARENT; field <= FIELD_PROCESSOR; field++)
        fields[field] = strtoull(rest, &rest, 10);
    clock_gettime(CLOCK_MONOTONIC, &now); /* a thread's time is real, even where the host's clock is simulated */
    activity->looked_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
    activity->used_ns = (fields[FIELD_USER] + fields[FIELD_SYSTEM]) * tick_ns;
    activity->system_ns = fields[FIELD_SYSTEM] * tick_ns;
    activity->last_cpu = (uint32_t)fields[FIELD_PROCESSOR];
    activity->is_runnable = name_end[strlen(") ")] == 'R';
    free(text);
    const uint64_t used_ns = activity->used_ns - before.used_ns;
    const uint64_t percent = used_ns / ((activity->looked_ns - before.looked_ns) / 100 + 1);

    /* One that has to wait for its CPU gets little time, but is always ready to run. */
    activity->is_busy = (activity->is_runnable && before.is_runnable && activity->used_ns) ||
                        (percent >= BUSY_FROM_PERCENT && used_ns >= BUSY_FROM_TICKS * tick_ns);
    activity->is_computing = activity->is_runnable && used_ns && activity->system_ns == before.system_ns;
    activity->is_idle = !activity->is_runnable && percent < IDLE_BELOW_PERCENT;
}
