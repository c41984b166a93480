#include "cli/launch/thread_pinner.h"

#include "base/host.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    MAX_RECORDS = 4096,
    NO_CPU = MAX_CPUS
};

struct thread {
    pid_t id, process;
    uint32_t cpu;
    bool recorded;
};

struct thread_pinner {
    struct cpuset cpus;
    uint32_t load[MAX_CPUS + 1]; /* living threads on each CPU; the last entry takes those that have none */
    struct thread *threads;
    size_t thread_count;
    json_t *records;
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

static void pin_to_least_loaded(struct thread_pinner *pinner, struct thread *thread)
{
    uint32_t best = cpuset_next(&pinner->cpus, 0);
    struct cpuset one = { 0 };

    CPUSET_FOR_EACH (cpu, &pinner->cpus)
        if (pinner->load[cpu] < pinner->load[best])
            best = cpu;
    cpuset_add(&one, best);
    if (host_set_affinity(thread->id, &one) == 0)
        assign(pinner, thread, best);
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
        host_set_affinity(id, &pinner->cpus); /* or every worker that a pinned thread forks would share its CPU */
        return;
    }
    struct thread *leader = find(pinner, thread->process);

    if (leader && leader->cpu == NO_CPU && !leader->recorded)
        pin_to_least_loaded(pinner, leader);
    pin_to_least_loaded(pinner, thread);
}

/* A program sizes itself by the CPUs it sees, so it sees them all until it starts a thread. It is moved first, so that
 * the memory it touches meanwhile lies near the CPU it will get. */
static void begin_program(struct thread_pinner *pinner, struct thread *leader)
{
    leader->recorded = false;
    assign(pinner, leader, NO_CPU);
    pin_to_least_loaded(pinner, leader);
    assign(pinner, leader, NO_CPU);
    host_set_affinity(leader->id, &pinner->cpus);
}

static void record(struct thread_pinner *pinner, struct thread *thread)
{
    struct description description;
    struct cpuset allowed = { 0 };

    if (!thread->recorded && json_array_size(pinner->records) < MAX_RECORDS && describe(thread->id, &description) &&
        host_get_affinity(thread->id, &allowed) == 0) {
        char *list = cpuset_format(&allowed);

        json_array_append_new(pinner->records,
                              json_pack("{si si so so ss}", "pid", thread->process, "tid", thread->id, "name",
                                        json_text(description.name), "cpu",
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
    *thread = pinner->threads[--pinner->thread_count];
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
}

void thread_pinner_notice(struct thread_pinner *pinner, pid_t thread, int status)
{
    const int event = status >> 16;

    if (!WIFSTOPPED(status)) {
        forget(pinner, thread);
        return;
    }
    adopt(pinner, thread);
    handle_event(pinner, thread, event);
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, thread, 0L, 0L); /* job control: it stays stopped */
    else
        ptrace(PTRACE_CONT, thread, 0L, event ? 0L : (long)WSTOPSIG(status));
}

struct thread_pinner *thread_pinner_attach(pid_t workload, const struct cpuset *cpus, struct error *err)
{
    const long events =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

    if (ptrace(PTRACE_SEIZE, workload, 0L, events) != 0) {
        error_record(err, REMEDY("leave out --pin-threads, or run it outside a debugger and where ptrace is allowed"),
                     "cannot follow the workload's threads: %s", strerror(errno));
        return NULL;
    }
    struct thread_pinner *pinner = xcalloc(1, sizeof *pinner);

    pinner->cpus = *cpus;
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
    json_decref(pinner->records);
    free(pinner->threads);
    free(pinner);
}
