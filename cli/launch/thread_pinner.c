#include "cli/launch/thread_pinner.h"

#include "base/host.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/launch/thread_activity.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

enum {
    MAX_RECORDS = 4096,
    NO_CPU = MAX_CPUS,
    FIRST_REVIEW_MS = 10, /* after a thread or a program starts; each further wait is twice as long */
    LONGEST_WAIT_MS = 320,
    NOTABLE_SHARING_MS = 100,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

struct thread {
    pid_t id, process;
    uint32_t cpu;      /* the one it was given */
    uint32_t only_cpu; /* the one it was confined to at the last review, by whomever */
    bool recorded;
    bool recalled; /* it has strayed from the first CPU, and was asked to stop */
    bool held;     /* it is pinned only until its next system call */
    struct thread_activity activity;
};

struct thread_pinner {
    struct cpu_order order;
    uint32_t load[MAX_CPUS + 1]; /* living threads on each CPU; the last entry takes those that have none */
    struct thread *threads;      /* the oldest first */
    size_t thread_count;
    json_t *records;
    timer_t timer;
    uint32_t wait_ms;             /* that the timer was last set to; 0 before the first time */
    uint32_t shared_ms[MAX_CPUS]; /* for how long each CPU has had several busy threads */
};

struct description {
    char name[80];
    pid_t process;
};

static bool describe(pid_t thread, struct description *description)
{
    char line[sizeof description->name];
    uint64_t process = 0;

    snprintf(line, sizeof line, "/proc/%d/status", thread);
    FILE *status = fopen(line, "re");

    *description = (struct description){ 0 };
    if (!status)
        return false;
    while (!process && fgets(line, sizeof line, status)) {
        const char *name = text_after(text_trim(line), "Name:\t");
        const char *group = text_after(line, "Tgid:\t");

        if (name)
            snprintf(description->name, sizeof description->name, "%s", name);
        if (group)
            text_to_number(group, &process);
    }
    fclose(status);
    description->process = (pid_t)process;
    return process != 0;
}

static struct thread *find(const struct thread_pinner *pinner, pid_t id)
{
    for (size_t i = 0; i < pinner->thread_count; i++)
        if (pinner->threads[i].id == id)
            return &pinner->threads[i];
    return NULL;
}

static void assign(struct thread_pinner *pinner, struct thread *thread, uint32_t cpu)
{
    pinner->load[thread->cpu]--;
    thread->cpu = cpu;
    pinner->load[cpu]++;
}

static bool confine(pid_t thread, uint32_t cpu)
{
    struct cpuset one = { 0 };

    cpuset_add(&one, cpu);
    return host_set_affinity(thread, &one) == 0;
}

static uint32_t least_loaded(const struct thread_pinner *pinner)
{
    uint32_t best = pinner->order.cpus[0];

    for (uint32_t i = 1; i < pinner->order.count; i++)
        if (pinner->load[pinner->order.cpus[i]] < pinner->load[best])
            best = pinner->order.cpus[i];
    return best;
}

static void pin(struct thread_pinner *pinner, struct thread *thread, uint32_t cpu)
{
    if (confine(thread->id, cpu))
        assign(pinner, thread, cpu);
}

static void review_after(struct thread_pinner *pinner, uint32_t wait_ms)
{
    const struct itimerspec once = { .it_value.tv_nsec = (long)(wait_ms * NS_PER_MS) };

    pinner->wait_ms = wait_ms;
    timer_settime(pinner->timer, 0, &once, NULL);
}

/* A review that is near stays, or a program that keeps starting threads would never get one. */
static void review_soon(struct thread_pinner *pinner)
{
    if (pinner->wait_ms != FIRST_REVIEW_MS)
        review_after(pinner, FIRST_REVIEW_MS);
}

/* Either the new thread or its creator reports first; both are stopped until this is done. */
static void adopt(struct thread_pinner *pinner, pid_t id)
{
    struct description description;

    if (find(pinner, id) || !describe(id, &description))
        return;
    struct thread *thread = ARRAY_APPEND(pinner->threads, pinner->thread_count);

    *thread = (struct thread){ .id = id, .process = description.process, .cpu = NO_CPU };
    pinner->load[NO_CPU]++;
    if (thread->process == id) {
        host_set_affinity(id, &pinner->order.set); /* or every worker that a pinned thread forks would share its CPU */
        return;
    }
    struct thread *leader = find(pinner, thread->process);

    if (leader && leader->cpu == NO_CPU && !leader->recorded)
        pin(pinner, leader, least_loaded(pinner));
    pin(pinner, thread, least_loaded(pinner));
    review_soon(pinner);
}

/* A program sizes itself by the CPUs it sees, so it sees them all until it starts a thread. It needs a system call to
 * ask, so it can be pinned until its next one. */
static void hold(struct thread *thread, uint32_t cpu)
{
    thread->held = confine(thread->id, cpu);
}

static void release(const struct thread_pinner *pinner, struct thread *thread)
{
    if (thread->held)
        host_set_affinity(thread->id, &pinner->order.set);
    thread->held = false;
}

static bool has_all_cpus(const struct thread_pinner *pinner, const struct thread *thread)
{
    struct cpuset allowed = { 0 };

    return host_get_affinity(thread->id, &allowed) == 0 && memcmp(&allowed, &pinner->order.set, sizeof allowed) == 0;
}

/* It begins on the CPU that it will get, so that the memory it touches meanwhile lies near that. */
static void begin_program(struct thread_pinner *pinner, struct thread *leader)
{
    leader->recorded = false;
    assign(pinner, leader, NO_CPU);
    hold(leader, least_loaded(pinner));
    review_soon(pinner);
}

/* A thread that its process took along may be gone before it is seen to end, and its CPUs are then not known. */
static void record(struct thread_pinner *pinner, struct thread *thread)
{
    struct description description;
    struct cpuset allowed = { 0 };

    if (!thread->recorded && json_array_size(pinner->records) < MAX_RECORDS) {
        const bool is_there = describe(thread->id, &description) && host_get_affinity(thread->id, &allowed) == 0;
        char *list = cpuset_format(&allowed);

        json_array_append_new(pinner->records,
                              json_pack("{si si so so ss}", "pid", thread->process, "tid", thread->id, "name",
                                        json_text(is_there ? description.name : ""), "cpu",
                                        thread->cpu == NO_CPU ? json_null() : json_integer(thread->cpu), "cpus", list));
        free(list);
    }
    thread->recorded = true;
    assign(pinner, thread, NO_CPU);
}

static void forget(struct thread_pinner *pinner, pid_t id)
{
    struct thread *thread = find(pinner, id);

    if (!thread)
        return;
    pinner->load[thread->cpu]--;
    pinner->thread_count--;
    memmove(thread, thread + 1, (pinner->thread_count - (size_t)(thread - pinner->threads)) * sizeof *thread);
}

static pid_t event_thread(pid_t thread)
{
    unsigned long message = 0;

    ptrace(PTRACE_GETEVENTMSG, thread, 0L, &message);
    return (pid_t)message;
}

static void handle_event(struct thread_pinner *pinner, pid_t id, int event)
{
    if (event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK)
        adopt(pinner, event_thread(id));
    if (event == PTRACE_EVENT_EXEC && event_thread(id) != id)
        forget(pinner, event_thread(id)); /* a thread that executes takes over its leader's id */
    struct thread *thread = find(pinner, id);

    if (thread && event == PTRACE_EVENT_EXEC)
        begin_program(pinner, thread);
    if (thread && event == PTRACE_EVENT_EXIT)
        record(pinner, thread);
    if (thread && event == PTRACE_EVENT_STOP && thread->recalled) {
        thread->recalled = false;
        if (thread->cpu == NO_CPU && has_all_cpus(pinner, thread))
            hold(thread, pinner->order.cpus[0]);
    }
}

void thread_pinner_notice(struct thread_pinner *pinner, pid_t thread, int status)
{
    const int event = status >> 16;

    if (!WIFSTOPPED(status)) {
        struct thread *ended = find(pinner, thread);

        if (ended)
            record(pinner, ended);
        forget(pinner, thread);
        return;
    }
    adopt(pinner, thread);
    handle_event(pinner, thread, event);
    struct thread *known = find(pinner, thread);
    const bool at_system_call = WSTOPSIG(status) == SYSTEM_CALL_STOP;

    if (known && at_system_call)
        release(pinner, known);
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, thread, 0L, 0L); /* job control: it stays stopped */
    else
        ptrace(known && known->held ? PTRACE_SYSCALL : PTRACE_CONT, thread, 0L,
               event || at_system_call ? 0L : (long)WSTOPSIG(status));
}

/* Several busy processes are left to the kernel, which spreads them. So is one that works in the kernel, since stopping
 * it could cut a system call short. */
static void recall_lone_thread(struct thread_pinner *pinner)
{
    struct thread *lone = NULL;

    for (size_t i = 0; i < pinner->thread_count; i++) {
        struct thread *thread = &pinner->threads[i];

        thread_activity_update(&thread->activity, thread->process, thread->id);
        if (thread->activity.is_idle)
            continue;
        if (lone)
            return;
        lone = thread;
    }
    if (lone && lone->activity.is_computing && lone->activity.last_cpu != pinner->order.cpus[0] &&
        has_all_cpus(pinner, lone))
        lone->recalled = ptrace(PTRACE_INTERRUPT, lone->id, 0L, 0L) == 0;
}

/* Returns whether any CPU has two threads that can run nowhere else. */
static bool find_confined(struct thread_pinner *pinner)
{
    struct cpuset taken = { 0 };
    bool crowded = false;

    for (size_t i = 0; i < pinner->thread_count; i++) {
        struct thread *thread = &pinner->threads[i];
        struct cpuset allowed = { 0 };

        thread->only_cpu = NO_CPU;
        if (thread->recorded || host_get_affinity(thread->id, &allowed) != 0 || cpuset_count(&allowed) != 1)
            continue;
        thread->only_cpu = cpuset_next(&allowed, 0);
        crowded |= cpuset_has(&taken, thread->only_cpu);
        cpuset_add(&taken, thread->only_cpu);
    }
    return crowded;
}

/* A thread that chose the very CPU it was given looks like any other, so one that chose another speaks for all. */
static bool places_its_own_threads(const struct thread_pinner *pinner, pid_t process)
{
    for (size_t i = 0; i < pinner->thread_count; i++) {
        const struct thread *thread = &pinner->threads[i];

        if (thread->process == process && !thread->recorded && thread->only_cpu != thread->cpu)
            return true;
    }
    return false;
}

static bool move_to_idle_cpu(struct thread_pinner *pinner, struct thread *thread, struct cpuset *in_use)
{
    for (uint32_t i = 0; i < pinner->order.count; i++) {
        const uint32_t cpu = pinner->order.cpus[i];

        if (cpuset_has(in_use, cpu))
            continue;
        if (thread->cpu == NO_CPU || places_its_own_threads(pinner, thread->process))
            return false;
        pin(pinner, thread, cpu);
        thread->only_cpu = thread->cpu;
        cpuset_add(in_use, cpu);
        return true;
    }
    return false;
}

/* The oldest busy thread of each CPU stays there. */
static void separate_busy_threads(struct thread_pinner *pinner)
{
    struct cpuset in_use = { 0 }, busy = { 0 }, shared = { 0 };

    for (size_t i = 0; i < pinner->thread_count; i++) {
        struct thread *thread = &pinner->threads[i];

        if (thread->only_cpu == NO_CPU)
            continue;
        thread_activity_update(&thread->activity, thread->process, thread->id);
        if (!thread->activity.is_idle)
            cpuset_add(&in_use, thread->only_cpu);
    }
    for (size_t i = 0; i < pinner->thread_count; i++) {
        struct thread *thread = &pinner->threads[i];

        if (thread->only_cpu == NO_CPU || !thread->activity.is_busy)
            continue;
        if (cpuset_has(&busy, thread->only_cpu) && !move_to_idle_cpu(pinner, thread, &in_use))
            cpuset_add(&shared, thread->only_cpu);
        cpuset_add(&busy, thread->only_cpu);
    }
    CPUSET_FOR_EACH (cpu, &shared)
        pinner->shared_ms[cpu] += pinner->wait_ms;
}

void thread_pinner_review(struct thread_pinner *pinner)
{
    struct itimerspec left;

    if (!pinner->wait_ms || timer_gettime(pinner->timer, &left) != 0 || left.it_value.tv_nsec)
        return;
    if (pinner->load[NO_CPU] == pinner->thread_count && pinner->order.count > 1)
        recall_lone_thread(pinner);
    else if (find_confined(pinner))
        separate_busy_threads(pinner);
    review_after(pinner, MIN(2 * pinner->wait_ms, (uint32_t)LONGEST_WAIT_MS));
}

void thread_pinner_warn(const struct thread_pinner *pinner, struct notes *notes)
{
    struct cpuset shared = { 0 };

    for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++)
        if (pinner->shared_ms[cpu] >= NOTABLE_SHARING_MS)
            cpuset_add(&shared, cpu);
    char *list = cpuset_format(&shared);

    if (*list)
        notes_add(notes, NOTE_WARNING, "threads-shared-cpu",
                  "busy threads took turns on CPU %.200s, which slowed them and mixed their counts: name more CPUs, "
                  "start fewer threads, or check how the program places its own",
                  list);
    free(list);
}

struct thread_pinner *thread_pinner_attach(pid_t workload, const struct cpu_order *order, struct error *err)
{
    const long events = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
                        PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
    struct sigevent wake = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCHLD };
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &wake, &timer) != 0) {
        error_record(err, REMEDY("leave out --pin-threads, or raise the limit on pending signals (ulimit -i)"),
                     "cannot make a timer to watch the workload's threads: %s", strerror(errno));
        return NULL;
    }
    if (ptrace(PTRACE_SEIZE, workload, 0L, events) != 0) {
        error_record(err, REMEDY("leave out --pin-threads, or run it outside a debugger and where ptrace is allowed"),
                     "cannot follow the workload's threads: %s", strerror(errno));
        timer_delete(timer);
        return NULL;
    }
    struct thread_pinner *pinner = xcalloc(1, sizeof *pinner);

    pinner->order = *order;
    pinner->timer = timer;
    pinner->records = json_array();
    return pinner;
}

json_t *thread_pinner_records(const struct thread_pinner *pinner)
{
    return json_incref(pinner->records);
}

void thread_pinner_free(struct thread_pinner *pinner)
{
    if (!pinner)
        return;
    timer_delete(pinner->timer);
    json_decref(pinner->records);
    free(pinner->threads);
    free(pinner);
}
