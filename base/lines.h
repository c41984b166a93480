/* Reads a user's text file line by line, within stated limits. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

struct line_limits {
    size_t line_bytes;
    uint64_t file_bytes;
};

struct lines {
    const char *name; /* for messages */
    size_t number;    /* of the current line, from 1 */
    char *text;       /* the current line, without its ending (LF, CRLF or CR) or a byte order mark; may be changed */
    bool terminated;  /* whether it had an ending: a file that was cut off has none */

    FILE *stream;
    struct line_limits limits;
    uint64_t bytes_read;
    size_t room; /* in `text`, which moves as it grows */
};

/* "-" is standard input. A regular file beyond the limit is refused here. */
bool lines_open(struct lines *lines, const char *path, struct line_limits limits, struct error *err);

/* The same over a stream, which lines_close closes. */
void lines_open_stream(struct lines *lines, const char *name, FILE *stream, struct line_limits limits);

/* The same over text in memory, which must outlast the reader. */
void lines_open_memory(struct lines *lines, const char *name, const void *text, size_t size, struct line_limits limits);

/* False at the end, and on failure: error_is_set tells which. */
bool lines_next(struct lines *lines, struct error *err);

/* Puts "FILE:LINE: " before the recorded cause, and returns false. */
bool lines_blame(const struct lines *lines, struct error *err);

void lines_close(struct lines *lines);

#endif
