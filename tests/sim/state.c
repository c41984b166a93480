#include "tests/sim/state.h"

#include "base/host.h"
#include "tests/sim/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x316d69737273736d)
#define SPIN_NS 5000
#define FILE_REMEDY REMEDY("point MSRSTAT_SIM_STATE at a new file in a folder that you can write")

struct sim sim;

static char directory[PATH_MAX + 64];
static pid_t opener;

static bool create(struct state *state, const char *description, struct error *err)
{
    pthread_mutexattr_t attributes;

    if (!options_parse(&state->options, &state->dump, description, err))
        return false;

    /* Robust, because tests kill processes at any moment. */
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&state->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);

    if (getrandom(&state->id, sizeof state->id, 0) != sizeof state->id)
        abort();
    state->watchdog = state->options.watchdog;
    state->rdpmc = state->options.rdpmc;
    state->clock_ns = 1000 * NS_PER_SECOND;
    state->real_origin_ns = clock_real_ns();
    state->magic = MAGIC;
    return true;
}

static struct state *map(int descriptor, const char *description, struct error *err)
{
    struct state *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0), descriptor, 0);

    if (state == MAP_FAILED) {
        error_record(err, REMEDY("raise the limit on memory"), "cannot map the simulated machine: %s", strerror(errno));
        return NULL;
    }
    if (descriptor >= 0) /* or each first touch reads ahead through the holes */
        madvise(state, sizeof *state, MADV_RANDOM);
    if (state->magic || create(state, description, err))
        return state;
    munmap(state, sizeof *state);
    return NULL;
}

static bool prepare_file(int descriptor, const char *path, struct error *err)
{
    struct stat status;
    uint64_t magic = 0;

    if (descriptor < 0 || flock(descriptor, LOCK_EX) || fstat(descriptor, &status) ||
        (status.st_size == 0 && ftruncate(descriptor, sizeof(struct state))) ||
        pread(descriptor, &magic, sizeof magic, 0) < 0)
        return error_set(err, FILE_REMEDY, "cannot keep the simulated machine in %s: %s", path, strerror(errno));
    if ((status.st_size && status.st_size != sizeof(struct state)) || (magic && magic != MAGIC))
        return error_set(err, FILE_REMEDY, "%s is not a machine of this simulator", path);
    return true;
}

static struct state *map_file(const char *path, const char *description, struct error *err)
{
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    struct state *state = prepare_file(descriptor, path, err) ? map(descriptor, description, err) : NULL;

    if (descriptor >= 0) {
        flock(descriptor, LOCK_UN); /* the mapping would keep it */
        close(descriptor);
    }
    return state;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    if (walk->level > 0)
        remove(path);
    return 0;
}

void sim_empty_directory(void)
{
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* A machine in memory takes its locks and journals with it. */
static void close_state(void)
{
    if (sim.state && !sim.in_file && opener == getpid()) {
        sim_empty_directory();
        rmdir(directory);
    }
}

static void note_pid(void)
{
    sim.pid = getpid();
}

/* The real state directory is in memory too, and on a disk it would be a tenth of a short run. */
static const char *memory_folder(void)
{
    return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
}

static void name_directory(const char *path)
{
    const char *temporary = getenv("TMPDIR");
    char absolute[PATH_MAX];

    if (path)
        snprintf(directory, sizeof directory, "%s.run", realpath(path, absolute) ? absolute : path);
    else
        snprintf(directory, sizeof directory, "%s/msrstat-sim.%016" PRIx64, temporary ? temporary : memory_folder(),
                 sim.state->id);
}

bool sim_open(const char *description, const char *path, struct error *err)
{
    struct state *state = path ? map_file(path, description, err) : map(-1, description, err);

    if (!state)
        return false;
    if (sim.state) {
        close_state();
        munmap(sim.state, sizeof *sim.state);
    } else if (atexit(close_state) || pthread_atfork(NULL, NULL, note_pid)) {
        abort();
    }
    opener = getpid();
    sim = (struct sim){ state, &state->options, .dump = state->options.from_dump ? &state->dump : NULL,
                        .in_file = path != NULL, .pid = opener };
    sim.model = sim.dump ? dump_model(sim.dump) : model_at(state->options.model_row);
    name_directory(path);
    return true;
}

const char *sim_directory(void)
{
    return directory;
}

/* An access takes far less time than a sleep and a wake-up, which real CPUs that read side by side would not have. */
static int acquire(pthread_mutex_t *lock)
{
    int result = pthread_mutex_trylock(lock);

    if (result != EBUSY)
        return result;
    const uint64_t end_ns = clock_real_ns() + SPIN_NS;

    while (result == EBUSY && clock_real_ns() < end_ns)
        result = pthread_mutex_trylock(lock);
    return result == EBUSY ? pthread_mutex_lock(lock) : result;
}

void sim_lock(void)
{
    if (acquire(&sim.state->lock) == EOWNERDEAD)
        pthread_mutex_consistent(&sim.state->lock);
    sim.now_ns = clock_now_ns();
}

void sim_unlock(void)
{
    pthread_mutex_unlock(&sim.state->lock);
}

void violation(const char *format, ...)
{
    const uint64_t index = sim.state->tallies[VIOLATIONS]++;
    va_list arguments;

    if (index >= MAX_VIOLATIONS)
        return;
    va_start(arguments, format);
    vsnprintf(sim.state->violations[index], sizeof sim.state->violations[index], format, arguments);
    va_end(arguments);
}
