#include "cli/launch/input.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_MEBIBYTES = 256,
    USUAL_PIPE_BYTES = 65536,
    READABLE_BY_ALL = 0644,
};

struct source {
    int descriptor;
    off_t offset; /* of a file; negative for a pipe or socket */
    bool is_socket;
    char *kept;
    size_t kept_bytes;
    bool exhausted, overflowed;

    /* Of the present execution; -1 where not open. */
    int reading, writing, stop;
    pthread_t feeder;
    bool feeding;
};

struct input {
    struct source *sources;
    size_t count;
};

static void add_source(struct input *input, int descriptor)
{
    struct stat file;

    for (size_t i = 0; i < input->count; i++)
        if (input->sources[i].descriptor == descriptor)
            return;
    if (fstat(descriptor, &file) != 0 || S_ISCHR(file.st_mode) || fcntl(descriptor, F_GETFD) & FD_CLOEXEC ||
        (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY)
        return;
    *ARRAY_APPEND(input->sources, input->count) = (struct source){
        .descriptor = descriptor,
        .offset = lseek(descriptor, 0, SEEK_CUR),
        .is_socket = S_ISSOCK(file.st_mode),
        .reading = -1,
        .writing = -1,
        .stop = -1,
    };
}

/* An empty one has nothing to give, and may be there to be locked. */
static bool is_file_to_read(int descriptor)
{
    struct stat file;

    return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0 &&
           (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

/* An inherited pipe or socket may be a dialogue, as with make or an MPI launcher, so only files are taken unasked. */
static void add_inherited_files(struct input *input)
{
    DIR *folder = opendir("/proc/self/fd");
    uint64_t number;

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_to_number(entry->d_name, &number) && is_file_to_read((int)number))
            add_source(input, (int)number);
    closedir(folder);
}

struct input *input_keep(char *const *argv)
{
    struct input *input = xcalloc(1, sizeof *input);

    add_source(input, STDIN_FILENO);
    for (; *argv; argv++) {
        const char *path = strstr(*argv, "/fd/");
        uint64_t number;

        if (path && text_to_number(path + strlen("/fd/"), &number) && number > STDERR_FILENO && number <= INT_MAX)
            add_source(input, (int)number);
    }
    add_inherited_files(input);
    return input;
}

static bool cannot_repeat(struct error *err, const char *why)
{
    return error_set(err, REMEDY("put the input in a file and give it with <, or use </dev/null if there is none"),
                     "cannot give each run of the command the same input: %s", why);
}

/* The caller shares the descriptor's position and may be reading on, so the file is opened anew where it can be. */
static bool rewind_file(struct source *source)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", source->descriptor);
    source->reading = is_file_to_read(source->descriptor) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return lseek(source->reading >= 0 ? source->reading : source->descriptor, source->offset, SEEK_SET) >= 0;
}

static bool rewind_source(struct source *source, struct error *err)
{
    int ends[2];

    if (source->offset >= 0)
        return rewind_file(source) || cannot_repeat(err, strerror(errno));
    if (source->overflowed)
        return cannot_repeat(err, "msrstat keeps at most 256 MiB from a pipe");
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cannot_repeat(err, strerror(errno));
    source->reading = ends[0];
    source->writing = ends[1];
    fchmod(source->reading, READABLE_BY_ALL); /* for /dev/stdin under --as-caller */
    fcntl(source->writing, F_SETFL, O_NONBLOCK);
    source->stop = eventfd(0, EFD_CLOEXEC);
    return source->stop >= 0 || cannot_repeat(err, strerror(errno));
}

bool input_rewind(struct input *input, struct error *err)
{
    for (size_t i = 0; input && i < input->count; i++)
        if (!rewind_source(&input->sources[i], err))
            return false;
    return true;
}

void input_attach(const struct input *input)
{
    for (size_t i = 0; input && i < input->count; i++)
        if (input->sources[i].reading >= 0)
            dup2(input->sources[i].reading, input->sources[i].descriptor);
}

/* False once the execution is over, or has closed its end. */
static bool await(const struct source *source, int descriptor, short event)
{
    struct pollfd watched[] = { { .fd = descriptor, .events = event },
                                { .fd = source->stop, .events = POLLIN },
                                { .fd = source->writing } };

    while (poll(watched, ARRAY_SIZE(watched), -1) < 0 && errno == EINTR)
        continue;
    return !watched[1].revents && !watched[2].revents;
}

static bool send_all(const struct source *source, const char *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        if (!await(source, source->writing, POLLOUT))
            return false;
        const ssize_t done = write(source->writing, bytes + sent, size - sent);

        sent += done > 0 ? (size_t)done : 0;
    }
    return true;
}

/* Takes up to `most` bytes from the source for good. */
static size_t take(struct source *source, char *block, size_t most)
{
    const ssize_t got = read(source->descriptor, block, most);
    const size_t size = got > 0 ? (size_t)got : 0;

    source->exhausted = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    if (size == 0 || source->overflowed)
        return size;
    const size_t room = (size_t)MOST_MEBIBYTES << 20;

    if (!source->kept)
        source->kept = malloc(room); /* it costs memory only as it fills */
    source->overflowed = !source->kept || source->kept_bytes + size > room;
    if (!source->overflowed) {
        memcpy(source->kept + source->kept_bytes, block, size);
        source->kept_bytes += size;
    }
    return size;
}

/* Passes the first bytes on without taking them, and takes them only once they were read. A workload that reads nothing
 * then leaves its input to others, such as a "while read" loop around msrstat. */
static bool await_first_read(struct source *source)
{
    char block[PIPE_BUF];

    fcntl(source->writing, F_SETPIPE_SZ, PIPE_BUF); /* one buffer: it is writable again only when that is used up */
    if (!await(source, source->descriptor, POLLIN))
        return false;
    const ssize_t shown = source->is_socket ? recv(source->descriptor, block, sizeof block, MSG_PEEK | MSG_DONTWAIT)
                                            : tee(source->descriptor, source->writing, sizeof block, SPLICE_F_NONBLOCK);

    if (shown > 0) {
        if ((source->is_socket && !send_all(source, block, (size_t)shown)) || !await(source, source->writing, POLLOUT))
            return false;
        take(source, block, (size_t)shown);
    }
    fcntl(source->writing, F_SETPIPE_SZ, USUAL_PIPE_BYTES);
    return true;
}

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void *feed(void *context)
{
    struct source *source = context;
    char block[USUAL_PIPE_BYTES];
    bool wanted = source->kept_bytes || source->exhausted ? send_all(source, source->kept, source->kept_bytes)
                                                          : await_first_read(source);

    while (wanted && !source->exhausted)
        wanted =
            await(source, source->descriptor, POLLIN) && send_all(source, block, take(source, block, sizeof block));
    close_if_open(&source->writing);
    return NULL;
}

bool input_feed(struct input *input, struct error *err)
{
    for (size_t i = 0; input && i < input->count; i++) {
        struct source *source = &input->sources[i];

        if (source->offset >= 0)
            continue;
        close_if_open(&source->reading);
        const int failure = pthread_create(&source->feeder, NULL, feed, source);

        if (failure)
            return cannot_repeat(err, strerror(failure));
        source->feeding = true;
    }
    return true;
}

void input_stop(struct input *input)
{
    for (size_t i = 0; input && i < input->count; i++) {
        struct source *source = &input->sources[i];

        if (source->feeding) {
            eventfd_write(source->stop, 1);
            pthread_join(source->feeder, NULL);
        }
        source->feeding = false;
        close_if_open(&source->reading);
        close_if_open(&source->writing);
        close_if_open(&source->stop);
    }
}

void input_free(struct input *input)
{
    if (!input)
        return;
    for (size_t i = 0; i < input->count; i++)
        free(input->sources[i].kept);
    free(input->sources);
    free(input);
}
