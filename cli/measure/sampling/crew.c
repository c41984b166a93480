#include "cli/measure/sampling/crew.h"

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
    struct crew *crew;
    uint32_t cpu;
    pthread_t thread;
    bool has_thread, on_its_cpu;
    atomic_bool has_job; /* whoever clears it does the job */
    size_t first, count; /* of crew->sorted */
    struct error failure;
};

struct crew {
    struct access *access;
    struct worker *workers; /* the first is the calling thread, which takes what no CPU's thread can */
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

static void finish_one(struct crew *crew)
{
    if (atomic_fetch_sub(&crew->unfinished, 1) == 1)
        wake_all(&crew->unfinished);
}

static void wait_for_all(struct crew *crew, const struct timespec *deadline)
{
    for (unsigned left; (left = atomic_load(&crew->unfinished));)
        if (!sleep_while(&crew->unfinished, left, deadline))
            return;
}

/* Threads are scheduled in real time, whatever the host's clock does. */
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
    access_read_many(worker->crew->access, &worker->crew->sorted[worker->first], worker->count, &worker->failure);
    finish_one(worker->crew);
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct crew *crew = worker->crew;
    struct cpuset own = { 0 };

    cpuset_add(&own, worker->cpu);
    const bool on_its_cpu = host_set_affinity(0, &own) == 0;

    worker->on_its_cpu = on_its_cpu;
    finish_one(crew);
    while (on_its_cpu) {
        const unsigned round = atomic_load(&crew->round);

        if (atomic_load(&crew->stopping))
            break;
        do_job(worker);
        sleep_while(&crew->round, round, NULL);
    }
    return NULL;
}

static void start_threads(struct crew *crew)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    /* The threads take no signal, so that the main one alone decides when the process may be stopped. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    atomic_store(&crew->unfinished, (unsigned)crew->worker_count - 1);
    for (size_t i = 1; i < crew->worker_count; i++) {
        struct worker *worker = &crew->workers[i];

        worker->has_thread = pthread_create(&worker->thread, &attributes, work, worker) == 0;
        if (!worker->has_thread)
            finish_one(crew);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    wait_for_all(crew, NULL);
    for (size_t i = 1; i < crew->worker_count; i++)
        if (crew->workers[i].on_its_cpu)
            crew->worker_of[crew->workers[i].cpu] = (uint16_t)i;
}

bool crew_is_worthwhile(struct access *access, const struct cpuset *cpus)
{
    return cpuset_count(cpus) >= FEWEST_CPUS && !access_batches(access);
}

struct crew *crew_start(struct access *access, const struct cpuset *cpus)
{
    struct crew *crew = xcalloc(1, sizeof *crew);

    crew->access = access;
    crew->workers = xcalloc(cpuset_count(cpus) + 1, sizeof *crew->workers);
    crew->workers[crew->worker_count++].crew = crew;
    CPUSET_FOR_EACH (cpu, cpus) {
        crew->workers[crew->worker_count].crew = crew;
        crew->workers[crew->worker_count++].cpu = cpu;
    }
    start_threads(crew);
    return crew;
}

static struct worker *worker_for(const struct crew *crew, struct reg reg)
{
    return &crew->workers[reg.space == SPACE_MSR ? crew->worker_of[reg.device] : 0];
}

/* `sources` gets where each sorted reading came from. */
static void sort_by_worker(struct crew *crew, const struct reading *readings, size_t *sources, size_t count)
{
    size_t end = 0;

    for (size_t i = 0; i < crew->worker_count; i++)
        crew->workers[i].count = 0;
    for (size_t i = 0; i < count; i++)
        worker_for(crew, readings[i].reg)->count++;
    for (size_t i = 0; i < crew->worker_count; i++) {
        end += crew->workers[i].count;
        crew->workers[i].first = end;
    }
    for (size_t i = count; i > 0; i--) {
        const size_t place = --worker_for(crew, readings[i - 1].reg)->first;

        crew->sorted[place] = readings[i - 1];
        sources[place] = i - 1;
    }
}

static void run_round(struct crew *crew)
{
    unsigned jobs = 0;

    for (size_t i = 0; i < crew->worker_count; i++)
        jobs += crew->workers[i].count != 0;
    atomic_store(&crew->unfinished, jobs);
    for (size_t i = 0; i < crew->worker_count; i++)
        atomic_store(&crew->workers[i].has_job, crew->workers[i].count != 0);
    atomic_fetch_add(&crew->round, 1);
    wake_all(&crew->round);
    do_job(&crew->workers[0]);

    const struct timespec deadline = end_of_patience();

    wait_for_all(crew, &deadline);
    /* A workload may keep a thread from its CPU, at real-time priority for ever: those are read from here. */
    for (size_t i = 1; i < crew->worker_count; i++)
        do_job(&crew->workers[i]);
    wait_for_all(crew, NULL);
}

bool crew_read(struct crew *crew, struct reading *readings, size_t count, struct error *err)
{
    bool ok = true;

    if (count == 0)
        return true;
    size_t *sources = xcalloc(count, sizeof *sources);

    crew->sorted = xcalloc(count, sizeof *crew->sorted);
    sort_by_worker(crew, readings, sources, count);
    run_round(crew);
    for (size_t i = 0; i < count; i++)
        readings[sources[i]] = crew->sorted[i];
    free(crew->sorted);
    free(sources);
    for (size_t i = 0; i < crew->worker_count; i++) {
        struct error *failure = &crew->workers[i].failure;

        if (error_is_set(failure)) {
            ok = ok && error_set(err, failure->remedy, "%s", failure->cause);
            *failure = (struct error){ 0 };
        }
    }
    return ok;
}

void crew_stop(struct crew *crew)
{
    if (!crew)
        return;
    atomic_store(&crew->stopping, true);
    atomic_fetch_add(&crew->round, 1);
    wake_all(&crew->round);
    for (size_t i = 1; i < crew->worker_count; i++)
        if (crew->workers[i].has_thread)
            pthread_join(crew->workers[i].thread, NULL);
    free(crew->workers);
    free(crew);
}
