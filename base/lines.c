#include "base/lines.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WRONG_FILE_REMEDY REMEDY("check that this is the right file")

void lines_open_stream(struct lines *lines, const char *name, FILE *stream, struct line_limits limits)
{
    *lines = (struct lines){ .name = name, .stream = stream, .limits = limits };
    *ARRAY_APPEND(lines->text, lines->room) = 0;
}

static bool too_large(const char *name, struct line_limits limits, struct error *err)
{
    return error_set(err, WRONG_FILE_REMEDY, "%s is larger than the limit of %" PRIu64 " bytes", name,
                     limits.file_bytes);
}

bool lines_open(struct lines *lines, const char *path, struct line_limits limits, struct error *err)
{
    FILE *stream = text_equal(path, "-") ? stdin : fopen(path, "re");
    struct stat status;

    if (!stream)
        return error_set(err, REMEDY("check the path and its permissions"), "cannot open %s: %s", path,
                         strerror(errno));
    lines_open_stream(lines, stream == stdin ? "standard input" : path, stream, limits);
    if (fstat(fileno(stream), &status) == 0 && (uint64_t)status.st_size > limits.file_bytes) {
        lines_close(lines);
        return too_large(path, limits, err);
    }
    return true;
}

void lines_open_memory(struct lines *lines, const char *name, const void *text, size_t size, struct line_limits limits)
{
    const union {
        const void *given;
        void *readable; /* fmemopen only reads it, whatever its prototype says */
    } buffer = { text };
    FILE *stream = fmemopen(buffer.readable, size, "r");

    if (!stream)
        abort();
    lines_open_stream(lines, name, stream, limits);
}

static void skip_line_feed(FILE *stream)
{
    const int next = getc_unlocked(stream);

    if (next != '\n' && next != EOF)
        ungetc(next, stream);
}

bool lines_next(struct lines *lines, struct error *err)
{
    size_t length = 0;
    int byte;

    lines->number++;
    while ((byte = getc_unlocked(lines->stream)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == '\0')
            return error_set(err, REMEDY("save it as plain UTF-8 text"),
                             "%s:%zu: a NUL byte: the file is binary, or UTF-16", lines->name, lines->number);
        if (length == lines->limits.line_bytes)
            return error_set(err, WRONG_FILE_REMEDY, "%s:%zu: the line is longer than the limit of %zu bytes",
                             lines->name, lines->number, length);
        lines->text[length++] = (char)byte;
        if (length == lines->room)
            *ARRAY_APPEND(lines->text, lines->room) = 0;
    }
    if (byte == '\r')
        skip_line_feed(lines->stream);
    if (ferror(lines->stream))
        return error_set(err, WRONG_FILE_REMEDY, "cannot read %s: %s", lines->name, strerror(errno));
    lines->text[length] = '\0';
    lines->terminated = byte != EOF;
    lines->bytes_read += length + lines->terminated;
    if (lines->bytes_read > lines->limits.file_bytes)
        return too_large(lines->name, lines->limits, err);
    const char *after_mark = text_after(lines->text, "\xef\xbb\xbf");

    if (after_mark)
        memmove(lines->text, after_mark, strlen(after_mark) + 1);
    return lines->terminated || length > 0;
}

bool lines_blame(const struct lines *lines, struct error *err)
{
    error_context(err, "%s:%zu", lines->name, lines->number);
    return false;
}

void lines_close(struct lines *lines)
{
    if (lines->stream != stdin)
        fclose(lines->stream);
    free(lines->text);
}
