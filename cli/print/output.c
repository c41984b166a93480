#include "cli/print/output.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    NEW_FILE_MODE = 0666
};

struct output {
    char *name;      /* for messages */
    char *target;    /* the regular file, past any links; NULL for a stream */
    char *temporary; /* until the first commit */
    bool in_place;   /* the file can be written, but its folder cannot */
    FILE *stream;
    bool borrowed;
    struct spool *spool; /* in front of `stream`, or NULL */
    char buffer[BUFSIZ];
};

static bool cannot_write(const struct output *output, struct error *err)
{
    const char *remedy = errno == ENOSPC || errno == EDQUOT ? REMEDY("free some space, or write elsewhere with -o")
                         : errno == ENOENT                  ? REMEDY("create the folder, or give -o another path")
                                                            : REMEDY("give -o the path of a file that you may write");

    return error_set(err, remedy, "cannot write %.400s: %s", output->name, strerror(errno));
}

static bool adopt(struct output *output, int descriptor, struct error *err)
{
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (output->stream) {
        setvbuf(output->stream, output->buffer, _IOFBF, sizeof output->buffer);
        return true;
    }
    cannot_write(output, err);
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

static bool share(struct output *output, int descriptor, struct error *err)
{
    return adopt(output, fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), err);
}

static int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. */
static char *past_links(const char *path)
{
    char *current = xstrdup(path);
    char link[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < MOST_LINKS && (length = readlink(current, link, sizeof link)) > 0; i++) {
        char *next = xasprintf("%.*s%.*s", link[0] == '/' ? 0 : folder_length(current), current, (int)length, link);

        free(current);
        current = next;
    }
    return current;
}

static int create_temporary(struct output *output)
{
    char *path = xasprintf("%.*s.msrstat-XXXXXX", folder_length(output->target), output->target);
    const int descriptor = mkostemp(path, O_CLOEXEC);

    if (descriptor < 0)
        free(path);
    else
        output->temporary = path;
    return descriptor;
}

static void remove_temporary(struct output *output)
{
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    output->temporary = NULL;
}

/* The trial file goes at once, so that a run that is killed leaves nothing behind. */
static bool check_regular_file(struct output *output, bool exists, struct error *err)
{
    output->target = past_links(output->name);
    if (exists && access(output->target, W_OK) != 0)
        return cannot_write(output, err);
    const int descriptor = create_temporary(output);

    if (descriptor < 0) {
        output->in_place = exists && errno != ENOSPC && errno != EDQUOT;
        return output->in_place || cannot_write(output, err);
    }
    close(descriptor);
    remove_temporary(output);
    return true;
}

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat opened;

    return fstat(descriptor, &opened) == 0 && opened.st_dev == file->st_dev && opened.st_ino == file->st_ino;
}

static bool open_path(struct output *output, struct error *err)
{
    const char *path = output->name;
    struct stat file;

    if (!path[0])
        return error_set(err, REMEDY("give -o the path of a file"), "the output path is empty");
    if (stat(path, &file) != 0)
        return errno == ENOENT ? check_regular_file(output, false, err) : cannot_write(output, err);
    /* Replacing the file behind /dev/stdout or /dev/fd/3 would lose what others write to it. */
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (is_open_as(descriptor, &file))
            return share(output, descriptor, err);
    if (!S_ISREG(file.st_mode) || text_after(path, "/dev/fd/") || text_after(path, "/proc/"))
        return adopt(output, open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC), err);
    return check_regular_file(output, true, err);
}

struct output *output_open(const char *path, FILE *stream, struct error *err)
{
    struct output *output = xcalloc(1, sizeof *output);
    bool ok = true;

    if (path && !text_equal(path, "-")) {
        output->name = xstrdup(path);
        ok = open_path(output, err);
    } else if (!path && stream == stderr) {
        output->name = xstrdup("standard error");
        ok = share(output, STDERR_FILENO, err); /* stderr itself would make a system call of every word */
    } else {
        output->name = xstrdup("standard output");
        output->stream = path ? stdout : stream;
        output->borrowed = true;
    }
    if (ok)
        return output;
    output_close(output);
    return NULL;
}

/* Gives the new file the old one's owner and mode, as far as this user and this file system can. */
static void inherit_permissions(int descriptor, const char *target)
{
    struct stat old;

    if (stat(target, &old) == 0) {
        const bool same_group =
            fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, (uid_t)-1, old.st_gid) == 0;

        fchmod(descriptor, old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
        return;
    }
    const mode_t mask = umask(S_IRWXG | S_IRWXO);

    umask(mask);
    fchmod(descriptor, NEW_FILE_MODE & ~mask);
}

FILE *output_stream(struct output *output, struct error *err)
{
    if (output->stream)
        return output->spool ? output->spool->stream : output->stream;
    if (output->in_place)
        adopt(output, open(output->target, O_WRONLY | O_TRUNC | O_CLOEXEC), err);
    else if (adopt(output, create_temporary(output), err))
        inherit_permissions(fileno(output->stream), output->target);
    return output->stream;
}

static bool put_in_place(struct output *output, struct error *err)
{
    /* Closing a descriptor is when a network file system reports a failed write. */
    const int copy = fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0);

    if (copy >= 0 && close(copy) != 0)
        return cannot_write(output, err);
    const bool ok = rename(output->temporary, output->target) == 0 || cannot_write(output, err);

    if (!ok)
        error_remedy(err, "the output is kept in %s", output->temporary);
    free(output->temporary);
    output->temporary = NULL;
    return ok;
}

bool output_commit(struct output *output, struct error *err)
{
    FILE *stream = output_stream(output, err);

    if (!stream)
        return false;
    if (output->spool)
        return spool_send(output->spool, true) || cannot_write(output, err);
    if (fflush(stream) != 0 || ferror(stream)) {
        errno = errno ? errno : EIO;
        return cannot_write(output, err);
    }
    return !output->temporary || put_in_place(output, err);
}

void output_stop_waiting(struct output *output)
{
    if (output->stream && !output->spool)
        output->spool = spool_open(fileno(output->stream));
}

bool output_offer(struct output *output, struct error *err)
{
    if (!output->spool)
        return output_commit(output, err);
    return spool_send(output->spool, false) || cannot_write(output, err);
}

int output_backlog(const struct output *output)
{
    return output->spool && !spool_is_empty(output->spool) ? output->spool->descriptor : -1;
}

void output_close(struct output *output)
{
    if (!output)
        return;
    spool_close(output->spool);
    if (output->stream && !output->borrowed)
        fclose(output->stream);
    remove_temporary(output);
    free(output->target);
    free(output->name);
    free(output);
}
