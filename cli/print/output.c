#include "cli/print/output.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/draft.h"
#include "cli/print/signature.h"
#include "cli/print/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 65536,
    MOST_LINKS = 40,
    MOST_OTHER_NAMES = 10000,
    TRIAL_BYTES = 4096,
    NEW_FILE_MODE = 0666
};

struct output {
    char *name;        /* for messages */
    char *target;      /* the regular file, past any links; NULL for a stream */
    struct stat found; /* what was there at first; all zero if nothing */
    struct draft draft;
    bool is_placed; /* the draft has taken its place */
    bool is_given;  /* to this owner: */
    uid_t uid;
    gid_t gid;
    bool spares_others;
    int32_t rank; /* negative for none */
    char *other_name;
    int failure;   /* an errno */
    bool in_place; /* the file can be written, but its folder cannot */
    FILE *stream;
    bool borrowed, is_stderr;
    struct spool *spool; /* in front of `stream`, or NULL */
    char *buffer;        /* not zeroed, so that a short report touches one page of it */
};

static bool cannot_write(struct output *output, struct error *err)
{
    output->failure = errno;
    const char *remedy = errno == ENOSPC || errno == EDQUOT ? REMEDY("free some space, or write elsewhere with -o")
                         : errno == ENOENT                  ? REMEDY("create the folder, or give -o another path")
                         : errno == EPIPE ? REMEDY("let the reader take all of it, or write to a file with -o")
                                          : REMEDY("give -o the path of a file that you may write");

    return error_set(err, remedy, "cannot write %.400s: %s", output->name, strerror(errno));
}

static bool adopt(struct output *output, int descriptor, struct error *err)
{
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (output->stream) {
        setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_BYTES);
        __fsetlocking(output->stream, FSETLOCKING_BYCALLER); /* the threads that read registers never write */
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

static ssize_t write_to_stderr(void *unused, const char *bytes, size_t size)
{
    size_t sent = 0;

    (void)unused;
    for (ssize_t done; sent < size && (done = write(STDERR_FILENO, bytes + sent, size - sent)) > 0;)
        sent += (size_t)done;
    return (ssize_t)sent;
}

/* stderr itself would make a system call of every line, and a copy of its descriptor costs three. */
static bool buffer_stderr(struct output *output, struct error *err)
{
    output->is_stderr = true;
    output->stream = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_to_stderr });
    return output->stream || cannot_write(output, err);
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

/* An empty file fits on a full disk, so the trial file has something in it. */
static bool check_regular_file(struct output *output, bool exists, struct error *err)
{
    static const char block[TRIAL_BYTES] = { 0 };
    struct draft trial;

    output->target = past_links(output->name);
    if (exists && access(output->target, W_OK) != 0)
        return cannot_write(output, err);
    if (!draft_create(&trial, output->target)) {
        output->in_place = exists && errno != ENOSPC && errno != EDQUOT;
        return output->in_place || cannot_write(output, err);
    }
    draft_discard(&trial);
    const bool fits = fallocate(trial.descriptor, FALLOC_FL_KEEP_SIZE, 0, TRIAL_BYTES) == 0 ||
                      (errno != ENOSPC && errno != EDQUOT && write(trial.descriptor, block, sizeof block) > 0) ||
                      cannot_write(output, err);

    return (close(trial.descriptor) == 0 || (fits && cannot_write(output, err))) && fits;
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
    output->found = file;
    return check_regular_file(output, true, err);
}

struct output *output_open(const char *path, FILE *stream, struct error *err)
{
    struct output *output = xcalloc(1, sizeof *output);
    bool ok = true;

    output->rank = -1;
    output->buffer = allocated(malloc(BUFFER_BYTES));
    if (path && !text_equal(path, "-")) {
        output->name = xstrdup(path);
        ok = open_path(output, err);
    } else if (!path && stream == stderr) {
        output->name = xstrdup("standard error");
        ok = buffer_stderr(output, err);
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

bool output_is_file(const struct output *output)
{
    return output->target != NULL;
}

/* Of the stream, or of the folder that the file is in. */
static bool identify(const struct output *output, struct stat *status)
{
    if (!output->target)
        return fstat(fileno(output->stream), status) == 0;
    char *folder = xasprintf("%.*s.", folder_length(output->target), output->target);
    const bool known = stat(folder, status) == 0;

    free(folder);
    return known;
}

bool output_is_same(const struct output *a, const struct output *b)
{
    struct stat first, second;

    return identify(a, &first) && identify(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino && (!a->target || text_equal(basename(a->target), basename(b->target)));
}

void output_give_to(struct output *output, uid_t uid, gid_t gid)
{
    output->is_given = true;
    output->uid = uid;
    output->gid = gid;
}

void output_spare_others(struct output *output, int32_t rank)
{
    output->spares_others = true;
    output->rank = rank;
}

const char *output_other_name(const struct output *output)
{
    return output->other_name;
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

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
    return now->st_ino == before->st_ino && now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

/*
 * Locks the file that is open as `descriptor`, unless it holds someone else's result. Ranks that run together show by
 * the lock or by a change since `before`; one that ended before this one began, by the rank that it left on the file.
 */
static bool take_over(const struct output *output, int descriptor, const char *path, const struct stat *before)
{
    struct stat now;

    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    if (stat(path, &now) != 0 || !is_open_as(descriptor, &now))
        return false;
    const int32_t rank = output->rank >= 0 ? signature_read(descriptor, path) : -1;

    if (rank >= 0 && rank != output->rank)
        return false;
    return now.st_size == 0 || (before ? is_unchanged(&now, before) : rank >= 0);
}

static void sign(const struct output *output, int descriptor)
{
    if (output->spares_others)
        flock(descriptor, LOCK_EX | LOCK_NB);
    if (output->rank >= 0)
        signature_write(descriptor, output->rank);
}

static bool open_in_place(struct output *output, struct error *err)
{
    const int descriptor = open(output->target, O_WRONLY | O_CLOEXEC);

    if (descriptor >= 0 && output->spares_others && !take_over(output, descriptor, output->target, &output->found)) {
        close(descriptor);
        return error_set(err, REMEDY("give each process a file of its own"), "another process has written to %.400s",
                         output->name);
    }
    output->is_placed = true;
    return adopt(output, descriptor, err) && (ftruncate(descriptor, 0) == 0 || cannot_write(output, err));
}

static bool open_draft(struct output *output, struct error *err)
{
    draft_create(&output->draft, output->target);
    const int descriptor = output->draft.descriptor;

    if (!adopt(output, descriptor, err))
        return false;
    inherit_permissions(descriptor, output->target);
    /* A file system may refuse, as NFS does to root, and the result still matters more than its owner. */
    output->is_given = output->is_given && fchown(descriptor, output->uid, output->gid) == 0;
    return true;
}

FILE *output_stream(struct output *output, struct error *err)
{
    if (output->stream)
        return output->spool ? output->spool->stream : output->stream;
    if (!(output->in_place ? open_in_place(output, err) : open_draft(output, err)))
        return NULL;
    sign(output, fileno(output->stream));
    return output->stream;
}

/* Fails with EEXIST if `path` holds someone else's result. */
static bool place_at(struct output *output, const char *path, const struct stat *before)
{
    const bool added = draft_add(&output->draft, path);

    if (added || errno != EEXIST)
        return added;
    if (!output->spares_others)
        return draft_replace(&output->draft, path);
    const int old = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_ours = old >= 0 && take_over(output, old, path, before);
    const bool ok = is_ours && draft_replace(&output->draft, path);
    const int failure = is_ours ? errno : EEXIST;

    if (old >= 0)
        close(old);
    errno = failure;
    return ok;
}

/* out.json becomes out.rank3.json, then out.rank3-2.json; or, without a rank, out.2.json. */
static char *name_beside(const struct output *output, unsigned attempt)
{
    const char *path = output->target;
    const char *dot = strrchr(basename(path), '.');
    const int stem = (int)(dot && dot != basename(path) ? (size_t)(dot - path) : strlen(path));

    if (output->rank < 0)
        return xasprintf("%.*s.%u%s", stem, path, attempt + 1, path + stem);
    if (attempt == 1)
        return xasprintf("%.*s.rank%d%s", stem, path, output->rank, path + stem);
    return xasprintf("%.*s.rank%d-%u%s", stem, path, output->rank, attempt, path + stem);
}

static bool put_in_place(struct output *output, struct error *err)
{
    /* Closing a descriptor is when a network file system reports a failed write. */
    const int copy = fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0);

    if (copy >= 0 && close(copy) != 0)
        return cannot_write(output, err);
    output->is_placed = place_at(output, output->target, &output->found);
    for (unsigned attempt = 1; !output->is_placed && errno == EEXIST && attempt <= MOST_OTHER_NAMES; attempt++) {
        char *name = name_beside(output, attempt);

        output->is_placed = place_at(output, name, NULL);
        free(output->is_placed ? output->other_name : name);
        output->other_name = output->is_placed ? name : output->other_name;
    }
    if (output->draft.was_copied)
        sign(output, fileno(output->stream));
    if (output->is_placed)
        return true;
    cannot_write(output, err);
    if (output->draft.name)
        error_remedy(err, "the output is kept in %s", output->draft.name);
    free(output->draft.name);
    output->draft.name = NULL;
    return false;
}

/* Writes to a file that has been removed succeed, and are lost. */
static bool check_still_there(struct output *output, struct error *err)
{
    struct stat file;

    if (fstat(fileno(output->stream), &file) != 0 || file.st_nlink > 0)
        return true;
    return error_set(err, REMEDY("write to a folder that nothing clears meanwhile"),
                     "%.400s was removed while it was being written", output->name);
}

bool output_flush(struct output *output, struct error *err)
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
    return true;
}

bool output_commit(struct output *output, struct error *err)
{
    return output_flush(output, err) &&
           (!output->target || (output->is_placed ? check_still_there(output, err) : put_in_place(output, err)));
}

void output_begin_again(struct output *output)
{
    if (!output->is_placed || !output->stream)
        return;
    fstat(fileno(output->stream), &output->found);
    fclose(output->stream);
    draft_discard(&output->draft);
    if (output->other_name) {
        free(output->target);
        output->target = xstrdup(output->other_name);
    }
    output->stream = NULL;
    output->is_placed = false;
}

void output_stop_waiting(struct output *output)
{
    if (output->stream && !output->spool)
        output->spool = spool_open(output->is_stderr ? STDERR_FILENO : fileno(output->stream));
}

bool output_offer(struct output *output, struct error *err)
{
    if (!output->spool)
        return output_commit(output, err);
    return spool_send(output->spool, false) || cannot_write(output, err);
}

bool output_reader_has_left(const struct output *output)
{
    return output->failure == EPIPE;
}

int output_descriptor(const struct output *output)
{
    return fileno(output->stream);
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
    draft_discard(&output->draft);
    free(output->other_name);
    free(output->target);
    free(output->name);
    free(output->buffer);
    free(output);
}
