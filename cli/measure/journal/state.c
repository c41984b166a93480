#include "cli/measure/journal/state.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/user.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STATE_FILE_LIMIT (INT64_C(256) << 20)

enum {
    COMMON_BYTE = 0, /* of the lock file; run N locks byte N for as long as it lives */
    BRIEF_PATIENCE_MS = 1000,
    FULL_PATIENCE_MS = 60000,
    LONGEST_PAUSE_MS = 50,
};

static bool cannot(struct error *err, const char *action, const char *name)
{
    return error_set(err, REMEDY("msrstat writes no register without a journal: make that directory writable"),
                     "cannot %s %s/%s: %s", action, host_state_directory(), name, strerror(errno));
}

static bool is_private(const struct stat *status)
{
    return status->st_uid == own_user() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_directory(bool create)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    const int directory = open(host_state_directory(), flags);

    if (directory >= 0 || errno != ENOENT || !create)
        return directory;
    if (mkdir(host_state_directory(), S_IRWXU) != 0 && errno != EEXIST)
        return -1;
    return open(host_state_directory(), flags);
}

static bool open_file(const struct state *state, const char *name, bool writing, int *file, struct error *err)
{
    *file = openat(state->directory, name, O_NOFOLLOW | O_CLOEXEC | (writing ? O_RDWR | O_CREAT : O_RDONLY),
                   S_IRUSR | S_IWUSR);
    return *file >= 0 || cannot(err, "open", name);
}

bool state_open(struct state *state, bool writing, struct error *err)
{
    struct stat status;

    *state = (struct state){ .directory = open_directory(writing), .locks = -1, .zones = -1 };
    if (state->directory < 0)
        return cannot(err, "open", "");
    if (fstat(state->directory, &status) != 0 || !is_private(&status))
        error_record(err, REMEDY("look at what is in it, then remove it"),
                     "%s is another user's, or others can write to it", host_state_directory());
    else if (open_file(state, "lock", writing, &state->locks, err) &&
             (!writing || open_file(state, "zones", writing, &state->zones, err)))
        return true;
    state_close(state);
    return false;
}

void state_close(struct state *state)
{
    if (state->zones >= 0)
        close(state->zones);
    if (state->locks >= 0)
        close(state->locks);
    if (state->directory >= 0)
        close(state->directory);
    *state = (struct state){ .directory = -1, .locks = -1, .zones = -1 };
}

static struct flock byte_lock(uint64_t byte, uint32_t length, short type)
{
    return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)byte, .l_len = length };
}

static bool set_lock(int file, uint64_t byte, uint32_t length, short type)
{
    const struct flock lock = byte_lock(byte, length, type);

    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

static bool lock_zones(const struct state *state, const struct cpuset *zones)
{
    for (uint32_t first = cpuset_next(zones, 0), end; first < MAX_CPUS; first = cpuset_next(zones, end)) {
        for (end = first; end < MAX_CPUS && cpuset_has(zones, end);)
            end++;
        if (!set_lock(state->zones, first, end - first, F_WRLCK))
            return false;
    }
    return true;
}

/* A process that is stopped while it holds the lock would block other runs, so Ctrl-Z waits until the lock is
 * released. */
static void defer_stopping(struct state *state)
{
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    sigprocmask(SIG_BLOCK, &stops, &state->mask_before_turn);
}

static bool is_told_to_end(void)
{
    sigset_t waiting;

    sigpending(&waiting);
    return sigismember(&waiting, SIGINT) || sigismember(&waiting, SIGTERM) || sigismember(&waiting, SIGHUP);
}

static bool can_wait(enum patience patience, unsigned waited_ms)
{
    if (waited_ms < BRIEF_PATIENCE_MS)
        return true;
    return waited_ms < FULL_PATIENCE_MS &&
           (patience == PATIENCE_FULL || (patience == PATIENCE_UNTIL_SIGNAL && !is_told_to_end()));
}

/* This polls: signals are blocked, so a blocking wait behind a stopped process could not be interrupted. */
bool state_lock(struct state *state, const struct cpuset *zones, bool common, enum patience patience, struct error *err)
{
    unsigned waited_ms = 0;

    for (unsigned pause_ms = 0; can_wait(patience, waited_ms); waited_ms += pause_ms) {
        defer_stopping(state);
        state->has_common = common && set_lock(state->locks, COMMON_BYTE, 1, F_WRLCK);
        if (state->has_common == common && lock_zones(state, zones))
            return true;
        const bool failed = errno != EAGAIN && !cannot(err, "lock", "lock");

        state_unlock(state);
        if (failed)
            return false;
        pause_ms += pause_ms < LONGEST_PAUSE_MS; /* hundreds of ranks may be waiting */
        nanosleep(&(struct timespec){ .tv_nsec = (long)(pause_ms * NS_PER_MS) }, NULL);
    }
    return error_set(err, REMEDY("continue or end the msrstat that is stopped"),
                     "another msrstat has held %s/lock for %u s", host_state_directory(), waited_ms / 1000);
}

void state_unlock(const struct state *state)
{
    set_lock(state->zones, 0, MAX_CPUS, F_UNLCK);
    if (state->has_common)
        set_lock(state->locks, COMMON_BYTE, 1, F_UNLCK);
    sigprocmask(SIG_SETMASK, &state->mask_before_turn, NULL);
}

bool state_enrol(struct state *state, uint64_t *id, struct error *err)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    *id = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec + 1;
    for (; !set_lock(state->locks, *id, 1, F_WRLCK); ++*id)
        if (errno != EAGAIN)
            return cannot(err, "lock", "lock");
    state->id = *id;
    return true;
}

bool state_announce(const struct state *state, struct error *err)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t arrival = state->id << 32 ^ ((uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec);

    return pwrite(state->zones, &arrival, sizeof arrival, 0) == sizeof arrival || cannot(err, "write", "zones");
}

uint64_t state_last_arrival(const struct state *state)
{
    uint64_t arrival;

    return pread(state->zones, &arrival, sizeof arrival, 0) == sizeof arrival ? arrival : 0;
}

bool state_is_alive(const struct state *state, uint64_t id)
{
    struct flock lock = byte_lock(id, 1, F_WRLCK);

    return fcntl(state->locks, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static char *draft_name(const char *name)
{
    return xasprintf("draft-of-%s", name);
}

static bool write_draft(const struct state *state, const char *draft, const char *text)
{
    const int file =
        openat(state->directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    size_t left = strlen(text);

    if (file < 0)
        return false;
    for (ssize_t done; left && (done = write(file, text, left)) > 0; left -= (size_t)done)
        text += done;
    return close(file) == 0 && left == 0;
}

/* No fsync is needed: only a reboot can lose the file, and a reboot resets the registers too. */
bool state_store(const struct state *state, const char *name, const json_t *json, struct error *err)
{
    char *text = json_dumps(json, JSON_COMPACT);
    char *draft = draft_name(name);
    const bool ok =
        (text && write_draft(state, draft, text) && renameat(state->directory, draft, state->directory, name) == 0) ||
        cannot(err, "write", name);

    if (!ok)
        unlinkat(state->directory, draft, 0);
    free(draft);
    free(text);
    return ok;
}

bool state_has_room(const struct state *state, struct error *err)
{
    char *name = xasprintf("trial-%d", getpid());
    json_t *json = json_object();
    const bool ok = state_store(state, name, json, err) && state_remove(state, name, err);

    json_decref(json);
    free(name);
    return ok;
}

static json_t *parse_file(int file, size_t size, struct error *err)
{
    char *text = xcalloc(size + 1, 1);
    json_t *json = read(file, text, size) == (ssize_t)size ? json_loadb(text, size, 0, NULL) : NULL;

    if (!json)
        error_record(err, REMEDY(""), "it is torn");
    free(text);
    return json;
}

bool state_has(const struct state *state, const char *name)
{
    struct stat status;

    return fstatat(state->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

json_t *state_load(const struct state *state, const char *name, struct error *err)
{
    const int file = openat(state->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    json_t *json = NULL;

    if (file < 0) {
        error_record(err, REMEDY(""), "it cannot be opened: %s", strerror(errno));
        return NULL;
    }
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status))
        error_record(err, REMEDY(""), "another user could have written it");
    else if (status.st_size > STATE_FILE_LIMIT)
        error_record(err, REMEDY(""), "it is larger than %d MiB", (int)(STATE_FILE_LIMIT >> 20));
    else
        json = parse_file(file, (size_t)status.st_size, err);
    close(file);
    return json;
}

bool state_remove_stored(const struct state *state, const char *name, struct error *err)
{
    return unlinkat(state->directory, name, 0) == 0 || errno == ENOENT || cannot(err, "remove", name);
}

bool state_remove(const struct state *state, const char *name, struct error *err)
{
    char *draft = draft_name(name);

    unlinkat(state->directory, draft, 0); /* left by a writer that was killed */
    free(draft);
    return state_remove_stored(state, name, err);
}
