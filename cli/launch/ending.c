/* Follows a workload that has been released: passes signals on, and sees it and its descendants to their end. */
#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "cli/launch/program.h"
#include "cli/launch/thread_pinner.h"
#include "cli/launch/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 10,   /* from the SIGTERM of --duration to SIGKILL */
    FAREWELL_SECONDS = 2, /* that the report waits for a workload that was sent a signal */
    ORPHAN_POLL_MS = 20,
};

static void note_affinity(struct workload *workload, pid_t thread)
{
    struct cpuset allowed = { 0 };

    host_get_affinity(thread, &allowed);
    cpuset_unite(&workload->allowed_at_the_end, &allowed);
}

/* Takes orphans too. It stops at the workload's own end, so that nothing delays the last read of the counters. */
static void reap(struct workload *workload)
{
    const bool had_ended = workload->ended;
    int status;
    pid_t thread;

    if (!workload->pid)
        return;
    if (!had_ended)
        note_affinity(workload, workload->pid); /* it is there to be asked only until it is reaped */
    while (workload->ended == had_ended && (thread = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (workload->pinner)
            thread_pinner_notice(workload->pinner, thread, status);
        if (thread != workload->pid || had_ended || WIFSTOPPED(status))
            continue;
        workload->ended = true;
        workload->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
    }
    if (workload->pinner && !workload->ended)
        thread_pinner_review(workload->pinner);
}

static void pass_on(const struct launcher_signal *received, pid_t process)
{
    if (!received->from_keyboard || getpgid(process) != getpgrp())
        kill(process, received->number);
}

/* Returns whether msrstat was asked to stop a second time. A terminal that closes may well send two SIGHUPs. */
static bool take_signals(struct workload *workload)
{
    struct launcher *launcher = workload->launcher;
    struct launcher_signal received;
    const bool had_ended = workload->ended;
    bool asked_again = false;

    /* Once it ends, the last read of the counters comes before looking for more. */
    while (workload->ended == had_ended && launcher_next_signal(launcher, &received)) {
        if (received.number == SIGCHLD) {
            reap(workload);
            continue;
        }
        if (received.number == SIGCONT) {
            /* timeout and systemd follow their SIGTERM with a SIGCONT, which is no sign of a pause. */
            workload->paused |= workload->released && !launcher->stop_signal;
            continue;
        }
        if (workload->pid && !workload->ended)
            pass_on(&received, workload->pid);
        if (received.asks_to_stop || !workload->pid) {
            asked_again |= launcher->stop_signal && received.number != SIGHUP;
            launcher->stop_signal = received.number;
            workload->stop_request = received;
        }
    }
    return asked_again;
}

bool workload_attend(struct workload *workload)
{
    take_signals(workload);
    return workload->ended || workload->launcher->stop_signal;
}

bool workload_await(struct workload *workload, uint64_t deadline_ns, struct error *err)
{
    for (;;) {
        struct pollfd source = { .fd = workload->launcher->descriptor, .events = POLLIN };
        const int ready = host_wait(&source, 1, deadline_ns);

        if (ready < 0 && ready != -EINTR)
            return error_set(err, REMEDY("allow ppoll in this sandbox"), "cannot wait: %s", strerror(-ready));
        if ((source.revents && workload_attend(workload)) || host_now_ns() >= deadline_ns)
            return true;
    }
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* Of every process that msrstat has waited for, and of those that still run. */
static struct cpu_time time_so_far(const struct pids *running)
{
    struct rusage reaped;
    struct process process;

    getrusage(RUSAGE_CHILDREN, &reaped);
    struct cpu_time time = { timeval_ns(reaped.ru_utime), timeval_ns(reaped.ru_stime) };

    for (size_t i = 0; i < running->count; i++)
        if (process_read(&process, running->items[i])) {
            time.user_ns += process.user_ns;
            time.system_ns += process.system_ns;
        }
    return time;
}

void workload_reset_time(struct workload *workload)
{
    const struct pids running = workload->pid ? descendants_find(&workload->family) : (struct pids){ 0 };

    workload->time_before = time_so_far(&running);
    free(running.items);
}

/* If the workload ended during the pause, its SIGCHLD came first and the SIGCONT is still waiting. */
static bool has_a_sigcont_waiting(void)
{
    sigset_t waiting;

    sigpending(&waiting);
    return sigismember(&waiting, SIGCONT) && !sigismember(&waiting, SIGTERM);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

/* A child that has ended is listed until it is reaped. */
static struct pids find_running(struct workload *workload)
{
    const struct pids listed = descendants_find(&workload->family);

    if (listed.count == 0)
        return listed;
    free(listed.items);
    reap(workload);
    return descendants_find(&workload->family);
}

void workload_take_stock(struct workload *workload)
{
    /* timeout signals msrstat and then its process group, which is one request and not two. */
    if (workload->launcher->stop_signal)
        take_signals(workload);
    else
        workload->paused |= has_a_sigcont_waiting();
    if (!workload->pid)
        return;
    const struct pids running = find_running(workload);
    const struct cpu_time time = time_so_far(&running);

    workload->time = (struct cpu_time){ growth(workload->time_before.user_ns, time.user_ns),
                                        growth(workload->time_before.system_ns, time.system_ns) };
    workload->outlasted_counting = !workload->ended;
    workload->still_running = running.count;
    for (size_t i = 0; i < running.count; i++) {
        const struct pids threads = threads_of(running.items[i]);

        for (size_t j = 0; j < threads.count; j++)
            note_affinity(workload, threads.items[j]);
        free(threads.items);
    }
    free(running.items);
}

/* Processes end in real time, whatever the host's clock does. */
static uint64_t real_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* Returns whether msrstat was asked to stop a second time. */
static bool wait_a_little(struct workload *workload)
{
    struct pollfd signals = { .fd = workload->launcher->descriptor, .events = POLLIN };

    poll(&signals, 1, ORPHAN_POLL_MS);
    reap(workload);
    return take_signals(workload);
}

static void kill_and_reap(struct workload *workload)
{
    if (!workload->ended)
        kill(workload->pid, SIGKILL);
    while (!workload->ended)
        wait_a_little(workload);
}

/* One that handles the signal may be busy with it, as in writing a checkpoint, and SIGTERM would cut that short. */
static void ask_to_end(const struct launcher_signal *request, pid_t id)
{
    struct process process;

    if (request->number && process_read(&process, id) && process.caught_signals >> (request->number - 1) & 1)
        pass_on(request, id);
    else
        kill(id, SIGTERM);
    kill(id, SIGCONT);
}

/* The workload gets its chance to end its own children before they are asked to. */
static bool have_all_ended(struct workload *workload)
{
    if (!workload->ended)
        return false;
    const struct pids running = descendants_find(&workload->family);

    for (size_t i = 0; !workload->descendants_asked && i < running.count; i++)
        ask_to_end(&workload->stop_request, running.items[i]);
    workload->descendants_asked = true;
    free(running.items);
    return running.count == 0;
}

/* Returns false if some still run at the deadline, and only the user may have them killed. */
static bool await_all(struct workload *workload, uint64_t deadline_ns)
{
    while (!have_all_ended(workload)) {
        const bool asked_again = wait_a_little(workload);
        const bool late = real_now_ns() > deadline_ns;

        if (asked_again || (late && !workload->launcher->stop_signal)) {
            kill_and_reap(workload);
            descendants_kill(&workload->family);
            return true;
        }
        if (late)
            return have_all_ended(workload);
    }
    return true;
}

static bool end_with_descendants(struct workload *workload)
{
    workload->cut_short = !workload->launcher->stop_signal;
    if (workload->cut_short)
        kill(workload->pid, SIGTERM);
    if (!workload->ended)
        kill(workload->pid, SIGCONT);
    return await_all(workload,
                     real_now_ns() + (workload->cut_short ? GRACE_SECONDS : FAREWELL_SECONDS) * NS_PER_SECOND);
}

static void let_go(struct workload *workload)
{
    input_stop(workload->launcher->input);
    thread_pinner_free(workload->pinner);
    free(workload->family.strangers.items);
}

bool workload_finish(struct workload *workload, json_t **threads, struct error *err)
{
    bool gone = true;

    if (threads)
        *threads = NULL;
    if (workload->gate < 0)
        return true;
    if (!workload->ended)
        reap(workload);
    if (!workload->released)
        kill_and_reap(workload);
    else if (!workload->ended || workload->launcher->stop_signal)
        gone = end_with_descendants(workload);
    if (workload->exit_status == EXIT_CANNOT_EXECUTE || workload->exit_status == EXIT_NOT_FOUND)
        workload_has_started(workload);
    close(workload->gate);
    workload->gate = -1;
    if (threads && workload->pinner)
        *threads = thread_pinner_records(workload->pinner);
    if (gone) {
        let_go(workload);
    } else {
        workload->launcher->lingering = xcalloc(1, sizeof *workload);
        *workload->launcher->lingering = *workload;
    }
    return !workload->start_failure || program_error(err, workload->program, workload->start_failure);
}

int workload_await_lingering(struct launcher *launcher)
{
    struct workload *workload = launcher->lingering;

    await_all(workload, NO_DEADLINE);
    let_go(workload);
    const int status = workload->exit_status;

    free(workload);
    launcher->lingering = NULL;
    return status;
}
