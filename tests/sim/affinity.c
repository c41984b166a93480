#include "tests/sim/affinity.h"

#include "base/text.h"
#include "tests/sim/topology.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What current_cpu last worked out. */
static _Thread_local struct {
    uint64_t machine, changes;
    pid_t pid;
    uint32_t cpu;
} cached;

static _Thread_local struct cpuset inheritance;

static bool is_alive(pid_t thread)
{
    return kill(thread, 0) == 0 || errno != ESRCH;
}

static struct cpuset *entry_of(pid_t thread)
{
    for (uint32_t i = sim.state->thread_count; i-- > 0;)
        if (sim.state->threads[i] == thread)
            return &sim.state->affinities[i];
    return NULL;
}

static struct cpuset *new_entry(pid_t thread, const struct cpuset *cpus)
{
    struct state *state = sim.state;
    uint32_t slot = state->thread_count;

    if (slot < MAX_THREADS)
        state->thread_count++;
    else
        for (slot--; slot > 0 && is_alive(state->threads[slot]);)
            slot--;
    state->threads[slot] = thread;
    state->affinities[slot] = *cpus;
    return &state->affinities[slot];
}

/* A thread's process, or a process's parent; 0 at the top. */
static pid_t creator_of(pid_t thread)
{
    char line[256];
    long creator = 0;

    snprintf(line, sizeof line, "/proc/%d/status", thread);
    FILE *file = fopen(line, "re");

    if (!file)
        return 0;
    while ((creator == 0 || creator == thread) && fgets(line, sizeof line, file)) {
        const char *process = text_after(line, "Tgid:");
        const char *number = process ? process : text_after(line, "PPid:");

        if (number)
            creator = strtol(number, NULL, 10);
    }
    fclose(file);
    return (pid_t)creator;
}

/* A subreaper's orphans inherited nothing from it. The entry under this key has what it last gave a child. */
static pid_t orphans_of(pid_t process)
{
    return -process;
}

/* Empty for a thread that nobody has confined. Without an entry, it has what its nearest ancestor with one has. */
static const struct cpuset *mask_of(pid_t thread)
{
    const struct cpuset *mask = entry_of(thread);

    if (mask)
        return mask;
    for (pid_t at = thread; !mask && sim.state->thread_count && (at = creator_of(at));)
        mask = entry_of(orphans_of(at)) && tgkill(at, thread, 0) != 0 ? entry_of(orphans_of(at)) : entry_of(at);
    return new_entry(thread, mask ? mask : &sim.options->affinity);
}

struct cpuset allowed_cpus(void)
{
    struct cpuset cpus = online_cpus();

    if (cpuset_count(&sim.options->cpuset))
        cpuset_intersect(&cpus, &sim.options->cpuset);
    return cpus;
}

static struct cpuset real_mask_of(pid_t thread)
{
    struct cpuset cpus = { 0 };

    sched_getaffinity(thread, sizeof cpus.words, (cpu_set_t *)cpus.words);
    return cpus;
}

/* taskset and OpenMP runtimes know nothing of the model. What they ask of the real kernel holds here too. */
static bool has_placed_itself(pid_t thread)
{
    const struct cpuset own = real_mask_of(0), other = real_mask_of(thread);

    return cpuset_count(&other) && memcmp(&own, &other, sizeof own) != 0;
}

static void overrule(pid_t thread, const struct cpuset *cpus)
{
    const struct cpuset own = real_mask_of(0);
    struct cpuset unreal = *cpus;

    cpuset_subtract(&unreal, &own);
    sched_setaffinity(thread, sizeof own.words, (const cpu_set_t *)(cpuset_count(&unreal) ? &own : cpus)->words);
}

/* On hardware the kernel never has to find a CPU for a pinned helper thread, and the thread does not preempt the one
 * that woke it; nor should it here. They all get one real CPU, since on a second they would only wait for the model's
 * lock. */
static void pin_for_real(void)
{
    const struct cpuset real = real_mask_of(0);
    struct cpuset first = { 0 };

    cpuset_add(&first, cpuset_next(&real, 0));
    sched_setaffinity(0, sizeof first.words, (const cpu_set_t *)first.words);
    sched_setscheduler(0, SCHED_BATCH, &(const struct sched_param){ 0 });
}

int affinity_get(pid_t thread, struct cpuset *cpus)
{
    if (thread && !is_alive(thread))
        return -ESRCH;
    const struct cpuset allowed = allowed_cpus();

    *cpus = thread && has_placed_itself(thread) ? real_mask_of(thread) : *mask_of(thread ? thread : gettid());
    cpuset_intersect(cpus, &allowed);
    if (cpuset_next(cpus, 0) == MAX_CPUS) /* the kernel moves a thread whose CPUs have all gone */
        *cpus = cpuset_next(&allowed, 0) == MAX_CPUS ? online_cpus() : allowed;
    return 0;
}

static void store(pid_t thread, const struct cpuset *cpus)
{
    struct cpuset *entry = entry_of(thread);

    if (entry)
        *entry = *cpus;
    else
        new_entry(thread, cpus);
}

int affinity_set(pid_t thread, const struct cpuset *cpus)
{
    struct cpuset kept = allowed_cpus();

    if (thread && !is_alive(thread))
        return -ESRCH;
    cpuset_intersect(&kept, cpus);
    if (cpuset_next(&kept, 0) == MAX_CPUS)
        return -EINVAL;
    if (thread && has_placed_itself(thread))
        overrule(thread, &kept);
    if (thread && tgkill(thread, thread, 0) == 0 && creator_of(thread) == getpid())
        store(orphans_of(getpid()), &kept);
    if (!thread && gettid() != getpid() && cpuset_count(&kept) == 1)
        pin_for_real();
    store(thread ? thread : gettid(), &kept);
    sim.state->affinity_changes++;
    return 0;
}

uint32_t current_cpu(void)
{
    if (cached.machine != sim.state->id || cached.changes != sim.state->affinity_changes || cached.pid != sim.pid) {
        struct cpuset cpus;

        affinity_get(0, &cpus);
        cached.machine = sim.state->id;
        cached.changes = sim.state->affinity_changes;
        cached.pid = sim.pid;
        cached.cpu = cpuset_next(&cpus, 0);
    }
    return cached.cpu;
}

/* A child keeps the mask of the moment of fork, unless its parent has pinned it already. */
static void before_fork(void)
{
    sim_lock();
    inheritance = *mask_of(gettid());
    sim_unlock();
}

static void in_child(void)
{
    sim_lock();
    if (!entry_of(getpid()))
        new_entry(getpid(), &inheritance);
    sim_unlock();
}

void affinity_start(void)
{
    static bool registered;

    if (!registered && pthread_atfork(before_fork, NULL, in_child))
        abort();
    registered = true;
}
