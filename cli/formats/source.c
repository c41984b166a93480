#include "cli/formats/source.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 65536
};

static int descriptor_of(const struct source *source)
{
    return fileno(source->lines.stream);
}

static bool open_file(struct source *source, struct error *err)
{
    struct lines opened;

    if (!lines_open(&opened, source->path, source->lines.limits, err))
        return false;
    source->lines = opened;
    return true;
}

bool source_open(struct source *source, const char *path, struct line_limits limits,
                 bool (*is_enough)(const char *head), struct error *err)
{
    struct stat file;
    ssize_t length = 0;

    *source = (struct source){ .path = xstrdup(path), .lines.limits = limits, .copy = -1 };
    if (!open_file(source, err))
        return false;
    source->is_pipe = text_equal(path, "-") || fstat(descriptor_of(source), &file) != 0 || !S_ISREG(file.st_mode);
    source->head = xcalloc(HEAD_BYTES + 1, 1);
    while (source->head_size < HEAD_BYTES && !is_enough(source_text(source)) &&
           (length = read(descriptor_of(source), source->head + source->head_size, HEAD_BYTES - source->head_size)) > 0)
        source->size = source->head_size += (size_t)length;
    return length >= 0 || error_set(err, REMEDY("check that this is the right file"), "cannot read %s: %s",
                                    source->lines.name, strerror(errno));
}

const char *source_text(const struct source *source)
{
    const char *text = text_after(source->head, "\xef\xbb\xbf");

    return text ? text : source->head;
}

static const char *temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");

    return folder && folder[0] ? folder : P_tmpdir;
}

/* A failure matters only if the copy is read. */
static void keep_copy(struct source *source, const char *bytes, size_t size)
{
    if (source->copy_error)
        return;
    if (source->copy < 0)
        source->copy = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const ssize_t written = source->copy < 0 ? -1 : write(source->copy, bytes, size);

    if (written != (ssize_t)size)
        source->copy_error = written < 0 ? errno : ENOSPC;
}

static ssize_t read_on(struct source *source, char *buffer, size_t size)
{
    const uint64_t position = source->position;

    if (position < source->head_size) {
        size = MIN(size, source->head_size - position);
        memcpy(buffer, source->head + position, size);
        return (ssize_t)size;
    }
    if (position < source->size || source->is_complete)
        size = MIN(size, source->size - position);
    if (!source->is_pipe)
        return pread(descriptor_of(source), buffer, size, (off_t)position);
    if (position < source->size)
        return pread(source->copy, buffer, size, (off_t)(position - source->head_size));
    const ssize_t length = read(descriptor_of(source), buffer, size);

    if (length > 0 && source->keeps_copy)
        keep_copy(source, buffer, (size_t)length);
    return length;
}

static ssize_t read_cookie(void *cookie, char *buffer, size_t size)
{
    struct source *source = cookie;
    const ssize_t length = read_on(source, buffer, size);

    source->position += length > 0 ? (uint64_t)length : 0;
    source->size = MAX(source->size, source->position);
    source->is_complete |= length == 0;
    return length;
}

bool source_read(struct source *source, struct lines *lines, struct error *err)
{
    if (source->copy_error)
        return error_set(err, REMEDY("save it as a file first, or set TMPDIR to a folder that has room"),
                         "%s has to be read twice, and no copy can be kept in %s: %s", source->lines.name,
                         temporary_folder(), strerror(source->copy_error));
    if (!source->lines.stream && !open_file(source, err))
        return false;
    source->position = (uint64_t)(source_text(source) - source->head);
    lines_open_stream(lines, source->lines.name,
                      allocated(fopencookie(source, "r", (cookie_io_functions_t){ .read = read_cookie })),
                      source->lines.limits);
    return true;
}

void source_set_aside(struct source *source)
{
    if (source->is_pipe || !source->lines.stream)
        return;
    lines_close(&source->lines);
    source->lines = (struct lines){ .limits = source->lines.limits };
    source->head_size = MIN(source->head_size, sizeof "\xef\xbb\xbf" - 1);
    char *mark = xstrndup(source->head, source->head_size);

    free(source->head);
    source->head = mark;
}

void source_close(struct source *source)
{
    if (source->lines.stream)
        lines_close(&source->lines);
    if (source->copy >= 0)
        close(source->copy);
    free(source->head);
    free(source->path);
}
