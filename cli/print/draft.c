#include "cli/print/draft.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

static void forget_name(struct draft *draft)
{
    free(draft->name);
    draft->name = NULL;
}

bool draft_create(struct draft *draft, const char *target)
{
    char *folder = xasprintf("%.*s.", folder_length(target), target);

    /* A file without a name can be given one only through /proc. */
    *draft = (struct draft){ .descriptor = access("/proc/self/fd", F_OK) == 0
                                               ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR)
                                               : -1 };
    if (draft->descriptor < 0) {
        draft->name = xasprintf("%smsrstat-XXXXXX", folder);
        draft->descriptor = mkostemp(draft->name, O_CLOEXEC);
    }
    if (draft->descriptor < 0)
        forget_name(draft);
    free(folder);
    return draft->descriptor >= 0;
}

static bool link_to(const struct draft *draft, const char *name)
{
    char own[32];

    snprintf(own, sizeof own, "/proc/self/fd/%d", draft->descriptor);
    return linkat(AT_FDCWD, draft->name ? draft->name : own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

bool draft_add(struct draft *draft, const char *target)
{
    if (link_to(draft, target)) {
        draft_discard(draft);
        return true;
    }
    if (errno == EEXIST || access(target, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return draft_replace(draft, target); /* some file systems have no links */
}

/* What is written to the draft's descriptor from then on goes to `target`. */
static bool copy_into(struct draft *draft, const char *target)
{
    const int from = open(draft->name, O_RDONLY | O_CLOEXEC);
    const int to = from < 0 ? -1 : open(target, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t sent = to < 0 ? -1 : 1;

    while (sent > 0)
        sent = sendfile(to, from, NULL, INT_MAX);
    draft->was_copied = sent == 0 && dup3(to, draft->descriptor, O_CLOEXEC) >= 0;
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    if (draft->was_copied)
        draft_discard(draft);
    return draft->was_copied;
}

/* Linux can replace a file only with one that has a name, so the draft has one between two system calls. */
bool draft_replace(struct draft *draft, const char *target)
{
    struct stat own;

    if (!draft->name) {
        fstat(draft->descriptor, &own);
        draft->name = xasprintf("%.*s.msrstat-%ju", folder_length(target), target, (uintmax_t)own.st_ino);
        if (!link_to(&(struct draft){ .descriptor = draft->descriptor }, draft->name)) {
            forget_name(draft);
            return false;
        }
    }
    /* A mount point, or another user's file in a folder such as /tmp, can be written but not replaced. */
    if (rename(draft->name, target) != 0)
        return (errno == EBUSY || errno == EPERM) && copy_into(draft, target);
    forget_name(draft);
    return true;
}

void draft_discard(struct draft *draft)
{
    if (draft->name)
        unlink(draft->name);
    forget_name(draft);
}
