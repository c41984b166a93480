/*
 * Code regions for msrstat, in C99 or C++, with nothing to link. MIT licence.
 *
 *     msrstat_begin("solve");
 *     ...
 *     msrstat_end("solve");
 *
 * Regions belong to a thread, and nest. Outside `msrstat run` the calls do nothing. They keep errno, and are not for
 * signal handlers. LIKWID's marker macros and functions work too. Every other name in this file is private.
 */
#ifndef MSRSTAT_H
#define MSRSTAT_H

#include <stdint.h>

static inline void msrstat_begin(const char *name);
static inline void msrstat_end(const char *name);

/* Forgets what this thread's CPU has counted in a region that is not open, as after warming up. */
static inline void msrstat_reset(const char *name);

/* What this thread's CPU has counted in the regions of this name, wherever they are nested. *event_count is the room in
 * `events`, and then how many were filled. A value that cannot be trusted is NaN. Any of the results may be NULL. */
static inline void msrstat_get(const char *name, int *event_count, double *events, double *seconds, int *calls);

static inline void msrstat_prepare(void);

#if !defined(LIKWID_MARKER_START) && !defined(LIKWID_H)
static inline void likwid_markerInit(void)
{
    msrstat_prepare();
}

static inline void likwid_markerThreadInit(void)
{
    msrstat_prepare();
}

static inline int likwid_markerRegisterRegion(const char *name)
{
    (void)name;
    msrstat_prepare();
    return 0;
}

static inline int likwid_markerStartRegion(const char *name)
{
    msrstat_begin(name);
    return 0;
}

static inline int likwid_markerStopRegion(const char *name)
{
    msrstat_end(name);
    return 0;
}

static inline int likwid_markerResetRegion(const char *name)
{
    msrstat_reset(name);
    return 0;
}

static inline void likwid_markerGetRegion(const char *name, int *event_count, double *events, double *seconds,
                                          int *calls)
{
    msrstat_get(name, event_count, events, seconds, calls);
}

static inline void likwid_markerNextGroup(void)
{
}

/* Fails, since only msrstat writes results. */
static inline int likwid_markerWriteFile(const char *path)
{
    (void)path;
    return -1;
}

static inline void likwid_markerClose(void)
{
}
#endif

#ifndef LIKWID_MARKER_START
#define LIKWID_MARKER_INIT msrstat_prepare()
#define LIKWID_MARKER_THREADINIT msrstat_prepare()
#define LIKWID_MARKER_REGISTER(name) msrstat_prepare()
#define LIKWID_MARKER_START(name) msrstat_begin(name)
#define LIKWID_MARKER_STOP(name) msrstat_end(name)
#define LIKWID_MARKER_RESET(name) msrstat_reset(name)
#define LIKWID_MARKER_GET(name, event_count, events, seconds, calls)                                                   \
    msrstat_get(name, event_count, events, seconds, calls)
#define LIKWID_MARKER_SWITCH ((void)0)
#define LIKWID_MARKER_WRITE_FILE(path) ((void)(path))
#define LIKWID_MARKER_CLOSE ((void)0)
#endif

#if defined(__linux__) && defined(__LP64__) && defined(__GNUC__) && !defined(MSRSTAT_DISABLE)

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* ---- Protocol 1: System V shared memory, whose id is in this variable. A change to its layout takes a new
 * number. A new kind of request does not, since a launcher refuses those that it does not know. */

#define MSRSTAT_VARIABLE "MSRSTAT_REGIONS_1"
#define MSRSTAT_MAGIC UINT64_C(0x6d73727374617401)
#define MSRSTAT_NO_RDPMC UINT32_MAX

enum {
    MSRSTAT_MAX_CPUS = 8192,
    MSRSTAT_MAX_REGIONS = 512,
    MSRSTAT_MAX_DEPTH = 32,
    MSRSTAT_MAX_COUNTERS = 20,
    MSRSTAT_MAX_REQUESTS = 4096,
    MSRSTAT_NAME_BYTES = 112
};

enum { /* marks that were ignored, and why */
    MSRSTAT_BAD_NAME = 1,
    MSRSTAT_TOO_MANY = 2,
    MSRSTAT_TOO_DEEP = 4,
    MSRSTAT_NOT_OPEN = 8,
    MSRSTAT_OTHER_CPU = 16
};

enum { /* what befell a record */
    MSRSTAT_MOVED = 1,
    MSRSTAT_UNREAD = 2,
    MSRSTAT_CROWDED = 4,
    MSRSTAT_UNPINNED = 8
};

enum { /* a request's state */
    MSRSTAT_FREE,
    MSRSTAT_TAKEN,
    MSRSTAT_ASKED,
    MSRSTAT_ANSWERED
};

enum { /* a request's kind */
    MSRSTAT_BEGIN,
    MSRSTAT_END,
    MSRSTAT_RESET,
    MSRSTAT_WHERE,
    MSRSTAT_COUNT = 0x10000 /* + an event's position; the answer is a double, in place of `kind` and `region` */
};

struct msrstat_region {
    uint64_t key;    /* a hash of its name and its parent's key; whoever sets it fills in the rest */
    uint32_t parent; /* index + 1, or 0 */
    uint32_t order;  /* from 1; set last */
    char name[MSRSTAT_NAME_BYTES];
};

struct msrstat_request {
    uint32_t state; /* a futex */
    uint32_t kind, region;
    uint32_t subject; /* a CPU; for MSRSTAT_WHERE a thread, and then its CPU */
};

/* The counters that a thread on this CPU reads for itself. */
struct msrstat_cpu {
    uint32_t counter_count;
    struct {
        uint32_t msr, rdpmc;
    } counters[MSRSTAT_MAX_COUNTERS];
    uint32_t padding[7];
};

/* One region on one CPU. The first thread in subtracts each reading and the last one out adds it, so that threads and
 * processes need no lock. */
struct msrstat_record {
    uint32_t inside, befell;
    uint64_t calls, ns, padding;
    uint64_t sums[MSRSTAT_MAX_COUNTERS];
};

/* It is followed by cpu_count msrstat_cpus, and then by as many msrstat_records for each region. */
struct msrstat_shared {
    uint64_t magic;
    uint32_t cpu_count;
    uint32_t closed;
    uint32_t tell_launcher; /* of every mark: it has counters of its own to read */
    uint32_t ask_where;     /* the CPUs are simulated, so only the launcher knows them */
    uint32_t ignored, region_count, request_count;
    uint32_t doorbell_size;
    char doorbell[24];                    /* a socket address; an empty datagram says that there is a request */
    uint16_t cpu_index[MSRSTAT_MAX_CPUS]; /* + 1, or 0 */
    struct msrstat_region regions[MSRSTAT_MAX_REGIONS];
    struct msrstat_request requests[MSRSTAT_MAX_REQUESTS];
};

#ifdef __cplusplus
#define MSRSTAT_CAST(type, value) static_cast<type>(value)
#else
#define MSRSTAT_CAST(type, value) ((type)(value))
#endif
#define MSRSTAT_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define MSRSTAT_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define MSRSTAT_ADD(place, value) __atomic_add_fetch(&(place), (value), __ATOMIC_ACQ_REL)
#define MSRSTAT_SUBTRACT(place, value) __atomic_sub_fetch(&(place), (value), __ATOMIC_ACQ_REL)
#define MSRSTAT_FLAG(place, bits) __atomic_or_fetch(&(place), (bits), __ATOMIC_RELAXED)

static inline struct msrstat_cpu *msrstat_cpus(struct msrstat_shared *shared)
{
    void *after = shared + 1;

    return MSRSTAT_CAST(struct msrstat_cpu *, after);
}

static inline struct msrstat_record *msrstat_records(struct msrstat_shared *shared, size_t cpu_count, size_t region)
{
    void *after = msrstat_cpus(shared) + cpu_count;

    return MSRSTAT_CAST(struct msrstat_record *, after) + region * cpu_count;
}

/* ---- The workload's end */

struct msrstat_time {
    long seconds, ns;
};

struct msrstat_open_region {
    uint64_t name_hash, key;
    uint32_t region, cpu;
    uint32_t reentered;
    struct msrstat_record *record; /* NULL if this call is ignored */
};

struct msrstat_thread {
    uint32_t depth, beyond_depth;
    uint32_t cpus_allowed; /* 0: not known yet */
    struct msrstat_open_region open[MSRSTAT_MAX_DEPTH];
};

struct msrstat_process {
    struct msrstat_shared *shared;
    int looked;
    long doorbell, devices[MSRSTAT_MAX_CPUS]; /* descriptors + 1 */
};

#ifdef __cplusplus
extern "C" {
#endif
/* The C library's functions under names of our own, since a strict -std hides their declarations. */
long msrstat_syscall(long number, ...) __asm__("syscall");
int msrstat_getcpu(void) __asm__("sched_getcpu");
int msrstat_clock(int clock, struct msrstat_time *time) __asm__("clock_gettime");
void *msrstat_shmat(int id, const void *address, int flags) __asm__("shmat");
int msrstat_atfork(void (*before)(void), void (*parent)(void), void (*child)(void)) __asm__("pthread_atfork");

/* Weak, so that all the files of a program share them. */
extern struct msrstat_process msrstat_process_1;
extern __thread struct msrstat_thread msrstat_thread_1;
__attribute__((weak, visibility("default"))) struct msrstat_process msrstat_process_1;
__attribute__((weak, visibility("default"))) __thread struct msrstat_thread msrstat_thread_1;
#ifdef __cplusplus
}
#endif

enum { /* Linux's values, which a strict -std hides too */
    MSRSTAT_CLOCK_MONOTONIC = 1,
    MSRSTAT_AF_UNIX = 1,
    MSRSTAT_SOCK_DGRAM = 2,
    MSRSTAT_CLOEXEC = 02000000,
    MSRSTAT_DONTWAIT_NOSIGNAL = 0x4040,
    MSRSTAT_FUTEX_WAIT = 0,
    MSRSTAT_DUPFD_CLOEXEC = 1030
};

enum {
    MSRSTAT_FIRST_DESCRIPTOR = 512
};

static inline void msrstat_forget_open_regions(void)
{
    memset(&msrstat_thread_1, 0, sizeof msrstat_thread_1);
}

static inline void msrstat_attach(void)
{
    const int saved_errno = errno;
    const char *id = getenv(MSRSTAT_VARIABLE);

    errno = 0;
    if (id) {
        void *memory = msrstat_shmat(MSRSTAT_CAST(int, strtol(id, NULL, 10)), NULL, 0);
        struct msrstat_shared *shared = MSRSTAT_CAST(struct msrstat_shared *, memory);

        if (errno == 0 && shared->magic == MSRSTAT_MAGIC &&
            __sync_bool_compare_and_swap(&msrstat_process_1.shared, NULL, shared))
            msrstat_atfork(NULL, NULL, msrstat_forget_open_regions);
        else if (errno == 0)
            msrstat_syscall(SYS_shmdt, memory);
    }
    MSRSTAT_STORE(msrstat_process_1.looked, 1);
    errno = saved_errno;
}

/* NULL unless msrstat is counting. */
static inline struct msrstat_shared *msrstat_launcher(void)
{
    struct msrstat_shared *shared;

    if (!MSRSTAT_LOAD(msrstat_process_1.looked))
        msrstat_attach();
    shared = MSRSTAT_LOAD(msrstat_process_1.shared);
    return shared && !MSRSTAT_LOAD(shared->closed) ? shared : NULL;
}

static inline void msrstat_prepare(void)
{
    msrstat_launcher();
}

/* A program may close descriptors that it did not open. Each of ours has a number of its own, far above those that
 * the program gets next, so that it then fails and is opened again, and does not name another file. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
static inline long msrstat_keep_descriptor(long *kept, long number, long descriptor)
{
    const long high = msrstat_syscall(SYS_fcntl, descriptor, MSRSTAT_DUPFD_CLOEXEC + 0L, number);

    if (high >= 0) {
        msrstat_syscall(SYS_close, descriptor);
        descriptor = high;
    }
    if (descriptor >= 0 && !__sync_bool_compare_and_swap(kept, 0, descriptor + 1))
        msrstat_syscall(SYS_close, descriptor);
    return MSRSTAT_LOAD(*kept) - 1;
}

/* After a call on `descriptor` has failed: whether it is worth opening again. */
static inline int msrstat_was_closed(long *kept, long descriptor) /* NOLINT(readability-non-const-parameter) */
{
    if (descriptor < 0 || errno != EBADF)
        return 0;
    __sync_bool_compare_and_swap(kept, descriptor + 1, 0);
    return 1;
}

static inline int msrstat_ring(const struct msrstat_shared *shared)
{
    long *const kept = &msrstat_process_1.doorbell;
    long bell;

    do {
        bell = MSRSTAT_LOAD(*kept) - 1;
        if (bell < 0)
            bell = msrstat_keep_descriptor(
                kept, MSRSTAT_FIRST_DESCRIPTOR,
                msrstat_syscall(SYS_socket, MSRSTAT_AF_UNIX + 0L, MSRSTAT_SOCK_DGRAM + 0L + MSRSTAT_CLOEXEC, 0L));
        if (msrstat_syscall(SYS_sendto, bell, "", 0L, MSRSTAT_DONTWAIT_NOSIGNAL + 0L, shared->doorbell,
                            shared->doorbell_size + 0L) == 0)
            return 1;
    } while (msrstat_was_closed(kept, bell));
    return errno == EAGAIN; /* it has been rung enough */
}

static inline struct msrstat_request *msrstat_take_request(struct msrstat_shared *shared)
{
    for (uint32_t i = 0; i < MSRSTAT_MAX_REQUESTS; i++) {
        if (MSRSTAT_LOAD(shared->requests[i].state) != MSRSTAT_FREE ||
            !__sync_bool_compare_and_swap(&shared->requests[i].state, MSRSTAT_FREE, MSRSTAT_TAKEN))
            continue;
        for (uint32_t count; (count = MSRSTAT_LOAD(shared->request_count)) <= i;)
            __sync_bool_compare_and_swap(&shared->request_count, count, i + 1);
        return &shared->requests[i];
    }
    return NULL;
}

/* Two system calls. Returns the answer's subject, or UINT32_MAX if none came. `count` is for MSRSTAT_COUNT. */
static inline uint32_t msrstat_ask(struct msrstat_shared *shared, uint32_t kind, uint32_t region, uint32_t subject,
                                   double *count)
{
    const struct msrstat_time patience = { 1, 0 };
    struct msrstat_request *request = msrstat_take_request(shared);

    if (!request)
        return UINT32_MAX;
    request->kind = kind;
    request->region = region;
    request->subject = subject;
    MSRSTAT_STORE(request->state, MSRSTAT_ASKED);
    while (MSRSTAT_LOAD(request->state) == MSRSTAT_ASKED && !MSRSTAT_LOAD(shared->closed) && msrstat_ring(shared))
        msrstat_syscall(SYS_futex, &request->state, MSRSTAT_FUTEX_WAIT + 0L, MSRSTAT_ASKED + 0L, &patience);
    subject = MSRSTAT_LOAD(request->state) == MSRSTAT_ANSWERED ? request->subject : UINT32_MAX;
    if (count) {
        const uint32_t halves[] = { request->kind, request->region };

        memcpy(count, halves, sizeof *count);
    }
    MSRSTAT_STORE(request->state, MSRSTAT_FREE);
    return subject;
}

static inline void msrstat_tell(struct msrstat_shared *shared, uint32_t kind, const struct msrstat_open_region *open)
{
    if (shared->tell_launcher && msrstat_ask(shared, kind, open->region, open->cpu, NULL) == UINT32_MAX)
        MSRSTAT_FLAG(open->record->befell, MSRSTAT_UNREAD);
}

static inline uint32_t msrstat_where(struct msrstat_shared *shared)
{
    if (shared->ask_where)
        return msrstat_ask(shared, MSRSTAT_WHERE, 0, MSRSTAT_CAST(uint32_t, msrstat_syscall(SYS_gettid)), NULL);
    return MSRSTAT_CAST(uint32_t, msrstat_getcpu());
}

/* A thread that may use several CPUs can leave and come back unseen. Asked once for each thread. */
static inline int msrstat_is_unpinned(const struct msrstat_shared *shared)
{
    if (!msrstat_thread_1.cpus_allowed && !shared->ask_where) {
        uint64_t mask[MSRSTAT_MAX_CPUS / 64];
        const long bytes = msrstat_syscall(SYS_sched_getaffinity, 0L, sizeof mask, mask);

        for (long i = 0; i < bytes / 8; i++)
            msrstat_thread_1.cpus_allowed += MSRSTAT_CAST(uint32_t, __builtin_popcountll(mask[i]));
    }
    return msrstat_thread_1.cpus_allowed > 1;
}

static inline uint64_t msrstat_now(void)
{
    struct msrstat_time now;

    msrstat_clock(MSRSTAT_CLOCK_MONOTONIC, &now);
    return MSRSTAT_CAST(uint64_t, now.seconds * 1000000000 + now.ns);
}

static inline uint64_t msrstat_rdpmc(uint32_t index)
{
    uint32_t low = index;
    uint64_t high = 0;

#ifdef __x86_64__
    __asm__ volatile("lfence; rdpmc; lfence" : "=a"(low), "=d"(high) : "c"(index) : "memory");
#endif
    return high << 32 | low;
}

/* With the workload's own privileges, and only to read. */
static inline uint64_t msrstat_read_msr(const struct msrstat_open_region *open, uint32_t msr)
{
    long *const kept = &msrstat_process_1.devices[open->cpu];
    long device;
    uint64_t value = 0;

    do {
        device = MSRSTAT_LOAD(*kept) - 1;
        if (device < 0) {
            char path[32];

            snprintf(path, sizeof path, "/dev/cpu/%u/msr", open->cpu);
            device = msrstat_keep_descriptor(kept, MSRSTAT_FIRST_DESCRIPTOR + 1L + open->cpu,
                                             msrstat_syscall(SYS_openat, -1L, path, MSRSTAT_CLOEXEC + 0L));
        }
        if (msrstat_syscall(SYS_pread64, device, &value, sizeof value, msr + 0L) == 8)
            return value;
    } while (msrstat_was_closed(kept, device));
    MSRSTAT_FLAG(open->record->befell, MSRSTAT_UNREAD);
    return 0;
}

static inline uint32_t msrstat_read(struct msrstat_shared *shared, const struct msrstat_open_region *open,
                                    uint64_t *values)
{
    const struct msrstat_cpu *cpu = &msrstat_cpus(shared)[shared->cpu_index[open->cpu] - 1];
    const uint32_t count = cpu->counter_count;

    for (uint32_t i = 0; i < count; i++)
        values[i] = cpu->counters[i].rdpmc == MSRSTAT_NO_RDPMC ? msrstat_read_msr(open, cpu->counters[i].msr)
                                                               : msrstat_rdpmc(cpu->counters[i].rdpmc);
    return count;
}

/* FNV-1a; 0 for a name that cannot be kept. */
static inline uint64_t msrstat_hash(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    size_t length = 0;

    for (; name && length < MSRSTAT_NAME_BYTES && name[length]; length++)
        hash = (hash ^ MSRSTAT_CAST(unsigned char, name[length])) * UINT64_C(0x100000001b3);
    return length > 0 && length < MSRSTAT_NAME_BYTES ? hash : 0;
}

/* Sets open->region; returns why it could not, or 0. */
static inline uint32_t msrstat_find_region(struct msrstat_shared *shared, const char *name,
                                           struct msrstat_open_region *open)
{
    const struct msrstat_thread *thread = &msrstat_thread_1;
    const struct msrstat_open_region *parent = thread->depth ? &thread->open[thread->depth - 1] : NULL;

    open->key = 0;
    if (!open->name_hash || (parent && !parent->key))
        return open->name_hash ? 0U : MSRSTAT_BAD_NAME + 0U;
    const uint64_t key = ((parent ? parent->key * UINT64_C(0x9e3779b97f4a7c15) : 0) ^ open->name_hash) | UINT64_C(1)
                                                                                                             << 63;

    for (uint32_t probe = 0; probe < MSRSTAT_MAX_REGIONS; probe++) {
        const uint32_t index = MSRSTAT_CAST(uint32_t, (key + probe) % MSRSTAT_MAX_REGIONS);
        struct msrstat_region *region = &shared->regions[index];

        if (!MSRSTAT_LOAD(region->key) && __sync_bool_compare_and_swap(&region->key, 0, key)) {
            snprintf(region->name, sizeof region->name, "%s", name);
            region->parent = parent ? parent->region + 1 : 0;
            MSRSTAT_STORE(region->order, MSRSTAT_ADD(shared->region_count, 1));
        }
        if (MSRSTAT_LOAD(region->key) == key) {
            open->key = key;
            open->region = index;
            return 0;
        }
    }
    return MSRSTAT_TOO_MANY;
}

/* Finds the record that a region begun here and now would have. */
static inline void msrstat_locate(struct msrstat_shared *shared, const char *name, struct msrstat_open_region *open)
{
    uint32_t ignored;

    open->name_hash = msrstat_hash(name);
    open->reentered = 0;
    open->record = NULL;
    ignored = msrstat_find_region(shared, name, open);
    if (open->key) {
        open->cpu = msrstat_where(shared);
        if (open->cpu < MSRSTAT_MAX_CPUS && shared->cpu_index[open->cpu])
            open->record = msrstat_records(shared, shared->cpu_count, open->region) + shared->cpu_index[open->cpu] - 1;
        else
            ignored = MSRSTAT_OTHER_CPU;
    }
    if (ignored)
        MSRSTAT_FLAG(shared->ignored, ignored);
}

static inline struct msrstat_open_region *msrstat_find_open(const char *name)
{
    const uint64_t hash = msrstat_hash(name);

    for (uint32_t i = msrstat_thread_1.depth; i-- > 0;)
        if (msrstat_thread_1.open[i].name_hash == hash)
            return &msrstat_thread_1.open[i];
    return NULL;
}

static inline void msrstat_enter(struct msrstat_shared *shared, const struct msrstat_open_region *open)
{
    struct msrstat_record *record = open->record;
    uint64_t values[MSRSTAT_MAX_COUNTERS];

    if (msrstat_is_unpinned(shared))
        MSRSTAT_FLAG(record->befell, MSRSTAT_UNPINNED);
    msrstat_tell(shared, MSRSTAT_BEGIN, open);
    if (MSRSTAT_ADD(record->inside, 1) > 1) {
        MSRSTAT_FLAG(record->befell, MSRSTAT_CROWDED);
        return;
    }
    MSRSTAT_SUBTRACT(record->ns, msrstat_now());
    for (uint32_t i = msrstat_read(shared, open, values); i-- > 0;)
        MSRSTAT_SUBTRACT(record->sums[i], values[i]);
}

static inline void msrstat_leave(struct msrstat_shared *shared, const struct msrstat_open_region *open)
{
    struct msrstat_record *record = open->record;
    uint64_t values[MSRSTAT_MAX_COUNTERS];
    const uint32_t count = msrstat_read(shared, open, values);
    const uint64_t now = msrstat_now();

    if (msrstat_where(shared) != open->cpu)
        MSRSTAT_FLAG(record->befell, MSRSTAT_MOVED);
    MSRSTAT_ADD(record->calls, 1);
    if (MSRSTAT_SUBTRACT(record->inside, 1) == 0) {
        MSRSTAT_ADD(record->ns, now);
        for (uint32_t i = 0; i < count; i++)
            MSRSTAT_ADD(record->sums[i], values[i]);
    }
    msrstat_tell(shared, MSRSTAT_END, open);
}

static inline void msrstat_begin(const char *name)
{
    struct msrstat_shared *shared = msrstat_launcher();
    struct msrstat_thread *thread = &msrstat_thread_1;

    if (!shared)
        return;
    const int saved_errno = errno;
    struct msrstat_open_region *open = msrstat_find_open(name);

    if (open) {
        open->reentered++;
    } else if (thread->depth == MSRSTAT_MAX_DEPTH) {
        thread->beyond_depth++;
        MSRSTAT_FLAG(shared->ignored, MSRSTAT_TOO_DEEP);
    } else {
        open = &thread->open[thread->depth];
        msrstat_locate(shared, name, open);
        thread->depth++;
        if (open->record)
            msrstat_enter(shared, open);
    }
    errno = saved_errno;
}

static inline void msrstat_end(const char *name)
{
    struct msrstat_shared *shared = msrstat_launcher();
    struct msrstat_thread *thread = &msrstat_thread_1;

    if (!shared)
        return;
    const int saved_errno = errno;
    struct msrstat_open_region *open = msrstat_find_open(name);

    if (open && open->reentered) {
        open->reentered--;
    } else if (open) {
        if (open->record)
            msrstat_leave(shared, open);
        for (thread->depth--; open < &thread->open[thread->depth]; open++) /* LIKWID's regions may overlap */
            open[0] = open[1];
    } else if (thread->beyond_depth) {
        thread->beyond_depth--;
    } else {
        MSRSTAT_FLAG(shared->ignored, MSRSTAT_NOT_OPEN);
    }
    errno = saved_errno;
}

static inline void msrstat_reset(const char *name)
{
    struct msrstat_shared *shared = msrstat_launcher();

    if (!shared || msrstat_find_open(name))
        return;
    const int saved_errno = errno;
    struct msrstat_open_region open;

    msrstat_locate(shared, name, &open);
    if (open.record && !MSRSTAT_LOAD(open.record->inside)) {
        memset(open.record, 0, sizeof *open.record);
        msrstat_tell(shared, MSRSTAT_RESET, &open);
    }
    errno = saved_errno;
}

/* Adds a region's counts to the `filled` first events, and sets the others. Returns how many are filled now. */
static inline int msrstat_add_counts(struct msrstat_shared *shared, uint32_t region, uint32_t cpu, double *events,
                                     int filled, int room)
{
    int i = 0;

    for (double count = 0;
         i < room && msrstat_ask(shared, MSRSTAT_COUNT + MSRSTAT_CAST(uint32_t, i), region, cpu, &count) == cpu; i++)
        events[i] = i < filled ? events[i] + count : count;
    return i;
}

static inline void msrstat_get(const char *name, int *event_count, double *events, double *seconds, int *calls)
{
    const int saved_errno = errno;
    struct msrstat_shared *shared = msrstat_launcher();
    const uint32_t cpu = shared && name ? msrstat_where(shared) : UINT32_MAX;
    int room = event_count && events ? *event_count : 0, filled = 0;
    uint64_t all_calls = 0;
    double ns = 0;

    for (uint32_t i = 0; cpu < MSRSTAT_MAX_CPUS && shared->cpu_index[cpu] && i < MSRSTAT_MAX_REGIONS; i++) {
        if (!MSRSTAT_LOAD(shared->regions[i].order) || strncmp(shared->regions[i].name, name, MSRSTAT_NAME_BYTES) != 0)
            continue;
        const struct msrstat_record *record =
            msrstat_records(shared, shared->cpu_count, i) + shared->cpu_index[cpu] - 1;

        all_calls += record->calls;
        ns += MSRSTAT_LOAD(record->inside) ? __builtin_nan("") : MSRSTAT_CAST(double, record->ns);
        room = filled = msrstat_add_counts(shared, i, cpu, events, filled, room);
    }
    if (event_count)
        *event_count = filled;
    if (seconds)
        *seconds = ns / 1e9;
    if (calls)
        *calls = all_calls < INT32_MAX ? MSRSTAT_CAST(int, all_calls) : INT32_MAX;
    errno = saved_errno;
}

#else

static inline void msrstat_prepare(void)
{
}

static inline void msrstat_begin(const char *name)
{
    (void)name;
}

static inline void msrstat_end(const char *name)
{
    (void)name;
}

static inline void msrstat_reset(const char *name)
{
    (void)name;
}

static inline void msrstat_get(const char *name, int *event_count, double *events, double *seconds, int *calls)
{
    (void)name;
    (void)events;
    if (event_count)
        *event_count = 0;
    if (seconds)
        *seconds = 0;
    if (calls)
        *calls = 0;
}

#endif
#endif
