#include "cli/measure/sampling/cpu_readers.h"

#include "base/host.h"
#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    FEWEST_CPUS = 16, /* below this, starting the threads costs more than they save */
    STACK_BYTES = 128 << 10,
    PATIENCE_NS = 1000000,
};

struct worker {
    struct cpu_readers *readers;
    uint32_t cpu;
    pthread_t thread;
    bool has_thread, on_its_cpu;
    atomic_bool has_job; /* whoever clears it does the job */
    size_t first, count; /* of readers->sorted */
    struct error failure;
};

struct cpu_readers {
    struct access *access;
    struct worker *workers; /* the first is the calling thread, which reads whatever has no thread */
    size_t worker_count;
    uint16_t worker_of[MAX_CPUS];
    struct reading *sorted;
    atomic_uint round, unfinished;
    atomic_bool stopping;
};

/* Returns false at the deadline, which may be NULL. */
static bool sleep_while(atomic_uint *word, unsigned value, const struct timespec *deadline)
{
    return syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline, NULL, FUTEX_BITSET_MATCH_ANY) == 0 ||
           errno != ETIMEDOUT;
}

static void wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void finish_one(struct cpu_readers *readers)
{
    if (atomic_fetch_sub(&readers->unfinished, 1) == 1)
        wake_all(&readers->unfinished);
}

static void wait_for_all(struct cpu_readers *readers, const struct timespec *deadline)
{
    for (unsigned left; (left = atomic_load(&readers->unfinished));)
        if (!sleep_while(&readers->unfinished, left, deadline))
            return;
}

/* This uses the real clock, since threads are scheduled by it even on a simulated machine. */
static struct timespec end_of_patience(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t ns = (uint64_t)now.tv_nsec + PATIENCE_NS;

    return (struct timespec){ now.tv_sec + (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

static void do_job(struct worker *worker)
{
    if (!atomic_exchange(&worker->has_job, false))
        return;
    access_read_many(worker->readers->access, &worker->readers->sorted[worker->first], worker->count, &worker->failure);
    finish_one(worker->readers);
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct cpu_readers *readers = worker->readers;
    struct cpuset own = { 0 };

    cpuset_add(&own, worker->cpu);
    const bool on_its_cpu = host_set_affinity(0, &own) == 0;

    worker->on_its_cpu = on_its_cpu;
    finish_one(readers);
    while (on_its_cpu) {
        const unsigned round = atomic_load(&readers->round);

        if (atomic_load(&readers->stopping))
            break;
        do_job(worker);
        sleep_while(&readers->round, round, NULL);
    }
    return NULL;
}

static void start_threads(struct cpu_readers *readers)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    /* The threads take no signal, so that the main one alone decides when the process may be stopped. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    atomic_store(&readers->unfinished, (unsigned)readers->worker_count - 1);
    for (size_t i = 1; i < readers->worker_count; i++) {
        struct worker *worker = &readers->workers[i];

        worker->has_thread = pthread_create(&worker->thread, &attributes, work, worker) == 0;
        if (!worker->has_thread)
            finish_one(readers);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    wait_for_all(readers, NULL);
    for (size_t i = 1; i < readers->worker_count; i++)
        if (readers->workers[i].on_its_cpu)
            readers->worker_of[readers->workers[i].cpu] = (uint16_t)i;
}

bool cpu_readers_are_worthwhile(struct access *access, const struct cpuset *cpus)
{
    return cpuset_count(cpus) >= FEWEST_CPUS && !access_batches(access);
}

struct cpu_readers *cpu_readers_start(struct access *access, const struct cpuset *cpus)
{
    struct cpu_readers *readers = xcalloc(1, sizeof *readers);

    readers->access = access;
    readers->workers = xcalloc(cpuset_count(cpus) + 1, sizeof *readers->workers);
    readers->workers[readers->worker_count++].readers = readers;
    CPUSET_FOR_EACH (cpu, cpus) {
        readers->workers[readers->worker_count].readers = readers;
        readers->workers[readers->worker_count++].cpu = cpu;
    }
    start_threads(readers);
    return readers;
}

static struct worker *worker_for(const struct cpu_readers *readers, struct reg reg)
{
    return &readers->workers[reg.space == SPACE_MSR ? readers->worker_of[reg.device] : 0];
}

/* `sources` gets where each sorted reading came from. */
static void sort_by_worker(struct cpu_readers *readers, const struct reading *readings, size_t *sources, size_t count)
{
    size_t end = 0;

    for (size_t i = 0; i < readers->worker_count; i++)
        readers->workers[i].count = 0;
    for (size_t i = 0; i < count; i++)
        worker_for(readers, readings[i].reg)->count++;
    for (size_t i = 0; i < readers->worker_count; i++) {
        end += readers->workers[i].count;
        readers->workers[i].first = end;
    }
    for (size_t i = count; i > 0; i--) {
        const size_t place = --worker_for(readers, readings[i - 1].reg)->first;

        readers->sorted[place] = readings[i - 1];
        sources[place] = i - 1;
    }
}

static void run_round(struct cpu_readers *readers)
{
    unsigned jobs = 0;

    for (size_t i = 0; i < readers->worker_count; i++)
        jobs += readers->workers[i].count != 0;
    atomic_store(&readers->unfinished, jobs);
    for (size_t i = 0; i < readers->worker_count; i++)
        atomic_store(&readers->workers[i].has_job, readers->workers[i].count != 0);
    atomic_fetch_add(&readers->round, 1);
    wake_all(&readers->round);
    do_job(&readers->workers[0]);

    const struct timespec deadline = end_of_patience();

    wait_for_all(readers, &deadline);
    /* A real-time workload can keep a thread off its CPU for ever, so this thread does the jobs that are left. */
    for (size_t i = 1; i < readers->worker_count; i++)
        do_job(&readers->workers[i]);
    wait_for_all(readers, NULL);
}

bool cpu_readers_read(struct cpu_readers *readers, struct reading *readings, size_t count, struct error *err)
{
    bool ok = true;

    if (count == 0)
        return true;
    size_t *sources = xcalloc(count, sizeof *sources);

    readers->sorted = xcalloc(count, sizeof *readers->sorted);
    sort_by_worker(readers, readings, sources, count);
    run_round(readers);
    for (size_t i = 0; i < count; i++)
        readings[sources[i]] = readers->sorted[i];
    free(readers->sorted);
    free(sources);
    for (size_t i = 0; i < readers->worker_count; i++) {
        struct error *failure = &readers->workers[i].failure;

        if (error_is_set(failure)) {
            ok = ok && error_set(err, failure->remedy, "%s", failure->cause);
            *failure = (struct error){ 0 };
        }
    }
    return ok;
}

void cpu_readers_stop(struct cpu_readers *readers)
{
    if (!readers)
        return;
    atomic_store(&readers->stopping, true);
    atomic_fetch_add(&readers->round, 1);
    wake_all(&readers->round);
    for (size_t i = 1; i < readers->worker_count; i++)
        if (readers->workers[i].has_thread)
            pthread_join(readers->workers[i].thread, NULL);
    free(readers->workers);
    free(readers);
}
