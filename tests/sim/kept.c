#include "tests/sim/kept.h"

#include "base/text.h"
#include "tests/sim/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[PATH_MAX + 32];
static int folder_lock = -1; /* shared by all who use a machine in the folder */
static pid_t locker;

/* FNV-1a. A simulator whose state has another size gets another file. */
static uint64_t name_of(const char *description)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ sizeof(struct state);

    for (const char *next = description; *next; next++)
        hash = (hash ^ (unsigned char)*next) * UINT64_C(0x100000001b3);
    return hash;
}

static bool journal_stands(void)
{
    DIR *directory = opendir(sim_directory());
    bool any = false;

    if (!directory)
        return false;
    for (const struct dirent *entry; !any && (entry = readdir(directory));)
        any = text_after(entry->d_name, "journal") != NULL;
    closedir(directory);
    return any;
}

static void leave(void)
{
    if (locker != getpid() || flock(folder_lock, LOCK_EX | LOCK_NB) || journal_stands())
        return;
    sim_empty_directory();
    rmdir(sim_directory());
    unlink(path);
}

/* A child that outlives us, as the poller does, would keep whatever lock we took last. */
static void let_go_of_folder(void)
{
    close(folder_lock);
    folder_lock = -1;
}

const char *kept_state_path(const char *temporary, const char *description, struct error *err)
{
    char folder[PATH_MAX];
    struct stat status;

    snprintf(folder, sizeof folder, "%s/msrstat-sim-%u", temporary, (unsigned)geteuid());
    if (mkdir(folder, 0700) == 0 || errno == EEXIST)
        folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder_lock < 0 || fstat(folder_lock, &status) || status.st_uid != geteuid() || status.st_mode & 077 ||
        flock(folder_lock, LOCK_SH) || atexit(leave) || pthread_atfork(NULL, NULL, let_go_of_folder)) {
        error_record(err, REMEDY("name a file for it in MSRSTAT_SIM_STATE"),
                     "cannot keep the simulated machine in %.500s, which must be this user's alone", folder);
        return NULL;
    }
    locker = getpid();
    snprintf(path, sizeof path, "%s/%016" PRIx64, folder, name_of(description));
    return path;
}
