#include "cli/launch/descendants.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool pids_have(const struct pids *pids, pid_t id)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == id)
            return true;
    return false;
}

static struct pids numbers_in_folder(const char *path)
{
    DIR *folder = opendir(path);
    struct pids found = { 0 };
    uint64_t id;

    if (!folder)
        return found;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_to_number(entry->d_name, &id))
            *ARRAY_APPEND(found.items, found.count) = (pid_t)id;
    closedir(folder);
    return found;
}

struct pids threads_of(pid_t process)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task", process);
    return numbers_in_folder(path);
}

/* The kernel gives at most a page at a time, so a short read is the last. */
static void add_children(struct pids *found, int list, const struct pids *left_out)
{
    char block[2048];
    pid_t child = 0;
    ssize_t got = sizeof block;

    for (off_t offset = 0; got == sizeof block; offset += got) {
        got = pread(list, block, sizeof block, offset);
        for (ssize_t i = 0; i < got; i++) {
            if (block[i] == ' ' && !pids_have(left_out, child))
                *ARRAY_APPEND(found->items, found->count) = child;
            child = block[i] == ' ' ? 0 : child * 10 + (block[i] - '0');
        }
    }
}

static void add_descendants(struct pids *found)
{
    char path[64];

    for (size_t i = 0; i < found->count; i++) {
        const struct pids threads = threads_of(found->items[i]);

        for (size_t j = 0; j < threads.count; j++) {
            snprintf(path, sizeof path, "/proc/%d/task/%d/children", found->items[i], threads.items[j]);
            const int list = open(path, O_RDONLY | O_CLOEXEC);

            if (list >= 0) {
                add_children(found, list, found);
                close(list);
            }
        }
        free(threads.items);
    }
}

int descendants_adopt(pid_t own_id)
{
    char path[64];

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    snprintf(path, sizeof path, "/proc/self/task/%d/children", own_id);
    return open(path, O_RDONLY | O_CLOEXEC);
}

struct family family_begin(int children)
{
    struct family family = { .children = children };

    add_children(&family.strangers, children, &family.strangers);
    return family;
}

struct pids descendants_find(const struct family *family)
{
    struct pids found = { 0 };

    add_children(&found, family->children, &family->strangers);
    add_descendants(&found);
    return found;
}

static bool is_marked(pid_t process, const char *mark)
{
    char *environment = process_read_file(process, "environ");
    bool found = false;

    for (const char *entry = environment; !found && entry && *entry; entry += strlen(entry) + 1)
        found = text_ends_with(entry, mark);
    free(environment);
    return found;
}

static struct pids find_marked(const void *mark)
{
    const struct pids all = numbers_in_folder("/proc");
    struct pids found = { 0 };

    for (size_t i = 0; i < all.count; i++)
        if (is_marked(all.items[i], mark))
            *ARRAY_APPEND(found.items, found.count) = all.items[i];
    free(all.items);
    add_descendants(&found);
    return found;
}

static struct pids reap_and_find(const void *family)
{
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
    return descendants_find(family);
}

/* One search that finds none proves nothing: it misses a process that is just changing its program or its parent. */
static void kill_all(struct pids (*find)(const void *context), const void *context)
{
    enum {
        MOST_SEARCHES = 100, /* one that is stuck in the kernel never goes */
        PAUSE_MS = 5
    };

    for (unsigned searches = 0, in_vain = 0; searches < MOST_SEARCHES && in_vain < 2; searches++) {
        poll(NULL, 0, searches ? PAUSE_MS : 0);
        const struct pids found = find(context);

        for (size_t i = 0; i < found.count; i++)
            kill(found.items[i], SIGKILL);
        in_vain = found.count ? 0 : in_vain + 1;
        free(found.items);
    }
}

void descendants_kill(const struct family *family)
{
    kill_all(reap_and_find, family);
}

void descendants_kill_marked(const char *mark)
{
    kill_all(find_marked, mark);
}
